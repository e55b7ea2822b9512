import io
import zipfile

from ci_resolver.forges import artifacts
from ci_resolver.forges.artifacts import Unpacked, unpack

REPORT = b'<testsuite name="a"><testcase name="b"/></testsuite>'
LCOV = b"TN:\nSF:a.js\nend_of_record\n"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_only_reports_and_coverage_are_taken():
    data = zipped({"out/a.xml": REPORT, "../b.xml": REPORT, "pom.xml": b"<project/>", "lcov.info": LCOV})
    assert unpack("it", data) == Unpacked((("it/out/a.xml", REPORT),), (("it/lcov.info", LCOV),))
    assert unpack("bare", REPORT).reports == (("bare", REPORT),)


def test_a_damaged_or_swollen_artifact_gives_nothing(monkeypatch):
    data = zipped({"a.xml": REPORT, "b.xml": REPORT})
    assert unpack("it", data[:-30]) == Unpacked()
    monkeypatch.setattr(artifacts, "_UNPACKED_LIMIT", len(REPORT))
    assert unpack("it", data) == Unpacked()
