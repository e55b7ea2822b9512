"""A resolution as Markdown. Whatever is not our own wording stands in a code span or a fence."""

import json
import re
from collections.abc import Iterator, Sequence

from ci_resolver.domain.diagnosis import FailureClass
from ci_resolver.domain.evidence import Purpose, Side
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import Asks, Conclusion, Failure, Resolution
from ci_resolver.policy.gate.approvals import WAIVER_DAYS
from ci_resolver.policy.gate.issues import issue_key
from ci_resolver.policy.gate.proofs import breakages_in_words
from ci_resolver.redaction import fenced, printable, redact, sanitised, ticks_for
from ci_resolver.render.resolution_document import failure_fields, spend_of
from ci_resolver.render.screen import plural, shortened

LONGEST = 60_000  # GitHub refuses more than 65,536 characters
_LONGEST_PATCH = 30_000
_EXCERPT_LINES = 12
_LEVELS_OF_DETAIL = (30, 10, 3, 1)


def as_comment(resolution: Resolution, end: Conclusion, mention: str | None = None) -> str:
    for most in _LEVELS_OF_DETAIL:
        text = "\n\n".join(_blocks(resolution, end, mention, most))
        if len(text) <= LONGEST:
            break
    return text


def code(text: str, width: int = 300) -> str:
    """On one line, and safe in a table."""
    plain = shortened(" ".join(sanitised(text).split()), width).replace("|", "¦") or " "
    return f"{ticks_for(plain)} {plain} {ticks_for(plain)}" if "`" in plain else f"`{plain}`"


def link(label: str, url: str) -> str:
    """An outside system chooses the address of its status."""
    return f"[{label}]({url})" if re.fullmatch(r"https?://[\w.:/%?=&#~+,-]+", url) else label


def has_defects(end: Conclusion) -> bool:
    return any(each.defect and each.blocking and not each.fix_waits_for for each in end.failures)


def _blocks(resolution: Resolution, end: Conclusion, mention: str | None, most: int) -> Iterator[str]:
    fix = resolution.fix
    commit = fix.commit if fix and fix.applied else resolution.change.head
    good, bad = ("Green", "Red") if resolution.plan.trunk else ("Can merge", "Cannot merge")
    yield f"## {f'✅ {good}' if end.gate.satisfied else f'❌ {bad}'}: {end.verdict}"
    if found := breakages_in_words(end.cross_check, resolution.change.base_ref):
        yield _listed([code(each, 500) for each in found], most)
    yield (
        _listed([code(reason.message) for reason in end.gate.reasons], most)
        or f"The gate is satisfied at {commit[:7]}."
    )
    shown = [each for each in end.failures if each.failure_class is not FailureClass.STALE] or list(end.failures)
    if shown:
        rows = [_row(each, end) for each in shown[:most]]
        yield "\n".join(["| Job | Class | Owner | Cause | Action |", "|---|---|---|---|---|", *rows])
    if left_out := len(end.failures) - len(shown[:most]):
        yield f"Not shown: {plural(left_out, 'more failure')} or cancelled job{'s' * (left_out != 1)}."
    yield from (_error(each, resolution) for each in _first_errors(shown)[:most])
    for judged in [each for each in end.findings if each.needs_approval][:most]:
        answer, finding = judged.answer, judged.finding
        word = f"{answer.verb} by {code(answer.by)}" if answer else "Needs approval"
        yield f"**{word}:** {code(f'{finding.path}:{finding.line}: {finding.message}')}" + (
            f" {code(answer.reason)}" if answer else ""
        )
    yield from _section("Fixes", [*_fixes(resolution, end)], most)
    if fix and fix.patch:
        fits = len(fix.patch) <= _LONGEST_PATCH and most > 1
        yield (
            "Apply this with `git apply`:\n\n" + fenced(fix.patch.rstrip("\n"), "diff")
            if fits
            else "The patch is too long to show."
        )
    yield from _section("Retries", [*_retries(resolution)], most)
    yield from _section("For a person", [*_attention(end)], most)
    yield from _section("Notes", [code(note) for note in resolution.plan.notes], most)
    if end.gate.proof:
        yield f"Proofs: {code(end.gate.proof, 1000)}"
    if has_defects(end):
        defects = [failure_fields(each) for each in end.failures if each.defect and each.blocking][:most]
        wanted = ("id", "check", "class", "owner", "tests", "defect")
        document = {
            "schema": 1,
            "commit": commit,
            "failures": [{k: v for k, v in d.items() if k in wanted} for d in defects],
        }
        block = fenced(redact(json.dumps(document, indent=1)), "json")
        yield f"<details><summary>The defects, for a coding agent</summary>\n\n{block}\n\n</details>"
        yield from filter(None, [mention])
    yield f"<sub>ci-resolver, on {commit[:7]}</sub>"


