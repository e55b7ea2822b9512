"""Short pieces of guidance for agents. They steer; no limit depends on them."""

from collections.abc import Sequence

from ci_resolver.domain.agents import Opinion, Role
from ci_resolver.domain.errors import InputError
from ci_resolver.settings.policy import OpinionSettings

_FIXERS = (Role.QA, Role.BUILDER, Role.RESOLVER)
_SHIPPED = (
    Opinion(
        "first-error",
        "Start at the first real error. What follows it is usually fallout, and the last lines of a log are clean-up. "
        "Quote the line that you rely on.",
        _FIXERS,
    ),
    Opinion(
        "code-or-test",
        "A failing test is right until the intent shows otherwise. Ask what the author meant to happen, never which "
        "edit would pass. If the intent is silent on a behaviour, it has not asked for that behaviour to change.",
        tuple(Role),
    ),
    Opinion(
        "read-dont-rerun",
        "The brief holds the logs, and the checks have been repeated on both sides. Read before you run anything, and "
        "run a command only to learn something that those runs cannot tell you.",
        (*_FIXERS, Role.ADJUDICATOR),
    ),
    Opinion(
        "flakes-are-bugs",
        "A test that fails now and then has a cause: a race, shared state, the clock, the network. Remove the cause. "
        "A retry, a sleep or a longer time limit only hides it.",
        tuple(Role),
    ),
    Opinion(
        "ci-matches-local",
        "Judge your work by the check's own command, with its options, folder and variables. A narrower command that "
        "passes shows nothing, and nor does a fix that holds only on this machine.",
        (*_FIXERS, Role.REVIEWER),
    ),
)


def opinions_of(edits: Sequence[OpinionSettings]) -> list[Opinion]:
    opinions = {opinion.name: opinion for opinion in _SHIPPED}
    for edit in edits:
        shipped = opinions.get(edit.name)
        text = edit.text or (shipped and shipped.text)
        if not text:
            names = ", ".join(opinion.name for opinion in _SHIPPED)
            raise InputError("bad-settings", f"the opinion {edit.name!r} needs a `text`, as it is none of {names}")
        roles = tuple(edit.roles) or (shipped.roles if shipped else tuple(Role))
        opinions[edit.name] = Opinion(edit.name, text, roles, edit.enabled, not shipped or text != shipped.text)
    return list(opinions.values())
