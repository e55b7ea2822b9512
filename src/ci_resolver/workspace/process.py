"""Running one command to its end or its time limit, and leaving nothing of it behind."""

import os
import selectors
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

MAX_OUTPUT = 64 * 1024 * 1024
_MARKER = "CI_RESOLVER_RUN"
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1.0


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None: stopped at the time limit
    output: bytes


def run_process(
    command: Sequence[str],
    *,
    folder: Path,
    env: Mapping[str, str],
    timeout: float,
    contained: bool,
    stop: Event | None = None,
) -> Finished:
    """`contained` says that the command's children die with it, as they do in a sandbox."""
    marker = uuid.uuid4().hex
    output = _Output()
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**env, _MARKER: marker},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            exit_code = _follow(process, output, time.monotonic() + timeout, stop or Event())
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            if not contained:
                _kill_marked(marker)
        output.read_from(process, until=time.monotonic() + _DRAIN_SECONDS)
    # A shell reports a child that a signal killed as 128 plus the signal; do the same for the shell itself.
    return Finished(128 - exit_code if exit_code and exit_code < 0 else exit_code, output.value())


def _follow(process: subprocess.Popen[bytes], output: "_Output", deadline: float, stop: Event) -> int | None:
    # A background child may hold the pipe open, so the end of the output is not the end of the command.
    while process.poll() is None and time.monotonic() < deadline:
        if stop.is_set():
            raise KeyboardInterrupt
        if not output.read_from(process, until=time.monotonic() + _POLL_SECONDS):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    return process.poll()


def kill_working_in(folder: Path) -> None:
    """What a killed command left running there without a sandbox."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            env = process.environ()
            if _MARKER in env and Path(env.get("TMPDIR", "")).is_relative_to(folder):
                process.kill()


def _kill_marked(marker: str) -> None:
    """A daemon leaves its process group, and keeps its environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_MARKER) == marker:
                process.kill()


class _Output:
    """Keeps the start and the end of what a command prints."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._cut = False

    def read_from(self, process: subprocess.Popen[bytes], until: float) -> bool:
        """False once the pipe has closed."""
        assert process.stdout is not None
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while (left := until - time.monotonic()) > 0 and selector.select(left):
                chunk = os.read(process.stdout.fileno(), 1 << 16)
                if not chunk:
                    return False
                self._data += chunk
                if len(self._data) > MAX_OUTPUT:
                    del self._data[MAX_OUTPUT // 4 : MAX_OUTPUT // 2]
                    self._cut = True
        return True

    def value(self) -> bytes:
        if self._cut:
            self._data[MAX_OUTPUT // 4 : MAX_OUTPUT // 4] = b"\n[ci-resolver left out the middle of this output]\n"
        return bytes(self._data)
