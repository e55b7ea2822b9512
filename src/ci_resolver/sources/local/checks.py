"""Running a Change's checks on this machine, and knowing what each run depends on."""

import os
import re
import shutil
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from pathlib import Path

from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Check, Plan
from ci_resolver.domain.digests import digest
from ci_resolver.domain.evidence import Inputs, Observation, Run, Side, Unavailable
from ci_resolver.policy.evidence.scope import Scopes, reads_history, words_of
from ci_resolver.policy.evidence.selection import narrowed
from ci_resolver.workspace.crossing import crossed
from ci_resolver.workspace.hunks import revert
from ci_resolver.workspace.runner import run_check
from ci_resolver.workspace.tree import Tree
from ci_resolver.workspace.workspaces import WorkspaceError, Workspaces

# These differ from one terminal to the next. What PATH finds is compared instead.
_INCIDENTAL = re.compile(r"PATH|SHELL|USER|LOGNAME|VIRTUAL_ENV|PYENV_VERSION|(?i:.*_proxy)")
_CLASH = re.compile(rb"[Aa]ddress already in use|EADDRINUSE")


class LocalChecks:
    def __init__(self, workspaces: Workspaces, change: Change, plan: Plan) -> None:
        self._workspaces, self._change, self._plan = workspaces, change, plan
        self._git = workspaces.checkout.git
        self._tree = cache(lambda commit: Tree(self._git, commit))
        self._scopes = Scopes(plan.checks, self._tree(change.head).paths)
        # Builds read the tags.
        self._tags = self._git.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/tags")
        self._toolchains = {(False, check.name): self._toolchain(check) for check in plan.checks}
        self._toolchains |= {(True, check.name): self._toolchain(check) for check in plan.crossed}
        self._commit_for = cache(self._make_commit)

    def observe(self, run: Run) -> Observation | Unavailable:
        check = self._plan.check_for(run)
        if check.refusal:
            return Unavailable(check.refusal)
        wanted = narrowed(check, run.only) if run.only else check
        if wanted is None:
            return Unavailable("its runner cannot be asked for only some tests")
        try:
            inputs, commit = self.inputs(run), self._commit_for(run)
            return run_check(
                self._workspaces,
                wanted,
                commit,
                inputs,
                thorough=run.thorough,
                timeout=run.timeout,
                keeps_caches=run.side not in (Side.FIX, Side.PIN),
            )
        except WorkspaceError as error:
            return Unavailable(str(error))

    def observe_together(
        self, runs: list[Run], at_once: int
    ) -> Generator[tuple[Run, Observation | Unavailable], None, None]:
        """Each as it ends. One that found its port taken by another runs again, alone."""
        clashed = []
        with ThreadPoolExecutor(at_once) as pool:
            started = {pool.submit(self.observe, run): run for run in runs}
            try:
                for ended in as_completed(started):
                    seen = ended.result()
                    if isinstance(seen, Observation) and any(
                        step.exit_code and _CLASH.search(step.log) for step in seen.steps
                    ):
                        clashed.append(started[ended])
                    else:
                        yield started[ended], seen
            except BaseException:
                self._workspaces.stop.set()
                pool.shutdown(cancel_futures=True)
                raise
        for run in clashed:
            yield run, self.observe(run)

    def inputs(self, run: Run) -> Inputs:
        check, scopes, commit = self._plan.check_for(run), self._scopes, self._commit_for(run)
        files: object
        if reads_history(check):
            files = commit
        elif scopes.is_scoped(check.name):
            files = [item for item in self._tree(commit).entries.items() if scopes.depends_on(check.name, item[0])]
        else:
            files = self._git.tree_id(commit)
        definition, toolchain = digest(check), self._toolchains[run.side.is_crossed, check.name]
        return Inputs(digest(files, definition, toolchain, run.thorough, run.only, length=32), definition, toolchain)

    def changes(self, run: Run, since: str) -> list[str]:
        paths = self._git.changed_paths(since, run.commit) if self._git.commit_id(since) else []
        return list(filter(None, (self._scopes.depends_on(run.check, path) for path in paths)))

    def _make_commit(self, run: Run) -> str:
        change, hunks = self._change, [self._change.hunks[n] for n in run.reverted]
        commit = revert(self._git, change.base, run.commit, hunks) if hunks else run.commit
        if not run.side.is_crossed:
            return commit
        return crossed(
            self._git, change, product=commit, checks=change.base if run.side is Side.OLD_CHECKS else change.head
        )

    def _toolchain(self, check: Check) -> str:
        env = self._workspaces.toolchain.env
        words = (word for word in sorted(words_of(check)) if "/" not in word or word.startswith("/"))
        programs = filter(None, (shutil.which(word, path=env["PATH"]) for word in words))
        states = [(os.path.realpath(path), Path(path).stat().st_mtime_ns) for path in programs]
        variables = sorted(item for item in env.items() if not _INCIDENTAL.fullmatch(item[0]))
        return digest(self._workspaces.fingerprint, states, variables, self._tags)
