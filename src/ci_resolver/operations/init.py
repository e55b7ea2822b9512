"""Writing the settings file from the checks that a repository already has."""

from pathlib import Path

from ci_resolver.discovery import discover
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.errors import InputError
from ci_resolver.forges.local.forge import installed_in
from ci_resolver.settings import FILE_NAME
from ci_resolver.settings.writing import settings_text
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.tree import Tree

_TO_START_FROM = """\
# No check was found. Name the command that your CI runs, and take the comment signs off:
# [[checks]]
# name = "tests"
# run = "make test"
"""


def init(folder: Path, *, force: bool) -> tuple[Path, Plan]:
    checkout = Checkout.containing(folder)
    target = checkout.root / FILE_NAME
    if target.exists() and not force:
        raise InputError("settings-exist", f"{FILE_NAME} is already there; pass --force to replace it")
    plan = discover(Tree(checkout.git, checkout.snapshot()), installed_in(checkout))
    target.write_text(("" if plan.checks else _TO_START_FROM) + settings_text(plan), encoding="utf-8")
    return target, plan
