"""The command `serve`."""

from importlib.util import find_spec
from pathlib import Path

import click

from ci_resolver.cli.shared import app
from ci_resolver.domain.errors import missing_extra


@app.command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="H", help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    metavar="N",
    help="0 takes any that is free.",
)
@click.option("--repository", "urls", multiple=True, metavar="URL", help="One to look after. May be repeated.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="The operator's settings.")
@click.option("--publish", is_flag=True, help="Write comments, statuses and issues to the forge.")
@click.option("--apply", is_flag=True, help="With --publish, push fixes to pull requests.")
@click.option("--no-run", is_flag=True, help="Run nothing of any repository here: no check, recipe or agent.")
def serve(
    host: str, port: int, urls: tuple[str, ...], config: Path | None, publish: bool, apply: bool, no_run: bool
) -> None:
    """Run the service: webhooks, a worker and the dashboard."""
    if not all(map(find_spec, ("dbos", "fastapi", "jinja2", "prometheus_client"))):
        raise missing_extra("`serve`", "server")
    from ci_resolver.server.running import scope_from, serve

    serve(host, port, scope_from(config, urls, publish=publish, apply=apply, run=not no_run))
