"""The failure policy: what may be done about each owner's failures, and what they lead to if they stay."""

from dataclasses import dataclass
from enum import StrEnum

from ci_resolver.domain.diagnosis import FailureClass
from ci_resolver.domain.resolution import GateCode, Owner, Verdict

FIX_ATTEMPTS = 3


class Remedy(StrEnum):
    RECIPE = "recipe"
    DEFECT = "defect"  # write the note for whoever fixes the code
    ISSUE = "issue"
    WAIVER = "waiver"  # a maintainer may let it pass for a time
    ATTENTION = "attention"


@dataclass(frozen=True)
class Row:
    owner: Owner
    failure_class: FailureClass | None  # None: any
    remedies: tuple[Remedy, ...]
    verdict: Verdict
    gate: GateCode


TABLE = (
    Row(Owner.CODE, None, (Remedy.DEFECT,), Verdict.CODE_CHANGE_NEEDED, GateCode.CHECK_FAILED),
    Row(
        Owner.CHANGE,
        FailureClass.LINT,
        (Remedy.RECIPE, Remedy.DEFECT),
        Verdict.CODE_CHANGE_NEEDED,
        GateCode.CHECK_FAILED,
    ),
    Row(Owner.CHANGE, None, (Remedy.DEFECT,), Verdict.CODE_CHANGE_NEEDED, GateCode.CHECK_FAILED),
    Row(Owner.TEST, None, (Remedy.ATTENTION,), Verdict.BLOCKED, GateCode.CHECK_FAILED),
    Row(Owner.BASE, None, (Remedy.ISSUE, Remedy.WAIVER), Verdict.NO_CHANGE_NEEDED, GateCode.PRE_EXISTING),
    Row(Owner.FLAKE, None, (Remedy.ISSUE,), Verdict.BLOCKED, GateCode.FLAKE),
    Row(Owner.ENVIRONMENT, None, (Remedy.ATTENTION,), Verdict.BLOCKED, GateCode.ENVIRONMENT),
    Row(Owner.UNKNOWN, None, (Remedy.ATTENTION,), Verdict.BLOCKED, GateCode.UNKNOWN_OWNER),
)


def row_for(owner: Owner, failure_class: FailureClass) -> Row:
    return next(row for row in TABLE if row.owner is owner and row.failure_class in (None, failure_class))
