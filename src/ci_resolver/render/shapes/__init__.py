"""The shapes of the JSON documents. Their published schemas are made from these.

This module has what any of them may use.
"""

from typing import Literal

from typing_extensions import TypedDict

from ci_resolver.domain.diagnosis import FailureClass

# "class" is a keyword, so it cannot be declared in a class body.
Classified = TypedDict("Classified", {"class": FailureClass})
MaybeClassified = TypedDict("MaybeClassified", {"class": FailureClass | None})


class Document(TypedDict):
    schema: Literal[1]


class Error(TypedDict):
    code: str
    message: str


class ErrorDocument(Document):
    error: Error
