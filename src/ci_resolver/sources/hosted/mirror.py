"""A hosted repository's commits on this machine. None of its files is checked out."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import OutsideError
from ci_resolver.forges.protocol import Forge
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import Git, GitError


@dataclass(frozen=True)
class Mirror:
    checkout: Checkout
    forge: Forge
    is_the_users: bool  # then only objects are added to it, and no ref

    @classmethod
    def of(cls, forge: Forge, home: Path, nearby: Checkout | None) -> "Mirror":
        """The user's own clone saves the download, and has the project's tools installed."""
        if nearby and not nearby.git.is_shallow():
            return cls(nearby, forge, True)
        folder = home / "clones" / digest(forge.address.repository) / "repository"
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "lock"):
            if not (folder / ".git" / "HEAD").exists():
                Git(folder).raw("init", "--quiet", "--template=")
        return cls(Checkout(folder), forge, False)

    @property
    def git(self) -> Git:
        return self.checkout.git

    def committed(self, commit: str) -> datetime:
        return datetime.fromtimestamp(int(self.git.text("show", "-s", "--format=%ct", commit)), UTC)

    def fetch(self, *refs: str) -> list[str | None]:
        """The commit that each names on the server, with all of its history."""
        remote, url = self._remote()
        listed = {
            line.split("\t")[1]: line.split("\t")[0] for line in remote.text("ls-remote", "--", url, *refs).splitlines()
        }
        if lacking := [ref for ref in refs if ref in listed and self.git.commit_id(listed[ref]) is None]:
            self._download(lacking)
        return [listed.get(ref) for ref in refs]

    def has(self, commit: str) -> bool:
        """Brings it here, if the server still gives it out."""
        if self.git.commit_id(commit) is None and commit not in self._refused:
            try:
                self._download([commit])
            except GitError:
                self._refused.add(commit)
        return self.git.commit_id(commit) is not None

    @cached_property
    def _refused(self) -> set[str]:
        return set()

    def tags(self) -> list[str]:
        remote, url = self._remote()
        return [
            line.partition("refs/tags/")[2]
            for line in remote.text("ls-remote", "--tags", "--refs", "--", url).splitlines()
        ]

    def push(self, commit: str, branch: str) -> str | None:
        """Only ever forward. Returns why not, if the server refuses."""
        remote, url = self._remote()
        try:
            remote.raw("push", "--quiet", "--no-verify", "--no-follow-tags", "--", url, f"{commit}:refs/heads/{branch}")
        except GitError as error:
            return None if self.fetch(f"refs/heads/{branch}") == [commit] else error.message
        return None

    def _download(self, refs: list[str]) -> None:
        remote, url = self._remote()
        fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", url)
        if self.is_the_users:
            remote.raw(*fetch, *refs)
            return
        with FileLock(self.checkout.root.parent / "lock"):
            remote.raw(*fetch, *(f"+{ref}:refs/fetched/{digest(ref)}" for ref in refs))

    def _remote(self) -> tuple[Git, str]:
        url, authorization = self.forge.git_remote()
        # A stalled transfer ends, rather than holding the Change's lock for ever.
        git = replace(self.git, config=("http.lowSpeedLimit=1", "http.lowSpeedTime=120"))
        if authorization is None:
            return git, url
        # In the environment, since a command line can be read by anyone. The empty value clears any other header.
        key = f"http.{url}.extraHeader"
        header = {"GIT_CONFIG_KEY_1": key, "GIT_CONFIG_VALUE_1": f"Authorization: {authorization}"}
        return git.with_env(GIT_CONFIG_COUNT="2", GIT_CONFIG_KEY_0=key, GIT_CONFIG_VALUE_0="", **header), url


def unreachable(what: str) -> OutsideError:
    return OutsideError("forge", f"the server's git repository does not have {what}; try again in a moment")
