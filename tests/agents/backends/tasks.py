"""A small task for either back end."""

from pydantic import BaseModel

from ci_resolver.agents.backends import run_agent
from ci_resolver.agents.task import Task
from ci_resolver.settings.agents import AgentSettings
from tests.agents.scripted_model import ScriptedModel, call


class Answer(BaseModel):
    reason: str


def agent(**settings):
    back_end = {} if "command" in settings else {"model": "openai:scripted"}
    return AgentSettings.model_validate({"name": "house", "role": "builder"} | back_end | settings)


def run(workspace, task=None, **settings):
    parts = {"instructions": "Mend it.", "facts": "The total is wrong.", "brief": {"failures": ["f1"]}, "seconds": 60}
    parts |= {"check_commands": ("sh check.sh",)} | (task or {})
    return run_agent(agent(**settings), Task(answer_type=Answer, **parts), workspace)


DONE = call("answer", reason="done")


def play(workspace, *steps, task=None, usage=lambda _: (100, 20), **settings):
    """The reply of a model that takes these steps, and its server."""
    with ScriptedModel(*steps, usage=usage) as server:
        return run(workspace, task, base_url=server.url, **settings), server
