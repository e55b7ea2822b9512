"""A checkout's branch as a Change."""

from collections.abc import Collection, Iterator

from ci_resolver.domain.change import Change
from ci_resolver.domain.paths import is_prose, module_name
from ci_resolver.workspace.checkout import Base, Checkout
from ci_resolver.workspace.hunks import file_edits, read_hunks, single_lines

_MOST_MODULES = 200
_SOURCES = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts")


def describe(checkout: Checkout, base: Base, head: str, files: Collection[str]) -> Change:
    git = checkout.git
    edits = file_edits(git, base.commit, head)
    paths = sorted({path for edit in edits for path in (edit.path, edit.base_path)})
    hunks = read_hunks(git, base.commit, head, edits)
    sources = [path for path in (*files, *paths) if path.endswith(_SOURCES)]
    return Change(
        repository=str(checkout.root),
        name=checkout.branch or f"detached at {checkout.tip[:7]}",
        head=head,
        base=base.commit,
        base_ref=base.ref,
        paths=tuple(paths),
        added_paths=tuple(edit.path for edit in edits if edit.is_new),
        renames=tuple((edit.base_path, edit.path) for edit in edits if edit.path != edit.base_path),
        hunks=(*hunks, *single_lines(hunks)),
        uncommitted=head != checkout.tip,
        mentioned_in=tuple(_mentioning(checkout, head, paths, files)),
        own_modules=tuple(sorted({name for path in sources for name in _importable_as(path, files)})),
    )


def _importable_as(path: str, files: Collection[str]) -> Iterator[str]:
    """`app/celery.py` in a package is no module `celery`."""
    parts = path.split("/")
    for depth, part in enumerate(parts):
        yield part.split(".")[0]
        if "/".join([*parts[: depth + 1], "__init__.py"]) in files:
            return


def _mentioning(checkout: Checkout, head: str, changed: Collection[str], files: Collection[str]) -> list[str]:
    code = [path for path in changed if not is_prose(path)]
    # A package's tests import it by the package's name, whichever of its modules they reach.
    packages = {path.split("/")[-2] for path in code if f"{path.rpartition('/')[0]}/__init__.py" in files}
    names = sorted(({module_name(path) for path in code} | packages) - {""})[:_MOST_MODULES]
    # Go's tests import nothing to reach the files beside them.
    go_folders = {path.rpartition("/")[0] for path in code if path.endswith(".go")}
    beside = [path for path in files if path.endswith(".go") and path.rpartition("/")[0] in go_folders]
    if not names:
        return beside
    return sorted({*beside, *checkout.git.files_with(head, "-w", "-F", *(f"-e{name}" for name in names))})