def _row(failure: Failure, end: Conclusion) -> str:
    defect, symptom = failure.defect, failure.symptom
    place = f"{code(f'{defect.path}:{defect.line}' if defect.line else defect.path)} " if defect and defect.path else ""
    cause = f"{code(symptom.test) + ' ' if symptom.test else ''}{place}{code(failure.reason)}"
    cells = (code(failure.check, 80), failure.failure_class, failure.owner, cause, _action(failure, end))
    return f"| {' | '.join(cells)} |"


def _action(failure: Failure, end: Conclusion) -> str:
    issue = next((each for each in end.issues if each.key == issue_key(failure)), None)
    tracked = "" if issue is None else f"Issue {link(f'#{issue.id}', issue.url)}. " if issue.url else ""
    if failure.fixed or failure.recovered or not failure.blocking:
        return "Fixed" if failure.fixed else "Recovered" if failure.recovered else "None: it is optional"
    if failure.waiver:
        word = "Accepted" if failure.owner is Owner.FLAKE else "Waived"
        by = code(failure.waiver.by) + ", the author" * failure.waiver.by_author
        return f"{tracked}{word} by {by}: {code(failure.waiver.reason)}"
    return "Fix ready" if failure.fix_waits_for else tracked + code(failure.advice)


def _first_errors(failures: Sequence[Failure]) -> list[Failure]:
    """Matrix legs share theirs."""
    return list({each.symptom.signature or each.id: each for each in reversed(failures)}.values())[::-1]


def _error(failure: Failure, resolution: Resolution) -> str:
    symptom = failure.symptom
    ci = next((item.ci for item in resolution.evidence if item.id in failure.evidence[:1]), None)
    near = sorted(symptom.excerpt, key=lambda line: abs(line.line - symptom.error.line))[:_EXCERPT_LINES]
    lines = [line.text[:200] for line in sorted(near, key=lambda line: line.line)] or [symptom.error.text[:2000]]
    log = f", {link(f'line {symptom.error.line} of its log', ci.url)}" if ci else ""
    return f"First error in {code(failure.check, 80)}{log}:\n\n" + fenced(printable("\n".join(lines)), "text")


def _fixes(resolution: Resolution, end: Conclusion) -> Iterator[str]:
    for attempt in end.attempts:
        yield f"{code(attempt.name)} ({attempt.kind}): {attempt.outcome}" + f", {code(attempt.detail)}" * bool(
            attempt.detail
        )
    if (fix := resolution.fix) and fix.applied:
        yield f"Pushed as {fix.commit[:7]}: {code(', '.join(fix.paths))}"
    pushed = [item.commit for item in resolution.evidence if item.run.side is Side.FIX and item.ci]
    if pushed and not resolution.fix:
        yield f"The branch now ends in {pushed[-1][:7]}, a fix of ours that CI rejected. Revert it, or build on it."
    if (spend := spend_of(resolution)).turns:
        yield f"Models took {spend.tokens:,} tokens" + ("" if spend.dollars is None else f", for ${spend.dollars:.2f}")


def _retries(resolution: Resolution) -> Iterator[str]:
    by_check: dict[str, list[str]] = {}
    for item in resolution.evidence:
        if item.run.side is Side.HEAD and item.run.purpose is Purpose.REQUIRED and item.ci:
            by_check.setdefault(item.run.check, []).append(link(item.outcome, item.ci.url))
    return (f"{code(name, 80)}: {', then '.join(runs)}" for name, runs in by_check.items() if len(runs) > 1)


def _attention(end: Conclusion) -> Iterator[str]:
    for item in end.attention:
        ask = f"To allow it, comment `/ci-resolver approve {item.id} <reason>`; or `reject`."
        if item.asks in (Asks.WAIVER, Asks.QUARANTINE):
            ask = (
                f"For a {WAIVER_DAYS}-day {item.asks}, comment `/ci-resolver approve {item.id} <reason>` on its issue."
            )
        owner = f" For {item.owner}." if item.owner else ""  # from the settings, and meant to ping
        yield f"{code(item.blocker)} {code(item.recommendation) if item.asks is Asks.ACTION else ask}{owner}"


def _section(title: str, items: Sequence[str], most: int) -> Iterator[str]:
    if items:
        yield f"**{title}**\n\n{_listed(items, most)}"


def _listed(items: Sequence[str], most: int) -> str:
    more = [f"and {len(items) - most} more"] * (len(items) > most)
    return "\n".join(f"- {item}" for item in [*items[:most], *more])
