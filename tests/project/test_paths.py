import pytest

from ci_resolver.project.paths import FileRole, role_of

PATHS = {
    FileRole.PRODUCT: """src/cart.py src/ui/menu.tsx src/Contest.java src/ApiSpec.kt volume-snapshots/take.go
        pyproject.toml package.json Cargo.toml build.gradle vite.config.ts requirements.txt bin/start.sh""",
    FileRole.VERIFICATION: """tests/helpers.py conftest.py cart_test.go src/ui/menu.test.tsx src/CartTest.java
        fixtures/cart.json src/__snapshots__/a.snap tests/README.md jest.config.js .eslintignore tox.ini Makefile
        .github/workflows/ci.yml .pre-commit-config.yaml""",
    FileRole.DOCS: "README.md docs/index.rst LICENSE",
}


@pytest.mark.parametrize("role", FileRole)
def test_roles(role):
    assert {path: role_of(path) for path in PATHS[role].split()} == dict.fromkeys(PATHS[role].split(), role)
