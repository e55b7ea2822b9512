import subprocess

import pytest

from tests.release.installs import ROOT, Venv
from tests.repos import Repo
from tests.tools import absent, need

JUNK = (".env", "notes.txt", "src/ci_resolver/__pycache__/old.pyc", "tests/node_tools/node_modules/a/index.js")


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of this working tree, with what a developer leaves lying about."""
    if not (ROOT / ".git").exists():
        absent("this is not a git checkout")
    folder = tmp_path_factory.mktemp("release")
    repo = Repo(folder / "ci-resolver", folder / "state").init()
    listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    repo.commit({name: (ROOT / name).read_bytes() for name in listed.split("\0") if (ROOT / name).is_file()})
    repo.write(dict.fromkeys(JUNK, "junk"))
    return repo


@pytest.fixture(scope="session")
def developing(clone):
    """What `make setup` would download, borrowed. It does not hold ci-resolver."""
    venv = Venv(clone.root / ".venv", "hatchling", "pytest")
    (venv.folder / ".installed").touch()
    return venv


@pytest.fixture(scope="session")
def dist(clone, developing):
    clone.run(need("make"), "dist", check=True)
    (wheel,), (sdist,) = (clone.root.glob(f"dist/*.{suffix}") for suffix in ("whl", "tar.gz"))
    return wheel, sdist


@pytest.fixture
def red(repo):
    """A branch with the cheapest failure that has a cause, and no other ci-resolver in reach."""
    check = '[[checks]]\nname = "state"\nrun = "grep -q good state.txt || { echo error: it is bad; exit 1; }"\n'
    repo.branch({"ci-resolver.toml": check, "state.txt": "good\n"}, {"state.txt": "bad\n"})
    repo.write({"build.log": "cc -c a.c\na.c:3:1: error: expected ';' before '}' token\nmake: *** [a.o] Error 1\n"})
    repo.hide("ci-resolver")
    repo.env.pop("PYTHONDONTWRITEBYTECODE", None)
    return repo
