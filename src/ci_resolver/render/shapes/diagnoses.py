"""The shape of what `explain` prints."""

from typing_extensions import TypedDict

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.render.shapes import Classified, Document, MaybeClassified


class Line(TypedDict):
    line: int
    text: str


class FirstError(Line):
    path: str | None
    path_line: int | None


class Counts(TypedDict):
    tests: int
    failed: int
    skipped: int


class FurtherError(FirstError, Classified):
    rule: str
    signature: str | None
    tests: list[str]


class Diagnosis(MaybeClassified):
    source: str
    job: str | None
    same_as: int | None  # the position of an earlier diagnosis with this signature
    outcome: Outcome
    retryable: bool
    rule: str | None
    signature: str | None
    advice: str | None
    reproduce: str | None
    first_error: FirstError | None
    excerpt: list[Line]
    further: list[FurtherError]
    tests: list[str]
    counts: Counts | None


class ExplainDocument(Document):
    diagnoses: list[Diagnosis]
