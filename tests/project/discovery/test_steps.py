import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_resolver.project.discovery import analyse_step
from tests.project.discovery.repository import MemoryFiles, package

THOROUGH = {
    "nothing-to-reword": ("pytest -q", {}, ()),
    "chain": ("ruff check . && pytest", {}, ("ruff check .", "pytest")),
    "context": (
        "cd a\nexport B=1\nmypy .\npytest",
        {},
        ("(\ncd a\nexport B=1\nmypy .\n)", "(\ncd a\nexport B=1\npytest\n)"),
    ),
    "build-comes-along": ("rollup -c && eslint . && jest", {}, ("rollup -c\neslint .", "rollup -c\njest")),
    "possible-setup-comes-along": ("eslint . && node seed.js && jest", {}, ("eslint .", "node seed.js\njest")),
    "coverage-stays-with-its-run": ("coverage run -m pytest && coverage report", {}, ()),
    "assertion-stays-with-its-output": (
        "mypy .\npytest > out\ngrep ok out",
        {},
        ("mypy .", "pytest > out\ngrep ok out"),
    ),
    "scripts": ("npm test -- --ci", package(pretest="eslint .", test="jest --bail"), ("eslint .", "jest --ci")),
    "ignored-failure-stays-ignored": ("npm test", package(test="eslint .; jest"), ()),
    "run-s": ("run-s t:*", package(**{"t:a": "jest", "t:b": "mocha"}), ("jest", "mocha")),
    "targets": ("make ci", {"Makefile": "D = src\nci: a\n\t@pytest\na:\n\tmypy $(D)\n"}, ("mypy src", "pytest")),
    "make-exports-variables": ("make ci", {"Makefile": "export A = 1\nci:\n\tmypy .\n\tpytest\n"}, ()),
    "pytest-x": ("python -m pytest -xq --maxfail 2 -k 'a or b'", {}, ("python -m pytest -q -k 'a or b'",)),
    "addopts": ("pytest", {"pytest.ini": "[pytest]\naddopts = -x\n"}, ("pytest --maxfail=0",)),
    "in-a-pipe": ("pytest -x | tee log", {}, ("pytest | tee log",)),
    "unittest": ("python -m unittest -f", {}, ("python -m unittest",)),
    "go": ("go test -failfast ./...", {}, ("go test ./...",)),
    "cargo": ("cargo test -- --nocapture", {}, ("cargo test --no-fail-fast -- --nocapture",)),
}


@pytest.mark.parametrize(("run", "files", "expected"), THOROUGH.values(), ids=THOROUGH)
def test_thorough(run, files, expected):
    assert analyse_step(run, MemoryFiles(files)).thorough == expected


@pytest.mark.parametrize(
    ("run", "kind", "commands"),
    [
        ("ruff format --check .", "lint", ("ruff format --check .",)),
        ("mypy . && ruff check", "type", ("mypy .", "ruff check")),
        ("npm test", "test", ("eslint .", "jest")),
        ("go build ./...", "build", ("go build ./...",)),
        ("mystery", "test", ("mystery",)),
        ("pip install . && tox", "test", ("tox",)),
        ("echo 'open", "test", ("echo 'open",)),
    ],
)
def test_describes_without_altering(run, kind, commands):
    step = analyse_step(run, MemoryFiles(package(test="eslint . && jest")))
    assert (step.run, step.kind, step.commands) == (run, kind, commands)


def test_an_early_failure_no_longer_hides_a_later_one(tmp_path):
    (tmp_path / "app").mkdir()
    for name in ("ruff", "pytest"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$MODE" "${{PWD##*/}}"\nexit 1\n')
        (tmp_path / name).chmod(0o755)
    step = analyse_step("cd app && export MODE=ci && ruff check && pytest", MemoryFiles({}))
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    results = [subprocess.run(["bash", "-ec", s], cwd=tmp_path, env=env, capture_output=True) for s in step.thorough]
    assert [(r.returncode, r.stdout) for r in results] == [(1, b"ruff ci app\n"), (1, b"pytest ci app\n")]


FRAGMENTS = (
    "pytest -x make npm run test sh -c cd - popd env python -m if fi { } ( ) $( ` ' \" \\ <<E E && || | ; > A=1 $A"
)


@given(st.lists(st.sampled_from([*FRAGMENTS.split(), "\n", "function", "case", "eval", "find -exec"]), max_size=10))
def test_any_text_is_accepted(words):
    run = " ".join(words)
    assert analyse_step(run, MemoryFiles(package(test="jest"))).run == run
