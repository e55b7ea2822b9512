"""The commands: parse, call, render. Each imports what it needs, so that none pays for another's libraries."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ci_resolver import __version__
from ci_resolver.domain.errors import InputError
from ci_resolver.render import documents

if TYPE_CHECKING:
    from ci_resolver.domain.resolution import Resolution
    from ci_resolver.render.screen import Screen

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
attention = typer.Typer(help="Questions and hand-offs that wait for a person.")
app.add_typer(attention, name="attention")


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="json prints exactly one document.")]
ConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Settings to use in place of the base's ci-resolver.toml.")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ci-resolver {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Resolves red CI without faking green. On a red branch, start with `ci-resolver resolve`."""


@app.command()
def resolve(
    base: Annotated[str | None, typer.Option(metavar="REF", help="By default, the default branch.")] = None,
    config: ConfigOption = None,
    apply: Annotated[bool, typer.Option("--apply", help="Apply a verified fix to your branch.")] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Run this branch's checks, and say whose each failure is.

    Exits with 0 if the gate is satisfied, and 1 if it is blocked.
    """
    from ci_resolver.operations.resolve import resolve
    from ci_resolver.render.progress import live_progress

    with live_progress() as progress:
        resolution = resolve(Path.cwd(), base=base, config=config, apply=apply, progress=progress)
    _print_resolution(resolution, output, full=False)
    raise typer.Exit(0 if documents.gate_of(resolution).satisfied else 1)


@app.command()
def explain(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Logs or test reports.")],
    output: FormatOption = Format.TEXT,
) -> None:
    """Find the first real error in a log, and its class."""
    from ci_resolver.operations.explain import explain

    diagnoses = explain(sources)
    if output is Format.JSON:
        return _print_json(documents.explain_document(diagnoses))
    from ci_resolver.render.terminal_diagnosis import print_diagnoses

    return print_diagnoses(_screen(), diagnoses)


@app.command()
def show(
    resolution_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, the latest here.")] = None,
    log: Annotated[str | None, typer.Option(metavar="RUN", help="Print the log of this run instead.")] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show a past resolution, with every failure and run."""
    from ci_resolver.operations import records
    from ci_resolver.redaction import printable

    if log is None:
        return _print_resolution(records.show(Path.cwd(), resolution_id), output, full=True)
    text = printable(records.stored_log(log).decode(errors="replace"))
    return _print_json(documents.log_document(text)) if output is Format.JSON else print(text, end="")


@app.command()
def history(
    everywhere: Annotated[bool, typer.Option("--all", help="Of every repository.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50,
    output: FormatOption = Format.TEXT,
) -> None:
    """List past resolutions, the newest first."""
    from ci_resolver.operations import records
    from ci_resolver.render.terminal import print_history

    summaries = records.history(Path.cwd(), everywhere=everywhere, limit=limit)
    if output is Format.JSON:
        return _print_json(documents.history_document(summaries))
    return print_history(_screen(), summaries)


@attention.command("list")
def attention_list(output: FormatOption = Format.TEXT) -> None:
    """List what waits for a person."""
    from ci_resolver.operations import records
    from ci_resolver.render.terminal import print_attention

    items = records.open_attention(Path.cwd())
    if output is Format.JSON:
        return _print_json(documents.attention_document(items))
    return print_attention(_screen(), items)


@app.command()
def init(
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it is there.")] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write ci-resolver.toml from the checks that are found."""
    from ci_resolver.operations.init import init
    from ci_resolver.render.terminal import print_init

    path, plan = init(Path.cwd(), force=force)
    path = path.relative_to(Path.cwd()) if path.parent == Path.cwd() else path
    if output is Format.JSON:
        return _print_json(documents.init_document(path, plan))
    return print_init(_screen(), path, plan)


@app.command()
def doctor(config: ConfigOption = None, output: FormatOption = Format.TEXT) -> None:
    """Say what is missing here, and how to get it.

    Exits with 1 if something is missing.
    """
    from ci_resolver.operations.doctor import doctor
    from ci_resolver.render.terminal import print_doctor

    probes = doctor(Path.cwd(), config)
    document = documents.doctor_document(probes)
    if output is Format.JSON:
        _print_json(document)
    else:
        print_doctor(_screen(), probes)
    raise typer.Exit(0 if document["ok"] else 1)


@app.command()
def schema(name: Annotated[str, typer.Argument(help="settings, resolution, explain, history, …")]) -> None:
    """Print the JSON Schema of a document, or of the settings."""
    from ci_resolver.render.schemas import SHAPES, json_schema

    if name not in SHAPES:
        raise InputError("usage", f"there is no schema {name!r}; choose from {', '.join(SHAPES)}")
    _print_json(json_schema(name))


def _print_resolution(resolution: "Resolution", output: Format, *, full: bool) -> None:
    if output is Format.JSON:
        return _print_json(documents.resolution_document(resolution))
    from ci_resolver.render.terminal_resolution import print_resolution

    return print_resolution(_screen(), resolution, full=full)


def _print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def _screen() -> "Screen":
    from ci_resolver.render.screen import Screen

    return Screen(sys.stdout)
