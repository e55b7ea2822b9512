"""The settings' `[[agents]]`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ci_resolver.domain.agents import Role
from ci_resolver.settings.fields import Table, Text


class AgentSettings(Table):
    name: Text
    """The same name in two roles is one agent, which never reviews its own edits."""
    role: Annotated[Role, Field(strict=False)]
    model: Text | None = None
    """`provider:name`. Give this or `command`."""
    command: list[Text] = []
    """A coding agent's command line. It gets its prompt on standard input."""

    @model_validator(mode="after")
    def _has_one_back_end(self) -> Self:
        if (self.model is None) == (not self.command):
            raise ValueError("needs either `model` or `command`")
        return self
