"""Reading lock files, and what their projects ask for."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ci_resolver.domain.files import Files
from ci_resolver.recipes.locks.moves import Lock, Need
from ci_resolver.recipes.locks.ranges import cargo_range, go_minimum, npm_range, python_range

_Table = dict[str, Any]
_UV_LOCAL = {"editable", "virtual", "directory"}
_NPM_TABLES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_GO_REQUIRE = re.compile(r"^require *\((?s:(.*?))^\)|^require (.+)", re.MULTILINE)


def read_lock(files: Files, path: str, graph: str) -> Lock:
    folder, name = posixpath.split(path)
    text = files.read(path) or ""
    if name == "go.mod":
        return _go(text, graph)
    if name == "package-lock.json":
        return _npm(json.loads(text))
    document = tomllib.loads(text)
    if name == "uv.lock":
        return _uv(document)
    if name == "poetry.lock":
        return _poetry(document, tomllib.loads(files.read(posixpath.join(folder, "pyproject.toml")) or ""))
    manifests = (each for each in files.paths if posixpath.basename(each) == "Cargo.toml" and each.startswith(folder))
    return _cargo(document, [files.read(each) or "" for each in manifests])


def _versions(packages: Iterable[tuple[str, str]]) -> dict[tuple[str, str], set[str]]:
    versions: dict[tuple[str, str], set[str]] = {}
    for name, version in packages:
        versions.setdefault((name, ""), set()).add(version)
    return versions


def _uv(document: _Table) -> Lock:
    packages = document.get("package", [])
    theirs = [package for package in packages if not _UV_LOCAL & package["source"].keys()]
    asked = [each for key in ("constraints", "overrides") for each in document.get("manifest", {}).get(key, [])]
    for metadata in (package.get("metadata", {}) for package in packages if package not in theirs):
        for group in (metadata.get("requires-dist", []), *metadata.get("requires-dev", {}).values()):
            asked += group
    needs = [Need(None, each["name"], python_range(each.get("specifier", ""))) for each in asked]
    needs += [Need(None, each["name"]) for each in asked if {"url", "path"} & each.keys()]  # names one exact file
    for package in theirs:
        groups = (package.get("dependencies", []), *package.get("optional-dependencies", {}).values())
        needs += [Need(package["name"], each["name"]) for group in groups for each in group]
    return Lock(_versions((package["name"], package["version"]) for package in theirs), needs)


def _poetry(document: _Table, manifest: _Table) -> Lock:
    project, poetry = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    groups = [*project.get("optional-dependencies", {}).values(), *manifest.get("dependency-groups", {}).values()]
    asked = [
        Requirement(each) for g in (project.get("dependencies", []), *groups) for each in g if isinstance(each, str)
    ]
    needs = [Need(None, canonicalize_name(each.name), python_range(str(each.specifier))) for each in asked]
    tables = [table.get("dependencies", {}) for table in (poetry, *poetry.get("group", {}).values())]
    for table in (*tables, poetry.get("dev-dependencies", {})):
        needs += _poetry_needs(None, table)
    theirs = []
    for package in document.get("package", []):
        name, is_ours = canonicalize_name(package["name"]), package.get("source", {}).get("type") == "directory"
        needs += _poetry_needs(None if is_ours else name, package.get("dependencies", {}))
        theirs += [] if is_ours else [(name, package["version"])]
    return Lock(_versions(theirs), needs)


def _poetry_needs(by: str | None, table: _Table) -> Iterator[Need]:
    for name, wanted in table.items():
        for each in wanted if isinstance(wanted, list) else [wanted]:
            yield Need(by, canonicalize_name(name), python_range(_range_in(each)))


def _range_in(wanted: str | _Table) -> str:
    return wanted if isinstance(wanted, str) else str(wanted.get("version", "*"))


def _npm(document: _Table) -> Lock:
    versions, needs = {}, []
    for place, package in document["packages"].items():
        name = place.rpartition("node_modules/")[2] if "node_modules/" in place else None
        if name and "version" in package:
            versions[name, place] = {package["version"]}
        for wanted, text in (pair for table in _NPM_TABLES for pair in package.get(table, {}).items()):
            needs.append(Need(name, wanted, npm_range(re.sub(r"^npm:.+@", "", text))))
    return Lock(versions, needs)


def _cargo(document: _Table, manifests: Iterable[str]) -> Lock:
    theirs = [package for package in document.get("package", []) if "source" in package]
    needs = [Need(package["name"], each.split()[0]) for package in theirs for each in package.get("dependencies", [])]
    for text in manifests:
        try:
            manifest = tomllib.loads(text)
        except tomllib.TOMLDecodeError:  # a template or a test's fixture
            continue
        for part in (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values()):
            for name, wanted in (pair for table in _CARGO_TABLES for pair in part.get(table, {}).items()):
                package = name if isinstance(wanted, str) else wanted.get("package", name)
                needs.append(Need(None, package, cargo_range(_range_in(wanted))))
    return Lock(_versions((package["name"], package["version"]) for package in theirs), needs)


def _go(text: str, graph: str) -> Lock:
    """go.mod is the Change's own word, so whatever it requires may force another module up."""
    required = "\n".join(block or line for block, line in _GO_REQUIRE.findall(text))
    edges = re.findall(r"^\S+@\S+ (\S+)@(v\S+)$", graph, re.MULTILINE)
    needs = [Need(None, name, go_minimum(version)) for name, version in edges]
    return Lock(_versions(re.findall(r'^\s*"?([^\s"]+)"? +(v\S+)', required, re.MULTILINE)), needs)
