"""The time that `resolve` takes on the example, beyond the run time of the checks.

Usage: python benchmarks/overhead.py
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ci_resolver

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import demo

ROUNDS = 7


def measure():
    """With a new repository and a new ledger, as on a first run."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch, "cart")
        demo.make_repository(repository)
        env = demo.environment(Path(scratch, "state"))
        started = time.perf_counter()
        done = subprocess.run(["ci-resolver", "resolve", "--format=json"], cwd=repository, env=env, capture_output=True)
        whole = time.perf_counter() - started
    result = json.loads(done.stdout)
    assert result["verdict"] == "CODE CHANGE NEEDED", result
    return whole, sum(run["seconds"] for run in result["evidence"]), len(result["evidence"])


def main():
    compileall.compile_dir(Path(ci_resolver.__file__).parent, quiet=1)
    rounds = [measure() for _ in range(ROUNDS)]
    overheads = [whole - checks for whole, checks, _ in rounds]
    print(f"whole command  {statistics.median(whole for whole, _, _ in rounds):.2f} s")
    print(f"in the checks  {statistics.median(checks for _, checks, _ in rounds):.2f} s, over {rounds[0][2]} runs")
    print(f"overhead       {statistics.median(overheads):.2f} s (median of {ROUNDS}; worst {max(overheads):.2f} s)")


if __name__ == "__main__":
    main()
