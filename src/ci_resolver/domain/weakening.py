"""How a tool's setting can be moved so that the tool checks less."""

from dataclasses import dataclass
from enum import Enum, auto

from ci_resolver.domain.findings import FindingKind

# The key of a threshold, as the JavaScript coverage tools spell it.
COVERAGE_FLOOR = r"(?:[\w*/]+\.)?(?:lines|branches|functions|statements)"


class Move(Enum):
    GROWS = auto()  # a list of exemptions
    SHRINKS = auto()  # a list of what is checked
    NARROWS = auto()  # the same, where dropping the whole list checks everything
    SET = auto()  # a switch that is off by default
    UNSET = auto()  # a strict switch that is off by default
    REFUSED = auto()  # a strict switch that is on by default
    LOWERED = auto()
    RAISED = auto()
    DEMOTED = auto()  # a severity
    FLAGS = auto()  # command-line arguments


@dataclass(frozen=True)
class Setting:
    """`key` matches the end of a dotted key, in lower case and without `-` or `_`."""

    tools: str
    key: str
    move: Move
    kind: FindingKind
    values: str = ".*"  # the items that count
