"""The shapes of the smaller documents about what the ledger holds."""

from typing_extensions import TypedDict

from ci_resolver.domain.resolution import State, Verdict
from ci_resolver.render.shapes import Document
from ci_resolver.render.shapes.resolution import Answer, AttentionItem


class ResolutionSummary(TypedDict):
    id: str
    state: State
    started: str
    repository: str
    change: str
    head: str
    verdict: Verdict | None
    satisfied: bool


class HistoryDocument(Document):
    resolutions: list[ResolutionSummary]


class AnswerDocument(Document, Answer):
    resolutions: list[ResolutionSummary]  # those that waited for it, as they now stand


class AttentionDocument(Document):
    attention: list[AttentionItem]


class LogDocument(Document):
    log: str
