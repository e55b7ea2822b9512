"""The operator's MCP servers, as further tools for a model."""

import asyncio
import json
import re
import tempfile
from contextlib import AsyncExitStack
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import BearerAuth
from mcp.client.stdio import stdio_client
from pydantic import TypeAdapter

from ci_resolver.agents.backends.grants import granted_variables, refuse_forge_tokens, required_variable
from ci_resolver.agents.backends.permissions import denied_mcp_tool
from ci_resolver.agents.backends.record import AgentError, Record, ToolError, described
from ci_resolver.agents.backends.tools import Tool
from ci_resolver.settings.agents import AgentSettings, McpServerSettings

_ARGUMENTS = TypeAdapter(dict[str, Any])
_MAX_NAME = 64  # the providers' limit


async def mcp_tools(settings: AgentSettings, record: Record, cleanup: AsyncExitStack) -> dict[str, Tool]:
    tools = {}
    for server in settings.mcp:
        try:
            client = await cleanup.enter_async_context(_client(server, record, cleanup))
            offered = await _listed(client)
        except Exception as error:
            raise AgentError(f"its MCP server {server.name} did not start: {described(error)}") from error
        for tool in offered:
            if not denied_mcp_tool(settings, server.name, tool.name):
                name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name}__{tool.name}")[:_MAX_NAME]
                tools[name] = _tool(client, tool, settings.run_timeout)
    return tools


def _client(server: McpServerSettings, record: Record, cleanup: AsyncExitStack) -> Client:
    refuse_forge_tokens("its address or command", [server.url or "", *server.command])
    if server.url:
        token = server.token_env and required_variable(server.token_env)
        record.keep_secret({"TOKEN": token or ""})
        return Client(server.url, auth=BearerAuth(token) if token else None)
    env = granted_variables(server.env)
    record.keep_secret(env)
    # It runs outside the sandbox. In the Change's folder, `npx` or `python -m` would pick up the Change's code.
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ci-resolver-mcp-"))
    log = cleanup.enter_context(open(f"{folder}/.stderr", "a+", errors="replace"))  # noqa: PTH123, SIM115

    def keep_log() -> None:
        log.seek(0)
        if text := log.read(1024 * 1024):
            record.add(f"MCP server {server.name}", text)

    cleanup.callback(keep_log)
    program, *arguments = server.command
    return Client(stdio_client(StdioServerParameters(command=program, args=arguments, env=env, cwd=folder), log))


async def _listed(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _tool(client: Client, tool: types.Tool, seconds: float) -> Tool:
    async def call(given: str) -> str:
        arguments = _ARGUMENTS.validate_json(given)
        try:
            result = await asyncio.wait_for(client.call_tool(tool.name, arguments), seconds)
        except Exception as error:
            raise ToolError(described(error)) from error
        text = "\n".join(part.text for part in result.content if isinstance(part, types.TextContent))
        if result.is_error:
            raise ToolError(text)
        return text or json.dumps(result.structured_content)

    return Tool(tool.description or "", tool.input_schema, call)
