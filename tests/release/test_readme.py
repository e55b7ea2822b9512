"""The README's commands, read from the README."""

import re
import shlex
import subprocess

import pytest

from ci_resolver.cli.shared import app
from tests.release.installs import OFFLINE, PROJECT, ROOT, Venv, declared

pytestmark = pytest.mark.slow

README = (ROOT / "README.md").read_text()
(SHOWN,) = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
IN_A_CLONE, IN_A_PROJECT = (
    [shlex.split(line, comments=True) for line in block.splitlines()]
    for block in re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
)


def test_the_first_screen_is_what_the_demo_prints_when_installed_from_the_source_distribution(clone, developing, dist):
    demo, suite, _install = IN_A_CLONE
    assert suite == ["make", "test"]  # which is running
    developing.borrow(*declared()).install(dist[1])
    done = clone.run(*demo)
    assert done.returncode == 0, done.stderr
    shown, printed = (re.sub(r"\b[0-9a-f]{7,12}\b", "ID", text) for text in (SHOWN, done.stdout))
    assert re.search(".*".join(map(re.escape, shown.split("...\n"))), printed, re.DOTALL), printed


def test_installing_and_the_first_commands(clone, red, tmp_path):
    venv = Venv(tmp_path / "venv", "pip", "hatchling", *declared(*PROJECT["optional-dependencies"].keys() - {"all"}))
    red.env |= OFFLINE | {"PATH": f"{venv.folder}/bin:{red.env['PATH']}"}
    installed = subprocess.run(IN_A_CLONE[-1], cwd=clone.root, env=red.env, capture_output=True, text=True)
    assert installed.returncode == 0, installed.stderr

    done = {words[1]: red.run(*words) for words in IN_A_PROJECT}
    assert {name: each.returncode for name, each in done.items() if each.returncode} == {"resolve": 1}
    assert "CODE CHANGE NEEDED" in done["resolve"].stdout and "CODE CHANGE NEEDED" in done["show"].stdout
    assert "expected ';'" in done["explain"].stdout


def test_the_further_commands_exist():
    named = re.findall(r"^\| `(\w+)", README, re.MULTILINE)
    assert named and set(named) <= set(app.commands)
