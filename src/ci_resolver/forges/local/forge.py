"""The forge Protocol over a checkout and its workshop."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ci_resolver.diagnosis.rules.own import own_rules
from ci_resolver.domain.approvals import History
from ci_resolver.domain.digests import digest
from ci_resolver.domain.evidence import Evidence, Observation, Run, Unavailable
from ci_resolver.domain.fixes import AttemptOutcome, Fix, Proposal
from ci_resolver.domain.resolution import Issue, Resolution
from ci_resolver.forges.local.describing import describe
from ci_resolver.forges.local.inspecting import inspect_commits
from ci_resolver.forges.local.planning import Installed, governing_plan
from ci_resolver.forges.protocol import Subject
from ci_resolver.ledger.store import Ledger
from ci_resolver.workspace import delivery
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.hunks import revert
from ci_resolver.workspace.manifests import dependency_edits, stale_dependencies
from ci_resolver.workspace.runner import run_check
from ci_resolver.workspace.sandbox import NoSandbox
from ci_resolver.workspace.toolchain import search_path
from ci_resolver.workspace.tree import Tree
from ci_resolver.workspace.workshop import Workshop, WorkspaceError


class LocalForge:
    def __init__(self, subject: Subject, workshop: Workshop, ledger: Ledger) -> None:
        self.workshop = workshop
        self._subject = subject
        self._ledger = ledger

    def subject(self) -> Subject:
        return self._subject

    def observe(self, run: Run) -> Observation | Unavailable:
        change, check, commit = self._subject.change, self._subject.plan.check(run.check), run.commit
        if check.refusal:
            return Unavailable(check.refusal)
        if run.reverted:
            commit = revert(self.workshop.checkout.git, change.base, commit, [change.hunks[n] for n in run.reverted])
        try:
            return run_check(self.workshop, check, commit, thorough=run.thorough, timeout=run.timeout)
        except WorkspaceError as error:
            return Unavailable(str(error))

    def earlier_failures(self, inputs: str) -> Sequence[Evidence]:
        return self._ledger.failures_on(self._subject.change, inputs)

    def history(self) -> History:
        return self._ledger.history_of(self._subject.change)

    def deliver(self, proposal: Proposal, *, apply: bool) -> Fix:
        assert proposal.commit is not None
        checkout, head = self.workshop.checkout, self._subject.change.head
        names = dict.fromkeys(item.name for item in proposal.attempts if item.outcome is AttemptOutcome.PROPOSED)
        message = f"Apply {' and '.join(names)}\n\nci-resolver verified this by running the checks again."
        made = delivery.commit_fix(checkout, checkout.git.tree_id(proposal.commit), head, message)
        branch, commit = delivery.keep_on_branch(checkout, made, head)
        fix = Fix(commit, proposal.commit, branch, proposal.paths)
        if not apply:
            return fix
        if refusal := delivery.apply_fix(checkout, commit, head):
            return replace(fix, refusal=refusal)
        return replace(fix, applied=True, edited_since=not delivery.holds(checkout, commit))

    def publish(self, resolution: Resolution, issues: Sequence[Issue]) -> tuple[Issue, ...]:
        return self._ledger.file_issues(resolution, issues)


@contextmanager
def open_local_forge(
    checkout: Checkout, ledger: Ledger, home: Path, *, base_ref: str | None, config: Path | None
) -> Iterator[LocalForge]:
    base = checkout.base(base_ref)
    head = checkout.snapshot()
    before, after = Tree(checkout.git, base.commit), Tree(checkout.git, head)
    settings, plan = governing_plan(before, after, config, installed_in(checkout))
    change = describe(checkout, base, head, after.paths)
    seen = inspect_commits(checkout.git, base.commit, head, settings.guard.protected)
    change = replace(
        change,
        findings=seen.findings,
        accounted_for=seen.accounted_for,
        successors=seen.successors,
        new_tests=seen.new_tests,
    )
    caches = home / "caches" / digest(change.repository)
    with Workshop(checkout, settings.sandbox, tracked=after.paths, changed=change.paths, caches=caches) as workshop:
        edits = dependency_edits(before, after, change.paths)
        stale = stale_dependencies(before, after, edits, checkout.root, workshop.toolchain)
        change = replace(change, dependency_edits=tuple(edits), stale_dependencies=tuple(stale))
        notes = [
            f"Submodule {path} is not checked out, so the checks ran without it."
            for path in after.submodules
            if checkout.submodule(path) is None
        ]
        if carried := [path for path in workshop.generated if not path.endswith(".egg-info")]:
            notes.append(f"The checks saw ignored files that a fresh clone lacks: {', '.join(carried[:5])}.")
        if isinstance(workshop.sandbox, NoSandbox) and plan.checks:
            notes.append(f"The checks were not sandboxed: {workshop.sandbox.reason}.")
        plan = replace(plan, notes=(*plan.notes, *notes))
        inputs = digest(change.head, change.base, plan, settings, workshop.fingerprint, length=32)
        yield LocalForge(Subject(change, plan, inputs, own_rules(settings)), workshop, ledger)


def installed_in(checkout: Checkout) -> Installed:
    path = os.pathsep.join(search_path(checkout))
    return lambda program: shutil.which(program, path=path) is not None
