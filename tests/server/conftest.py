import pytest

from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from tests.hosts.conftest import github  # noqa: F401


@pytest.fixture
def ledger(any_database):
    return Ledger(open_database(state_home()))
