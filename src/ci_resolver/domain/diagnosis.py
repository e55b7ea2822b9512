"""What one log, with its reports, says went wrong."""

from dataclasses import dataclass
from enum import StrEnum

from ci_resolver.domain.stored import stored_as

NO_LOG = "no-log"  # the rule of a failure of which nothing can be read


@stored_as("FailureClass")
class FailureClass(StrEnum):
    TEST = "test"
    BUILD = "build"
    LINT = "lint"
    INFRASTRUCTURE = "infrastructure"
    DEPENDENCY = "dependency"
    PERMISSION = "permission"
    FLAKY = "flaky"
    COMPATIBILITY = "compatibility"
    MISSING_CAPABILITY = "missing-capability"
    STALE = "stale"
    RELEASE = "release"
    SECURITY = "security"
    UNKNOWN = "unknown"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class FlakeHint(StrEnum):
    TIMEOUT = "timeout"
    RACE = "race"
    ORDER = "order"
    NETWORK = "network"


@dataclass(frozen=True)
class LogLine:
    line: int  # counts LF bytes of the input as given, from 1
    text: str


@dataclass(frozen=True)
class Frame:
    path: str
    line: int | None = None


@dataclass(frozen=True)
class Symptom:
    """One distinct thing that failed, as one run showed it. Its text is redacted and free of control codes."""

    failure_class: FailureClass
    rule: str
    error: LogLine
    signature: str | None = None  # None where the log gives nothing to recognise it by
    location: Frame | None = None  # where the tool says the error is
    frames: tuple[Frame, ...] = ()  # the trace, innermost first
    excerpt: tuple[LogLine, ...] = ()
    test: str | None = None  # None for anything but one test: a file that did not load, a lint finding
    tool: str | None = None  # the program that reported it: "pytest", "ruff", "gofmt"
    code: str | None = None  # the tool's own name for the finding: "F401", "TS2322"
    expected: str | None = None  # what the assertion wanted, as a sentence
    retryable: bool = False
    advice: str = ""
    flake_hint: FlakeHint | None = None


@dataclass(frozen=True)
class Counts:
    tests: int
    failed: int  # errors included
    skipped: int


@dataclass(frozen=True)
class Diagnosis:
    outcome: Outcome
    symptoms: tuple[Symptom, ...] = ()  # the first real error first
    counts: Counts | None = None
    # A test runner started, and not one test ran: collection, import or compilation failed, or none was found.
    no_test_ran: bool = False
    # The tool stopped before it had checked everything: fail-fast, a crash, a file that did not load.
    cut_short: bool = False
    # `symptoms` is known to list all that the tool reported. If not, only `digest` can compare two runs.
    complete: bool = False
    # The same for two outputs that differ only in times, addresses, line numbers, order and passing tests.
    digest: str = ""
    reproduce: str | None = None  # a command that shows the first error, where the log tells one


@dataclass(frozen=True)
class Explanation:
    source: str
    job: str | None  # where a source holds several
    diagnosis: Diagnosis
