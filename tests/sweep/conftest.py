from tests.hosts.conftest import any_forge, github  # noqa: F401 (fixtures)
