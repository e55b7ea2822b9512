import pytest

from ci_resolver.forges.finding import address_of, connect
from tests.forges.github.server import GitHubServer


@pytest.fixture
def server():
    with GitHubServer() as running:
        yield running


@pytest.fixture
def shop(server):
    return server.repo()


@pytest.fixture
def host(server, shop):
    return connect(address_of(shop.url, server.env), server.env)
