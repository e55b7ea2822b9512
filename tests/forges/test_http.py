import pytest
from pydantic import BaseModel

from ci_resolver.domain.errors import OutsideError
from ci_resolver.forges.http import Http, TooLargeError
from ci_resolver.forges.protocol import UncertainWriteError
from tests.forges.stand_in import HANG_UP, Reply, StandIn, route


class Item(BaseModel):
    id: int


class Server(StandIn):
    @route("GET", "/items")
    @route("POST", "/items")
    def items(self, request):
        return self.page(request, [{"id": number} for number in range(70)], lambda shown: {"items": shown})


@pytest.fixture
def server():
    with Server() as running:
        running.waits, running.secret = [], {"Private-Token": "secret"}
        running.http = Http(running.url, running.secret.copy, sleep=running.waits.append)
        yield running


def test_pages_are_read_from_a_shaky_server_and_past_a_proxy(server, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        server.fail_at_random(0.4, seed=1)
        assert [item.id for item in server.http.pages("/items", Item, key="items")] == list(range(70))
        assert server.waits and not proxy.requests


def test_another_server_gets_no_token_and_its_address_is_not_shown(server):
    with Server() as other:
        server.fail("GET", "items", Reply([], headers={"Link": f'<{other.url}/items>; rel="next"'}))
        with pytest.raises(OutsideError, match="another server"):
            list(server.http.pages("/items", Item))
        server.fail("GET", "log", Reply(status=302, headers={"Location": f"{other.url}/blob?sig=signed"}))
        other.fail("GET", "blob", Reply({"message": "bad sig=signed"}, 403))
        with pytest.raises(OutsideError) as raised:
            server.http.download("/log")
        assert "signed" not in raised.value.message
        assert ["private-token" in request.headers for request in other.requests] == [False]


def test_an_etag_is_kept_for_one_credential(server):
    server.fail("GET", "item", Reply({"id": 1}, headers={"ETag": '"a"'}))
    server.fail("GET", "item", Reply(status=304))
    assert server.http.get("/item", Item) == server.http.get("/item", Item)
    server.secret["Private-Token"] = "another"
    assert server.http.find("/item", Item) is None
    assert [request.headers.get("if-none-match") for request in server.requests] == [None, '"a"', None]


@pytest.mark.parametrize(
    ("reply", "wait"),
    [(Reply(status=429, headers={"Retry-After": 7}), 7), (Reply({"message": "A secondary rate limit"}, 403), 60)],
)
def test_a_write_waits_out_a_rate_limit(server, reply, wait):
    server.fail("POST", "items", reply)
    assert (server.http.write("POST", "/items", {}).status, server.waits) == (200, [wait])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**32}), "Try again in"),
        (Reply(status=503), "failed 5 times: HTTP 503"),
        (Reply(b"<html>"), "not JSON"),
        (Reply({"id": "a"}), "id: "),
        (Reply(status=302, headers={"Location": "/items"}), "without end"),
    ],
)
def test_trouble_is_named(server, reply, message):
    server.fail("GET", "items", reply, times=9)
    with pytest.raises(OutsideError, match=message):
        server.http.get("/items", Item)


@pytest.mark.parametrize("reply", [HANG_UP, Reply(status=502)])
def test_a_write_that_may_have_been_done_is_not_repeated(server, reply):
    server.fail("POST", "items", reply)
    with pytest.raises(UncertainWriteError):
        server.http.write("POST", "/items", {})
    assert len(server.requests) == 1


def test_a_download_is_bounded(server):
    log = b"first\n" + b"middle\n" * 100_000 + b"last\n"
    server.fail("GET", "log", Reply(log), times=3)
    assert server.http.download("/log", limit=len(log)) == log
    kept = server.http.download("/log", limit=1000, keep_ends=True)
    assert kept.startswith(b"first\n") and kept.endswith(b"last\n") and len(kept) < 1100
    with pytest.raises(TooLargeError):
        server.http.download("/log", limit=1000)
