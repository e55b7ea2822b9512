"""The root command, and what the commands have in common."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ci_resolver import __version__

if TYPE_CHECKING:
    from ci_resolver.domain.resolution import Resolution
    from ci_resolver.render.screen import Screen

format_option = click.option(
    "--format", "output", type=click.Choice(["text", "json"]), default="text", help="json prints exactly one document."
)
config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Settings to use in place of the repository's ci-resolver.toml.",
)
base_option = click.option("--base", metavar="REF", help="What to compare with. By default, the default branch.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="ci-resolver %(version)s")
def app() -> None:
    """Resolves red CI without faking green. On a red branch, start with `ci-resolver resolve`."""


def report(resolution: "Resolution", output: str, *, full: bool) -> None:
    from ci_resolver.render.resolution_document import resolution_document
    from ci_resolver.render.terminal_resolution import print_resolution

    if output == "json":
        return print_json(resolution_document(resolution))
    if output == "markdown" and resolution.conclusion:
        from ci_resolver.render.comment import as_comment

        return print(as_comment(resolution, resolution.conclusion))
    return print_resolution(screen(), resolution, full=full)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def screen() -> "Screen":
    from ci_resolver.render.screen import Screen

    return Screen(sys.stdout)
