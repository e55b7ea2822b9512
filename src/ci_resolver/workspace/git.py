"""Running git, whatever the user's configuration and environment say."""

import io
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ci_resolver.domain.errors import OutsideError
from ci_resolver.workspace.disk import is_full, no_room_for

# Set inside git's hooks, where they would point us at the wrong index or repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_DIFF_OPTS")
_CONFIG = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
# Commits that only name a tree for testing: equal trees give equal commits.
_SCRATCH_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "ci-resolver"), ("EMAIL", "ci-resolver@localhost"), ("DATE", "946684800 +0000"))
}
_LFS_MISSING = r"git-lfs[^\n]*not found|'lfs' is not a git command|cannot (?:run|exec) '?git-lfs"
_NO_SPACE = r"No space left on device|Out of diskspace|Disk quota exceeded"


class GitError(OutsideError):
    def __init__(self, command: str, stderr: str, folder: Path) -> None:
        lines = stderr.strip().splitlines() or ["no message"]
        self.complaint = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[0])
        cause = _outside_cause(stderr, folder)
        super().__init__(*cause or ("git-failed", f"git {command} failed: {self.complaint}"))


def _outside_cause(stderr: str, folder: Path) -> tuple[str, str] | None:
    """A code and a message, where git's own complaint would mislead."""
    if re.search(_LFS_MISSING, stderr):
        return "lfs-missing", "this repository uses git LFS, which is not installed or not on PATH; install git-lfs"
    says_so = re.search(_NO_SPACE, stderr)
    if says_so or "unable to write" in stderr:  # for a file that it checks out, git gives no reason
        full = next(filter(is_full, (folder, Path(tempfile.gettempdir()))), None)
        if full or says_so:
            return "disk-full", no_room_for(full)
    return None


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, hash=False)
    config: tuple[str, ...] = ()

    def with_env(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    def raw(self, *arguments: str, stdin: bytes = b"") -> bytes:
        inherited = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        fixed = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_TERMINAL_PROMPT": "0"}
        options = [word for setting in (*_CONFIG, *self.config) for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *options, *arguments],
                cwd=self.folder,
                env={**inherited, **fixed, **self.env},
                input=stdin,
                capture_output=True,
                start_new_session=True,  # Ctrl-C reaches us alone, and we decide when git may be stopped
            )
        except FileNotFoundError as error:
            raise OutsideError("git-missing", "git is not installed, or is not on PATH") from error
        if done.returncode:
            raise GitError(arguments[0], done.stderr.decode(errors="replace"), self.folder)
        return done.stdout

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin)).removesuffix("\n")

    def maybe(self, *arguments: str) -> str | None:
        """For questions that git answers with a failure."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """For output that `-z` separates."""
        return os.fsdecode(self.raw(*arguments, stdin=stdin)).split("\0")[:-1]

    def commit_id(self, ref: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def named_commit(self, name: str) -> str | None:
        """For a name that a person gave. Git would prefer a tag to the branch of the same name."""
        return next(filter(None, (self.commit_id(kind + name) for kind in ("refs/remotes/", "refs/heads/", ""))), None)

    def is_ancestor(self, commit: str, of: str) -> bool:
        """A commit is its own."""
        return self.maybe("merge-base", "--is-ancestor", commit, of) is not None

    def tree_id(self, commit: str) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}")

    def git_path(self, name: str) -> Path:
        return (self.folder / self.text("rev-parse", "--git-path", name)).resolve()

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def blobs(self, ids: Sequence[str]) -> Iterator[bytes]:
        """Their contents, in order, from one process. Each has to be there."""
        stream = io.BytesIO(self.raw("cat-file", "--batch", stdin=line_joined(ids)))
        for _ in ids:
            yield stream.read(int(stream.readline().split()[2]) + 1)[:-1]

    def changed_paths(self, before: str, after: str) -> list[str]:
        return self.fields("diff-tree", "-r", "-z", "--name-only", before, after)

    def files_with(self, commit: str, *search: str) -> list[str]:
        """The text files of a commit in which `git grep` finds something, given these options."""
        try:
            found = self.fields("grep", "-z", "-l", "-I", *search, commit)
        except GitError:  # how it says that nothing matched
            return []
        return [entry.removeprefix(f"{commit}:") for entry in found]

    def scratch_commit(self, tree: str, parent: str | None, message: str, merged: Sequence[str] = ()) -> str:
        return self.with_env(**_SCRATCH_AUTHOR).commit(tree, parent, message, merged)

    def scratch_edit(self, parent: str, records: list[str], message: str) -> str:
        """A commit on `parent`, with these records of `update-index --index-info` applied."""
        with tempfile.TemporaryDirectory(prefix="ci-resolver-") as scratch:
            apart = self.with_env(GIT_INDEX_FILE=str(Path(scratch, "index")))
            apart.raw("read-tree", parent)
            apart.raw("update-index", "--add", "--replace", "-z", "--index-info", stdin=nul_joined(records))
            return self.scratch_commit(apart.text("write-tree"), parent, message)

    def commit(self, tree: str, parent: str | None, message: str, merged: Sequence[str] = ()) -> str:
        parents = [word for commit in (parent, *merged) if commit for word in ("-p", commit)]
        return self.text("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)


def line_joined(items: Sequence[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def nul_joined(items: list[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)
