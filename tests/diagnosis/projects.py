"""Running real tools on small projects, and diagnosing what they print."""

import os
import subprocess
import textwrap

from ci_resolver.diagnosis import diagnose, read_report
from tests.tools import GO_CACHE, PATH, QUICK_START, need


def output(folder, command, files=None):
    """The merged output and the exit code of a shell command, whose first word must be installed."""
    need(command.split()[0])
    folder.mkdir(exist_ok=True)
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "GITHUB_"))}
    env = inherited | {"PATH": PATH, "CI": "true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env |= {"GOCACHE": str(GO_CACHE / "build"), "PYTHONPATH": QUICK_START}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300
    )
    return done.stdout, done.returncode


def run(folder, command, files=None, report=None):
    log, exit_code = output(folder, command, files)
    reports = [read_report((folder / report).read_bytes(), report)] if report else []
    return diagnose(log, exit_code=exit_code, reports=reports, root=str(folder))


def by_test(diagnosis):
    tests = {symptom.test: symptom for symptom in diagnosis.symptoms if symptom.test}
    assert len(tests) == sum(symptom.test is not None for symptom in diagnosis.symptoms)
    return tests


def changed(before, after):
    """The tests that fail in both runs, with different signatures."""
    old, new = by_test(before), by_test(after)
    assert old.keys() == new.keys()
    return {test for test in old if old[test].signature != new[test].signature}


def findings(diagnosis):
    return [(each.rule, each.code, each.location.path, each.location.line) for each in diagnosis.symptoms]


def signatures(diagnosis):
    return [symptom.signature for symptom in diagnosis.symptoms]
