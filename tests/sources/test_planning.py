"""Matching the jobs that a forge shows to those that the files define."""

import pytest

from ci_resolver.domain.checks import Plan
from ci_resolver.domain.forge import CiJob, JobState
from ci_resolver.sources.hosted.commit_checks import checks_of_jobs
from ci_resolver.sources.hosted.planning import checks_from, pipelines_of, volatile_workflows
from tests.triage.test_releases import Files

CI = ".github/workflows/ci.yml"
TESTS = "tests: {steps: [{run: pytest}]}"
CANARY = "{continue-on-error: true, steps: [{run: pytest}]}"


def job(name, state, workflow=CI, run="1"):
    return CiJob(name, workflow, JobState(state), "head", f"{name}{run}", run, event="pull_request", contexts=(name,))


def plan(definitions, *jobs, required=(), others=None, on="pull_request"):
    files = Files({CI: f"on: {on}\njobs:\n" + "".join(f"  {each}\n" for each in definitions), **(others or {})})
    ci_checks = checks_of_jobs(jobs, required, "ci-resolver", None, volatile_workflows(pipelines_of(files)))
    return {check.name: check for check in checks_from(ci_checks, Plan(), files, files, experiments=False)}


@pytest.mark.parametrize(
    ("definitions", "more", "optional"),
    [
        pytest.param([f"tests: {CANARY}"], {}, True, id="the-base-allows-it"),
        pytest.param([f"tests: {CANARY}"], {"required": ["tests (3)"]}, False, id="the-forge-requires-it"),
        pytest.param(
            [TESTS], {"others": {".github/workflows/beta-ci.yml": f"jobs: {{tests: {CANARY}}}"}}, False, id="namesake"
        ),
        pytest.param(["any: {name: '${{ matrix.os }}', continue-on-error: true}", TESTS], {}, False, id="wildcard"),
    ],
)
def test_which_failure_is_optional(definitions, more, optional):
    assert plan(definitions, job("tests (3)", "failed"), **more)["tests (3)"].optional is optional


def test_only_a_job_that_needs_the_failure_is_unproven_and_a_summary_is_not_blamed():
    definitions = [TESTS, "ship: {if: 'false'}", "pack: {needs: tests}", "all: {needs: [pack], steps: [{run: exit 1}]}"]
    checks = plan(
        definitions, job("tests", "failed"), job("ship", "skipped"), job("pack", "skipped"), job("all", "failed")
    )
    assert {name: check.optional for name, check in checks.items()} == {"tests": False, "pack": False, "all": True}


def test_an_action_after_the_failing_step_is_among_what_it_checks():
    steps = "[{uses: actions/checkout@v4}, {run: ruff check .}, {uses: ./.github/actions/test}]"
    (step,) = plan([f"tests: {{steps: {steps}}}"], job("tests", "failed"))["tests"].steps
    assert step.commands == ("ruff check .", "./.github/actions/test")


@pytest.mark.parametrize(("on", "attempts"), [("pull_request", 2), ("{pull_request: {types: [opened, edited]}}", 1)])
def test_a_new_run_erases_a_failure_only_where_it_reads_more_than_the_commit(on, attempts):
    assert (
        plan([TESTS], job("tests", "failed"), job("tests", "passed", run="2"), on=on)["tests"].ci_attempts == attempts
    )


def test_our_own_jobs_are_no_ci():
    assert plan([TESTS], job("ci-resolver-fix", "passed", ".github/workflows/ci-resolver-fix.yml")) == {}
