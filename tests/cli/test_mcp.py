"""`ci-resolver mcp`, as the official client sees it."""

import json
import sys
from contextlib import suppress

import anyio
import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.agents.shop import QUOTE, agent, shop
from tests.repos import COMMAND, reasons, settings

pytestmark = pytest.mark.scenarios

LOG = "collected 1 item\nE   assert 1 == 2\nFAILED tests/test_a.py::test_é - assert 1 == 2\n1 failed in 0.01s\n"


@pytest.fixture
def anyio_backend():
    return "asyncio"


def connect(repo, cwd=None):
    return Client(StdioServerParameters(command=COMMAND, args=["mcp"], env=repo.env, cwd=cwd or repo.root))


async def document(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def command_at_work(repo):
    """The server's child, once its check has started."""
    while True:
        with suppress(psutil.Error):
            for each in psutil.Process().children(recursive=True):
                if each.cmdline() == ["sleep", "600"]:
                    return next(parent for parent in each.parents() if "ci_resolver" in parent.cmdline())
        await anyio.sleep(0.1)


async def all_gone(repo):
    while any(each.info["cwd"] == str(repo.root) for each in psutil.process_iter(["cwd"])):
        await anyio.sleep(0.1)
    assert not list(repo.scratch.glob("ci-resolver-*"))


@pytest.mark.anyio
async def test_it_offers_no_approval_or_settings_and_errors_name_their_cause(repo):
    repo.commit({"loose.toml": "", "build.log": LOG})
    refused = [
        ("explain", {}, "give `sources`, `text` or both"),
        ("explain", {"sources": ["-"]}, "no standard input"),
        ("explain", {"text": LOG, "baseline": "-"}, "no standard input"),
        ("explain", {"sources": ["--config=loose.toml", "build.log"]}, "cannot read --config=loose.toml"),
        ("explain", {"sources": ["a\0b"]}, "NUL"),
        ("guard", {"base": "--config=loose.toml"}, "--config=loose.toml"),
        ("guard", {"folder": "nowhere"}, "there is no folder 'nowhere'"),
        ("resolve", {"url": "--publish"}, "must start with http"),
    ]
    async with connect(repo) as client:
        assert {tool.name: set(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools} == {
            "explain": {"sources", "text", "baseline", "folder"},
            "guard": {"base", "head", "staged", "folder"},
            "resolve": {"url", "base", "intent", "apply", "local", "folder"},
            "show": {"id", "log", "folder"},
        }
        for tool, arguments, cause in refused:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and cause in result.content[0].text, (arguments, result.content)


@pytest.mark.anyio
@pytest.mark.always
async def test_explain_and_guard_give_the_commands_documents(repo, tmp_path):
    base = {"test_a.py": "def test_a():\n    assert f() == 2\n", "build.log": LOG, "click.py": "raise SystemExit(9)\n"}
    repo.branch(base, {"test_a.py": None})
    async with connect(repo, cwd=tmp_path) as client:
        explained = await document(client, "explain", sources=["build.log"], text=LOG, folder=str(repo.root))
        guarded = await document(client, "guard", base="main", folder=repo.root.name)
    (expected,) = repo.json("explain", "build.log", schema="explain")[0]["diagnoses"]
    assert explained["diagnoses"] == [expected, expected | {"source": "-", "same_as": 0}]
    assert (guarded, 1) == repo.json("guard", schema="guard")


@pytest.mark.anyio
@pytest.mark.usefixtures("sandbox")
async def test_resolve_takes_an_intent_and_applies_a_fix_that_still_waits_for_a_person(repo):
    shop(repo, agent("qa", "edit('tests/test_cart.py', '== 15', '== 17'); rule('test', QUOTE)"), fee=7, intent="wip")
    steps = []

    async def note(_count, _total, message):
        steps.append(message)

    async with connect(repo) as client:
        arguments = {"base": "main", "intent": QUOTE, "apply": True}
        resolved = (await client.call_tool("resolve", arguments, progress_callback=note)).structured_content
        assert await document(client, "show", id=resolved["id"]) == resolved
        assert "17 == 15" in (await document(client, "show", log=resolved["evidence"][0]["id"]))["log"]
    assert (resolved["verdict"], reasons(resolved)) == ("TEST CHANGED", ["unreviewed"])
    assert "== 17" in repo.read("tests/test_cart.py")
    assert any("tests" in step for step in steps)


@pytest.mark.anyio
async def test_cancelling_ends_the_command_and_leaves_the_server_up(repo, tmp_path):
    repo.branch({"ci-resolver.toml": settings("sleep 600")}, {"a.txt": "a"})
    async with connect(repo, cwd=tmp_path) as client:
        with anyio.fail_after(120):
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "resolve", {"folder": str(repo.root)})
                await command_at_work(repo)
                calls.cancel_scope.cancel()
            await all_gone(repo)
        assert (await document(client, "explain", text=LOG))["diagnoses"][0]["class"] == "test"


@pytest.mark.anyio
async def test_a_signal_ends_the_server_and_its_command(repo, tmp_path):
    repo.branch({"ci-resolver.toml": settings("sleep 600")}, {"a.txt": "a"})
    async with connect(repo, cwd=tmp_path) as client:
        with anyio.fail_after(120):
            async with anyio.create_task_group() as calls:
                calls.start_soon(call_until_closed, client, repo)
                (await command_at_work(repo)).parent().terminate()
            await all_gone(repo)


async def call_until_closed(client, repo):
    with pytest.raises(MCPError, match="closed"):
        await client.call_tool("resolve", {"folder": str(repo.root)})


def test_a_missing_extra_is_named(repo):
    without = "import sys; sys.modules['mcp'] = None; from ci_resolver.cli import main; main()"
    done = repo.run(sys.executable, "-c", without, "mcp")
    assert (done.returncode, done.stdout) == (2, "")
    assert "install '.[mcp]'" in done.stderr
