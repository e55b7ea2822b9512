"""Running one command as a child process, so that each call has its own folder and can be interrupted."""

import json
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NoReturn

import anyio
import psutil
from anyio.abc import Process
from anyio.streams.text import TextReceiveStream
from mcp.server.mcpserver.exceptions import ToolError

Document = dict[str, Any]
Progress = Callable[[int, str], Awaitable[None]]

# -P, or a file of the project such as click.py would be imported in place of ours.
_COMMAND = (sys.executable, "-P", "-m", "ci_resolver")
_CLEAN_UP_SECONDS = 30
_INTERRUPTED = 130


async def document_of(arguments: Sequence[str], folder: str, given: str, progress: Progress) -> Document:
    """What the command prints, given that text on standard input."""
    if any("\0" in each for each in (folder, *arguments)):
        raise ToolError("usage: an argument holds a NUL character")
    try:
        with TemporaryFile() as stdin, TemporaryFile() as stdout:
            stdin.write(given.encode(errors="replace"))
            stdin.seek(0)
            child = await anyio.open_process([*_COMMAND, *arguments], cwd=_folder(folder), stdin=stdin, stdout=stdout)
            try:
                last_line = await _forward(child, progress)
                status = await child.wait()
            finally:
                await _end(child)
            stdout.seek(0)
            printed = stdout.read()
    except OSError as error:
        raise ToolError(f"system: {error}") from error
    try:
        document: Document = json.loads(printed)
    except ValueError:
        raise ToolError(f"system: the command ended with status {status} and no result. {last_line}") from None
    if problem := document.get("error"):
        raise ToolError(f"{problem['code']}: {problem['message']}")
    return document


def stop_children_on_signals() -> None:
    """An exception would not do: the SDK cannot unwind while its thread waits for standard input."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(_number: int, _frame: object) -> NoReturn:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    os._exit(_INTERRUPTED)


def _folder(name: str) -> Path:
    with suppress(RuntimeError):  # ~ before an unknown user's name
        if (folder := Path(name).expanduser()).is_dir():
            return folder
    raise ToolError(f"usage: there is no folder {name!r}")


async def _forward(child: Process, progress: Progress) -> str:
    """Gives the last line."""
    assert child.stderr is not None
    count, line, rest = 0, "", ""
    async for text in TextReceiveStream(child.stderr, errors="replace"):
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            count += 1
            await progress(count, line)
    return rest or line


async def _end(child: Process) -> None:
    """SIGTERM lets it stop its checks and remove their workspaces."""
    with anyio.move_on_after(_CLEAN_UP_SECONDS, shield=True), suppress(ProcessLookupError):
        if child.returncode is None:
            child.terminate()
        await child.wait()
    with anyio.CancelScope(shield=True), suppress(ProcessLookupError):
        if child.returncode is None:
            child.kill()
        await child.aclose()
