import os
from contextlib import ExitStack

import pytest

from ci_resolver.settings.schema import SandboxSettings
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.workspaces import Workspaces

FILES = {
    "src/cart.txt": "total = 1\n",
    "docs/notes.md": "Totals include tax.\n",
    "private/plan.txt": "the hidden plan\n",
    "check.sh": 'echo "checked $*"; grep -q "total = 2" src/cart.txt\n',
}


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test may find a real key, server or proxy."""
    for name in os.environ:
        if name.upper().startswith(("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CI_RESOLVER_HOME", str(tmp_path / "state"))


@pytest.fixture
def open_workspace(repo, tmp_path):
    with ExitStack() as stack:

        def opened(**sandbox_settings):
            commit = repo.commit(FILES)
            settings = SandboxSettings(**sandbox_settings)
            workspaces = Workspaces(
                Checkout(repo.root), settings, tracked=FILES, changed=(), caches=tmp_path / "caches"
            )
            return stack.enter_context(stack.enter_context(workspaces).workspace(commit, network=False))

        yield opened


@pytest.fixture
def workspace(sandbox, open_workspace):
    return open_workspace()
