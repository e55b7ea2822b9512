"""JSON Schemas for the documents and the settings."""

from typing import Any

from pydantic import TypeAdapter

from ci_resolver.agents import answers
from ci_resolver.render import incidents, replay, shapes, sweep, tokens
from ci_resolver.settings.schema import Settings

SHAPES: dict[str, type] = {
    "adjudication": shapes.AdjudicationDocument,
    "policy": shapes.PolicyDocument,
    "recipes": shapes.RecipesDocument,
    "promotion": shapes.PromotionDocument,
    "brief": shapes.Brief,
    "qa-answer": answers.QaAnswer,
    "builder-answer": answers.BuilderAnswer,
    "reviewer-answer": answers.ReviewerAnswer,
    "adjudicator-answer": answers.AdjudicatorAnswer,
    "resolver-answer": answers.ResolverAnswer,
    "answer": shapes.AnswerDocument,
    "guard": shapes.GuardDocument,
    "attention": shapes.AttentionDocument,
    "doctor": shapes.DoctorDocument,
    "error": shapes.ErrorDocument,
    "explain": shapes.ExplainDocument,
    "history": shapes.HistoryDocument,
    "incidents": incidents.IncidentsDocument,
    "flakes": incidents.FlakesDocument,
    "init": shapes.InitDocument,
    "log": shapes.LogDocument,
    "replay": replay.ReplayDocument,
    "resolution": shapes.ResolutionDocument,
    "sweep": sweep.SweepDocument,
    "settings": Settings,
    "tokens": tokens.TokensDocument,
    "new-token": tokens.NewTokenDocument,
}


def json_schema(name: str) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(SHAPES[name]).json_schema()}
