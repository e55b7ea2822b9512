"""Writing a commit into a folder, as a repository of its own that borrows the checkout's objects."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.domain.digests import digest
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.tree import Tree

GIT_OBJECTS = Path("/.ci-resolver/objects")  # where a sandbox shows the borrowed ones
_FULL_CHECKOUT = (
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.untrackedCache=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.ignoreStat=false",
)


class MissingCommitError(Exception):
    """A submodule's checkout lacks the commit that is asked for."""


@dataclass(frozen=True)
class Borrowed:
    """A folder of git objects, and where the workspace expects it."""

    source: Path
    target: Path


def work_tree(checkout: Checkout, folder: Path, index: Path) -> Git:
    """Git with the checkout's own configuration, so that its filters (LFS, line endings) apply to `folder`."""
    git_dir = checkout.git.text("rev-parse", "--absolute-git-dir")
    return Git(folder, {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}, _FULL_CHECKOUT)


def populate(checkout: Checkout, commit: str, folder: Path, index: Path, *, sandboxed: bool) -> list[Borrowed]:
    """`index` records what is written. Where it tells of an earlier commit there, only what differs is written."""
    own = folder / ".git"
    for name in ("objects/info", "refs", "info"):
        (own / name).mkdir(parents=True)
    work_tree(checkout, folder, index).raw("read-tree", "--reset", "-u", commit)
    if index != own / "index":
        shutil.copy2(index, own / "index")
    borrowed = [
        Borrowed(source, GIT_OBJECTS / digest(str(source)) if sandboxed else source)
        for source in _object_folders(checkout)
    ]
    _describe_repository(checkout, commit, own, borrowed)
    if (folder / ".gitmodules").exists():
        for path, pinned in Tree(checkout.git, commit).submodules.items():
            if submodule := checkout.submodule(path):
                if submodule.git.commit_id(pinned) is None:
                    raise MissingCommitError(f"submodule {path} lacks commit {pinned[:10]}; run `git fetch` in it")
                borrowed += populate(
                    submodule, pinned, folder / path, folder / path / ".git/index", sandboxed=sandboxed
                )
    return borrowed


def _object_folders(checkout: Checkout) -> list[Path]:
    folders = [checkout.git.git_path("objects")]
    for folder in folders:  # grows as alternates name further ones
        listing = folder / "info" / "alternates"
        names = os.fsdecode(listing.read_bytes()).split("\n") if listing.exists() else []
        named = [(folder / name).resolve() for name in names if name and not name.startswith("#")]
        folders += [other for other in named if other.is_dir() and other not in folders]
    return folders


def _describe_repository(checkout: Checkout, commit: str, own: Path, borrowed: list[Borrowed]) -> None:
    """Tags and branches come along, for tools that derive a version or ask what changed. Remotes' URLs do not."""
    branch = checkout.branch and f"refs/heads/{checkout.branch}"
    listing = checkout.git.text(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/heads", "refs/remotes"
    )
    refs = [line for line in listing.split("\n") if line and line.partition(" ")[2] != branch]
    is_sha256 = len(commit) == 64
    ignored = [re.sub(r"[][*?\\]", r"\\\g<0>", f"/{folder}") for folder in checkout.dependency_folders]
    files = {
        "HEAD": [f"ref: {branch}" if branch else commit],
        "packed-refs": [*refs, *([f"{commit} {branch}"] if branch else [])],
        "objects/info/alternates": [str(folder.target) for folder in borrowed],
        "info/exclude": ignored,
        "config": [
            f"[core]\nrepositoryformatversion = {int(is_sha256)}",
            *(["[extensions]\nobjectformat = sha256"] if is_sha256 else []),
        ],
    }
    for name, lines in files.items():
        (own / name).write_bytes(b"".join(os.fsencode(line) + b"\n" for line in lines))
    if (shallow := checkout.git.git_path("shallow")).exists():
        shutil.copyfile(shallow, own / "shallow")
