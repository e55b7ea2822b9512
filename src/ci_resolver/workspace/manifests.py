"""Whether a Change edits its dependencies, and whether the installed ones have kept up."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from ci_resolver.domain.files import Files
from ci_resolver.workspace.toolchain import Toolchain

# Go and Cargo are absent: they fetch what each commit asks for.
_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_NODE_FILES = ("package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock")
_OTHER_FILES = ("Pipfile", "Pipfile.lock", "environment.yml", "Gemfile.lock", "composer.lock")
_REQUIREMENTS = re.compile(r"(^|/)(requirements/[^/]*|[^/]*(requirements|constraints)[^/]*)\.(txt|in)$")
_NODE_TABLES = (
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
    "overrides",
    "resolutions",
)
_QUOTED_OR_LISTED = re.compile(r"""["']([\w.\[\]-]+\s*[<>=~!]=?[^"']+)["']|^[ \t]+([\w.\[\]-]+\s*[<>=~!]=?.+)$""", re.M)


def dependency_edits(base: Files, head: Files, changed: Collection[str]) -> list[str]:
    return [path for path in changed if _declared(base, path) != _declared(head, path)]


def stale_dependencies(base: Files, head: Files, edits: list[str], root: Path, toolchain: Toolchain) -> list[str]:
    """Only what the Change itself asks for anew: an installation that was off before is not its concern."""
    stale: list[str] = []
    for path in edits:
        asked = _declared(head, path) - _declared(base, path)
        if PurePosixPath(path).name in _NODE_FILES:
            stale += _stale_in_node(asked, (root / path).parent, toolchain)
        else:
            stale += _stale_in_python(asked, toolchain)
    return sorted(set(stale))


def _declared(files: Files, path: str) -> set[str]:
    """What the file asks for, one requirement an item. For a format that we do not parse, its lines."""
    name = PurePosixPath(path).name
    known = ("pyproject.toml", "setup.py", "setup.cfg", *_PYTHON_LOCKS, *_NODE_FILES, *_OTHER_FILES)
    if name not in known and not _REQUIREMENTS.search(path):
        return set()
    text = files.read(path) or ""
    with suppress(ValueError, TypeError, AttributeError, KeyError):
        if name == "package.json":
            manifest = json.loads(text)
            return {f"{key} {value}" for table in _NODE_TABLES for key, value in manifest.get(table, {}).items()}
        if name == "package-lock.json":
            return {f"{key} {value.get('version')}" for key, value in json.loads(text)["packages"].items() if key}
        if name == "pyproject.toml":
            return set(_project_requirements(tomllib.loads(text)))
        if name in _PYTHON_LOCKS:
            packages = tomllib.loads(text)["package"]
            names = [package["name"] for package in packages]
            return {
                # Which of several locked versions applies here is the installer's business.
                package["name"] + ("==" if names.count(package["name"]) == 1 else " ") + package["version"]
                for package in packages
                if not {"editable", "virtual"} & package.get("source", {}).keys()
            }
    if name in ("setup.py", "setup.cfg"):
        return {quoted or listed for quoted, listed in _QUOTED_OR_LISTED.findall(text) if "version" not in listed}
    return {line for raw in text.splitlines() if (line := re.sub(r"(^|\s)#.*|\\$", "", raw).strip())}


def _project_requirements(document: dict[str, Any]) -> Iterator[str]:
    project, tool = document.get("project", {}), document.get("tool", {})
    groups = [*project.get("optional-dependencies", {}).values(), *document.get("dependency-groups", {}).values()]
    for group in (project.get("dependencies", []), tool.get("uv", {}).get("dev-dependencies", []), *groups):
        yield from map(str, group)
    poetry = tool.get("poetry", {})
    for table in (poetry, *poetry.get("group", {}).values()):
        yield from (f"{name} {wanted}" for name, wanted in table.get("dependencies", {}).items())


def _stale_in_python(asked: set[str], toolchain: Toolchain) -> Iterator[str]:
    search = [str(entry) for entry in toolchain.python_path]
    version = toolchain.runtimes["python"].version if search else ""
    python = {"python_version": ".".join(version.split(".")[:2]), "python_full_version": version}
    for text in asked if search else ():
        with suppress(InvalidRequirement):
            wanted = Requirement(text)
            installed = next(iter(importlib.metadata.distributions(name=wanted.name, path=search)), None)
            applies = wanted.marker is None or wanted.marker.evaluate(python)
            if installed and applies and not wanted.specifier.contains(installed.version, prereleases=True):
                yield f"{wanted.name} {installed.version} is installed, and the Change asks for {wanted.specifier}"


def _stale_in_node(asked: set[str], folder: Path, toolchain: Toolchain) -> Iterator[str]:
    wanted = dict(item.split(" ", 1) for item in asked if " " in item)
    for place, locked in wanted.items():
        if place.startswith("node_modules/"):
            with suppress(OSError, ValueError, KeyError):
                installed = json.loads((folder / place / "package.json").read_bytes())["version"]
                if locked not in (installed, "None"):
                    name = place.rpartition("node_modules/")[2]
                    yield f"{name} {installed} is installed, and the Change asks for {locked}"
    # Version ranges are npm's to judge. It only reads here.
    if (npm := shutil.which("npm", path=toolchain.env["PATH"])) and (folder / "node_modules").is_dir():
        command = [npm, "ls", "--json", "--depth=0", "--offline", "--logs-max=0"]
        with suppress(ValueError, subprocess.TimeoutExpired):
            done = subprocess.run(command, cwd=folder, env=toolchain.env, input=b"", capture_output=True, timeout=60)
            for name, found in json.loads(done.stdout).get("dependencies", {}).items():
                if name in wanted and found.get("invalid"):
                    yield f"{name} {found.get('version')} is installed, and the Change asks for {wanted[name]}"
