import contextlib
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_resolver.diagnosis import is_report
from ci_resolver.domain.errors import InputError
from tests.diagnosis.reports.samples import SAMPLES, WORDS, explain

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES.keys())
RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-be"),
    "colours": lambda text: text.replace("wanted", "\x1b[31mwanted\x1b[0m").encode(),
    "control-characters": lambda text: text.replace("wanted", "wan\x00\x08ted").encode(),
}


@each_sample
def test_the_failure_its_line_and_the_counts(sample):
    diagnosis = explain(sample.text)
    (symptom,) = diagnosis.symptoms
    assert is_report(sample.text.encode())
    assert (diagnosis.outcome, diagnosis.counts) == ("failed", sample.counts)
    assert (symptom.test, symptom.location) == (sample.test, sample.location)
    assert WORDS in symptom.error.text
    assert symptom.error.text.strip() in sample.text.split("\n")[symptom.error.line - 1]


@each_sample
def test_the_signature_follows_the_failure_and_not_its_place(sample):
    moved = "\n\n" + sample.text.replace("/build/a/", "/home/ci/b/").replace(":14", ":27").replace(" 14", " 27")
    first, again, other = (explain(text).symptoms[0] for text in (sample.text, moved, moved.replace("had 4", "had 5")))
    assert first.signature == again.signature != other.signature
    assert again.error.line == first.error.line + 2


@each_sample
@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED.keys())
def test_how_it_was_saved_changes_nothing(sample, resave):
    assert is_report(resave(sample.text))
    assert explain(resave(sample.text)) == explain(sample.text)


@each_sample
def test_invalid_bytes_and_secrets_in_a_message(sample):
    token = b"ghp_" + b"a1B2" * 9
    diagnosis = explain(sample.text.encode().replace(b"items", b"\xff " + token))
    assert "\ufffd [REDACTED]" in diagnosis.symptoms[0].error.text
    assert token.decode() not in repr(diagnosis)


@each_sample
def test_cut_anywhere_it_is_the_same_or_refused(sample):
    data, whole = sample.text.encode(), explain(sample.text)
    for end in range(len(data)):
        try:
            assert explain(data[:end]) == whole
        except InputError as error:
            assert "cut short" in error.message


SPLICES = [b"", b"\n", b'"', b"<", b"{", b"[]", b"null", b"-1", b"9" * 5000, b"\\ud800", b"&#0;", b"\r", b"\x1b", b"  "]
EDITS = st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(SPLICES) | st.binary(max_size=3))


@each_sample
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_a_damaged_report_is_read_or_refused(sample, edits):
    data = sample.text.encode()
    for position, length, splice in edits:
        start = position * len(data) // 1000
        data = data[:start] + splice + data[start + length :]
    is_report(data)
    with contextlib.suppress(InputError):
        assert all(1 <= symptom.error.line <= data.count(b"\n") + 1 for symptom in explain(data).symptoms)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param('<!DOCTYPE a [<!ENTITY b SYSTEM "c.txt">]><test-run>&b;</test-run>', "DTD", id="entity"),
        pytest.param("<testsuite>" * 100_000, "nested", id="xml"),
        pytest.param('{"version": "2.1.0", "runs": ' + "[" * 100_000, "nested", id="json"),
        pytest.param('{"version": "2.1.0", "runs": ' + "[" * 300 + "]" * 300 + "}", "nested", id="closed-json"),
        pytest.param('{"Action": "run", "Test": ' + "[" * 100_000, "nested", id="events"),
        pytest.param("".join(" " * depth + "ok 1\n" for depth in range(300)), "nested", id="tap"),
    ],
)
def test_entities_and_absurd_nesting_are_refused_at_once(text, cause):
    started = time.process_time()
    assert is_report(text.encode())
    with pytest.raises(InputError, match=cause):
        explain(text)
    assert time.process_time() - started < 1


@each_sample
def test_a_log_that_quotes_a_report_is_a_log(sample):
    assert not is_report(f"$ cat report\n{sample.text}".encode())


@pytest.mark.parametrize(
    "log",
    [
        "1..1\nok 1 - adds\nmake: *** [lint] Error 1\n",
        "ok  \texample.com/shop\t0.1s\n",
        '{"level": "info", "results": {"tests": []}}\n{"level": "error"}\n',
        SAMPLES["ctrf"].text + "error: upload failed\n",
        SAMPLES["junit"].text + "error: upload failed\n",
        "<!DOCTYPE html><html>502</html>",
        "",
    ],
)
def test_a_log_that_starts_like_a_report_is_a_log(log):
    assert not is_report(log.encode())
