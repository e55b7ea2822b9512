"""A user's checkout: its branch, its base, and its uncommitted edits as a commit. Nothing here alters it."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.stored import stored_as
from ci_resolver.workspace.git import Git, GitError, nul_joined
from ci_resolver.workspace.tree import SUBMODULE_MODE, Tree

# Untracked and not ignored, yet no part of a Change.
_NEVER_PART = re.compile(
    r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache)/|(^|/)\.env(\.(?!example$|sample$|template$)[^/]*)?$"
)
FIX_BRANCHES = "ci-resolver/fix-"
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


@stored_as("Base")
@dataclass(frozen=True)
class Base:
    ref: str
    commit: str


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)

    @classmethod
    def containing(cls, folder: Path, *, may_be_bare: bool = False) -> "Checkout":
        try:
            if may_be_bare:
                return cls(Path(Git(folder).text("rev-parse", "--absolute-git-dir")))
            return cls(Path(Git(folder).text("rev-parse", "--show-toplevel")))
        except GitError as error:
            if "not a git repository" in error.complaint:
                raise InputError("not-a-repository", f"{folder} is not inside a git repository") from error
            raise InputError("not-a-repository", f"{folder} is not a usable checkout: {error.complaint}") from error

    @cached_property
    def tip(self) -> str:
        tip = self.git.commit_id("HEAD")
        if tip is None:
            raise InputError("no-commits", "this repository has no commits yet; commit something first")
        return tip

    @cached_property
    def branch(self) -> str | None:
        ref = self.git.maybe("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    @cached_property
    def untracked(self) -> list[str]:
        """What git does not track, ignored or not. A folder with nothing tracked in it stands for its contents."""
        listing = ("ls-files", "-z", "--others", "--directory")
        return sorted({*self.git.fields(*listing), *self.git.fields(*listing, "--ignored", "--exclude-standard")})

    @cached_property
    def dependency_folders(self) -> list[str]:
        found: list[str] = []
        for entry in self.untracked:
            path = entry.rstrip("/")
            if _holds_dependencies(self.root / path) and not any(path.startswith(f"{outer}/") for outer in found):
                found.append(path)
        return found

    def submodule(self, path: str) -> "Checkout | None":
        return Checkout(self.root / path) if (self.root / path / ".git").exists() else None

    def base(self, ref: str | None, of: str | None = None) -> Base:
        """The merge base with `ref`, or with the default branch."""
        tip = of or self.tip
        if ref is not None and self.git.commit_id(ref) is None:
            self._refuse_if_shallow(ref)
            raise InputError("unknown-ref", f"--base {ref} is not a branch, tag or commit of this repository")
        refs = [ref] if ref is not None else self._default_branches()
        bases = [Base(name, commit) for name in refs if (commit := self.git.maybe("merge-base", "--", name, tip))]
        if not bases:
            self._refuse_if_shallow(refs[0] if refs else "the default branch")
            if refs:
                raise InputError("no-base", f"{refs[0]} shares no history with this branch; name another with --base")
            raise InputError("no-base", "cannot tell which branch is the default; name the base with --base")
        return min(bases, key=lambda base: int(self.git.text("rev-list", "--count", f"{base.commit}..{tip}")))

    def default_tip(self, ref: str | None = None) -> Base:
        """The default branch's newest commit, in whichever of its copies is furthest on."""
        names = [ref] if ref else self._default_branches()
        tips = [Base(name, commit) for name in names if (commit := self.git.commit_id(name))]
        if not tips:
            problem = (
                f"{ref} is not a branch" if ref else "cannot tell which branch is the default; name it with --branch"
            )
            raise InputError("unknown-ref", problem)
        if ref is None and self.branch and self.branch == names[0].partition("/")[2]:
            tips.append(Base(self.branch, self.tip))
        newest = max(reversed(tips), key=lambda tip: int(self.git.text("rev-list", "--count", tip.commit)))
        return Base(ref or self._without_remote(newest.ref), newest.commit)

    def _without_remote(self, name: str) -> str:
        remote, _, rest = name.partition("/")
        return rest if remote in self.git.text("remote").split() else name

    def snapshot(self) -> str:
        """The tip if the working tree is clean; else a commit on top of it that no ref names."""
        tip = self.tip
        if self.git.fields("ls-files", "-z", "--unmerged"):
            raise InputError("unmerged", "the working tree has unresolved merge conflicts; resolve them first")
        with tempfile.TemporaryDirectory(prefix="ci-resolver-") as scratch:
            index, own_index = Path(scratch, "index"), self.git.git_path("index")
            git = self.git.with_env(GIT_INDEX_FILE=str(index))
            if own_index.exists():
                # With its time kept, git still notices an edit made in the same instant as the index.
                shutil.copy2(own_index, index)
            else:
                git.raw("read-tree", tip)
            git.raw("add", "--update")
            git.raw("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(self._new_files()))
            tree = git.text("write-tree")
            if (self.root / ".gitmodules").exists():
                for path in Tree(git, tree).submodules:
                    if submodule := self.submodule(path):
                        git.raw("update-index", "--cacheinfo", SUBMODULE_MODE, submodule.snapshot(), path)
                tree = git.text("write-tree")
        return tip if tree == self.git.tree_id(tip) else self.git.scratch_commit(tree, tip, "Uncommitted edits")

    def staged(self) -> str:
        """What `git commit` would commit. Inside a hook, that may be an index of the commit's own."""
        index = Path(os.environ.get("GIT_INDEX_FILE") or self.git.git_path("index")).resolve()
        with tempfile.TemporaryDirectory(prefix="ci-resolver-") as scratch:
            git = self.git.with_env(GIT_INDEX_FILE=shutil.copy2(index, scratch))
            return git.scratch_commit(git.text("write-tree"), self.tip, "Staged edits")

    def _new_files(self) -> list[str]:
        installed = tuple(f"{folder}/" for folder in self.dependency_folders)
        return [
            path
            for path in self.git.fields("ls-files", "-z", "--others", "--exclude-standard")
            # An entry that ends in a slash is another repository.
            if not path.endswith("/") and not f"{path}/".startswith(installed) and not _NEVER_PART.search(path)
        ]

    def _default_branches(self) -> list[str]:
        """The default branch's remote and local copies. Either may be behind the other."""
        listing = self.git.text("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        targets = dict(line.split(" ") for line in listing.split("\n") if line)
        remotes = sorted(self.git.text("remote").split(), key=lambda remote: remote != "origin")
        # A clone's remote HEAD is whatever its source had checked out, which may be this very branch.
        announced = [
            name
            for remote in remotes
            if (name := targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix(f"refs/remotes/{remote}/"))
        ]
        configured = self.git.maybe("config", "init.defaultBranch")
        others = [name for name in announced if name != self.branch or name in _USUAL_DEFAULTS]
        for name in (*others, *filter(None, [configured]), *_USUAL_DEFAULTS):
            copies = [f"{remote}/{name}" for remote in remotes if f"refs/remotes/{remote}/{name}" in targets]
            if f"refs/heads/{name}" in targets and not (copies and name == self.branch):
                copies.append(name)
            if copies:
                return copies
        branches = {ref.split("/", 2)[2] for ref in targets if ref.startswith("refs/heads/")}
        branches = {name for name in branches if not name.startswith(FIX_BRANCHES)}
        if self.branch and branches == {self.branch} and not self.git.is_shallow():
            return [f"{remotes[0]}/{self.branch}"] if self.branch in announced[:1] else [self.branch]
        return []

    def _refuse_if_shallow(self, ref: str) -> None:
        if self.git.is_shallow():
            raise InputError(
                "shallow-clone",
                f"this shallow clone does not reach back to {ref}; fetch it with "
                "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`",
            )


def is_python_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def _holds_dependencies(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    if folder.name == "vendor":  # installed by Go, Composer or Bundler, and not the Change's own new files
        return any((folder / marker).exists() for marker in ("modules.txt", "autoload.php", "bundle"))
    return folder.name == "node_modules" or is_python_environment(folder)
