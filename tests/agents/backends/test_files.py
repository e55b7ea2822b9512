import math
import os

import pytest

from ci_resolver.agents.backends.files import Files
from ci_resolver.agents.backends.record import ToolError
from ci_resolver.redaction import redact
from ci_resolver.workspace.workspaces import Workspace
from tests.agents.backends.tasks import agent


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "work"
    for name in ("work/src/a", "work/locked/a", "work/tests/a", "work/.git/config", "work/.env", "outside/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("one\n")
    links = {"out": tmp_path / "outside", "out-file": "../outside/a", "dangling": "../outside/new", "git": ".git"}
    for name, target in (links | {"env": ".env", "open": "locked", "t": "tests", "loop": "loop"}).items():
        (folder / name).symlink_to(target)
    (folder / "past-loop").symlink_to("loop/../out")
    os.mkfifo(folder / "pipe")
    return folder


@pytest.fixture
def files(folder, tmp_path):
    workspace = Workspace(folder, tmp_path / "seen", (tmp_path, tmp_path), {}, None, (), network=False)
    settings = agent(deny=["read(.env)", "edit(locked/**)"])
    return Files(settings, workspace, lambda path: "a test" if path.startswith("tests/") else None, redact, math.inf)


UNREACHABLE = "../outside/a out/a out-file dangling .git/config git/config .env env loop past-loop/a pipe src".split()


@pytest.mark.parametrize("path", UNREACHABLE)
def test_what_cannot_be_read(files, path):
    with pytest.raises(ToolError):
        files.read(path, 1)


@pytest.mark.parametrize("old", ["one", ""])
@pytest.mark.parametrize("path", [*UNREACHABLE, "out/new", "src/.git/new", "locked/a", "open/a", "t/a"])
def test_what_cannot_be_edited(files, path, old):
    with pytest.raises(ToolError):
        files.edit(path, old, "two")


def test_an_absolute_path_is_read_as_commands_print_it(files, tmp_path):
    assert files.read(f"{tmp_path}/seen/src/a", 1) == "1\tone"
    with pytest.raises(ToolError, match="outside"):
        files.read(f"{tmp_path}/outside/a", 1)


def test_grep_follows_no_link_and_skips_what_is_denied(files):
    assert files.grep("one", "*").split() == ["locked/a:1:one", "src/a:1:one", "tests/a:1:one"]
    assert files.grep("one", "./src") == "src/a:1:one"
    with pytest.raises(ToolError, match="RE2"):
        files.grep(r"(a)\1", "*")
    with pytest.raises(ToolError, match="not a pattern"):
        files.grep("one", "[z-a]")


def test_grep_cannot_spell_out_a_secret(files, folder):
    (folder / "src/a").write_text("token = ghp_" + "aB3x" * 9)
    assert files.grep("aB3xa", "*") == "[nothing]"


def test_a_long_file_is_read_in_pages(files, folder):
    (folder / "src/a").write_text("line\n" * 10_000)
    assert files.read("src/a", 1).endswith("read on with `first_line`]")
    assert files.read("src/a", 10_000) == "10000\tline"


def test_an_edit_changes_one_place_and_keeps_the_other_bytes(files, folder):
    (folder / "src/a").write_bytes(b"caf\xe9\r\nx\r\nx\r\nend\r\n")
    for old in ("x", "absent", ""):
        with pytest.raises(ToolError):
            files.edit("src/a", old, "y")
    files.edit("src/a", "x\nend", "y\nend")
    assert (folder / "src/a").read_bytes() == b"caf\xe9\r\nx\r\ny\r\nend\r\n"
