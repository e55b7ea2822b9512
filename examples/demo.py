"""Makes a small repository whose branch adds coupons and breaks free shipping, then resolves it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).parent / "cart"


def make_repository(folder):
    def git(*arguments):
        identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgSign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    def commit(version, message):
        shutil.copytree(EXAMPLE / version, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__*"))
        git("add", ".")
        git("commit", "--no-verify", "-m", message)

    folder.mkdir()
    git("init", "--initial-branch=main")
    commit("main", "Add the cart")
    git("switch", "--create", "coupons")
    commit("branch", "Add coupons")


def environment(state):
    """The example borrows pytest and ruff from the environment that runs this file."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "CI_RESOLVER_HOME": str(state)}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch, "cart")
        make_repository(repository)
        print("$ ci-resolver resolve", flush=True)
        done = subprocess.run(["ci-resolver", "resolve"], cwd=repository, env=environment(Path(scratch, "state")))
    # The branch is broken, so a blocked gate (exit status 1) is what the demo should end with.
    return 0 if done.returncode == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
