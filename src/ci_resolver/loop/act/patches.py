"""Taking a recipe's fix as a patch from a job that ran it elsewhere. Nothing of the Change runs here."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.domain.fixes import Attempt, AttemptKind, AttemptOutcome, Entry, Proposal
from ci_resolver.domain.recipes import Reach
from ci_resolver.loop.guard import aimed, vet_recipes
from ci_resolver.policy.fixes.attempting import ApplyRecipes, Order
from ci_resolver.policy.fixes.reach import is_out_of_reach
from ci_resolver.policy.work import Work
from ci_resolver.settings.patterns import matcher
from ci_resolver.workspace.git import Git, GitError
from ci_resolver.workspace.tree import Tree


@dataclass(frozen=True)
class PatchExecutor:
    git: Git
    patch: bytes | None

    def carry_out(self, order: Order, work: Work) -> tuple[Entry, str]:
        """The patch comes from a machine that ran the Change's code, so it is held to all that a recipe is."""
        assert isinstance(order, ApplyRecipes)
        commit, outcome, detail = None, AttemptOutcome.FAILED, "it is not run here, and no patch was handed over"
        if self.patch and self.patch.strip():
            commit, detail = self._applied(self.patch, order, work)
            outcome = AttemptOutcome.PROPOSED if commit else AttemptOutcome.REJECTED
        names = dict.fromkeys(each.recipe for each in order.orders)
        attempts = tuple(Attempt(AttemptKind.RECIPE, name, outcome, detail) for name in names)
        paths = tuple(self.git.changed_paths(work.tip, commit)) if commit else ()
        return vet_recipes(self.git, aimed(Proposal(order.orders, attempts, commit, paths), order, work), work), ""

    def has(self, commit: str) -> bool:
        return self.git.commit_id(commit) is not None

    def _applied(self, patch: bytes, order: ApplyRecipes, work: Work) -> tuple[str | None, str]:
        with tempfile.TemporaryDirectory(prefix="ci-resolver-") as scratch:
            git = self.git.with_env(GIT_INDEX_FILE=str(Path(scratch, "index")))
            git.raw("read-tree", work.tip)
            try:
                git.raw("apply", "--cached", "--whitespace=nowarn", stdin=patch)
            except GitError as error:
                return None, f"its patch does not apply: {error.complaint}"
            commit = git.scratch_commit(git.text("write-tree"), work.tip, "A proposed fix")
        listed = {recipe.id for recipe in work.policy.recipes if recipe.reach is Reach.LISTED}
        patterns = matcher(*(path for each in order.orders if each.recipe in listed for path in each.paths))
        # CI stops at its first failing step, so the patch may mend more of the Change's files than CI has named.
        files = {
            *work.change.paths,
            *(path for each in order.orders if each.recipe not in listed for path in each.paths),
        }
        before, after = Tree(self.git, work.tip).entries, Tree(self.git, commit).entries
        paths = self.git.changed_paths(work.tip, commit)
        for path in paths:
            has_odd_mode = path in after and after[path].mode != (before[path].mode if path in before else "100644")
            if not (path in files or patterns(path)) or has_odd_mode or is_out_of_reach(path, work.policy.protected):
                return None, f"its patch changes {path}, which is outside its scope"
        return (commit, "") if paths else (None, "its patch changes nothing")
