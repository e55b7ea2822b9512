"""A recipe starts its tool as the check did."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from ci_resolver.domain.recipes import RecipeOrder, Surroundings
from ci_resolver.recipes.catalogue import RECIPES
from ci_resolver.recipes.scripts import invocations

FILES = {"Makefile": "BIN := .venv/bin\nlint:\n\t$(BIN)/black -l 100 --check .\n"}


def last_lines(name, script):
    recipe = next(recipe for recipe in RECIPES if recipe.id == name)
    order = RecipeOrder(name, (), surroundings=Surroundings(script))
    found = invocations(recipe, order, ["b/$(x) y"], SimpleNamespace(paths=FILES, read=FILES.get))
    return [
        each.script(each.tool.arguments, Path("/r")).split("\n")[-1].removesuffix(" '/r/b/$(x) y'") for each in found
    ]


@pytest.mark.parametrize(
    ("recipe", "script", "expected"),
    [
        (
            "ruff-format",
            "uv run ruff check && uv run ruff format --check --preview",
            "uv run ruff format --no-cache --preview",
        ),
        ("black", "pip install black && uvx black@24 -l79 --check .", "uvx black@24 -l79"),
        ("black", "make lint", ".venv/bin/black -l 100"),
        ("black", "BLACK=tools/black\n$BLACK -S --check .", "$BLACK -S"),
        ("black", "black -l 70 --check a; black -l 80 --check b", "black -l 80"),
        ("prettier", "npx prettier --config 'my rc.json' -c .", "npx prettier --write --config 'my rc.json'"),
        ("gofmt", 'test -z "$(gofmt -s -l .)"', "gofmt -w -s"),
        ("clang-format", "find . -exec clang-format-15 -n -style=LLVM {} +", "clang-format-15 -i -style=LLVM"),
        ("rustfmt", "cargo +nightly fmt --all -- --check", "cargo +nightly fmt --all --"),
    ],
)
def test_the_launcher_and_the_style_options_are_kept(recipe, script, expected):
    assert last_lines(recipe, script) == [expected]


def test_a_tool_that_tox_installs_is_not_taken_from_the_path():
    assert last_lines("black", "tox -e lint") == []
