import pytest

from ci_resolver.project.ci import Unreadable, read_pipelines
from tests.project.discovery.repository import WORKFLOW, MemoryFiles

GITLAB = ".gitlab-ci.yml"


def read(files):
    return read_pipelines(MemoryFiles(files))[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_jobs_and_steps_know_their_lines(newline):
    lines = ["on: push", "jobs:", "  a:", "    steps:", "      - uses: x/y@v1", "      - run: |", "          pytest"]
    (job,) = read({WORKFLOW: newline.join([*lines, ""])}).jobs
    assert (job.line, [(step.line, step.run) for step in job.steps]) == (3, [(5, ""), (6, "pytest\n")])


def test_matrix_with_include_and_exclude():
    text = """
        jobs:
          a:
            strategy:
              matrix:
                os: [linux, mac]
                python: [3.9, 3.10]
                exclude: [{os: mac, python: 3.9}]
                include: [{os: mac, slow: true}, {os: bsd}]
    """
    assert read({WORKFLOW: text}).jobs[0].legs == (
        {"os": "linux", "python": "3.9"},
        {"os": "linux", "python": "3.10"},
        {"os": "mac", "python": "3.10", "slow": True},
        {"os": "bsd"},
    )


INHERITANCE = {
    "merge-key": (".t: &t {script: [one], before_script: [zero]}\na: {<<: *t, script: [two]}", ["zero", "two"]),
    "anchored-list": (".t: &t [one, two]\na: {script: [*t, three]}", ["one", "two", "three"]),
    "last-parent-wins": (".t: {script: one}\n.u: {script: two}\na: {extends: [.t, .u]}", ["two"]),
    "default": ("default: {before_script: [zero]}\na: {script: one}", ["zero", "one"]),
    "default-declined": ("default: {before_script: [zero]}\na: {script: one, inherit: {default: false}}", ["one"]),
    "reference": (".t: {script: [one]}\na: {script: [!reference [.t, script], two]}", ["one", "two"]),
    "include": ("include: [{local: /ci/*.yml}]\na: {extends: .shared}", ["included"]),
}


@pytest.mark.parametrize(("text", "expected"), INHERITANCE.values(), ids=INHERITANCE)
def test_gitlab_inheritance(text, expected):
    (job,) = read({GITLAB: text, "ci/shared.yml": ".shared: {script: included}"}).jobs
    assert [step.run for step in job.steps] == expected


def bomb(template):
    return "\n".join([".0: &a0 [x]", *(f".{n + 1}: &a{n + 1} [{', '.join([template % n] * 9)}]" for n in range(12))])


BROKEN = {
    "syntax": (WORKFLOW, "a: b\n c: d", "line 2"),
    "not-a-mapping": (WORKFLOW, "- a", "not a mapping"),
    "no-jobs": (WORKFLOW, "jobs: [a]", "no mapping of jobs"),
    "malformed-job": (WORKFLOW, "jobs: {a: {steps: b}}", "malformed job"),
    "control-character": (WORKFLOW, "a: \x00", "not valid YAML"),
    "deep": (WORKFLOW, "a: " + "[" * 100 + "]" * 100, "too far"),
    "alias-bomb": (WORKFLOW, bomb("*a%d"), "too far"),
    "alias-loop": (WORKFLOW, "a: &a [*a]", "too far"),
    "calls-itself": (WORKFLOW, f"jobs: {{a: {{uses: ./{WORKFLOW}}}}}", "loop"),
    "reference-bomb": (GITLAB, bomb("!reference ['.%d']") + "\na: {script: !reference ['.12']}", "too far"),
    "extends-loop": (GITLAB, "a: {extends: b}\nb: {extends: a}", "loop"),
    "missing-include": (GITLAB, "include: absent.yml", "absent.yml does not exist"),
}


@pytest.mark.parametrize(("path", "text", "reason"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_gives_a_reason(path, text, reason):
    result = read({path: text})
    assert isinstance(result, Unreadable)
    assert result.path == path
    assert reason in result.reason
