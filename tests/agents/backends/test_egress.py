import socket
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ci_resolver.workspace.egress import is_listed, serve_proxy
from tests.agents.backends.tasks import run

CLIENT = """
import http.client, os, socket, sys, urllib.parse, urllib.request

def plain(port):
    return urllib.request.urlopen(f"http://127.0.0.1:{port}/plain").read()

def tunnel(port):
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["HTTPS_PROXY"]).netloc)
    connection.set_tunnel("127.0.0.1", port)
    connection.request("GET", "/tunnel")
    return connection.getresponse().read()

def direct(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/direct")
    return connection.getresponse().read()

for port in sys.argv[1:]:
    for way in (plain, tunnel, direct):
        try:
            print(way(int(port)))
        except (OSError, KeyError) as error:
            print(error)
print(sys.stdin.read())
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.server.login = self.headers["Proxy-Authorization"]
        self.send_response(200)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(f"served {self.path}".encode())

    def do_CONNECT(self):
        self.do_GET()


@pytest.fixture
def servers():
    with ExitStack() as stack:
        made = [stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) for _ in range(2)]
        for server in made:
            server.seen = []
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
        yield made


@pytest.mark.parametrize(
    ("entry", "host", "port", "listed"),
    [
        ("example.com", "example.com", 443, True),
        ("example.com", "EXAMPLE.com.", 80, True),
        ("example.com", "example.com", 22, False),
        ("example.com", "api.example.com", 443, False),
        ("example.com:8443", "example.com", 8443, True),
        ("example.com:8443", "example.com", 443, False),
        ("*.example.com", "a.b.example.com", 443, True),
        ("*.example.com", "example.com", 443, False),
        ("*.example.com", "notexample.com", 443, False),
        ("*.example.com", "a.example.com.test", 443, False),
        ("[::1]:8080", "[::1]", 8080, True),
        ("[::1]", "[::1]", 443, True),
    ],
)
def test_is_listed(entry, host, port, listed):
    assert is_listed([entry], host, port) is listed


def test_only_a_listed_host_is_reached_and_only_through_the_proxy(workspace, servers):
    listed, other = servers
    command = [sys.executable, "-c", CLIENT, str(listed.server_port), str(other.server_port)]
    transcript = run(workspace, command=command, hosts=[f"127.0.0.1:{listed.server_port}"]).transcript
    assert (listed.seen, other.seen) == (["/plain", "/tunnel"], [])
    assert all(text in transcript for text in ("served /plain", "served /tunnel", "Mend it."))
    assert f"[network]\nrefused 127.0.0.1:{other.server_port}" in transcript


def test_with_no_hosts_nothing_is_reached(workspace, servers):
    transcript = run(workspace, command=[sys.executable, "-c", CLIENT, str(servers[0].server_port)]).transcript
    assert "Connection refused" in transcript
    assert servers[0].seen == []


def ask(folder, monkeypatch, hosts, request):
    monkeypatch.chdir(folder)
    with serve_proxy(folder / "proxy", hosts, print), socket.socket(socket.AF_UNIX) as client:
        client.connect("proxy")
        client.sendall(f"{request} HTTP/1.1\r\n\r\n".encode())
        return client.recv(100).split()[1]


@pytest.mark.parametrize("request_line", ["GET /", "GET http://{0}@{1}/", "CONNECT {0} {1}", "GET {0}"])
def test_an_odd_request_is_turned_away(sandbox, servers, tmp_path, monkeypatch, request_line):
    addresses = [f"127.0.0.1:{server.server_port}" for server in servers]
    assert ask(tmp_path, monkeypatch, addresses[:1], request_line.format(*addresses)) == b"400"
    assert [server.seen for server in servers] == [[], []]


def test_the_machines_own_proxy_is_used(sandbox, servers, tmp_path, monkeypatch):
    upstream, target = servers
    monkeypatch.setenv("https_proxy", f"http://a:b@127.0.0.1:{upstream.server_port}")
    address = f"127.1:{target.server_port}"  # loopback still, in a spelling that the proxy does not dial itself
    assert ask(tmp_path, monkeypatch, [address], f"CONNECT {address}") == b"200"
    assert (upstream.seen, upstream.login, target.seen) == ([address], "Basic YTpi", [])
