"""What a repository lets us do about failures, and when it wants a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ci_resolver.domain.agents import Role
from ci_resolver.domain.diagnosis import FailureClass
from ci_resolver.domain.recipes import Recipe
from ci_resolver.domain.stored import stored_as


@stored_as("Owner")
class Owner(StrEnum):
    CODE = "code"
    TEST = "test"
    CHANGE = "change"
    BASE = "base"
    FLAKE = "flake"
    ENVIRONMENT = "environment"
    UNKNOWN = "unknown"


@stored_as("Remedy")
class Remedy(StrEnum):
    RECIPE = "recipe"
    QA = "qa"
    BUILD = "retry@build"
    TDD = "retry@tdd"
    DECLINE = "decline"
    RESOLVER = "resolver"
    RERUN = "rerun"
    RECONCILE = "reconcile"  # follow the newest run
    HALT = "halt"


@stored_as("Trigger")
class Trigger(StrEnum):
    """Why a person is asked."""

    WEAKENING = "weakening"
    TESTS = "tests"
    ARCHITECTURE = "architecture"
    PRIVILEGE = "privilege"
    SECURITY = "security"
    FLAKE = "flake"
    REPEATED_FLAKE = "repeated-flake"
    AMBIGUITY = "ambiguity"
    AGENT_EDIT = "agent-edit"
    CANDIDATE = "candidate"
    INFRASTRUCTURE = "infrastructure"
    WORKFLOW = "workflow"
    BASE = "base"
    BUDGET = "budget"
    HALT = "halt"
    SETUP = "setup"


@stored_as("Narrowing")
@dataclass(frozen=True)
class Narrowing:
    """A repository's cut in the rows of the table that it matches. None matches any."""

    owner: Owner | None = None
    failure_class: FailureClass | None = None
    actions: tuple[Remedy, ...] | None = None
    budget: int | None = None


@stored_as("RerunPolicy")
@dataclass(frozen=True)
class RerunPolicy:
    enabled: bool = False
    budget: int = 2  # for one check on one commit
    backoff: float = 30.0  # seconds before the first; it doubles
    outage: int = 3  # this many checks failing alike
    never: tuple[str, ...] = ()


@stored_as("Policy")
@dataclass(frozen=True)
class Policy:
    fix_attempts: int = 3
    rounds: int = 2
    minutes: float = 45.0
    narrowings: tuple[Narrowing, ...] = ()
    rerun: RerunPolicy = RerunPolicy()
    recipes: tuple[Recipe, ...] = ()
    agents: tuple[tuple[Role, str], ...] = ()  # in order of preference
    agent_may_review: bool = False
    protected: tuple[str, ...] = ()
    silenced: tuple[Trigger, ...] = ()
    owner: str | None = None
    owners: Mapping[Trigger, str] = field(default_factory=dict)

    def agents_for(self, role: Role) -> list[str]:
        return [name for its_role, name in self.agents if its_role is role]
