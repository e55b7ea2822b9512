"""The command that serves a developer's own coding agent."""

from ci_resolver.cli.shared import app
from ci_resolver.domain.errors import missing_extra


@app.command()
def mcp() -> None:
    """Offer explain, guard, resolve and show to a coding agent.

    An MCP server on standard input and output. It has no tool that approves, rejects or publishes.
    """
    try:
        from ci_resolver.mcp_server.tools import serve
    except ImportError as error:
        raise missing_extra("The MCP server", "mcp") from error
    serve()
