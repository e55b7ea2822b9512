"""New virtual environments that download nothing, and cannot see this checkout's source."""

import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
# pip reads "0" as the value of build isolation. Compiling only what is imported saves seconds.
OFFLINE = {"PIP_COMPILE": "0", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def declared(*extras):
    return [*PROJECT["dependencies"], *(each for extra in extras for each in PROJECT["optional-dependencies"][extra])]


class Venv:
    """It has links to the packages that `requirements` bring in, as we have them installed, and to no others."""

    def __init__(self, folder, *requirements):
        venv.create(folder, symlinks=True)
        self.folder, self.python, self.command = folder, folder / "bin/python", folder / "bin/ci-resolver"
        self.borrow(*requirements)

    def borrow(self, *requirements):
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": self.folder}))
        for package in map(distribution, _closure(requirements)):
            for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                if not (packages / name).exists():  # a namespace is shared
                    (packages / name).symlink_to(package.locate_file(name))
        return self

    def install(self, source):
        command = [sys.executable, "-m", "pip", "--python", self.python, "install", "--quiet", "--no-deps", source]
        subprocess.run(command, env=os.environ | OFFLINE, check=True)
        return self


def _closure(requirements):
    seen, waiting = set(), [(Requirement(each), "") for each in requirements]
    while waiting:
        requirement, asked_for = waiting.pop()
        if requirement.marker is None or requirement.marker.evaluate({"extra": asked_for}):
            for extra in ("", *requirement.extras):
                if (requirement.name, extra) not in seen:
                    seen.add((requirement.name, extra))
                    waiting += [(Requirement(each), extra) for each in distribution(requirement.name).requires or ()]
    return {name for name, _ in seen}
