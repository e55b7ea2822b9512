"""What the loop needs of a source. It has no way to merge, approve, cancel, tag or force-push."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ci_resolver.diagnosis.rules.model import Rule
from ci_resolver.domain.approvals import History
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.evidence import Inputs, Observation, Pending, Run, Unavailable
from ci_resolver.domain.fixes import Fix, Proposal
from ci_resolver.domain.resolution import Conclusion, Resolution


@dataclass(frozen=True)
class Subject:
    change: Change
    plan: Plan
    inputs: str  # a digest of all that would make earlier work on this Change out of date
    rules: tuple[Rule, ...] = ()  # the base's own, for diagnosis


class Source(Protocol):
    def subject(self) -> Subject:
        """The Change as it stands, and the checks that its base asks for."""

    def observe(self, run: Run) -> Observation | Pending | Unavailable:
        """Asked again with the same run for as long as it is pending. A second equal run is a repeat."""

    def inputs(self, run: Run) -> Inputs | None:
        """What the run would depend on, where that is known before it is made."""

    def changes(self, run: Run, since: str) -> Sequence[str]:
        """Which of the files that the run depends on differ from an earlier commit's, in words."""

    def history(self, past: History) -> History:
        """Adds only answers that this source can vouch for in its own way: a local approval never counts on a forge."""

    def deliver(self, proposals: Sequence[Proposal]) -> Fix:
        """Keeps a verified fix where the author can get it. Asking twice makes one."""

    def apply(self, fix: Fix) -> Fix:
        """Puts it on the Change's branch, or says why not. Asking twice applies it once."""

    def publish(self, resolution: Resolution, conclusion: Conclusion) -> Conclusion:
        """Files each of its issues unless the key has one already. Returns it with their ids, and what was written."""
