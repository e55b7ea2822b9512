"""This machine, as discovery asks about it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.files import Files
from ci_resolver.project.discovery.services import KINDS, variable_for
from ci_resolver.project.machine import Machine
from ci_resolver.sources.local.planning import MachineFor
from ci_resolver.workspace.toolchain import own_programs
from ci_resolver.workspace.tree import Tree
from ci_resolver.workspace.workspaces import WorkspaceError, Workspaces

_ANSWER_SECONDS = 120
_BUILT_IN = (":", "cd", "export", "set", "test", "[", "echo", "printf", "exit", "true", "false", "let")


def only_path(_: Files | None = None) -> Machine:
    """For someone else's Change, for which nothing is asked or fetched."""
    return Machine(lambda program: shutil.which(program) is not None)


def own_machine(workspaces: Workspaces, changed: Collection[str] = ()) -> MachineFor:
    answers: dict[str, str | None] = {}

    def machine_for(files: Files) -> Machine:
        assert isinstance(files, Tree)
        return _OwnMachine(workspaces, files, changed, answers)

    return machine_for


class _OwnMachine(Machine):
    is_known = fetches = True

    def __init__(
        self, workspaces: Workspaces, tree: Tree, changed: Collection[str], answers: dict[str, str | None]
    ) -> None:
        self._workspaces, self._toolchain, self._tree, self._answers = workspaces, workspaces.toolchain, tree, answers
        self.changed, self.services = changed, named_services()
        self._packages = cache(self._list_packages)

    def has(self, program: str, directory: str = ".") -> bool:
        if re.fullmatch(r"python3\.\d+", program):  # a version manager's stand-in is there for every version
            return self.says(program, "--version") is not None
        path = os.pathsep.join([*own_programs(self._workspaces.checkout.root, directory), self._toolchain.env["PATH"]])
        return program in _BUILT_IN or shutil.which(program, path=path) is not None

    def has_module(self, name: str) -> bool:
        places = (entry / each for entry in self._toolchain.python_path for each in (name, f"{name}.py"))
        has_nested = any(folder.endswith("/.venv") for folder in self._workspaces.checkout.dependency_folders)
        return name in sys.stdlib_module_names or has_nested or any(map(Path.exists, places))

    def package_version(self, name: str) -> str:
        return self._packages().get(name.replace("-", "_"), "")

    def version(self, language: str) -> str:
        runtime = self._toolchain.runtimes.get(language)
        return found[0] if runtime and (found := re.search(r"\d+\.\d+(?:\.\d+)?", runtime.version)) else ""

    def says(self, *command: str) -> str | None:
        key = digest(command)
        if key not in self._answers:
            env = {**self._toolchain.env, "RUSTUP_AUTO_INSTALL": "0"}
            try:
                done = subprocess.run(
                    command,
                    cwd=self._workspaces.checkout.root,
                    env=env,
                    input="",
                    capture_output=True,
                    errors="replace",
                    timeout=30,
                    check=True,
                )
                self._answers[key] = done.stdout
            except (OSError, subprocess.SubprocessError):
                self._answers[key] = None
        return self._answers[key]

    def ask(self, script: str, directory: str, settings: Collection[str], *, offline: bool = False) -> str | None:
        files = [self._tree.entries.get(path) for path in sorted(settings)]
        key = digest(script, directory, files, self._workspaces.fingerprint, length=32)
        kept = self._workspaces.caches.folder / "answers" / key
        if key not in self._answers:
            self._answers[key] = kept.read_text() if kept.exists() else self._run(script, directory, offline=offline)
            if (answer := self._answers[key]) and not kept.exists():
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.with_suffix(".part").write_text(answer)
                kept.with_suffix(".part").replace(kept)
        return self._answers[key]

    def _run(self, script: str, directory: str, *, offline: bool) -> str | None:
        try:
            with self._workspaces.workspace(self._tree.commit, network=not offline, cache="questions") as workspace:
                if offline and workspace.sandbox is None:  # even a dry run of make runs some lines
                    return None
                done = workspace.run(
                    ["/bin/sh", "-c", script], timeout=_ANSWER_SECONDS, directory=directory, env={"NO_COLOR": "1"}
                )
        except WorkspaceError:
            return None
        output = (
            done.output.decode(errors="replace").replace(f"{workspace.root}/", "").replace(str(workspace.root), ".")
        )
        return output if done.exit_code == 0 else None

    def _list_packages(self) -> dict[str, str]:
        found = (
            path.stem.partition("-")
            for entry in reversed(self._toolchain.python_path)
            for path in entry.glob("*.dist-info")
        )
        return {name.lower(): version for name, _, version in found}


def named_services() -> dict[str, str]:
    named = {kind: address for kind in KINDS if (address := os.environ.get(variable_for(kind)))}
    for kind, address in named.items():
        if not re.fullmatch(r"[\w.-]+:\d+", address):
            raise InputError(
                "usage", f"{variable_for(kind)} must be a host and a port, such as 127.0.0.1:{KINDS[kind].port}"
            )
    return named
