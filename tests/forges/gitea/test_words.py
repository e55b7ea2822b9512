import pytest

from ci_resolver.domain.forge import JobState
from ci_resolver.forges.gitea import attempts, globs, models, parse_path


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/team/shop.git", ("team/shop", None, None, None)),
        ("/team/shop.js/pulls/7/files", ("team/shop.js", 7, None, None)),
        ("/team/shop/actions/runs/3/", ("team/shop", None, "3", None)),
        ("/team/shop/actions/runs/3/jobs/0", ("team/shop", None, "3", "0")),
        ("/team/shop/issues/7", None),
        ("/../shop", None),
        ("/team", None),
    ],
)
def test_web_paths(path, expected):
    address = parse_path("https://example.com", path)
    assert (address and (address.project, address.pull, address.run, address.job)) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("CI / * (push)", True),
        ("CI / test-? (push)", True),
        ("CI / test-[1-3] (*)", True),
        ("CI / test-[!2] (*)", False),
        ("CI / {lint,test-*} (push)", True),
        ("CI / {lint,docs} (push)", False),
        (r"CI / \* (push)", False),
        ("CI / {test*", False),
    ],
)
def test_patterns_of_branch_protection(pattern, expected):
    assert globs.matches(pattern, "CI / test-2 (push)") is expected


def job(status="completed", conclusion="success", **more):
    return models.Job(id=1, html_url="", head_sha="a", name="tests", status=status, conclusion=conclusion, **more)


@pytest.mark.parametrize(("status", "conclusion"), [("completed", "new"), ("completed", None), ("new", "success")])
def test_an_unknown_state_is_no_pass(status, conclusion):
    assert attempts.state_of(job(status, conclusion)) is JobState.FAILED


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param([("failure", ""), ("pending", "")], [JobState.FAILED], id="the-last-status-is-late"),
        pytest.param([("failure", "")], [JobState.FAILED], id="rerun-between-the-two-reads"),
        pytest.param([("success", "Has been skipped"), ("success", "")], [JobState.SKIPPED], id="skipped"),
        pytest.param([("failure", "Has been cancelled"), ("success", "")], [JobState.CANCELLED], id="cancelled"),
    ],
)
def test_attempts_before_a_pass(history, expected):
    statuses = [models.CommitStatus(id=0, status=status, description=text) for status, text in history]
    assert [ending.state for ending in attempts.earlier_endings(job(), statuses)] == expected


def test_an_attempt_of_which_nothing_is_left_counts_as_failed():
    second = job(run_attempt=2, started_at="2026-01-01T00:00:00Z")
    assert [ending.state for ending in attempts.endings_of_tasks(second, [])] == [JobState.FAILED]


@pytest.mark.parametrize(
    "written",
    [{"user": {"id": -2, "login": "gitea-actions"}}, {"user": {"id": 1, "login": "mover"}, "original_author": "x"}, {}],
)
def test_actions_and_migrated_or_deleted_authors_are_no_people(written):
    assert models.Authored(**written).author.is_bot
