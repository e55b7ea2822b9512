import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_resolver.diagnosis import diagnose
from ci_resolver.redaction import printable


def pytest_log(*messages):
    summary = "".join(f"FAILED test_a.py::test_{index} - {message}\n" for index, message in enumerate(messages))
    return f"=== short test summary info ===\n{summary}{len(messages)} failed in 0.01s\n".encode()


def signature(message):
    return diagnose(pytest_log(message), exit_code=1).symptoms[0].signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("<Cart object at 0x7f06da867510>", "<Cart object at 0x7fa1b2c3d4e0>"),
        ("no /tmp/tmpab_d1234/cart.db", "no /tmp/tmpzz9y8x7w/cart.db"),
        ("gave up after 1.52s", "gave up after 12.07s"),
        ("stale at 2026-01-02T03:04:05.678Z", "stale at 2026-02-03T04:05:06.789Z"),
        ("refused by 127.0.0.1:40123", "refused by 127.0.0.1:51234"),
        ("raised in cart.py:12", "raised in cart.py:40"),
    ],
)
def test_what_varies_between_runs_is_ignored(one, other):
    assert signature(one) == signature(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("assert 3 == 4", "assert 5 == 4"),
        ("assert '5s' == '3s'", "assert '6s' == '3s'"),
        ("assert '0xff' == '0x00'", "assert '0xfe' == '0x00'"),
        ("assert '2026-01-02' == ''", "assert '2026-01-03' == ''"),
        ("no /tmp/tmpab_d1234/cart.db", "no /tmp/tmpab_d1234/till.db"),
        pytest.param("x " * 5000 + "1", "x " * 5000 + "2", id="the-end-of-a-long-line"),
    ],
)
def test_what_a_test_found_is_not(one, other):
    assert signature(one) != signature(other)


@pytest.mark.parametrize(
    ("log", "outcome"),
    [
        (b"3 passed in 0.01s\n", "passed"),
        (b"3 passed in 0.01s\nProcess completed with exit code 2.\n", "failed"),
        (b"fatal: the widget is bent\n", "failed"),
        (b"Compiling\n", "unknown"),
        (b"", "unknown"),
    ],
)
def test_without_an_exit_code_the_text_decides(log, outcome):
    diagnosis = diagnose(log)
    assert (diagnosis.outcome, bool(diagnosis.symptoms)) == (outcome, outcome == "failed")


def test_exit_code_zero_is_a_pass_with_counts():
    diagnosis = diagnose(b"Connection reset by peer\n3 passed, 1 skipped in 0.01s\n", exit_code=0)
    assert (diagnosis.outcome, diagnosis.symptoms, diagnosis.counts.tests) == ("passed", (), 4)


@pytest.mark.parametrize(("exit_code", "failure_class"), [(1, "unknown"), (127, "missing-capability")])
@pytest.mark.parametrize("log", [b"", b"make: *** [Makefile:2: test] Error 1\n"])
def test_a_bare_exit_code_has_no_signature(log, exit_code, failure_class):
    diagnosis = diagnose(log, exit_code=exit_code)
    assert [(each.failure_class, each.signature) for each in diagnosis.symptoms] == [(failure_class, None)]
    assert not diagnosis.complete


def test_a_new_line_from_an_unknown_tool_is_a_new_failure():
    old, new = (diagnose(b"error: one is bent\n" + more, exit_code=1) for more in (b"", b"two is bent\n"))
    assert old.symptoms[0].signature != new.symptoms[0].signature
    assert not old.complete


def test_totals_do_not_vouch_for_another_tool():
    old, new = (diagnose(pytest_log("no") + more, exit_code=1) for more in (b"", b"widgets: error: one is bent\n"))
    assert (old.complete, new.complete) == (True, False)
    assert old.digest != new.digest


def test_coverage_under_its_floor():
    log = b". [100%]\nFAIL Required test coverage of 90% not reached. Total coverage: 71.00%\n1 passed in 0.01s\n"
    assert [(each.failure_class, each.rule) for each in diagnose(log, exit_code=1).symptoms] == [
        ("test", "coverage-floor")
    ]


def test_only_paths_under_the_root_become_relative():
    log = b"error: /app/a.py file:///app/b.py /apple/c.py /srv/app/d.py\n"
    error = diagnose(log, exit_code=1, root="/app").symptoms[0].error
    assert error.text == "error: a.py b.py /apple/c.py /srv/app/d.py"


def test_secrets_do_not_leave():
    secret = "ghp_" + "a1B2" * 9
    assert secret not in repr(diagnose(pytest_log(f"assert '{secret}' == ''"), exit_code=1))


def test_thousands_of_failures_stay_fast():
    log = pytest_log(*(f"assert {index} == 0" for index in range(5000)))
    started = time.process_time()
    diagnosis = diagnose(log, exit_code=1)
    assert time.process_time() - started < 5
    assert (len(diagnosis.symptoms), diagnosis.complete) == (5000, True)


FRAGMENTS = """\
=== test session starts ===
=== FAILURES ===
=== ERRORS ===
=== short test summary info ===
___ test_a ___
--- Captured stdout call ---
[gw0] linux
E   assert 1 == 2
>   assert a
a.py:1: in a
FAILED a.py::test_a - no
ERROR a.py
1 failed in 0.1s
ImportError while loading conftest 'a.py'.
Traceback (most recent call last):
  File "a.py", line 1
During handling of the above exception
FAIL: test_a (a.A.test_a)
Ran 1 test in 0.1s
FAILED (failures=1)
TAP version 13
# Subtest: a
not ok 1 - a.js
  error: 'test failed'
  stack: |-
# tests 1
▶ a
✖ a.js (1ms)
ℹ tests 1
ℹ duration_ms 1
FAIL a.test.js
  ● a
Tests:  1 failed, 1 total
 RUN  v3.0.0
⎯⎯⎯ Failed Tests 1 ⎯⎯⎯
 FAIL  a.test.js > a
  1 passing (1ms)
  1 failing
  1) a:
 Exception during run: no
    at a (a.js:1:1)
a.js:1
 ^
Node.js v20.0.0
=== RUN   TestA
--- FAIL: TestA (0.00s)
    a_test.go:1: no
panic: no
WARNING: DATA RACE
FAIL
FAIL\texample.com/a\t0.1s
# example.com/a
a.go:1:1: no
a.go
running 1 test
---- a stdout ----
error[E1]: no
 --> a.rs:1:1
F401 no
Found 1 error.
a.py:1: error: no  [misc]
a.ts(1,1): error TS1: no
  1:1  error  no
✖ 1 problem (1 error, 0 warnings)
Checking formatting...
[warn] a.js
Oh no! 💥
""".encode().split(b"\n")


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=12), min_size=5, max_size=60), st.integers(1, 127))
def test_any_failing_output_has_a_quotable_symptom(rows, exit_code):
    log = b"\n".join(rows)
    diagnosis = diagnose(log, exit_code=exit_code)
    assert diagnosis.symptoms
    for symptom in diagnosis.symptoms:
        assert 1 <= symptom.error.line <= log.count(b"\n") + 1
        assert len(symptom.excerpt) <= 40
        assert symptom.advice
        assert printable(symptom.error.text) == symptom.error.text
