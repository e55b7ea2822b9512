"""What a checkout holds besides its commits, and which of it a workspace needs."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from ci_resolver.project.paths import is_test
from ci_resolver.workspace.checkout import Checkout, is_python_environment
from ci_resolver.workspace.toolchain import Toolchain

_GENERATED = (".py", ".pyi", ".go", ".ts", ".js", ".mjs", ".cjs", ".rs", ".h")
_COMPILED = (".so", ".dylib")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")
_PRIVATE_WORDS = ("secret", "credential", "local")
_POINTING_AT_THE_CHECKOUT = (
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/*.egg-link",
    "lib/*/site-packages/__editable__*.py",
)


def generated_sources(checkout: Checkout, tracked: Collection[str], changed: Collection[str]) -> list[str]:
    """Ignored files that the code imports, such as `_version.py`. Never output built from something tracked."""
    stems = {_stem(path) for path in tracked}
    changed_names = {PurePosixPath(_stem(path)).name for path in changed}
    native_changed = any(path.endswith(_NATIVE_SOURCES) for path in changed)

    def wanted(path: str) -> bool:
        name = PurePosixPath(_stem(path)).name
        if path.endswith(".egg-info/"):
            return True
        if path.endswith(_COMPILED):
            return not native_changed
        return (
            path.endswith(_GENERATED)
            and _stem(path) not in stems
            and name.removesuffix("_grpc").removesuffix("_pb2") not in changed_names
            and not is_test(path)
            and not PurePosixPath(path).name.startswith(".env")
            and not any(word in name.lower() for word in _PRIVATE_WORDS)
        )

    beside_sources = {path.rpartition("/")[0] for path in tracked}
    return [
        path.rstrip("/")
        for path in checkout.untracked
        if path not in tracked and (path.endswith("/") or path.rpartition("/")[0] in beside_sources) and wanted(path)
    ]


def _stem(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return folder + slash + name.split(".")[0]


def shadowed_sources(root: Path, toolchain: Toolchain) -> list[Path]:
    """Folders with a package of which another copy is installed. Tests would import that copy on every commit."""
    elsewhere = [entry for entry in toolchain.python_path if entry not in (root, root / "src")]
    return [
        folder
        for folder in (root / "src", root)
        if any(
            (entry / marker.parent.name / "__init__.py").exists()
            for marker in folder.glob("*/__init__.py")
            if not is_test(f"{marker.parent.name}/")
            for entry in elsewhere
        )
    ]


def installed_packages(checkout: Checkout, toolchain: Toolchain) -> list[str]:
    """Changes whenever a dependency is installed, removed or upgraded."""
    names = [path.name for entry in toolchain.python_path for path in entry.glob("*.dist-info")]
    for folder in checkout.dependency_folders:
        manifests = [
            *(checkout.root / folder).glob("*/package.json"),
            *(checkout.root / folder).glob("@*/*/package.json"),
        ]
        names += [f"{path.parent.name} {path.stat().st_mtime_ns}" for path in manifests]
    return sorted(names)


class DependencyCopy:
    """A private copy of a dependency folder, for where no overlay can be had. It is made once and kept clean."""

    def __init__(self, source: Path, store: Path, relocation: tuple[Path, Path] | None) -> None:
        self._source = source
        self._store = store
        self._relocation = relocation
        self._states: dict[str, int] = {}

    def lend(self, target: Path) -> None:
        if not self._store.exists():
            self._store.mkdir(parents=True)
            self._copy([path.name for path in self._source.iterdir()])
        self._store.rename(target)

    def take_back(self, target: Path) -> None:
        """Restores whatever the run wrote to, so that the next one does not see it."""
        if target.is_symlink() or not target.is_dir():
            return
        target.rename(self._store)
        now = self._read_states()
        spoiled = [name for name in now.keys() | self._states.keys() if now.get(name) != self._states.get(name)]
        for name in spoiled:
            remove(self._store / name)
        if spoiled:
            self._copy([name for name in spoiled if name in self._states])

    def _copy(self, names: Sequence[str]) -> None:
        for name in names:
            copy(self._source / name, self._store / name)
        if self._relocation:
            self._relocate(*self._relocation)
        self._states = self._read_states()

    def _relocate(self, root: Path, workspace: Path) -> None:
        """Scripts, editable installs and links name the checkout by its full path."""
        if is_python_environment(self._store):
            for pattern in _POINTING_AT_THE_CHECKOUT:
                for path in self._store.glob(pattern):
                    if path.is_file() and not path.is_symlink() and b"\0" not in (content := path.read_bytes()):
                        path.write_bytes(content.replace(os.fsencode(root), os.fsencode(workspace)))
        for path in (*self._store.glob("*"), *self._store.glob("@*/*")):
            if path.is_symlink() and (target := path.readlink()).is_relative_to(root):
                path.unlink()
                path.symlink_to(workspace / target.relative_to(root))

    def _read_states(self) -> dict[str, int]:
        with os.scandir(self._store) as entries:
            return {entry.name: max(_change_times(entry)) for entry in entries}


def _change_times(entry: os.DirEntry[str]) -> Iterator[int]:
    yield entry.stat(follow_symlinks=False).st_ctime_ns
    if entry.is_dir(follow_symlinks=False):
        with os.scandir(entry) as children:
            for child in children:
                yield from _change_times(child)


def copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # some tools, Go among them, leave folders read-only
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()
