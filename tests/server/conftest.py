import os
from unittest import mock

import pytest

from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from tests.forges.conftest import github  # noqa: F401


@pytest.fixture
def ledger(any_database):
    return Ledger(open_database(state_home()))


@pytest.fixture
def here(repo, github, request):  # noqa: F811
    database = request.getfixturevalue("any_database") if "any_database" in request.fixturenames else {}
    with mock.patch.dict(os.environ, repo.env | database, clear=True):
        yield github
