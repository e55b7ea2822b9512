"""Ways in which running a check on another commit silently gives a wrong answer, or leaks."""

import json
import socket
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest

from ci_resolver.settings.schema import SandboxSettings
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.workspaces import WorkspaceError, Workspaces
from tests.repos import Repo, owners, place, settings
from tests.tools import NODE_MODULES, need

PACKAGE = {
    "src/shop/__init__.py": "PRICE = 1\n",
    "test_shop.py": "import shop\n\n\ndef test_price():\n    assert shop.PRICE == 1\n",
    "ci-resolver.toml": settings("python -m pytest -q"),
}
BROKEN = {"src/shop/__init__.py": "PRICE = 2\n"}


def make_venv(folder):
    """A real environment that borrows pytest. Returns its site-packages."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return site


def passes(repo, script, *more):
    repo.commit({"ci-resolver.toml": settings(script, *more)})
    return repo.resolve()["gate"]["satisfied"]


@pytest.mark.parametrize("location", ["my project/.venv", "elsewhere"])
@pytest.mark.slow
def test_an_editable_install_does_not_show_the_heads_code_to_the_base(repo, any_isolation, tmp_path, location):
    repo.branch(PACKAGE, BROKEN)
    (make_venv(tmp_path / location) / "shop.pth").write_text(f"{repo.root / 'src'}\n")
    if location == "elsewhere":
        repo.env["PATH"] = f"{tmp_path / location / 'bin'}:{repo.env['PATH']}"
    result = repo.resolve()
    assert (owners(result), place(result["failures"][0])) == (["code"], ("src/shop/__init__.py", 1))


def test_an_installed_copy_of_the_project_does_not_make_a_broken_head_pass(repo):
    repo.branch(PACKAGE, BROKEN)
    installed = make_venv(repo.root / ".venv") / "shop"
    installed.mkdir()
    (installed / "__init__.py").write_text("PRICE = 1\n")
    assert owners(repo.resolve()) == ["code"]


def test_setup_installs_into_a_private_copy_of_the_environment(repo, any_isolation):
    repo.commit({".gitignore": ".venv\n", "a.py": ""})
    site = make_venv(repo.root / ".venv")
    install = "python -c \"import sysconfig; open(sysconfig.get_path('purelib') + '/fresh.py', 'x')\""
    assert passes(repo, "python -c 'import fresh'", f"setup = {json.dumps(install)}")
    assert not (site / "fresh.py").exists()


def test_ignored_build_output_is_not_shared(repo):
    base = {".gitignore": "dist/\nlib.js\n", "lib.ts": "good\n"}
    repo.branch(
        base | {"ci-resolver.toml": settings("test ! -e dist -a ! -e lib.js && grep good lib.ts")}, {"lib.ts": "bad\n"}
    )
    repo.write({"dist/lib.js": "good\n", "lib.js": "good\n"})
    assert owners(repo.resolve()) == ["code"]


def test_no_bytecode_is_carried_or_written(repo):
    repo.commit({"a.py": "X = 1\n"})
    repo.run(sys.executable, "-m", "compileall", "a.py")
    (repo.root / ".git/info/exclude").write_text("__pycache__\n")
    assert passes(repo, "python -c 'import a' && test ! -e __pycache__")


def test_an_ignored_generated_source_is_carried_and_a_secret_is_not(repo):
    repo.commit({".gitignore": "_version.py\n.env\nsecrets.py\n", "shop/__init__.py": "from shop._version import V\n"})
    repo.write({"shop/_version.py": "V = 1\n", ".env": "KEY=1\n", "shop/secrets.py": "KEY = 1\n"})
    assert passes(repo, "python -c 'import shop' && test ! -e .env -a ! -e shop/secrets.py")


@pytest.mark.slow
def test_node_modules_takes_writes_that_reach_neither_the_user_nor_the_next_run(repo, any_isolation):
    script = "test ! -e node_modules/.cache && grep clean node_modules/a/index.js && mkdir node_modules/.cache"
    script += " && echo dirty > node_modules/a/index.js && grep good state"
    repo.branch(
        {".gitignore": "node_modules\n", "state": "good", "ci-resolver.toml": settings(script)}, {"state": "bad"}
    )
    repo.write({"node_modules/a/index.js": "clean"})
    assert owners(repo.resolve()) == ["code"]
    assert (repo.read("node_modules/a/index.js"), (repo.root / "node_modules/.cache").exists()) == ("clean", False)


@pytest.mark.slow
def test_a_linked_workspace_package_is_the_commits_own(repo, any_isolation):
    need("node")
    base = {".gitignore": "node_modules\n", "packages/a/index.js": "exports.ok = true"}
    base["ci-resolver.toml"] = settings("node -e \"require('assert').ok(require('a').ok)\"")
    repo.branch(base, {"packages/a/index.js": "exports.ok = false"})
    (repo.root / "node_modules").mkdir()
    (repo.root / "node_modules/a").symlink_to(repo.root / "packages/a")
    assert owners(repo.resolve()) == ["code"]


@pytest.mark.parametrize(
    ("script", "preamble"),
    [
        ("vitest run", 'import { test, expect } from "vitest";\nimport a from "./a.js";\n'),
        ("jest", 'const a = require("./a.js");\n'),
    ],
    ids=["vitest", "jest"],
)
@pytest.mark.slow
def test_real_node_runners_work_in_the_workspace(repo, script, preamble):
    need(script.split()[0])
    base = {"package.json": json.dumps({"scripts": {"test": script}}), "a.js": "exports.x = 1;\n"}
    repo.branch(
        base | {"a.test.js": preamble + 'test("x", () => expect(a.x).toBe(1));\n'}, {"a.js": "exports.x = 2;\n"}
    )
    (repo.root / "node_modules").symlink_to(NODE_MODULES)
    (failure,) = repo.resolve()["failures"]
    assert (failure["owner"], place(failure), len(failure["tests"])) == ("code", ("a.js", 1), 1)


def test_a_version_managers_shim_finds_its_toolchain(repo, sandbox, tmp_path):
    shim, real = tmp_path / ".pyenv/shims/tool", tmp_path / ".pyenv/versions/1/bin/tool"
    for path, text in ((shim, f'exec {real} "$@"'), (real, "echo managed")):
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    repo.env["PATH"] = f"{shim.parent}:{repo.env['PATH']}"
    assert passes(repo, "tool | grep managed")


def test_a_toolchain_that_differs_inside_the_sandbox_blocks(repo, sandbox, tmp_path):
    shim, hidden = tmp_path / "shims/node", tmp_path / "hidden"
    shim.parent.mkdir()
    hidden.write_text("v99\n")
    shim.write_text(f"#!/bin/sh\ncat {hidden} 2>/dev/null || echo v1\n")
    shim.chmod(0o755)
    repo.env["PATH"] = f"{shim.parent}:{repo.env['PATH']}"
    repo.commit({"a.js": "", "ci-resolver.toml": settings("true")})
    result = repo.resolve()
    assert (result["verdict"], owners(result)) == ("BLOCKED", ["environment"])
    assert "v99" in result["failures"][0]["first_error"]["text"]


@pytest.mark.parametrize(
    "how", [("clone", "--shared", "."), ("worktree", "add", "--force")], ids=["shared-clone", "worktree"]
)
def test_git_works_in_the_workspace_with_its_tags(repo, tmp_path, how):
    repo.commit({"ci-resolver.toml": settings('test "$(git describe --tags)" = v1 && git diff --exit-code && git log')})
    repo.git("tag", "--annotate", "--message", "One", "v1")
    repo.git(*how, str(tmp_path / "second"))
    assert Repo(tmp_path / "second", tmp_path / "state").resolve()["gate"]["satisfied"]


def test_each_side_has_its_own_commit_of_a_submodule(repo, tmp_path):
    library = Repo(tmp_path / "library", tmp_path / "state").init()
    library.commit({"state": "good"})
    repo.git("submodule", "add", str(library.root), "lib")
    repo.branch({"ci-resolver.toml": settings("grep good lib/state")}, {})
    assert repo.resolve()["gate"]["satisfied"]
    repo.write({"lib/state": "bad"})
    result = repo.resolve()
    assert (owners(result), place(result["failures"][0])[0], repo.read("lib/state")) == (["code"], "lib", "bad")


def test_the_sandbox_shows_nothing_private(repo, sandbox, tmp_path):
    for name in ("sibling/.env", "sibling/bin/tool", "sibling/lib/x", "home/.ssh/key", "home/.local/share/keyring"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("private")
    (tmp_path / "home/.local/bin").mkdir()
    path = f"{tmp_path / 'sibling/bin'}:{tmp_path / 'home/.local/bin'}:{repo.env['PATH']}"
    repo.env |= {
        "HOME": str(tmp_path / "home"),
        "PATH": path,
        "GITHUB_TOKEN": "private",
        "HTTP_PROXY": "http://a:private@127.0.0.1:9",
    }
    repo.git("config", "http.extraheader", "private")
    private = ["../sibling/.env", "~/.ssh", "~/.local/share", "../state", "/run", "/etc/shadow"]
    script = "; ".join(f"test ! -e {name}" for name in private) + "; test -e ../sibling/bin/tool"
    assert passes(repo, script + "; if env | cat - .git/config | grep private; then exit 1; fi")


def test_a_check_cannot_alter_the_checkout(repo, any_isolation):
    repo.commit(
        {"a": "committed", "ci-resolver.toml": settings("grep edited a && grep new b && echo spoiled > a && git tag x")}
    )
    repo.write({"a": "edited", "b": "new"})
    index = (repo.root / ".git/index").read_bytes()
    result = repo.resolve()
    assert (result["gate"]["satisfied"], result["change"]["uncommitted"]) == (True, True)
    assert (repo.read("a"), repo.git("tag"), (repo.root / ".git/index").read_bytes()) == ("edited", "", index)
    assert any("not sandboxed" in note for note in result["notes"]) == (any_isolation == "no-sandbox")


def test_no_child_outlives_its_check(repo, any_isolation, tmp_path):
    daemon = f"import os, time; os.setsid(); open('up', 'w'); time.sleep(300)  # {tmp_path}"
    repo.commit({"daemon": daemon})
    assert passes(repo, 'python -c "$(cat daemon)" & while [ ! -e up ]; do sleep 0.1; done')
    assert not [process for process in psutil.process_iter(["cmdline"]) if daemon in (process.info["cmdline"] or [])]


@pytest.mark.parametrize(
    ("own", "network", "reached"), [(True, None, True), (True, False, False), (False, None, False)]
)
def test_the_network_is_on_only_for_the_users_own_checkout(repo, sandbox, tmp_path, own, network, reached):
    head = repo.commit({"a": ""})
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Workspaces(
            Checkout(repo.root), SandboxSettings(), tracked=(), changed=(), caches=tmp_path, own=own
        ) as workspaces,
        workspaces.workspace(head, network=network) as workspace,
    ):
        done = workspace.run(["bash", "-c", f": < /dev/tcp/127.0.0.1/{server.getsockname()[1]}"], timeout=30)
    assert (done.exit_code == 0) == reached


def test_someone_elses_change_never_runs_without_the_sandbox(repo, tmp_path, monkeypatch):
    head = repo.commit({"a": ""})
    repo.hide("bwrap")
    monkeypatch.setenv("PATH", repo.env["PATH"])
    workspaces = Workspaces(Checkout(repo.root), SandboxSettings(), tracked=(), changed=(), caches=tmp_path, own=False)
    with workspaces, pytest.raises(WorkspaceError, match="only in the sandbox"), workspaces.workspace(head):
        pass


def test_uv_does_not_sync(repo):
    assert passes(repo, 'test "$UV_NO_SYNC" = 1')


def test_odd_file_names_and_line_endings(repo):
    name = 'caf\udce9 "x".py' if sys.platform == "linux" else "café.py"
    base = {name: b"a\r\nb\r\nc\r\nd", "ci-resolver.toml": settings("! grep bad *.py")}
    repo.branch(base, {name: b"A\r\nb\r\nbad\r\nd"})
    assert place(repo.resolve()["failures"][0]) == (name, 3)
    assert repo.cli("show").returncode == 0
    assert Path(repo.root, name).exists()
