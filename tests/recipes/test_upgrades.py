"""Telling a version that had to move from an upgrade, and a mirror from the project's registry."""

import json
from types import SimpleNamespace

import pytest

from ci_resolver.recipes.locks import Refresh
from ci_resolver.recipes.locks.ranges import cargo_range, go_minimum, npm_range, python_range


def files(name, text):
    return SimpleNamespace(paths=[name], read={name: text}.get)


def objection(name, before, after, variables=None, graph=""):
    return Refresh(name, ".", files(name, before), variables or {}, graph).objection(files(name, after))


def npm_lock(asked, **packages):
    """Each package is its version, or its version and its dependencies."""
    entries = {name: (each, {}) if isinstance(each, str) else each for name, each in packages.items()}
    listed = {f"node_modules/{name}": {"version": v, "dependencies": needs} for name, (v, needs) in entries.items()}
    return json.dumps({"packages": {"": {"dependencies": asked}} | listed})


@pytest.mark.parametrize(
    ("after", "moved"),
    [
        pytest.param(npm_lock({"a": "^1"}, a="1.1.0", b="1.0.0"), "a", id="the-old-one-would-do"),
        pytest.param(npm_lock({"a": "^2"}, a=("2.0.0", {"b": "^2"}), b="2.0.0"), None, id="forced-in-turn"),
        pytest.param(npm_lock({"a": "^2"}, a=("2.0.0", {"b": "^1"}), b="1.1.0"), "b", id="taken-along"),
        pytest.param(npm_lock({"c": "*"}, c=("1.0.0", {"b": ">1.0"}), b="1.1.0"), None, id="forced-by-a-new-one"),
        pytest.param(npm_lock({}, a=("2.0.0", {"b": "2"}), b=("2.0.0", {"a": "2"})), "a", id="excusing-each-other"),
        pytest.param(npm_lock({"b": "^2"}, a="1.1.0", b="2.0.0"), None, id="it-held-back-one-that-had-to-move"),
        pytest.param(npm_lock({}), None, id="removed"),
    ],
)
def test_only_forced_moves_are_accepted(after, moved):
    before = npm_lock({"a": "^1"}, a=("1.0.0", {"b": "^1"}), b="1.0.0")
    said = objection("package-lock.json", before, after)
    assert (said and said.split()[2]) == moved


def test_go_may_raise_a_module_only_as_another_requires():
    before, after = (f"require (\n\texample.com/a {version} // indirect\n)\n" for version in ("v1.0.0", "v1.2.0"))
    own = "example.com/shop example.com/a@v1.2.0\n"
    assert objection("go.mod", before, after, graph=own).startswith("it moved example.com/a from v1.0.0 to v1.2.0")
    assert objection("go.mod", before, after, graph=f"{own}example.com/b@v1.0.0 example.com/a@v1.2.0\n") is None


def test_a_lock_that_cannot_be_read_is_not_trusted():
    assert "could not be read" in objection("package-lock.json", npm_lock({}), "{}")


def test_a_mirrors_address_is_refused():
    def lock(host):
        return f'[[package]]\nname = "a"\nversion = "1"\nsource = {{ registry = "https://{host}/simple" }}\n'

    mirror = {"UV_DEFAULT_INDEX": "https://mirror.example.com/simple"}
    assert "mirror.example.com" in objection("uv.lock", lock("example.com"), lock("mirror.example.com"))
    assert "mirror.example.com" in objection("uv.lock", "", lock("mirror.example.com"), mirror)
    assert objection("uv.lock", "", lock("example.com"), mirror) is None


@pytest.mark.parametrize(
    ("allows", "inside", "outside"),
    [
        (npm_range("^0.2.3"), "0.2.3 0.2.9", "0.2.2 0.3.0 0.2.3-rc.1"),
        (npm_range("~1.2 || 3.x"), "1.2.9 3.4.0", "1.3.0 4.0.0"),
        (npm_range("1.2.3 - 2"), "1.2.3 2.9.0", "1.2.2 3.0.0"),
        (npm_range("1.2.3"), "1.2.3", "1.2.4"),
        (cargo_range("1.2.3"), "1.9.0", "1.2.2 2.0.0"),
        (cargo_range(">= 1.2, < 1.5"), "1.2.0 1.4.9", "1.1.9 1.5.0"),
        (npm_range("^1.0.0-rc.10"), "1.0.0-rc.11 1.0.0", "1.0.0-rc.9"),
        (npm_range("latest"), "1.0.0", ""),
        (go_minimum("v0.1.0"), "v0.1.0 v0.1.1-0.20240101-abcdef v2.0.0+incompatible", "v0.0.0-20240101-abcdef"),
        (python_range("^1.2 || ~3.1"), "1.9 3.1.4", "2.0 3.2"),
        (python_range("~=1.2,!=1.4"), "1.3", "1.4 2.0"),
        (python_range("1.2"), "1.2.0", "1.2.1"),
    ],
)
def test_ranges(allows, inside, outside):
    assert list(filter(allows, f"{inside} {outside}".split())) == inside.split()
