from ci_resolver.diagnosis.jobs.ended import failed_job
from ci_resolver.domain.evidence import CiDetails

SCRIPT = "test -f up || echo 'curl: (6) Could not resolve host: example.com'\\npytest"
LOG = f"""\
⭐ Run Main {SCRIPT}
FAILED test_cart.py::test_total - assert 16 == 15
1 failed, 1 passed in 0.01s
  ❌  Failure - Main {SCRIPT}\\n [10.036113ms]
exit status 1
⭐ Run Complete job
  ✅  Success - Complete job
🏁  Job failed
"""


def test_the_script_that_giteas_runner_quotes_is_no_failure():
    diagnosis, _ = failed_job(LOG.encode(), (), CiDetails(), ())
    assert [each.rule for each in diagnosis.symptoms] == ["pytest-failure"]
