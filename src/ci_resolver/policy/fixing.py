"""Which recipes to try, and whether what they made is verified."""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_resolver.domain.evidence import Purpose, Run, Side
from ci_resolver.domain.fixes import Proposal
from ci_resolver.policy.attribution import attribute
from ci_resolver.policy.cases import Case, Trials
from ci_resolver.policy.readings import Reading, Seen
from ci_resolver.policy.table import Remedy, row_for


@dataclass(frozen=True)
class Judgement:
    fixed: tuple[Case, ...] = ()
    objection: str | None = None


def fixable(checks: Sequence[Trials]) -> list[Case]:
    return [case for case in _blocking_cases(checks) if _may_be_fixed(case)]


def next_verification(commit: str, checks: Sequence[Trials]) -> Run | None:
    for trials in checks:
        name, runs = trials.check.name, trials.on(Side.FIX, commit=commit)
        if not runs:
            return Run(name, Side.FIX, commit, Purpose.REQUIRED, reason="on the fix, to verify it")
        if trials.could_go_on(runs[0]) and not trials.on(Side.FIX, thorough=True, commit=commit):
            return Run(name, Side.FIX, commit, thorough=True, reason="on the fix, past its first failure")
    return None


def judge(proposal: Proposal, checks: Sequence[Trials]) -> Judgement:
    """Verified means that something it was for is gone, and nothing is worse."""
    fixed: list[Case] = []
    for trials in checks:
        if trials.check.optional:
            continue
        runs = _runs_on(proposal, trials)
        if not runs or runs[0].is_missing:
            return Judgement(objection=f"{trials.check.name} could not be run on it")
        known = {case.key for case in trials.cases}
        for run in runs:
            if new := next((found[0] for key, found in run.symptoms.items() if key not in known), None):
                return Judgement(objection=f"{trials.check.name} then failed with: {new.error.text.strip()}")
        fixed += [
            case
            for case in trials.cases
            if _may_be_fixed(case)
            and any(run.see(case.key) is Seen.PASSED for run in runs)
            and not any(case.key in run.symptoms for run in runs)
        ]
    return Judgement(tuple(fixed), None if fixed else "the failure remained")


def _runs_on(proposal: Proposal, trials: Trials) -> list[Reading]:
    if proposal.commit is None:
        return []
    return [run for way in (False, True) for run in trials.on(Side.FIX, thorough=way, commit=proposal.commit)]


def _blocking_cases(checks: Sequence[Trials]) -> list[Case]:
    return [case for trials in checks if not trials.check.optional for case in trials.cases]


def _may_be_fixed(case: Case) -> bool:
    attribution = attribute(case)
    return Remedy.RECIPE in row_for(attribution.owner, attribution.failure_class).remedies
