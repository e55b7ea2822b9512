"""Each lock-file refresh, with the real tool and a registry in which newer versions wait."""

import json
import tomllib

import pytest

from tests.recipes.outcomes import fix, refusal
from tests.repos import settings
from tests.tools import need

pytestmark = pytest.mark.scenarios

PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = {}\n'


def locked(repo, name):
    return {package["name"]: package["version"] for package in tomllib.loads(repo.read(name))["package"]}


def python_project(repo, registry, run, lock, tables):
    """Locks `kept`, `moved` and its `helper` at 1. Gives a way to write the manifest."""

    def manifest(*dependencies):
        return {"pyproject.toml": PROJECT.format(json.dumps(dependencies)) + tables}

    registry.wheel("kept", "1")
    registry.wheel("helper", "1")
    registry.wheel("moved", "1", "helper")
    repo.write(manifest("kept>=1", "moved>=1") | {"ci-resolver.toml": settings(run), ".gitignore": ".venv\n"})
    repo.env |= {"XDG_CACHE_HOME": str(repo.scratch), "POETRY_VIRTUALENVS_CREATE": "false"}
    repo.run(*lock, check=True)
    del repo.env["XDG_CACHE_HOME"]
    registry.wheel("kept", "2")
    registry.wheel("helper", "2")
    registry.wheel("moved", "2", "helper>=2")
    return manifest


def uv_project(repo, registry, python_tool, run):
    tables = f'[[tool.uv.index]]\nurl = "{registry.url}/simple"\ndefault = true\n'
    return python_project(repo, registry, run, [python_tool("uv"), "lock"], tables)


def test_uv(repo, registry, python_tool):
    manifest = uv_project(repo, registry, python_tool, "uv sync --locked")
    repo.branch({}, manifest("kept>=1", "moved>=2"))
    assert fix(repo, "uv-lock")["gate"]["satisfied"]
    assert locked(repo, "uv.lock") == {"shop": "1", "kept": "1", "moved": "2", "helper": "2"}


def test_a_refresh_that_upgrades_is_thrown_away(repo, registry, python_tool):
    manifest = uv_project(repo, registry, python_tool, "uv lock --check")
    repo.branch({}, {"pyproject.toml": manifest("kept", "moved")["pyproject.toml"] + "[tool.uv]\nupgrade = true\n"})
    assert refusal(repo) == "it moved helper from 1 to 2, which the Change does not call for"


def test_poetry(repo, registry, python_tool):
    tables = (
        f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "{registry.url}/simple"\n'
    )
    manifest = python_project(repo, registry, "poetry check --lock", [python_tool("poetry"), "lock"], tables)
    repo.write({"poetry.toml": "[virtualenvs]\ncreate = false\n[keyring]\nenabled = false\n"})
    repo.branch({}, manifest("kept>=1", "moved>=2"))
    assert fix(repo, "poetry-lock")["gate"]["satisfied"]
    assert locked(repo, "poetry.lock") == {"kept": "1", "moved": "2", "helper": "2"}


def test_npm_runs_no_script_and_leaves_out_the_mirror(repo, registry):
    need("npm")

    def manifest(**dependencies):
        scripts = {"preinstall": "echo ran > notes.txt"}
        return {"web/package.json": json.dumps({"name": "shop", "scripts": scripts, "dependencies": dependencies})}

    repo.env |= {"npm_config_registry": registry.url, "npm_config_cache": str(repo.scratch / "npm")}
    registry.tarball("kept", "1.0.0")
    registry.tarball("moved", "1.0.0")
    run = settings("test -d web/node_modules", 'setup = "cd web && npm ci --no-audit --ignore-scripts"')
    repo.write(manifest(kept="^1", moved="^1") | {"ci-resolver.toml": run, "web/notes.txt": ""})
    flags = "--package-lock-only --ignore-scripts --no-audit --no-update-notifier --omit-lockfile-registry-resolved"
    repo.run("npm", "install", "--prefix", "web", *flags.split(), check=True)
    registry.tarball("kept", "1.1.0")
    registry.tarball("moved", "2.0.0")
    repo.branch({}, manifest(kept="^1", moved="^2"))
    assert fix(repo, "npm-lock")["gate"]["satisfied"]
    packages = json.loads(repo.read("web/package-lock.json"))["packages"]
    assert [packages[f"node_modules/{name}"]["version"] for name in ("kept", "moved")] == ["1.0.0", "2.0.0"]
    assert registry.url not in repo.read("web/package-lock.json")


@pytest.mark.parametrize("run", ["go mod tidy -diff", "go list -deps ./...", "go mod tidy && git diff --exit-code"])
def test_go_mod_tidy_adds_a_go_sum(repo, registry, run):
    need("go")
    repo.share_go_cache()
    repo.env |= {"GOPROXY": registry.url, "GOSUMDB": "off"}
    registry.module("kept", "v1.0.0")
    registry.module("kept", "v1.1.0")
    module = "module example.com/shop\n\ngo 1.21\n"
    head = {
        "go.mod": f"{module}\nrequire example.com/kept v1.0.0 // indirect\n",
        "a.go": 'package shop\n\nimport _ "example.com/kept"\n',
    }
    repo.branch({"ci-resolver.toml": settings(run), "go.mod": module, "a.go": "package shop\n"}, head)
    assert fix(repo, "go-mod-tidy")["gate"]["satisfied"]
    assert repo.read("go.mod").endswith("kept v1.0.0\n")
    assert "example.com/kept v1.0.0 h1:" in repo.read("go.sum")


def test_cargo_in_a_workspace(repo):
    need("cargo")

    def crate(name, version, more=""):
        return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n{more}'

    def published(name, version):
        files = {"Cargo.toml": crate(name, version), "src/lib.rs": "", ".cargo-checksum.json": '{"files": {}}'}
        return {f"vendor/{name}-{version}/{path}": text for path, text in files.items()}

    def member(moved):
        return {"shop/Cargo.toml": crate("shop", "0.1.0", f'[dependencies]\nkept = "1"\nmoved = "{moved}"\n')}

    repo.write(published("kept", "1.0.0") | published("moved", "1.0.0") | member("1") | {"shop/src/lib.rs": ""})
    repo.write(
        {
            "ci-resolver.toml": settings("cargo tree --locked"),
            "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
            ".cargo/config.toml": '[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "vendor"\n',
        }
    )
    repo.run("cargo", "generate-lockfile", "--offline", check=True)
    repo.branch(published("kept", "1.1.0") | published("moved", "1.1.0"), member("1.1"))
    assert fix(repo, "cargo-lock")["gate"]["satisfied"]
    assert locked(repo, "Cargo.lock") == {"shop": "0.1.0", "kept": "1.0.0", "moved": "1.1.0"}
