"""After a build is rejected: policy says what is legal, and the adjudicator only picks."""

from collections.abc import Sequence

from ci_resolver.domain.diagnosis import FailureClass
from ci_resolver.domain.fixes import Choice
from ci_resolver.domain.policy import Owner, Remedy
from ci_resolver.policy.fixes.table import Row

_CHOICES = (Remedy.BUILD, Remedy.TDD, Remedy.DECLINE)
_USUAL_OWNERS = {
    FailureClass.LINT: Owner.CHANGE,
    FailureClass.DEPENDENCY: Owner.CHANGE,
    FailureClass.COMPATIBILITY: Owner.CHANGE,
    FailureClass.FLAKY: Owner.FLAKE,
}


def usual_owner(failure_class: FailureClass) -> Owner:
    """For a rejection that comes with no evidence."""
    return _USUAL_OWNERS.get(failure_class, Owner.CODE)


def legal_choices(rows: Sequence[Row]) -> tuple[Remedy, ...]:
    """The default first."""
    listed = dict.fromkeys(action for row in rows for action in row.actions if action in _CHOICES)
    return tuple(listed) if Remedy.DECLINE in listed else (*listed, Remedy.DECLINE)


def halt_for(row: Row, failure_class: FailureClass, attempts: int) -> Choice | None:
    if Remedy.HALT in row.actions:
        return Choice((Remedy.HALT,), Remedy.HALT, f"A failure of class {failure_class} halts: it needs a person.")
    if attempts >= row.budget and len(legal_choices([row])) > 1:
        return Choice((Remedy.HALT,), Remedy.HALT, f"The budget of {row.budget} fix attempts is spent.")
    return None


def by_default(legal: Sequence[Remedy], why: str) -> Choice:
    return Choice(tuple(legal), legal[0], f"The default, since {why}.")


def choose(legal: Sequence[Remedy], action: str, justification: str) -> Choice:
    if not justification.strip():
        return by_default(legal, "the adjudicator gave no justification")
    if action not in legal:
        why = f"The default, since {action[:40]!r} is not legal here. The adjudicator said: {justification}"
        return Choice(tuple(legal), legal[0], why, override=True)
    return Choice(tuple(legal), Remedy(action), justification)
