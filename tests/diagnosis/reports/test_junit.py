import pytest

from ci_resolver.diagnosis import diagnose, is_report, read_report
from ci_resolver.domain.diagnosis import Counts
from ci_resolver.domain.errors import InputError

NESTED = b"""<?xml version="1.0"?>
<testsuites tests="99"><testsuite name="outer"><testsuite name="inner">
<testcase classname="shop.CartTest" name="adds">
<failure message="expected 3 but got 4">&#27;[31mexpected 3 but got 4\x00</failure><rerunFailure/></testcase>
<testcase classname="shop.CartTest" name="wobbles"><flakyFailure message="once"/></testcase>
<testcase classname="shop.CartTest" name="waits"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""


def test_nested_suites_retries_and_illegal_characters():
    diagnosis = diagnose(b"", reports=[read_report(NESTED, "report.xml")])
    symptom, retried = diagnosis.symptoms
    assert retried.failure_class == "flaky"
    assert (symptom.test, symptom.error.line, symptom.error.text) == ("shop.CartTest > adds", 4, "expected 3 but got 4")
    assert diagnosis.counts == Counts(tests=3, failed=1, skipped=1)


def test_a_report_outranks_the_exit_code():
    assert diagnose(b"", exit_code=0, reports=[read_report(NESTED, "report.xml")]).outcome == "failed"


def test_the_log_keeps_what_a_report_cannot_hold():
    log = b"Connection reset by peer\na.py:1:8: F401 `os` imported but unused\nFound 1 error.\n"
    diagnosis = diagnose(log, exit_code=1, reports=[read_report(NESTED, "report.xml")])
    assert [symptom.rule for symptom in diagnosis.symptoms] == ["reported-failure", "ruff-check"]


def test_pytest_reruns_are_one_test():
    case = '<testcase classname="test_a" name="test_a">{}</testcase>'
    xml = f'<testsuite name="pytest">{case.format("") * 2}{case.format("<failure>E   no</failure>")}</testsuite>'
    assert read_report(xml.encode(), "report.xml").counts == Counts(tests=1, failed=1, skipped=0)


def test_a_teardown_error_counts_as_pytest_counts_it_and_is_shown_once():
    case = '<testcase classname="test_a" name="test_a"><{0}>E   {0}</{0}></testcase>'
    xml = f'<testsuite name="pytest" tests="2">{case.format("failure")}{case.format("error")}</testsuite>'
    diagnosis = diagnose(b"", reports=[read_report(xml.encode(), "report.xml")])
    assert (diagnosis.counts, len(diagnosis.symptoms)) == (Counts(tests=2, failed=2, skipped=0), 1)


def test_a_report_without_tests_is_no_pass():
    diagnosis = diagnose(b"", reports=[read_report(b"<testsuites/>", "report.xml")])
    assert (diagnosis.outcome, diagnosis.no_test_ran) == ("unknown", True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (NESTED[:200], "cut short"),
        (b"", "cut short"),
        (b'<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite/>', "DTD"),
        (b"<html/>", "its root is <html>"),
    ],
)
def test_an_unreadable_report_names_its_file_and_the_cause(data, cause):
    with pytest.raises(InputError, match=f"out/report.xml: .*{cause}"):
        read_report(data, "out/report.xml")


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (NESTED[:60], True),
        (b"\xef\xbb\xbf<!-- a > b -->\n<testsuite>", True),
        ("<testsuites>".encode("utf-16"), True),
        (b"wrote <testsuites> to a file", False),
        (b"<html>", False),
    ],
)
def test_is_report(head, expected):
    assert is_report(head) is expected
