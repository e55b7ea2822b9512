import pytest

from ci_resolver.diagnosis import diagnose
from ci_resolver.domain.diagnosis import Frame
from tests.diagnosis.projects import by_test, changed, findings, run

pytestmark = pytest.mark.slow

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.21\n"}
CART = "package shop\n\nfunc Total() int { return 4 }\n\nfunc First(all []int) int { return all[0] }\n"
TESTS = """package shop

import "testing"

func TestTotal(t *testing.T) {
	t.Run("two items", func(t *testing.T) { t.Errorf("Total() = %d, want 3", Total()) })
	t.Run("passes", func(t *testing.T) { t.Log("connection reset by peer") })
}

func TestFirst(t *testing.T) {
	t.Run("empty", func(t *testing.T) { First(nil) })
}
"""
TOTAL, FIRST = "example.com/shop > TestTotal/two_items", "example.com/shop > TestFirst/empty"


def test_go_subtests_and_panics(tmp_path):
    first = run(tmp_path / "a", "go test -vet=off", {**MODULE, "cart.go": CART, "cart_test.go": TESTS})
    assert [symptom.test for symptom in first.symptoms] == [TOTAL, FIRST]
    assert by_test(first)[TOTAL].expected == "Total() should be 3; it was 4"
    assert by_test(first)[FIRST].frames == (Frame("cart.go", 5), Frame("cart_test.go", 11))
    assert (first.complete, first.cut_short) == (True, True)
    moved = {**MODULE, "cart.go": "\n" + CART.replace("4", "5"), "cart_test.go": "\n" + TESTS}
    assert changed(first, run(tmp_path / "b", "go test -vet=off -v", moved)) == {TOTAL}


def test_go_timeout_names_the_running_test(tmp_path):
    tests = 'package shop\nimport ("testing"; "time")\nfunc TestSlow(t *testing.T) { time.Sleep(time.Minute) }\n'
    (symptom,) = run(tmp_path, "go test -vet=off -timeout 300ms", {**MODULE, "a_test.go": tests}).symptoms
    assert (symptom.test, symptom.flake_hint) == ("example.com/shop > TestSlow", "timeout")
    assert symptom.location == Frame("a_test.go", 3)


def test_go_build_failure_runs_no_test(tmp_path):
    diagnosis = run(tmp_path, "go test ./...", {**MODULE, "cart.go": CART.replace("4", "four"), "a_test.go": TESTS})
    assert findings(diagnosis) == [("go-build", None, "cart.go", 3)]
    assert (diagnosis.complete, diagnosis.cut_short, diagnosis.no_test_ran) == (True, True, True)


def test_go_vet(tmp_path):
    diagnosis = run(tmp_path, "go vet ./...", {**MODULE, "a.go": "package shop\n\nfunc F(a int) { a = a }\n"})
    assert findings(diagnosis) == [("go-vet", None, "a.go", 3)]


def test_gofmt(tmp_path):
    files = {"a.go": "package  shop\n", "b.go": "package shop\n", "sub/c.go": "package  sub\n"}
    for option in ("-l", "-d"):
        diagnosis = run(tmp_path, f"gofmt {option} .; false", files)
        assert findings(diagnosis) == [("gofmt", None, "a.go", None), ("gofmt", None, "sub/c.go", None)]
        assert diagnosis.complete


CRATE = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'}
LIBRARY = """
#[test]
fn adds() { assert_eq!(1 + 3, 3); }
#[test]
fn unwraps() { "x".parse::<u8>().unwrap(); }
#[test]
fn passes() {}
"""


def test_cargo_test(tmp_path):
    first = run(tmp_path / "a", "cargo test --offline", {**CRATE, "src/lib.rs": LIBRARY})
    assert by_test(first).keys() == {"shop > adds", "shop > unwraps"}
    assert by_test(first)["shop > adds"].location == Frame("src/lib.rs", 3)
    assert (first.counts.tests, first.complete) == (3, True)
    moved = {**CRATE, "src/lib.rs": "\n" + LIBRARY.replace("1 + 3", "1 + 4")}
    assert changed(first, run(tmp_path / "b", "cargo test --offline", moved)) == {"shop > adds"}


def test_rustc(tmp_path):
    diagnosis = run(tmp_path, "cargo test --offline", {**CRATE, "src/lib.rs": 'pub fn a() -> i32 { "x" }'})
    assert findings(diagnosis) == [("rustc", "E0308", "src/lib.rs", 1)]
    assert (diagnosis.complete, diagnosis.cut_short, diagnosis.no_test_ran) == (True, True, True)


# Written out, since the race detector needs a C compiler.
RACE = """\
==================
WARNING: DATA RACE
Read at 0x00c0000{address} by goroutine {goroutine}:
  example.com/shop.Add()
      /repo/cart.go:9 +0x33

Goroutine {goroutine} (running) created at:
  testing.tRunner()
      /usr/local/go/src/testing/testing.go:1690 +0x226
==================
--- FAIL: TestAdd (0.00s)
    testing.go:1399: race detected during execution of test
FAIL
FAIL\texample.com/shop\t0.012s
"""


def test_go_race():
    logs = RACE.format(address="12128", goroutine=8), RACE.format(address="a41f0", goroutine=19)
    first, second = (diagnose(log.encode(), exit_code=1, root="/repo") for log in logs)
    race = by_test(first)["example.com/shop > TestAdd"]
    assert (race.flake_hint, race.frames) == ("race", (Frame("cart.go", 9),))
    assert changed(first, second) == set()
