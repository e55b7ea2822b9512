"""The shapes of the policy in force, the recipes and the adjudicator's choice."""

from typing import Literal

from typing_extensions import TypedDict

from ci_resolver.domain.agents import Role
from ci_resolver.domain.policy import Owner, Remedy
from ci_resolver.policy.fixes.table import Level as RowLevel
from ci_resolver.render.shapes import Document, MaybeClassified
from ci_resolver.render.shapes.resolution import Choice


class PolicyRow(MaybeClassified):
    owner: Owner | None
    level: RowLevel
    actions: list[Remedy]
    budget: int


class Opinion(TypedDict):
    name: str
    text: str
    roles: list[Role]
    enabled: bool
    own: bool


class PolicyDocument(Document):
    source: str
    rows: list[PolicyRow]
    fix_attempts: int
    rounds: int
    minutes: float
    rerun: bool
    reviewer: Literal["person", "agent"]
    opinions: list[Opinion]


class Recipe(TypedDict):
    id: str
    version: int
    digest: str
    summary: str
    origin: str
    trigger: str
    scope: str
    command: str
    verification: str


class Candidate(Recipe):
    verified: bool
    approved: bool


class RecipesDocument(Document):
    recipes: list[Recipe]
    candidates: list[Candidate]


class PromotionDocument(Document):
    recipe: Recipe
    path: str


class AdjudicationDocument(Document, Choice):
    pass
