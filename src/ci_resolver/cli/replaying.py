"""The command `replay`."""

from pathlib import Path

import click

from ci_resolver.cli.shared import app, print_json, screen


@app.command(short_help="Show what we would have said of recent failed runs.")
@click.argument("url", metavar="[URL]", required=False)
@click.option("--local", is_flag=True, help="Go over the resolutions made here, even where there is a forge.")
@click.option("--days", type=click.IntRange(1, 365), default=14, metavar="N", help="How far back to go. By default 14.")
@click.option("--limit", type=click.IntRange(1, 200), default=20, metavar="N", help="The most runs. By default 20.")
@click.option("--format", "output", type=click.Choice(["text", "markdown", "json"]), default="text")
def replay(url: str | None, local: bool, days: int, limit: int, output: str) -> None:
    """Show what we would have said of recent failed runs, beside what happened next.

    It writes nothing to the forge, and runs none of the code.
    """
    from ci_resolver.render.progress import live_progress
    from ci_resolver.replay.running import replay as go_over
    from ci_resolver.replay.views import as_markdown, print_replay, replay_document

    with live_progress() as progress:
        document = replay_document(go_over(Path.cwd(), url, local=local, days=days, limit=limit, progress=progress))
    if output == "json":
        return print_json(document)
    return print(as_markdown(document)) if output == "markdown" else print_replay(screen(), document)
