"""Runs inside the sandbox, with the standard library alone: `egress_bridge.py SOCKET COMMAND...`.

Programs know how to use a proxy on a port, and ours is on a Unix socket. This joins the two, and becomes the command.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress


def splice(one: socket.socket, other: socket.socket) -> None:
    """Copies both ways until both have ended."""
    back = threading.Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _forward(client: socket.socket, path: str) -> None:
    with suppress(OSError), client, socket.socket(socket.AF_UNIX) as proxy:
        proxy.connect(path)
        splice(client, proxy)


def _main(path: str, *command: str) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    if os.fork() == 0:
        # An orphan, so that a command which waits for all its children does not wait for this. The sandbox ends it.
        if os.fork():
            os._exit(0)
        while True:
            threading.Thread(target=_forward, args=(listener.accept()[0], path), daemon=True).start()
    os.wait()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"), url)
    os.execvpe(command[0], command, os.environ | proxies)


if __name__ == "__main__":
    _main(*sys.argv[1:])
