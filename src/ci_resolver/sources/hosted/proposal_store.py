"""Keeping proposed commits in the ledger, so that a resolution can go on from another machine."""

from dataclasses import dataclass

from sqlalchemy import Engine

from ci_resolver.ledger.packs import pack_of, save_pack
from ci_resolver.workspace.git import Git


@dataclass(frozen=True)
class ProposalStore:
    engine: Engine
    repository: str
    git: Git

    def keep(self, commit: str, head: str) -> None:
        """Only what the Change's head lacks."""
        objects = self.git.raw("pack-objects", "--quiet", "--revs", "--stdout", stdin=f"{commit}\n^{head}\n".encode())
        save_pack(self.engine, self.repository, commit, objects)

    def has(self, commit: str) -> bool:
        """Brings it here, if it is not."""
        if self.git.commit_id(commit) is None and (objects := pack_of(self.engine, self.repository, commit)):
            self.git.raw("unpack-objects", "-q", stdin=objects)
        return self.git.commit_id(commit) is not None
