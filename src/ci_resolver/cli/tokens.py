"""The commands for the service's tokens."""

from typing import TYPE_CHECKING

import click

from ci_resolver.cli.shared import app, format_option, print_json, screen

if TYPE_CHECKING:
    from sqlalchemy import Engine


@app.group(no_args_is_help=False)
def token() -> None:
    """Who may use the dashboard and API of `serve`."""


@token.command()
@click.argument("name")
@click.option("--approve", is_flag=True, help="It may also answer attention items and edit opinions.")
@format_option
def create(name: str, approve: bool, output: str) -> None:
    """Make a token that may read, and print it. It cannot be shown again."""
    from ci_resolver.ledger.tokens import create_token
    from ci_resolver.render.tokens import new_token_document, rights_of

    made, secret = create_token(_engine(), name, may_approve=approve)
    if output == "json":
        return print_json(new_token_document(made, secret))
    click.echo(f"{name} may {' and '.join(rights_of(made))}. This is the only time that its token is shown:", err=True)
    return print(secret)


@token.command("list")
@format_option
def token_list(output: str) -> None:
    """List the tokens' names and rights."""
    from ci_resolver.ledger.tokens import all_tokens
    from ci_resolver.render.tokens import print_tokens, tokens_document

    tokens = all_tokens(_engine())
    return print_json(tokens_document(tokens)) if output == "json" else print_tokens(screen(), tokens)


@token.command()
@click.argument("name")
@format_option
def revoke(name: str, output: str) -> None:
    """End a token, and every login made with it."""
    from ci_resolver.ledger.tokens import revoke_token
    from ci_resolver.render.tokens import tokens_document

    gone = revoke_token(_engine(), name)
    return print_json(tokens_document([gone])) if output == "json" else screen().line(f"Revoked {gone.name}.")


def _engine() -> "Engine":
    from ci_resolver.ledger.database import open_database, state_home

    return open_database(state_home())
