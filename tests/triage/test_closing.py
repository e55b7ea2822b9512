from datetime import UTC, datetime

import pytest

from ci_resolver.domain.checks import Check, Plan
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Run, Side
from ci_resolver.domain.incidents import TrackedFailure
from ci_resolver.domain.resolution import Resolution, State
from ci_resolver.triage.closing import why_over
from tests.policy.test_decisions import NEAR

PASS = Evidence("1", Run("tests", Side.HEAD, "head"), "head", Outcome.PASSED)
GREEN = Resolution("id", State.RUNNING, datetime.now(UTC), NEAR, Plan((Check("tests", (), "here"),)), (PASS,))


@pytest.mark.parametrize(("failed", "runs", "needed"), [(6, 12, 11), (2, 12, 63), (1, 12, 201)])
def test_a_rarer_flake_needs_a_longer_run_of_passes(failed, runs, needed):
    flake = TrackedFailure("key", "tests", "old", is_flake=True, failed=failed, runs=runs)
    assert [bool(why_over(flake, GREEN, (), passes)) for passes in (needed - 1, needed)] == [False, True]
