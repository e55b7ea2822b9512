"""The one way out of a sandbox that has no network: a proxy that dials only the listed hosts."""

import base64
import http.client
import os
import re
import socket
import socketserver
import threading
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ci_resolver.workspace.egress_bridge import splice

_WEB_PORTS = (80, 443)
_REQUEST = re.compile(
    rb"(?P<method>[A-Z]+) (?P<scheme>http://)?(?P<host>[\w.-]{1,253}|\[[0-9a-fA-F:]+\])(:(?P<port>\d{1,5}))?"
    rb"(?P<path>/\S*)? (?P<version>HTTP/1\.[01])"
)
_MAX_HEAD = 64 * 1024
_MAX_CONNECTIONS = 128
_DIAL_SECONDS = 30
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def is_listed(hosts: Sequence[str], host: str, port: int) -> bool:
    host = host.lower().removesuffix(".")
    for name, ports in map(name_and_ports, hosts):
        if port in ports and (host.endswith(name[1:]) if name.startswith("*.") else host == name):
            return True
    return False


def name_and_ports(entry: str) -> tuple[str, tuple[int, ...]]:
    name, colon, port = entry.rpartition(":")
    return (name, (int(port),)) if colon and port.isdigit() else (entry, _WEB_PORTS)


@contextmanager
def serve_proxy(path: Path, hosts: Sequence[str], note: Callable[[str], None]) -> Iterator[None]:
    """Listens on a Unix socket at `path`. `note` hears of each connection that was refused or failed."""
    # A socket's address holds about 100 bytes, which a temporary folder's path can exceed.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        proxy = _Proxy(f"/proc/self/fd/{folder}/{path.name}", hosts, note)
    finally:
        os.close(folder)
    with proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            proxy.shutdown()


class _Proxy(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = _MAX_CONNECTIONS

    def __init__(self, address: str, hosts: Sequence[str], note: Callable[[str], None]) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._hosts = hosts
        self._note = note
        self._slots = threading.Semaphore(_MAX_CONNECTIONS)

    def verify_request(self, request: object, client_address: object) -> bool:
        return self._slots.acquire(blocking=False)

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        try:
            with suppress(OSError):
                self._relay(request)
        finally:
            self._slots.release()

    def _relay(self, client: socket.socket) -> None:
        head, ended, early = _read_head(client).partition(b"\r\n\r\n")
        first, *headers = head.split(b"\r\n")
        request = _REQUEST.fullmatch(first)
        if not ended or not request or (request["method"] == b"CONNECT") == bool(request["scheme"]):
            return self._turn_away(client, "400 Bad Request", "refused a request that was not meant for a proxy")
        host, port = request["host"].decode(), int(request["port"] or (80 if request["scheme"] else 443))
        if not is_listed(self._hosts, host, port):
            return self._turn_away(client, "403 Forbidden", f"refused {host}:{port}, which is not in `hosts`")
        try:
            server = _dial(host, port)
        except (OSError, ValueError, OverflowError, http.client.HTTPException) as error:
            return self._turn_away(client, "502 Bad Gateway", f"could not reach {host}:{port}: {error}")
        with server:
            server.settimeout(None)
            if request["scheme"]:
                # The client must not use this connection again, since its next request may be for another host.
                kept = [line for line in headers if not line.lower().startswith((b"proxy-", b"connection:"))]
                first = b" ".join([request["method"], request["path"] or b"/", request["version"]])
                early = b"\r\n".join([first, *kept, b"Connection: close", b"", early])
            else:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            server.sendall(early)
            return splice(client, server)

    def _turn_away(self, client: socket.socket, status: str, why: str) -> None:
        self._note(why)
        body = f"ci-resolver {why}\n".encode()
        client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)


def _read_head(client: socket.socket) -> bytes:
    data = b""
    while b"\r\n\r\n" not in data and len(data) < _MAX_HEAD and (chunk := client.recv(_MAX_HEAD)):
        data += chunk
    return data


def _dial(host: str, port: int) -> socket.socket:
    """Through this machine's own proxy, if it has one. Always as a tunnel, which can lead to no second host."""
    proxies = urllib.request.getproxies()
    named = proxies.get("https") or proxies.get("http")
    if not named or host in LOOPBACK or urllib.request.proxy_bypass(host):
        return socket.create_connection((host.strip("[]"), port), _DIAL_SECONDS)
    upstream = urlsplit(named if "://" in named else f"http://{named}")
    if upstream.scheme != "http":
        raise ValueError("this machine's proxy is not an http:// one")
    login = base64.b64encode(unquote(f"{upstream.username}:{upstream.password or ''}").encode()).decode()
    connection = http.client.HTTPConnection(upstream.hostname or "", upstream.port or 80, timeout=_DIAL_SECONDS)
    connection.set_tunnel(host, port, {"Proxy-Authorization": f"Basic {login}"} if upstream.username else {})
    connection.connect()
    tunnel: socket.socket = connection.sock
    return tunnel
