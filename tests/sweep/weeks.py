"""Made-up weeks of CI."""

from datetime import UTC, datetime, timedelta

from ci_resolver.domain.sweep import CheckRun, Fault, Gathered
from ci_resolver.sweep.findings import assess

NOW = datetime(2030, 1, 7, 7, tzinfo=UTC)
CLOCK = "tests/test_clock.py::test_clock"


def run(commit, *failing, check="tests", **more):
    """With `failing`, the tests that failed in it."""
    fields = {"passed": not failing, "faults": tuple(Fault(test, "timed out") for test in failing)} | more
    return CheckRun(check, f"{commit:07}", str(commit), NOW - timedelta(hours=100 - commit), **fields)


def timed(seconds, **more):
    return [run(n, seconds=each, **more) for n, each in enumerate(seconds)]


def flake(test=CLOCK, commit=1, **more):
    return [run(commit, test, **more), run(commit, **more)]


def swept(runs=(), **more):
    return assess(Gathered("https://example.com/acme/shop", "main", NOW, 7, tuple(runs), **more))


def found(sweep):
    return [(each.concern, each.subject) for each in sweep.findings]
