import pytest

from ci_resolver.diagnosis import diagnose, read_report
from ci_resolver.domain.diagnosis import Counts, Frame
from tests.diagnosis.projects import by_test, changed, findings, output, run

CART = """
def total(prices):
    return sum(prices) + 1

def check(code):
    raise ValueError(f"bad code {code}")
"""
TESTS = """
import datetime, errno, uuid
import pytest
import cart

@pytest.fixture
def till():
    raise RuntimeError("no till")

@pytest.fixture
def leaky():
    yield
    raise RuntimeError("left open")

def test_total():
    print("FAILED tests/test_other.py::test_printed - no")
    assert cart.total([1, 2]) == 3

class TestCodes:
    @pytest.mark.parametrize("code", ["a - b.c"])
    def test_check(self, code):
        cart.check(code)

def test_setup(till):
    pass

def test_teardown(leaky):
    assert [1, 2] == [1, 3]

def test_volatile(tmp_path):
    raise RuntimeError(object(), tmp_path, uuid.uuid4(), str(datetime.datetime.now()), __file__)

def test_twice():
    ready = cart.total([]) == 0
    assert ready
    ready = False
    assert ready

def test_network():
    assert "curl: (6) Could not resolve host: example.com" == ""

def test_disk():
    raise OSError(errno.ENOSPC, "No space left on device")

def test_passes():
    print("sh: 1: jest: not found")

@pytest.mark.skip
def test_skipped():
    pass
"""
PROJECT = {"cart.py": CART, "tests/test_cart.py": TESTS}
NAMES = "total setup teardown volatile twice network disk"
FAILING = {f"tests/test_cart.py::test_{name}" for name in NAMES.split()} | {
    "tests/test_cart.py::TestCodes::test_check[a - b.c]"
}
TOTAL = "tests/test_cart.py::test_total"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cart")


@pytest.fixture(scope="module")
def log(folder):
    return output(folder, "python -m pytest --junitxml=report.xml", PROJECT)[0]


@pytest.fixture(scope="module")
def first(folder, log):
    return diagnose(log, exit_code=1, root=str(folder))


def test_each_failing_test_is_one_symptom(first):
    assert by_test(first).keys() == FAILING
    assert (first.complete, first.cut_short, first.no_test_ran) == (True, False, False)


def test_an_assertion_is_located_and_explained(first, log):
    total = by_test(first)[TOTAL]
    assert (total.rule, total.location) == ("pytest-failure", Frame("tests/test_cart.py", 17))
    assert total.expected == "cart.total([1, 2]) should be 3; it was 4"
    assert log.split(b"\n")[total.error.line - 1] == b"E       assert 4 == 3"
    assert any("assert cart.total" in line.text for line in total.excerpt)


def test_frames_start_in_the_product(first):
    frames = by_test(first)["tests/test_cart.py::TestCodes::test_check[a - b.c]"].frames
    assert frames == (Frame("cart.py", 6), Frame("tests/test_cart.py", 22))


def test_only_a_full_disk_takes_the_blame_from_a_test(first):
    network, disk = (by_test(first)[f"tests/test_cart.py::test_{name}"] for name in ("network", "disk"))
    assert (network.failure_class, network.retryable, network.flake_hint) == ("test", False, "network")
    assert disk.failure_class == "infrastructure"


def test_signatures_survive_another_folder_shifted_lines_and_more_passing_tests(first, tmp_path):
    moved = {"cart.py": "\n\n" + CART, "tests/test_cart.py": "def test_new():\n    pass\n" + TESTS}
    second = run(tmp_path, "python -m pytest --junitxml=report.xml", moved)
    assert changed(first, second) == set()
    assert first.digest == second.digest


def test_a_new_way_of_failing_has_a_new_signature(first, tmp_path):
    cart = CART.replace("+ 1", "* 2").replace("ValueError", "KeyError")
    second = run(tmp_path, "python -m pytest", {"cart.py": cart, "tests/test_cart.py": TESTS.replace("open", "ajar")})
    names = {test.rpartition("::test_")[2] for test in changed(first, second)}
    assert names == {"total", "check[a - b.c]", "twice", "teardown"}
    assert first.digest != second.digest


@pytest.mark.parametrize(
    "options", ["-q --tb=short", "-q --tb=line", "-v --tb=no -s", "--tb=native --color=yes", "-q -p xdist -n 2"]
)
def test_other_styles_list_the_same_tests(tmp_path, options):
    quiet = {**PROJECT, "tests/test_cart.py": TESTS.replace('print("FAILED', 'str("FAILED')}
    diagnosis = run(tmp_path, f"python -m pytest {options}", quiet)
    assert {symptom.test for symptom in diagnosis.symptoms} == FAILING
    assert diagnosis.complete
    assert "assert 4 == 3" in by_test(diagnosis)[TOTAL].error.text


