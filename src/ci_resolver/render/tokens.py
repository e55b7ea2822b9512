"""The service's tokens, as JSON and for a terminal."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from ci_resolver.domain.tokens import Token
from ci_resolver.render import shapes
from ci_resolver.render.screen import Screen

Right = Literal["read", "approve"]


class TokenShape(TypedDict):
    name: str
    rights: list[Right]
    created: str


class TokensDocument(shapes.Document):
    tokens: list[TokenShape]


class NewTokenDocument(shapes.Document, TokenShape):
    token: str


def rights_of(token: Token) -> list[Right]:
    return ["read", "approve"] if token.may_approve else ["read"]


def tokens_document(tokens: Sequence[Token]) -> TokensDocument:
    return {"schema": 1, "tokens": [_token(each) for each in tokens]}


def new_token_document(token: Token, secret: str) -> NewTokenDocument:
    return {"schema": 1, **_token(token), "token": secret}


def print_tokens(screen: Screen, tokens: Sequence[Token]) -> None:
    if not tokens:
        screen.line("There are no tokens. Make one with `ci-resolver token create NAME --approve`.")
    width = max((len(each.name) for each in tokens), default=0)
    for each in tokens:
        rights = ", ".join(rights_of(each))
        screen.line((each.name.ljust(width), "bold"), f"  {rights:13}", (f"  since {each.created:%Y-%m-%d}", "dim"))


def _token(token: Token) -> TokenShape:
    return {"name": token.name, "rights": rights_of(token), "created": token.created.isoformat(timespec="seconds")}
