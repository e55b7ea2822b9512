"""How many requests it takes to resolve a pull request with 200 jobs, 3 of which fail.

Usage: python benchmarks/forge_requests.py

GitHub is the tests' stand-in, on loopback. Downloads of logs count; the fetch by git does not.
"""

import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.forges.github.world import GitHubWorld
from tests.forges.shop import DEFECT, FILES, PYTEST, pull
from tests.repos import Repo

JOBS, FAILING = 200, 3


def main():
    with GitHubWorld() as world, tempfile.TemporaryDirectory() as scratch:
        project = world.project(FILES, {f"tests ({leg})": PYTEST for leg in range(FAILING)})
        url, _ = pull(project, DEFECT)
        for run in project.repo.runs.values():
            for leg in range(FAILING, JOBS):
                project.repo.add_job(run, f"tests ({leg})", log="2 passed in 0.01s")
        user = Repo(Path(scratch, "user"), Path(scratch, "state")).init()
        user.env |= world.env
        before, started = len(world.server.requests), time.perf_counter()
        result = user.resolve(url)
        seconds = time.perf_counter() - started
        paths = [each.path for each in (*world.server.requests[before:], *world.server.storage.requests)]
    assert (len(result["checks"]), [each["owner"] for each in result["failures"]]) == (JOBS, ["code"] * FAILING)

    for shape, count in Counter(re.sub(r"\b[0-9a-f]{40}\b|\b\d+\b", "N", path) for path in paths).items():
        print(f"{count:3}  {shape}")
    print(f"{len(paths)} requests, in {seconds:.1f} s")


if __name__ == "__main__":
    main()
