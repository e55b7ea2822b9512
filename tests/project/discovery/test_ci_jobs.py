import pytest

from tests.project.discovery.repository import WORKFLOW, plan_for, runs, workflow


@pytest.mark.parametrize(
    ("on", "counts"),
    [
        ("push", True),
        (["pull_request"], True),
        ({"push": {"branches": ["**"]}}, True),
        ({"push": {"branches": ["main"]}}, False),
        ({"push": {"tags": ["v*"]}}, False),
        ({"pull_request": {"types": ["closed"]}}, False),
        ("schedule", False),
    ],
)
def test_triggers(on, counts):
    assert bool(plan_for(workflow("pytest", on=on)).checks) is counts


MATRIX = {"matrix": {"os": ["windows-latest", "ubuntu-latest"], "python": ["pypy3", "3.10"]}}
ACTION = "inputs: {target: {default: src}}\nruns: {steps: [{run: 'mypy ${{ inputs.target }}'}]}"
CALLED = "on: workflow_call\njobs: {inner: {steps: [{run: 'pytest ${{ inputs.folder }}'}]}}"
GITHUB = {
    "ordinary-leg": (
        workflow("pytest ${{ matrix.os }} ${{ matrix.python }}", strategy=MATRIX, runs_on="${{ matrix.os }}"),
        {"ci": ["pytest ubuntu-latest 3.10"]},
    ),
    "step-conditions": (
        workflow({"run": "mypy .", "if": "runner.os == 'Windows'"}, {"run": "pytest", "if": "steps.a.outputs.b"}),
        {"ci": ["pytest"]},
    ),
    "job-for-main-only": (workflow("pytest", **{"if": "github.ref == 'refs/heads/main'"}), {}),
    "tolerated-step": (workflow({"run": "mypy .", "continue-on-error": True}, "pytest"), {"ci": ["pytest"]}),
    "named-step": (workflow({"name": "Run tests", "run": "prove t"}), {"ci": ["prove t"]}),
    "named-job": (workflow("python main.py", name="test"), {"test": ["python main.py"]}),
    "composite-action": (workflow({"uses": "./act"}) | {"act/action.yml": ACTION}, {"ci": ["mypy src"]}),
    "reusable-workflow": (
        workflow(uses="./.github/workflows/x.yml", **{"with": {"folder": "unit"}})
        | {".github/workflows/x.yml": CALLED},
        {"ci": ["pytest unit"]},
    ),
    "same-steps-twice": (
        workflow("pytest") | {".github/workflows/z.yml": workflow("pytest")[WORKFLOW]},
        {"ci": ["pytest"]},
    ),
    "same-name-twice": (
        workflow("pytest") | {".github/workflows/z.yml": workflow("jest")[WORKFLOW]},
        {"ci": ["pytest"], "z-ci": ["jest"]},
    ),
    "workspace-in-a-variable": (
        workflow("pytest", env={"PYTHONPATH": "${{ github.workspace }}/src"}),
        {"ci": ['export PYTHONPATH="${GITHUB_WORKSPACE}/src"\npytest']},
    ),
    "doubt-in-a-dropped-line": (workflow("pip install ${{ vars.X }}\npytest"), {"ci": ["pytest"]}),
    "labeler": (workflow({"uses": "actions/labeler@v5"}), {}),
    "deploy": (workflow("python -m build", "twine upload dist/*"), {}),
    "gate": (workflow("exit 1", name="check", needs=["a"]), {}),
}


@pytest.mark.parametrize(("files", "expected"), GITHUB.values(), ids=GITHUB)
def test_github(files, expected):
    plan = plan_for(files)
    assert (runs(plan), plan.unchecked) == (expected, ())


