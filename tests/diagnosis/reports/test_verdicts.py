"""What each format can say besides "this test failed"."""

import pytest

from ci_resolver.domain.diagnosis import Counts
from ci_resolver.domain.errors import InputError
from tests.diagnosis.projects import output, run
from tests.diagnosis.reports.samples import dart_test, document, explain, go, sarif, stream

FINDING = {"ruleId": "T1", "message": {"text": "No space left on device is a bad name"}}
PASSING_TRX = '<TestRun><Results><UnitTestResult testName="A" outcome="Passed"/></Results>{}</TestRun>'
RETRIED = {
    "surefire": '<testsuite failures="1"><testcase name="adds"><flakyFailure message="once"/></testcase></testsuite>',
    "pytest": '<testsuite name="pytest" tests="1">' + '<testcase classname="a" name="adds"/>' * 2 + "</testsuite>",
    "ctrf": document({"results": {"tests": [{"name": "adds", "status": "passed", "retries": 1}]}}),
    "gotestsum": stream(go("fail", "adds"), go("fail"), go("pass", "adds"), go("pass")),
}


@pytest.mark.parametrize("report", RETRIED.values(), ids=RETRIED.keys())
def test_a_pass_on_retry_is_shown_and_not_counted(report):
    diagnosis = explain(report)
    (symptom,) = diagnosis.symptoms
    assert (diagnosis.outcome, diagnosis.counts) == ("passed", Counts(tests=1, failed=0, skipped=0))
    assert (symptom.failure_class, symptom.test) == ("flaky", None)
    assert "adds passed only on retry" in symptom.error.text
    assert (explain(report, exit_code=0).outcome, explain(report, exit_code=0).symptoms) == ("passed", ())


@pytest.mark.parametrize(
    ("report", "failure_class", "words"),
    [
        ('<testsuite><error message="no db"/><testcase name="a"/></testsuite>', "test", "no db"),
        (
            PASSING_TRX.format(
                '<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error"><Text>host crashed</Text>'
                "</RunInfo></RunInfos></ResultSummary>"
            ),
            "test",
            "host crashed",
        ),
        (
            '<test-run><test-suite result="Failed" site="TearDown"><failure><message>left open</message></failure>'
            '<test-case result="Passed"/></test-suite></test-run>',
            "test",
            "left open",
        ),
        (
            "<assembly><errors><error><failure><message>left open</message></failure></error></errors></assembly>",
            "test",
            "left open",
        ),
        ("1..3\nok 1\n", "test", "Planned 3 tests and ran 1"),
        ("1..1\n    1..2\n    ok 1\nok 1\n", "test", "Planned 2 tests and ran 1"),
        ("1..3\nok 1\nBail out! no db\n", "test", "no db"),
        ("1..1\nnot ok 1\n# got 4\n", "test", "got 4"),
        (stream(go("fail", "A"), go("run", "A"), go("pass", "A"), go("fail")), "test", "failed without"),
        (stream(go("pass", "A"), go("output", None, "leaked\n"), go("fail")), "test", "leaked"),
        (
            stream("# shop", "a.go:3:1: undefined: x", "FAIL\tshop [build failed]", go("pass", package="other")),
            "build",
            "undefined: x",
        ),
        (sarif(FINDING), "lint", "bad name"),
        (sarif(FINDING, tool="Trivy"), "security", "bad name"),
        (sarif(FINDING, rules=[{"id": "T1", "properties": {"security-severity": "7"}}]), "security", "bad name"),
        (sarif(FINDING, tool="CodeQL", rules=[{"id": "T1", "properties": {"tags": ["quality"]}}]), "lint", "bad name"),
        (sarif(FINDING, tool="clang"), "build", "bad name"),
        (sarif(FINDING, {"level": "error", "message": {"text": "{0} first", "arguments": ["x"]}}), "lint", "x first"),
        (sarif(FINDING | {"suppressions": [{"status": "rejected"}]}), "lint", "bad name"),
        (sarif(invocations=[{"executionSuccessful": False}]), "unknown", "did not run to its end"),
    ],
)
def test_failures_that_are_easy_to_miss(report, failure_class, words):
    diagnosis = explain(report)
    assert (diagnosis.outcome, diagnosis.symptoms[0].failure_class) == ("failed", failure_class)
    assert words in diagnosis.symptoms[0].error.text


@pytest.mark.parametrize(
    ("report", "outcome"),
    [
        (sarif(), "passed"),
        (sarif(FINDING | {"suppressions": [{"kind": "inSource"}]}), "passed"),
        (sarif(FINDING | {"baselineState": "absent"}, FINDING | {"kind": "pass"}), "passed"),
        (sarif(FINDING, rules=[{"id": "T1", "defaultConfiguration": {"level": "note"}}]), "passed"),
        (sarif(results=None), "unknown"),
        (PASSING_TRX.format('<ResultSummary outcome="Completed"/>'), "passed"),
        ('<testsuite failures="1"><testcase name="a"/></testsuite>', "unknown"),
        ('<test-results><test-case result="Success"/><test-case result="NotRunnable"/></test-results>', "unknown"),
        ("1..2\nok 1\nnot ok 2 # TODO\n", "passed"),
        ("1..1\nok 1\nmake: *** [lint] Error 1\n", "unknown"),
        (stream(go("run", "BenchmarkA"), go("pass")), "passed"),
    ],
)
def test_what_is_a_pass(report, outcome):
    diagnosis = explain(report)
    assert (diagnosis.outcome, diagnosis.symptoms) == (outcome, ())


def test_flutter_may_end_without_done_once_every_announced_test_has_ended():
    opening = {"protocolVersion": "0.1.1", "type": "start"}, {"type": "allSuites", "count": 1}
    events = [*opening, {"type": "group", "group": {"testCount": 2}}, *dart_test(1, "a", "error")]
    assert explain(stream(*events, *dart_test(2, "b"))).counts == Counts(tests=2, failed=1, skipped=0)
    with pytest.raises(InputError, match="cut short"):
        explain(stream(*events))


@pytest.mark.parametrize(
    ("body", "failure_class", "test", "words"),
    [
        ("missing()", "build", None, "undefined: missing"),
        ("time.Sleep(time.Minute)", "test", "shop > TestAdds", "test timed out"),
        ('go panic("lost"); time.Sleep(time.Minute)', "test", "shop > TestAdds", "panic: lost"),
        ('t.Run("a", func(t *testing.T) { t.Error("got 4") })', "test", "shop > TestAdds/a", "got 4"),
    ],
)
@pytest.mark.slow
def test_real_go(tmp_path, body, failure_class, test, words):
    source = f'package shop\nimport ("testing"; "time")\nvar _ = time.Now\nfunc TestAdds(t *testing.T) {{ {body} }}\n'
    files = {"go.mod": "module shop\n", "a_test.go": source}
    first = explain(output(tmp_path, "go test -json -vet=off -timeout 1s", files)[0]).symptoms[0]
    assert (first.failure_class, first.test) == (failure_class, test)
    assert words in first.error.text
    assert (first.location.path.rpartition("/")[2], first.location.line) == ("a_test.go", 4)


def test_a_finding_in_both_log_and_report_is_one(tmp_path):
    command = "ruff check --isolated --output-format sarif -o r.sarif; ruff check --isolated"
    diagnosis = run(tmp_path, command, {"a.py": "import os\n"}, report="r.sarif")
    assert [(each.code, each.location.path) for each in diagnosis.symptoms] == [("F401", "a.py")]
