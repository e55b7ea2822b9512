"""A resolution as a list of what happened, in order."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ci_resolver.domain.change import Suspect
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence
from ci_resolver.domain.fixes import Adjudication, Entry, Proposal, Reevaluation, Review, Verification
from ci_resolver.domain.resolution import AnyEntry, Resolution

Kind = Literal["run", "reused", "attempt", "verification", "review", "adjudication", "answer"]


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: Kind
    id: str
    text: str
    outcome: Outcome | None = None


def timeline(resolution: Resolution) -> list[Event]:
    """What was taken over from an earlier resolution stands at the time when it first happened."""
    events = [_run(item, resolution.started) for item in resolution.evidence]
    for entry in resolution.entries:
        kind, text, outcome = _told(entry)
        text += " (from an earlier resolution with equal inputs)" * entry.reused
        events.append(Event(entry.at or resolution.started, kind, entry.id, text, outcome))
    return sorted(events, key=lambda event: event.at)


def _run(item: Evidence, started: datetime) -> Event:
    symptoms = [symptom for step in item.steps for symptom in step.diagnosis.symptoms]
    what = item.problem or "".join(each.test or each.error.text.strip()[:100] for each in symptoms[:1])
    result = f"{item.outcome}" + f" ({what})" * bool(what)
    how = f"reused, as {item.why}" if item.reused else f"{item.seconds:.1f} s" + f"; {item.why}" * bool(item.why)
    text = f"{item.run.check} {item.run.reason}: {result}; {how}"
    return Event(item.at or started, "reused" if item.reused else "run", item.id, text, item.outcome)


def _told(entry: Entry) -> tuple[Kind, str, Outcome | None]:
    assert isinstance(entry, AnyEntry)
    match entry:
        case Proposal(commit=str()):
            return "attempt", f"{entry.author} ({entry.kind}) changed {', '.join(entry.paths)}", None
        case Proposal():
            told = (f"{each.name} ({each.kind}) {each.outcome}: {each.detail}" for each in entry.attempts)
            return "attempt", "; ".join(told), None
        case Verification(objection=str()):
            return "verification", f"thrown away: {entry.objection}", Outcome.FAILED
        case Verification(waits_for=str()):
            return "verification", f"not verified: {entry.waits_for}", Outcome.UNKNOWN
        case Verification():
            return "verification", f"verified: it fixes {', '.join(entry.fixed)}", Outcome.PASSED
        case Review():
            word = {True: "", False: "rejects it: ", None: "gave no review: "}[entry.approved]
            return "review", f"{entry.attempt.name} {word}{entry.attempt.detail}", None
        case Adjudication(choice=choice):
            return "adjudication", f"{choice.action}{' (overridden)' * choice.override}: {choice.justification}", None
        case Suspect():
            return "attempt", f"read the diff of {entry.change or entry.commit[:7]}", None
        case Reevaluation():
            return "answer", entry.summary, None
