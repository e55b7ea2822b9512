"""Short names for values. Approvals, waivers and issue marks are filed under them, so their spelling is fixed."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from enum import Enum
from typing import Any

from ci_resolver.domain.stored import tag_of

# By tag, the fields that are always spelt, in this order. A row is never edited: a field that a type gains later is
# spelt only where it differs from its default, so that older digests stay as they are.
_FIELDS = {
    "AgentSettings": """name role model command timeout allow deny unsandboxed env files hosts base_url
        api_key_env dollars turns tokens max_output input_price output_price run_timeout mcp""",
    "Answer": "item approved reason by at expires authenticated",
    "Approval": "author commit at",
    "AttentionSettings": "owner owners security tests_modified architecture repeated_flakes privilege ambiguity",
    "Base": "ref commit",
    "Check": """name steps origin configured optional setup env network timeout reports paths added edited
        refusal feeds_deployment ci_attempts workflow runs_here_too""",
    "CheckSettings": "name run steps setup reports paths timeout env network optional",
    "Entry": "mode object_id",
    "ForgeSettings": "status mention label todo_label author_may_approve review_approves experiments wait_minutes",
    "GuardSettings": "protected needs_approval",
    "Key": "step name tool is_test occurrence",
    "Lag": "path line text version tag released changelog lock",
    "Landed": "commit subject paths",
    "McpServerSettings": "name command env url token_env",
    "Narrowing": "owner failure_class actions budget",
    "OpinionSettings": "name text enabled roles",
    "Plan": "checks unchecked notes needs_approval policy trunk",
    "Policy": """fix_attempts rounds minutes narrowings rerun recipes agents agent_may_review protected
        silenced owner owners""",
    "PolicySettings": "fix_attempts rounds minutes reviewer rows",
    "Recipe": """id version summary rules checks pattern reach paths manifests tools follows run directory
        network timeout origin""",
    "RecipeOrder": "recipe paths codes manifests surroundings",
    "RecipeSettings": "id version summary rules checks pattern paths run directory network timeout",
    "RerunPolicy": "enabled budget backoff outage never",
    "RerunSettings": "enabled budget backoff outage never",
    "RowSettings": "owner failure_class actions budget",
    "RuleSettings": "id failure_class pattern retryable advice matches ignores",
    "SandboxSettings": "enabled writable readable",
    "Selection": "step tool tests",
    "ServerSettings": "repositories concurrency reconcile_minutes sweep keep_logs_days",
    "Settings": "checks rules guard sandbox policy rerun attention forge server recipes agents opinions",
    "Step": "run kind directory env pipefail commands thorough loops",
    "StepSettings": "run kind directory env",
    "Surroundings": "script directory variables setup network",
    "Tool": "program arguments subcommands options variables newer_arguments spills graph",
    "Trunk": "commits green red lags todo_label",
    "UncheckedJob": "name origin reason",
    "User": "login id is_bot",
}


def digest(*parts: object, length: int = 12) -> str:
    return hashlib.sha256(_spelt(parts).encode()).hexdigest()[:length]


def _spelt(value: object) -> str:
    match value:
        case Enum():
            return f"<{tag_of(type(value))}.{value.name}: {value.value!r}>"
        case None | str() | bytes() | int() | float() | datetime():
            return repr(value)
        case tuple():
            return f"({', '.join(map(_spelt, value))}{',' * (len(value) == 1)})"
        case list():
            return f"[{', '.join(map(_spelt, value))}]"
        case dict():
            return "{" + ", ".join(f"{_spelt(key)}: {_spelt(item)}" for key, item in value.items()) + "}"
        case _:
            tag = tag_of(type(value))
            return f"{tag}({', '.join(f'{name}={_spelt(getattr(value, name))}' for name in _fields_of(value, tag))})"


def _fields_of(record: Any, tag: str) -> Iterator[str]:
    """Of a dataclass, or of one of the settings' tables."""
    released = _FIELDS.get(tag, "").split()
    yield from released
    for name, field in (getattr(record, "__dataclass_fields__", None) or type(record).model_fields).items():
        if name not in released and getattr(field, "compare", True):
            default = field.default_factory() if callable(field.default_factory) else field.default
            if getattr(record, name) != default:
                yield name
