"""The shape of what `guard` prints."""

from typing_extensions import TypedDict

from ci_resolver.domain.findings import FindingKind, Level
from ci_resolver.render.shapes import Document


class Finding(TypedDict):
    level: Level
    kind: FindingKind
    path: str
    line: int
    message: str
    before: str
    after: str
    test: str | None
    fingerprint: str


class GuardDocument(Document):
    findings: list[Finding]
