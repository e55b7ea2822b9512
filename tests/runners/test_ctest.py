import pytest

from ci_resolver.domain.diagnosis import Counts, Frame
from tests.diagnosis.projects import by_test, changed, run
from tests.repos import owners, settings
from tests.tools import need

PROJECT = "cmake_minimum_required(VERSION 3.10)\nproject(shop NONE)\nenable_testing()\n"
TESTS = """
add_test(NAME total COMMAND sh ${CMAKE_SOURCE_DIR}/total.sh)
add_test(NAME prints COMMAND echo "Connection refused")
add_test(NAME crash COMMAND sh -c "kill -SEGV $$")
add_test(NAME later COMMAND true)
set_tests_properties(later PROPERTIES DISABLED 1)
"""
FAILS = "echo starting; echo 'cart.c:7: Assertion total == 3 failed'; exit 1"
FILES = {"CMakeLists.txt": PROJECT + TESTS, "total.sh": FAILS}
CONFIGURE = "cmake . >/dev/null"


@pytest.mark.parametrize("option", ["--output-on-failure", "-V", "--output-on-failure -j2"])
def test_failures_and_crashes(tmp_path, option):
    command = f"{CONFIGURE} && ctest {option}"
    first = run(tmp_path / "a", command, FILES)
    assert sorted(by_test(first)) == ["crash", "total"]
    assert by_test(first)["total"].location == Frame("cart.c", 7)
    assert (first.counts, first.complete, first.cut_short) == (Counts(4, 2, 1), True, False)
    assert changed(first, run(tmp_path / "b", command, FILES | {"total.sh": FAILS.replace("3", "4")})) == {"total"}


def test_a_failure_that_shows_no_output_has_no_signature(tmp_path):
    diagnosis = run(tmp_path, f"{CONFIGURE} && ctest --stop-on-failure", FILES)
    assert (by_test(diagnosis)["total"].signature, diagnosis.cut_short) == (None, True)


def test_no_tests(tmp_path):
    diagnosis = run(tmp_path, f"{CONFIGURE} && ctest --no-tests=error", {"CMakeLists.txt": PROJECT})
    assert ([symptom.rule for symptom in diagnosis.symptoms], diagnosis.no_test_ran) == (["no-tests"], True)


@pytest.mark.parametrize(("head", "owner"), [(f"{FAILS}\n", "base"), (FAILS.replace("total ==", "tax =="), "code")])
def test_the_same_test_failing_in_another_way_is_the_changes(repo, head, owner):
    need("ctest")
    only_total = PROJECT + TESTS.split("\n")[1]
    check = settings("ctest", f'setup = "{CONFIGURE}"')
    repo.branch(FILES | {"CMakeLists.txt": only_total, "ci-resolver.toml": check}, {"total.sh": head})
    assert owners(repo.resolve()) == [owner]


def test_a_disabled_test_is_missed(repo):
    need("ctest")
    tests = PROJECT + "add_test(NAME total COMMAND true)\nadd_test(NAME tax COMMAND true)\n"
    base = {"CMakeLists.txt": tests, "ci-resolver.toml": settings("ctest", f'setup = "{CONFIGURE}"')}
    repo.branch(base, {"CMakeLists.txt": tests + "set_tests_properties(tax PROPERTIES DISABLED 1)\n"})
    (finding,) = repo.resolve()["findings"]
    assert (finding["kind"], "tax" in finding["message"]) == ("test-not-run", True)