def test_settings_reach_the_check():
    files = workflow(
        {"run": "pytest", "env": {"B": "${{ env.A }}2"}},
        env={"A": 1, "UV_NO_SYNC": 0, "CODECOV_TOKEN": "${{ secrets.CODECOV_TOKEN }}"},
        defaults={"run": {"working-directory": "./app", "shell": "bash"}},
        continue_on_error=True,
        timeout_minutes=30,
    )
    (check,) = plan_for(files).checks
    (step,) = check.steps
    assert (check.origin, check.env, check.optional, check.timeout) == (WORKFLOW, {"A": "1"}, True, 1800)
    assert (step.directory, step.env, step.pipefail) == ("app", {"B": "12"}, True)


def gitlab(text):
    return {".gitlab-ci.yml": text}


UNCHECKED = {
    "service containers (db)": workflow("pytest", services={"db": {"image": "postgres"}}),
    "the secret API_KEY": workflow("pytest", env={"KEY": "${{ secrets.API_KEY }}"}),
    "Windows or macOS": workflow("pytest", runs_on="macos-latest"),
    "another repository": workflow(uses="org/repo/.github/workflows/lint.yml@v1"),
    "the action org/lint-action": workflow({"uses": "org/lint-action@v1"}),
    "artifacts": workflow({"uses": "actions/download-artifact@v4"}, "pytest"),
    "needs containers": workflow("docker compose up -d", "pytest"),
    "cannot evaluate `${{ github.ref }}`": workflow("pytest ${{ github.ref }}"),
    "downloads its own environment": workflow("npx -y eslint ."),
    "differs from another branch": workflow("nx affected -t test"),
    "clones": workflow("git clone https://example.com/x", "pytest x"),
    "not valid YAML": {WORKFLOW: "jobs: ["},
    "service containers (redis)": gitlab("a: {services: [redis], script: pytest}"),
    "`$CI_COMMIT_SHA`": gitlab("a: {script: pytest $CI_COMMIT_SHA}"),
    "from another job": gitlab("a: {script: echo, artifacts: {paths: [out]}}\nb: {needs: [a], script: pytest}"),
    "defined elsewhere": gitlab("test: {extends: .remote}"),
}


@pytest.mark.parametrize(("reason", "files"), UNCHECKED.items(), ids=UNCHECKED)
def test_says_why_a_job_cannot_run(reason, files):
    plan = plan_for(files)
    assert not plan.checks
    assert [reason in job.reason for job in plan.unchecked] == [True]


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ("only: [merge_requests]", True),
        ("only: [main, tags]", False),
        ("except: [branches]", False),
        ("except: [/^release/]", True),
        ("when: manual", False),
        ("rules: [{if: '$CI_PIPELINE_SOURCE == \"merge_request_event\"'}]", True),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]", False),
        ("rules: [{if: $CI_COMMIT_TAG, when: never}, {when: always}]", True),
        ("rules: [{exists: [absent.txt]}]", False),
    ],
)
def test_gitlab_conditions(settings, counts):
    assert bool(plan_for(gitlab(f"a: {{script: pytest, {settings}}}")).checks) is counts


def test_gitlab_lines_share_a_shell():
    text = """
        variables: {ROOT: app, TARGET: $ROOT/src, REF: $CI_COMMIT_SHA}
        unit tests:
          allow_failure: true
          parallel: {matrix: [{PYTHON: [pypy, "3.12"]}]}
          before_script: [cd app, pip install .]
          script: [mypy ., export A=1, pytest]
          after_script: [ruff check]
    """
    plan = plan_for(gitlab(text))
    assert runs(plan) == {"unit-tests": ["cd app\nmypy .", "cd app\nexport A=1\npytest"]}
    assert plan.checks[0].env == {"ROOT": "app", "TARGET": "app/src", "PYTHON": "3.12"}
    assert plan.checks[0].optional


@pytest.mark.parametrize(
    "run",
    ["go mod tidy -diff", "go mod tidy\ngit diff --exit-code", "poetry check --lock", "clang-format-15 -n -Werror a.c"],
)
def test_checks_that_a_recipe_can_answer_are_kept_whole(run):
    assert runs(plan_for(workflow(run))) == {"ci": [run]}