def test_a_report_adds_no_duplicates_and_can_stand_alone(folder, log, first):
    report = read_report((folder / "report.xml").read_bytes(), "report.xml")
    both = diagnose(log, exit_code=1, reports=[report], root=str(folder))
    assert both.symptoms == first.symptoms
    assert both.counts == Counts(tests=11, failed=9, skipped=1)
    alone = diagnose(b"", reports=[report], root=str(folder))
    assert (alone.outcome, alone.complete, by_test(alone).keys()) == ("failed", True, FAILING)
    assert by_test(alone)[TOTAL].location == Frame("tests/test_cart.py", 17)


def test_a_damaged_log_reads_the_same(folder, log, first):
    damaged = b"\xef\xbb\xbf\xff" + log.replace(b"\n", b"\r\n").replace(b"assert", b"\x1b[1massert\x1b[0m")
    assert changed(first, diagnose(damaged, root=str(folder))) == set()


def test_a_log_that_was_cut_off_is_incomplete(log):
    diagnosis = diagnose(log[: log.index(b"short test summary")], exit_code=1)
    assert len(diagnosis.symptoms) == len(FAILING)
    assert (diagnosis.complete, diagnosis.cut_short) == (False, True)


def test_fail_fast_is_cut_short(tmp_path):
    diagnosis = run(tmp_path, "python -m pytest -qx -rN", PROJECT)
    assert (list(by_test(diagnosis)), diagnosis.cut_short) == ([TOTAL], True)


@pytest.mark.parametrize("file", ["test_a.py", "conftest.py"])
def test_a_failed_import_runs_no_test(tmp_path, file):
    diagnosis = run(tmp_path, "python -m pytest -q", {file: "import nowhere"})
    assert findings(diagnosis) == [("module-not-found", "nowhere", file, 1)]
    assert (diagnosis.symptoms[0].test, diagnosis.no_test_ran, diagnosis.cut_short) == (None, True, True)


@pytest.mark.parametrize(
    ("command", "failure_class", "rule"),
    [
        ("python -m pytest", "test", "no-tests"),
        ("python -m pytest --cov=cart", "missing-capability", "pytest-plugin-missing"),
        ("python -m nowhere", "missing-capability", "python-tool-missing"),
        ("bash -c nowhere", "missing-capability", "command-not-found"),
        ("env nowhere", "missing-capability", "command-not-found"),
    ],
)
def test_a_run_that_never_began(tmp_path, command, failure_class, rule):
    assert [(each.failure_class, each.rule) for each in run(tmp_path, command).symptoms] == [(failure_class, rule)]


def test_a_crash_is_cut_short(tmp_path):
    files = {"test_a.py": "import os\ndef test_a():\n    os.abort()"}
    diagnosis = run(tmp_path, "python -m pytest -q", files)
    assert "Fatal Python error" in diagnosis.symptoms[0].error.text
    assert (diagnosis.complete, diagnosis.cut_short) == (False, True)


UNITTEST = """
import unittest
import cart

class Cart(unittest.TestCase):
    def test_total(self):
        "The first line of a docstring is printed too."
        for price in (1, 2):
            with self.subTest(price=price):
                self.assertEqual(cart.total([price]), 1)

    def test_check(self):
        cart.check("x")
"""


def test_unittest(tmp_path):
    files = {"cart.py": CART, "test_cart.py": UNITTEST, "test_broken.py": "import nowhere"}
    first = run(tmp_path / "a", "python -m unittest", files)
    totals = {f"test_cart.Cart.test_total (price={price})" for price in (1, 2)}
    assert by_test(first).keys() == {*totals, "test_cart.Cart.test_check"}
    assert by_test(first)["test_cart.Cart.test_check"].location == Frame("cart.py", 6)
    assert ("module-not-found", "nowhere", "test_broken.py", 1) in findings(first)
    assert (first.complete, first.cut_short, first.no_test_ran) == (True, True, False)
    second = run(tmp_path / "b", "python -m unittest -v", {**files, "cart.py": "\n" + CART.replace("+ 1", "+ 2")})
    assert changed(first, second) == totals


def test_a_plain_traceback_is_its_last_exception(tmp_path):
    script = "import cart\ntry:\n    {}['a']\nexcept KeyError:\n    cart.check('x')"
    diagnosis = run(tmp_path, "python main.py", {"cart.py": CART, "main.py": script})
    assert findings(diagnosis) == [("python-traceback", None, "cart.py", 6)]
    assert diagnosis.symptoms[0].error.text == "ValueError: bad code x"


def test_one_log_holds_several_tools(tmp_path):
    files = {"cart.py": CART + "import os\n", "test_cart.py": UNITTEST, "test_a.py": "def test_a():\n    assert 0"}
    diagnosis = run(tmp_path, "python -m unittest; ruff check --select F; python -m pytest -q test_a.py", files)
    assert [symptom.tool for symptom in diagnosis.symptoms] == ["unittest"] * 3 + ["ruff", "pytest"]
    assert diagnosis.complete


def test_a_doctest_keeps_its_signature_when_it_moves(tmp_path):
    module = 'def f():\n    """\n    >>> 1 + 1\n    3\n    """\n'
    first, second = (run(tmp_path, "pytest --doctest-modules", {"a.py": gap + module}) for gap in ("", "\n\n"))
    assert findings(first) == [("pytest-failure", None, "a.py", 3)]
    assert changed(first, second) == set()
