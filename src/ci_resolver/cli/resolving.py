"""The command `resolve`."""

from pathlib import Path
from typing import Any

import click

from ci_resolver.cli.shared import app, base_option, config_option, format_option, print_json, report, screen

_FILE = click.Path(path_type=Path, allow_dash=True)


@app.command(short_help="Give the verdict on a branch or pull request.")
@click.argument("url", metavar="[URL]", required=False)
@base_option
@click.option("--intent", type=_FILE, metavar="FILE", help="What the Change is meant to do, for agents to judge by.")
@config_option
@click.option("--apply", is_flag=True, help="Apply a fix to your branch; with --publish, push it to the pull request.")
@click.option("--publish", is_flag=True, help="Write the comment, the status and the issues to the forge.")
@click.option("--local", is_flag=True, help="Run the checks here, even where the branch has a pull request.")
@click.option("--fresh", is_flag=True, help="Run every check, even one whose result on equal inputs is known.")
@click.option("--only", multiple=True, metavar="CHECK", help="Run just this check. A partial run never opens the gate.")
@click.option("--skip", multiple=True, metavar="CHECK", help="Leave out this check. Each can be given several times.")
@click.option("--wait", type=click.FloatRange(0, 1440), metavar="MINUTES", help="How long to wait for CI.")
@click.option("--no-run", is_flag=True, help="Run nothing of the pull request here: no check, recipe or agent.")
@click.option("--patch", type=_FILE, metavar="FILE", help="Take the recipes' fix from this file. Implies --no-run.")
@click.option("--save-patch", type=_FILE, metavar="FILE", help="Write the recipes' fix to this file. Implies --local.")
@click.option("--format", "output", type=click.Choice(["text", "json", "markdown"]), default="text")
def resolve(output: str, **options: Any) -> int:
    """Say whose each failure of a branch or a pull request is, and fix what is known.

    With a token for the branch's forge, its pull request's CI is read before anything is run.
    Exits with 0 if the gate is satisfied, and 1 if it is blocked.
    """
    from ci_resolver.commands.resolve import Request, resolve_anything
    from ci_resolver.render.progress import live_progress
    from ci_resolver.render.resolution_document import gate_of

    with live_progress() as progress:
        resolution = resolve_anything(Path.cwd(), Request(**options), progress)
    report(resolution, output, full=False)
    return 0 if gate_of(resolution).satisfied else 1


@app.command("cross-check", short_help="Run the base's tests and checks on this branch's code.")
@base_option
@config_option
@format_option
def cross_check(base: str | None, config: Path | None, output: str) -> None:
    """Run the base's tests and checks on this branch's code, and say what the branch's edits to them hide.

    `resolve` does this by itself. In CI, the last line hands the result to the gate.
    Exits with 0 whatever it finds.
    """
    from ci_resolver.commands.cross_check import cross_check_alone
    from ci_resolver.render.cross_check import cross_check_document, print_cross_check
    from ci_resolver.render.progress import live_progress

    with live_progress() as progress:
        change, result = cross_check_alone(Path.cwd(), base, config, progress)
    print_json(cross_check_document(change, result)) if output == "json" else print_cross_check(
        screen(), change, result
    )
