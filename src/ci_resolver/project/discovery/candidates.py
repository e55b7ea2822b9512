"""What may become a check."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ci_resolver.domain.checks import DEFAULT_TIMEOUT

SECRET = re.compile(r"\bsecrets\.(\w+)")
NEEDS_SECRET = "needs the secret"


@dataclass(frozen=True)
class Script:
    run: str
    name: str = ""
    directory: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    pipefail: bool = False
    obstacle: str = ""  # why it cannot run, which matters only if it checks something
    doubt: re.Pattern[str] | None = None  # finds what could not be evaluated, which may go with a dropped line


@dataclass(frozen=True)
class Candidate:
    """A job, with its expressions evaluated, or a documented command."""

    name: str
    origin: str
    scripts: tuple[Script, ...] = ()
    title: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    markers: Mapping[str, str] = field(default_factory=dict)  # variables by which its CI system is known
    optional: bool = False
    timeout: float = DEFAULT_TIMEOUT
    deploys: bool = False
    shares_shell: bool = False  # a `cd` or `export` lasts into the scripts after it
    obstacle: str = ""  # what its commands need and would lack here, however they were started
    remedy: str = ""  # for that obstacle
    hidden_check: str = ""  # why a check that it makes is out of our sight
    versions: Mapping[str, str] = field(default_factory=dict)  # of the languages that it sets up
    is_further_leg: bool = False  # worth a check only for what the job's first leg does not do
    is_filtered_out: bool = False  # by its paths, CI would not start it for this Change
    is_awaited: bool = True  # false where a job sums up the required ones, and this is not among them
