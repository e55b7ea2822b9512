"""The smaller results, for a terminal."""

from collections.abc import Sequence
from pathlib import Path

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.health import Health, Probe
from ci_resolver.domain.resolution import AttentionItem, Resolution, ResolutionSummary
from ci_resolver.redaction import redact
from ci_resolver.render.resolution_document import gate_of
from ci_resolver.render.screen import Screen, plural, shortened
from ci_resolver.render.terminal_resolution import MARKS, told
from ci_resolver.render.workflows import Adoption
from ci_resolver.settings.writing import leaving_to_ci


def print_history(screen: Screen, summaries: Sequence[ResolutionSummary]) -> None:
    if not summaries:
        screen.line("Nothing has been resolved here yet.")
    several = len({item.repository for item in summaries}) > 1
    for item in summaries:
        screen.line(
            MARKS[Outcome.PASSED if item.satisfied else Outcome.FAILED if item.verdict else None],
            (f"{item.id}  {item.started.astimezone():%Y-%m-%d %H:%M}  ", "dim"),
            (f"{item.verdict or item.state:18}", "bold"),
            f"  {item.change} ({item.head[:7]})",
            (f"  {item.repository}" if several else "", "dim"),
        )


def print_attention(screen: Screen, items: Sequence[tuple[str, AttentionItem]]) -> None:
    if not items:
        screen.line("Nothing needs your attention.")
    for change, item in items:
        screen.line((item.id, "bold"), f"  {change}", f"  for {item.owner}" if item.owner else "")
        screen.field("Blocker", item.blocker, indent=2)
        screen.field("Do", item.recommendation, indent=2)
        screen.field("Then", item.consequence, indent=2)


def print_answer(screen: Screen, answer: Answer, reevaluated: Sequence[Resolution]) -> None:
    screen.line(told(answer))
    for resolution in reevaluated:
        gate, change = gate_of(resolution), resolution.change
        state = ("satisfied", "bold green") if gate.satisfied else ("blocked", "bold red")
        screen.field("Gate", state, f" for {change.name} at {change.head[:7]}")
        for reason in gate.reasons:
            screen.field("", shortened(reason.message, 300))


def print_init(screen: Screen, path: Path, plan: Plan, made: Adoption) -> None:
    if path.name in made.files:
        _print_settings(screen, path, plan)
    else:
        screen.line(f"Kept {path}.")
    for name in made.files:
        if name != path.name:
            screen.line((f"Wrote {name}", "bold"))
    for step in made.steps:
        screen.line(f"- {step}")


def _print_settings(screen: Screen, path: Path, plan: Plan) -> None:
    screen.line((f"Wrote {path}", "bold"), f" with {plural(len(plan.checks), 'check')}.")
    for check in plan.checks:
        commands = shortened("; ".join(step.run.strip() for step in check.steps), 70)
        screen.line(MARKS[Outcome.PASSED], f"{check.name}: {commands}", (f"  {check.origin}", "dim"), indent=2)
    for job in plan.unchecked:
        screen.line(MARKS[None], f"{job.name} cannot run here: {job.reason}", indent=2)
    if not plan.checks:
        screen.line("No check was found; the file shows how to name one.")
    screen.line("Settings count once they are on the base branch. To try them before they are merged:")
    screen.line(f"ci-resolver resolve --config {path}", indent=2)


def print_doctor(screen: Screen, probes: Sequence[Probe], plan: Plan) -> None:
    for probe in probes:
        screen.line(_mark(probe.health), (probe.name, "bold"), f": {probe.detail}")
        if probe.advice:
            screen.line(probe.advice, indent=4)
    for check in plan.checks:
        screen.line()
        screen.line((check.name, "bold"), " (optional)" * check.optional, (f"  {check.origin}", "dim"))
        for step in check.all_steps:
            place = "" if step.directory == "." else f"cd {step.directory}\n"
            screen.field(step.kind.value, redact(place + step.run), indent=2, wrap=False)
    for note in plan.notes:
        screen.field("Note", note)
    if settings := leaving_to_ci(plan):
        screen.line()
        screen.line("To leave those tests to CI, put this in ci-resolver.toml on the base branch:")
        screen.field("", settings, wrap=False)


def _mark(health: Health) -> str | tuple[str, str]:
    match health:
        case Health.OK:
            return MARKS[Outcome.PASSED]
        case Health.LIMITED:
            return MARKS[None]
        case Health.MISSING:
            return MARKS[Outcome.FAILED]
