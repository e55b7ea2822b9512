"""The smaller results, as JSON documents."""

from collections.abc import Sequence
from pathlib import Path

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.fixes import Choice
from ci_resolver.domain.health import Health, Probe
from ci_resolver.domain.resolution import (
    AttentionItem,
    Resolution,
    ResolutionSummary,
)
from ci_resolver.render.resolution_document import answer_fields, attention_fields, choice_fields, plan_fields
from ci_resolver.render.shapes import ErrorDocument
from ci_resolver.render.shapes import records as shapes
from ci_resolver.render.shapes.governance import AdjudicationDocument
from ci_resolver.render.shapes.plans import DoctorDocument, InitDocument
from ci_resolver.render.workflows import Adoption
from ci_resolver.settings.writing import leaving_to_ci


def adjudication_document(choice: Choice) -> AdjudicationDocument:
    return {"schema": 1, **choice_fields(choice)}


def history_document(summaries: Sequence[ResolutionSummary]) -> shapes.HistoryDocument:
    return {"schema": 1, "resolutions": [_summary(item) for item in summaries]}


def _summary(item: ResolutionSummary) -> shapes.ResolutionSummary:
    return {
        "id": item.id,
        "state": item.state,
        "started": item.started.isoformat(timespec="seconds"),
        "repository": item.repository,
        "change": item.change,
        "head": item.head,
        "verdict": item.verdict,
        "satisfied": item.satisfied,
    }


def attention_document(items: Sequence[tuple[str, AttentionItem]]) -> shapes.AttentionDocument:
    return {"schema": 1, "attention": [attention_fields(change, item) for change, item in items]}


def init_document(path: Path, plan: Plan, made: Adoption) -> InitDocument:
    return {
        "schema": 1,
        "path": str(path),
        "files": list(made.files),
        "steps": list(made.steps),
        **plan_fields(plan, ()),
    }


def doctor_document(probes: Sequence[Probe], plan: Plan) -> DoctorDocument:
    return {
        "schema": 1,
        "ok": all(probe.health is not Health.MISSING for probe in probes),
        **plan_fields(plan, ()),
        "settings": leaving_to_ci(plan),
        "probes": [
            {"name": probe.name, "status": probe.health, "detail": probe.detail, "advice": probe.advice}
            for probe in probes
        ],
    }


def answer_document(answer: Answer, reevaluated: Sequence[Resolution]) -> shapes.AnswerDocument:
    return {"schema": 1, **answer_fields(answer), "resolutions": [_summary(each.summary) for each in reevaluated]}


def log_document(log: str) -> shapes.LogDocument:
    return {"schema": 1, "log": log}


def error_document(code: str, message: str) -> ErrorDocument:
    return {"schema": 1, "error": {"code": code, "message": message}}
