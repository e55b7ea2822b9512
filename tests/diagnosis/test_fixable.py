"""The complaints that recipes answer. The recipes' own tests get them from the real tools."""

import pytest

from ci_resolver.diagnosis import diagnose

NPM = "npm error `npm ci` can only install packages when your package.json and package-lock.json are in sync.\n"
HOOK = "tidy.....Failed\n- hook id: tidy\n- files were modified by this hook\n\n"
CLANG = "a.c:{}:4: error: code should be clang-formatted [-Wclang-format-violations]\n{}\n   ^\n"


def read(log):
    return diagnose(log.encode(), exit_code=1)


def signatures(log):
    return [symptom.signature for symptom in read(log).symptoms]


@pytest.mark.parametrize(
    ("log", "rule"),
    [
        ("go: updates to go.mod needed; to update it:\n\tgo mod tidy\n", "go-mod-stale"),
        ("a.go:3:8: missing go.sum entry for module providing package example.com/a\n", "go-mod-stale"),
        ("error: the lock file Cargo.lock needs to be updated but --locked was passed\n", "cargo-lock-stale"),
        (NPM.replace("error", "ERR!"), "node-lock-stale"),
        ("Diff in src/lib.rs at line 1:\n-fn  a(){}\n+fn a() {}\n", "rustfmt-diff"),
    ],
)
def test_other_wordings(log, rule):
    assert [(each.failure_class, each.rule) for each in read(log).symptoms] == [("lint", rule)]


@pytest.mark.parametrize(
    ("log", "old", "new"),
    [
        (NPM + "npm error\nnpm error Missing: a@1.0.0 from lock file\n", "a@", "b@"),
        ("diff current/go.mod tidy/go.mod\n@@ -1 +1 @@\n+require example.com/a v1.0.0\n", "com/a", "com/b"),
        (CLANG.format(1, "int  a;"), "a;", "b;"),
        (HOOK + "Fixing a.py\n", "a.py", "b.py"),
    ],
)
def test_another_complaint_of_the_same_kind_is_another_failure(log, old, new):
    assert signatures(log) != signatures(log.replace(old, new))


def test_a_misformatted_line_is_one_failure_wherever_it_moves():
    assert signatures(CLANG.format(1, "int  a;") * 2) == signatures(CLANG.format(9, "int  a;"))


def test_a_hook_that_names_no_file_cannot_be_taken_for_the_bases():
    assert signatures(HOOK) == [None]


def test_a_fixer_does_not_hide_another_hooks_failure():
    log = HOOK + "Fixing a.py\n\nown.....Failed\n- hook id: own\n- exit code: 1\n\nno licence\n"
    assert not read(log).complete
