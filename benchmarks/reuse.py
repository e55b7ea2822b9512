"""How many of 10 path-scoped checks run after a one-file correction, and the time against `--fresh`.

Usage: python benchmarks/reuse.py [ROUNDS]
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tomli_w

import ci_resolver

PACKAGES = [f"package{number}" for number in range(10)]
BROKEN = PACKAGES[3]
CODE = "def double(number):\n    return {}\n"
TEST = "from doubling import double\n\n\ndef test_double():\n    assert double(4) == 8\n"


class Project:
    """Each check's command adds its name to a tally outside the workspace, so the count is not ci-resolver's own."""

    def __init__(self, scratch):
        self.root, self.tally = scratch / "project", scratch / "tally" / "runs"
        self.root.mkdir()
        self.tally.parent.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT", "CI_"))} | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "CI_RESOLVER_HOME": str(scratch / "state"),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        checks = [
            {
                "name": name,
                "run": f'echo {name} >> "$TALLY"; python -m pytest -q {name}',
                "paths": [f"{name}/**"],
                "env": {"TALLY": str(self.tally)},
            }
            for name in PACKAGES
        ]
        self.git("init", "--initial-branch=main")
        self.commit(
            {"ci-resolver.toml": tomli_w.dumps({"checks": checks, "sandbox": {"writable": [str(self.tally.parent)]}})}
            | {f"{name}/doubling.py": CODE.format("number * 2") for name in PACKAGES}
            | {f"{name}/test_doubling.py": TEST for name in PACKAGES}
        )
        self.git("switch", "--create", "feature")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, env=self.env, capture_output=True, check=True)

    def commit(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(exist_ok=True)
            (self.root / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", "Change things")

    def resolve(self, *options, green):
        """The checks that ran, and the seconds that the whole command took."""
        self.tally.write_text("")
        command = ["ci-resolver", "resolve", "--format=json", *options]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        assert done.returncode in (0, 1), done.stderr
        assert json.loads(done.stdout)["gate"]["satisfied"] == green, done.stdout
        return self.tally.read_text().split(), seconds


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch))
        # The Change touches every package, so no check can be passed over as unaffected.
        change = {f"{name}/doubling.py": CODE.format("number + number") for name in PACKAGES}
        project.commit(change | {f"{BROKEN}/doubling.py": CODE.format("number + 2")})
        red = project.resolve(green=False)
        project.commit(change)
        corrected, fresh = project.resolve(green=True), project.resolve("--fresh", green=True)
    assert BROKEN in corrected[0], "the gate opened without the broken check"
    return {"red Change": red, "after the correction": corrected, "the same with --fresh": fresh}


def main():
    compileall.compile_dir(Path(ci_resolver.__file__).parent, quiet=1)
    rounds = [measure() for _ in range(int(sys.argv[1]) if sys.argv[1:] else 1)]
    for stage in rounds[0]:
        ran = max((each[stage][0] for each in rounds), key=len)
        seconds = statistics.median(each[stage][1] for each in rounds)
        print(f"{stage:23}{len(ran):3} commands of {len(set(ran)):2} checks {seconds:6.1f} s")
    print(f"The most commands, and the median time, of {len(rounds)} round(s).")


if __name__ == "__main__":
    main()
