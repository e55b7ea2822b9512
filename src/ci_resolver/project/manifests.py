"""The repository's manifests, read leniently: a broken one says nothing."""

import configparser
import json
import posixpath
import tomllib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ci_resolver.domain.files import Files
from ci_resolver.project.machine import Machine


@dataclass(frozen=True)
class Project:
    files: Files
    machine: Machine

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.files.paths)

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(path[:end] for path in self.paths for end, char in enumerate(path) if char == "/")

    def text(self, path: str) -> str:
        return (self.files.read(path) or "").replace("\r\n", "\n") if path in self.paths else ""

    def json(self, path: str) -> dict[str, Any]:
        try:
            return table(json.loads(self.text(path)))
        except (ValueError, RecursionError):
            return {}

    def toml(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(path))
        except (ValueError, RecursionError):
            return {}

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(self.text(path))
        except configparser.Error:
            return {}
        return {name: dict(parser[name]) for name in parser.sections()}

    def package_scripts(self, directory: str) -> dict[str, str]:
        return scripts_of(self.json(join(directory, "package.json")))

    def tool_settings(self, tool: str, directory: str = ".") -> tuple[str, dict[str, Any]] | None:
        """The file that configures a Python tool, and the tool's section of it."""
        for name in (f"{tool}.toml", f".{tool}.toml", f"{tool}.ini", f".{tool}.ini", f".{tool}"):
            if (path := join(directory, name)) in self.paths:
                document = self.toml(path) if name.endswith(".toml") else self.ini(path)
                return path, table(document, tool) or document
        path = join(directory, "pyproject.toml")
        if tool in (tools := table(self.toml(path), "tool")):
            return path, table(tools, tool, "ini_options") or table(tools, tool)
        for name, section in (("tox.ini", tool), ("setup.cfg", tool), ("setup.cfg", f"tool:{tool}")):
            if section in (sections := self.ini(path := join(directory, name))):
                return path, sections[section]
        return None


def scripts_of(package: object) -> dict[str, str]:
    return {name: script for name, script in table(package, "scripts").items() if isinstance(script, str)}


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def join(directory: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))
