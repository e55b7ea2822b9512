"""The commands: parse, call, render. Each imports what it needs, so that none pays for another's libraries."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ci_resolver import __version__
from ci_resolver.domain.errors import InputError

if TYPE_CHECKING:
    from ci_resolver.domain.approvals import Answer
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


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="ci-resolver %(version)s")
def app() -> None:
    """Resolves red CI without faking green. On a red branch, start with `ci-resolver resolve`."""


@app.command()
@click.option("--base", metavar="REF", help="What to compare with. By default, the default branch.")
@config_option
@click.option("--apply", is_flag=True, help="Apply a verified fix to your branch.")
@format_option
def resolve(base: str | None, config: Path | None, apply: bool, output: str) -> int:
    """Run this branch's checks, and say whose each failure is.

    Exits with 0 if the gate is satisfied, and 1 if it is blocked.
    """
    from ci_resolver.operations.resolve import resolve
    from ci_resolver.render.documents import gate_of
    from ci_resolver.render.progress import live_progress

    with live_progress() as progress:
        resolution = resolve(Path.cwd(), base=base, config=config, apply=apply, progress=progress)
    _print_resolution(resolution, output, full=False)
    return 0 if gate_of(resolution).satisfied else 1


@app.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--baseline", metavar="LOG", help="The log of a run that passed. Its lines are not the cause.")
@config_option
@format_option
def explain(sources: tuple[str, ...], baseline: str | None, config: Path | None, output: str) -> None:
    """Find the first real error in CI logs or test reports.

    A SOURCE is a file, a folder, a gzip or zip file, or - for standard input.
    """
    from ci_resolver.operations.explain import explain
    from ci_resolver.render.diagnosis_document import explain_document

    diagnoses = explain(sources, baseline=baseline, config=config)
    if output == "json":
        return _print_json(explain_document(diagnoses))
    from ci_resolver.render.terminal_diagnosis import print_diagnoses

    return print_diagnoses(_screen(), diagnoses)


@app.command()
@click.option("--base", metavar="REF", help="Compare with the merge base of this. By default, the default branch.")
@click.option("--head", metavar="REF", help="By default, the working tree.")
@click.option("--staged", is_flag=True, help="Compare what is staged with HEAD, as a pre-commit hook does.")
@config_option
@click.option("--format", "output", type=click.Choice(["text", "json", "markdown", "sarif"]), default="text")
def guard(base: str | None, head: str | None, staged: bool, config: Path | None, output: str) -> int:
    """Find edits that make tests or CI check less. Runs none of the code.

    Exits with 1 if something is weakened.
    """
    from ci_resolver.domain.findings import Level
    from ci_resolver.operations.guard import guard
    from ci_resolver.render import findings as views

    findings = guard(Path.cwd(), base=base, head=head, staged=staged, config=config)
    if output == "text":
        views.print_findings(_screen(), findings)
    elif output == "markdown":
        print(views.as_markdown(findings))
    else:
        _print_json(views.as_sarif(findings) if output == "sarif" else views.guard_document(findings))
    return int(any(finding.level is Level.WEAKENS for finding in findings))


@app.command()
@click.argument("resolution_id", metavar="[ID]", required=False)
@click.option("--log", metavar="RUN", help="Print the log of this run instead.")
@format_option
def show(resolution_id: str | None, log: str | None, output: str) -> None:
    """Show a past resolution, with every failure and run.

    Without an ID, the latest of this repository. The start of an ID is enough.
    """
    from ci_resolver.operations import records
    from ci_resolver.redaction import printable
    from ci_resolver.render.documents import log_document

    if log is None:
        return _print_resolution(records.show(Path.cwd(), resolution_id), output, full=True)
    text = printable(records.stored_log(log).decode(errors="replace"))
    return _print_json(log_document(text)) if output == "json" else print(text, end="")


@app.command()
@click.option("--all", "everywhere", is_flag=True, help="Of every repository.")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True)
@format_option
def history(everywhere: bool, limit: int, output: str) -> None:
    """List past resolutions, the newest first."""
    from ci_resolver.operations import records
    from ci_resolver.render.documents import history_document
    from ci_resolver.render.terminal import print_history

    summaries = records.history(Path.cwd(), everywhere=everywhere, limit=limit)
    return _print_json(history_document(summaries)) if output == "json" else print_history(_screen(), summaries)


@app.group(no_args_is_help=False)
def attention() -> None:
    """Questions and hand-offs that wait for a person."""


@attention.command("list")
@format_option
def attention_list(output: str) -> None:
    """List what waits for a person."""
    from ci_resolver.operations import records
    from ci_resolver.render.documents import attention_document
    from ci_resolver.render.terminal import print_attention

    items = records.open_attention(Path.cwd())
    return _print_json(attention_document(items)) if output == "json" else print_attention(_screen(), items)


@attention.command()
@click.argument("item", metavar="ID")
@click.option("--reason", required=True, metavar="TEXT")
@click.option("--days", type=click.IntRange(1, 365), help="When it expires. By default a waiver lasts 14 days.")
@format_option
def approve(item: str, reason: str, days: int | None, output: str) -> None:
    """Approve a weakening, or waive a failure that the base has too."""
    from ci_resolver.operations.answering import answer

    _print_answer(answer(Path.cwd(), item, approved=True, reason=reason, days=days), output)


@attention.command()
@click.argument("item", metavar="ID")
@click.option("--reason", required=True, metavar="TEXT")
@format_option
def reject(item: str, reason: str, output: str) -> None:
    """Refuse it. The gate stays blocked."""
    from ci_resolver.operations.answering import answer

    _print_answer(answer(Path.cwd(), item, approved=False, reason=reason), output)


@app.command()
@click.option("--force", is_flag=True, help="Replace the file if it is there.")
@format_option
def init(force: bool, output: str) -> None:
    """Write ci-resolver.toml from the checks that are found."""
    from ci_resolver.operations.init import init
    from ci_resolver.render.documents import init_document
    from ci_resolver.render.terminal import print_init

    path, plan = init(Path.cwd(), force=force)
    path = Path(path.name) if path.parent == Path.cwd() else path
    return _print_json(init_document(path, plan)) if output == "json" else print_init(_screen(), path, plan)


@app.command()
@config_option
@format_option
def doctor(config: Path | None, output: str) -> int:
    """Say what is missing here, and how to get it.

    Exits with 1 if something is missing.
    """
    from ci_resolver.operations.doctor import doctor
    from ci_resolver.render.documents import doctor_document
    from ci_resolver.render.terminal import print_doctor

    probes = doctor(Path.cwd(), config)
    document = doctor_document(probes)
    if output == "json":
        _print_json(document)
    else:
        print_doctor(_screen(), probes)
    return 0 if document["ok"] else 1


@app.command()
@click.argument("name")
def schema(name: str) -> None:
    """Print the JSON Schema of a document, or of the settings."""
    from ci_resolver.render.schemas import SHAPES, json_schema

    if name not in SHAPES:
        raise InputError("usage", f"there is no schema {name!r}; choose from {', '.join(SHAPES)}")
    _print_json(json_schema(name))


def _print_resolution(resolution: "Resolution", output: str, *, full: bool) -> None:
    from ci_resolver.render.documents import resolution_document
    from ci_resolver.render.terminal_resolution import print_resolution

    if output == "json":
        return _print_json(resolution_document(resolution))
    return print_resolution(_screen(), resolution, full=full)


def _print_answer(answer: "Answer", output: str) -> None:
    from ci_resolver.render.documents import answer_document
    from ci_resolver.render.terminal_resolution import told

    if output == "json":
        return _print_json(answer_document(answer))
    _screen().line(told(answer))
    return _screen().line("Run `ci-resolver resolve` again for the gate to take it into account.")


def _print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def _screen() -> "Screen":
    from ci_resolver.render.screen import Screen

    return Screen(sys.stdout)
