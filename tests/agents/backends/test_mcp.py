import socket
import sys
import threading

import uvicorn
from mcp.server import MCPServer

from tests.agents.backends.tasks import DONE, play
from tests.agents.scripted_model import call

SERVER = """
import os
from mcp.server import MCPServer

server = MCPServer("wiki")

@server.tool()
def look_up(word: str) -> str:
    return f"{word} is known to {sorted(os.environ)}"

@server.tool()
def erase() -> str:
    return "erased"

server.run()
"""


def test_a_server_on_standard_input_lends_the_tools_that_are_not_denied(workspace, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "forge-value")
    server = {"name": "wiki", "command": [sys.executable, "-c", SERVER], "env": {"WIKI_SPACE": "shop"}}
    steps = [call("wiki__look_up", word="tax"), call("wiki__erase"), call("wiki__look_up")]
    reply, model = play(workspace, steps, mcp=[server], deny=["mcp(wiki.erase)"], turns=2)
    found, denied, mistaken = model.results
    assert [name for name in model.tools if "wiki" in name] == ["wiki__look_up"]
    assert "tax is known" in found
    assert "WIKI_SPACE" in found
    assert "GITHUB_TOKEN" not in found
    assert "no tool named" in denied
    assert mistaken.startswith("Not done")
    assert reply.problem == "it reached its limit of 2 turns"


def test_a_server_at_a_url_gets_its_token(workspace, monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "open-sesame")
    wiki, tokens = MCPServer("wiki"), set()
    wiki.add_tool(lambda: "taxes apply", name="look_up")
    inner = wiki.streamable_http_app()

    async def app(scope, receive, send):
        tokens.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await inner(scope, receive, send)

    http = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = {"name": "wiki", "url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", "token_env": "WIKI_TOKEN"}
        serving = threading.Thread(target=http.run, args=([listener],), daemon=True)
        serving.start()
        reply, model = play(workspace, call("wiki__look_up"), DONE, mcp=[server])
        http.should_exit = True
        serving.join()
    assert reply.answer
    assert "taxes apply" in model.results[0]
    assert tokens == {b"Bearer open-sesame"}


def test_a_server_that_does_not_start_is_a_problem(workspace):
    reply, model = play(workspace, DONE, mcp=[{"name": "wiki", "command": ["sh", "-c", "echo no index >&2"]}])
    assert "its MCP server wiki did not start" in reply.problem
    assert "no index" in reply.transcript
    assert model.requests == []
