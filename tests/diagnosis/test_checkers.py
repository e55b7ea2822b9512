import pytest

from ci_resolver.diagnosis import diagnose
from tests.diagnosis.projects import findings, run, signatures

UNTIDY = "import os\nprint(missing)\nprint(missing)\n"


@pytest.mark.parametrize("style", ["full", "concise"])
def test_ruff_check(tmp_path, style):
    command = f"ruff check --select F --output-format {style}"
    first = run(tmp_path / "a", command, {"src/a.py": UNTIDY})
    assert findings(first) == [
        ("ruff-check", code, "src/a.py", n) for n, code in enumerate(["F401", "F821", "F821"], 1)
    ]
    assert first.complete
    unused, undefined, repeated = signatures(first)
    assert unused != undefined == repeated
    second = run(tmp_path / "b", command, {"src/a.py": "\n\n" + UNTIDY, "src/b.py": "import os\n"})
    assert signatures(second)[:3] == signatures(first)
    assert signatures(second)[3] != unused


@pytest.mark.parametrize("options", ["--check", "--check --output-format concise", "--diff"])
def test_ruff_format(tmp_path, options):
    diagnosis = run(tmp_path, f"ruff format {options}", {"a.py": "a  = 1\n", "b.py": "b = 1\n", "c/d.py": "d  = 1\n"})
    assert [(each.rule, each.location.path) for each in diagnosis.symptoms] == [
        ("ruff-format", "a.py"),
        ("ruff-format", "c/d.py"),
    ]
    assert diagnosis.complete


def test_a_syntax_error_is_no_finding_for_a_recipe(tmp_path):
    diagnosis = run(tmp_path, "ruff check", {"a.py": "a = = 1\n"})
    assert {(each.failure_class, each.rule) for each in diagnosis.symptoms} == {("build", "syntax-error")}


@pytest.mark.parametrize(
    ("log", "rule"),
    [
        ("Would reformat: src/a.py\n1 file would be reformatted, 2 files already formatted\n", "ruff-format"),
        ("would reformat /repo/src/a.py\n\nOh no! 💥 💔 💥\n1 file would be reformatted.\n", "black"),
    ],
)
def test_older_ruff_and_black(log, rule):
    diagnosis = diagnose(log.encode(), exit_code=1, root="/repo")
    assert (findings(diagnosis), diagnosis.complete) == ([(rule, None, "src/a.py", None)], True)


def test_totals_that_disagree_make_it_incomplete():
    assert not diagnose(b"a.py:1:8: F401 `os` imported but unused\nFound 2 errors.\n", exit_code=1).complete


def test_mypy(tmp_path):
    files = {"a.py": 'a: int = "one"\nreveal_type(a)\n'}
    plain, pretty = (run(tmp_path, f"mypy {option} a.py", files) for option in ("", "--pretty"))
    assert findings(plain) == findings(pretty) == [("mypy", "assignment", "a.py", 1)]
    assert signatures(plain) == signatures(pretty)
    assert plain.complete and pretty.complete


def test_tsc(tmp_path):
    files = {"a.ts": 'const a: number = "one";\nconst f: (a: string) => void = (a: number) => {};\n'}
    plain, pretty = (run(tmp_path, f"tsc --noEmit --lib es5 --pretty {on} a.ts", files) for on in ("false", "true"))
    assert findings(plain) == findings(pretty) == [("tsc", "TS2322", "a.ts", 1), ("tsc", "TS2322", "a.ts", 2)]
    assert signatures(plain) == signatures(pretty)
    assert plain.complete and pretty.complete


def test_eslint_warnings_count_only_when_they_fail_the_run(tmp_path):
    config = 'export default [{ rules: { "no-undef": "error", "no-var": "warn" } }];'
    errors = run(tmp_path, "eslint .", {"eslint.config.mjs": config, "a.js": "var a;\na = b;\n"})
    assert (findings(errors), errors.complete) == ([("eslint", "no-undef", "a.js", 2)], True)
    warnings = run(tmp_path, "eslint --max-warnings 0 .", {"a.js": "var a;\n"})
    assert (findings(warnings), warnings.complete) == ([("eslint", "no-var", "a.js", 1)], True)


@pytest.mark.parametrize("option", ["--check", "-l"])
def test_prettier(tmp_path, option):
    diagnosis = run(tmp_path, f"prettier {option} .", {"a.js": "a  ()\n", "b.js": "b();\n", "c/d.json": "{  }"})
    assert findings(diagnosis) == [("prettier", None, "a.js", None), ("prettier", None, "c/d.json", None)]
    assert diagnosis.complete


def test_file_names_among_other_output_are_not_a_formatters():
    diagnosis = diagnose(b"These files lack a licence:\nmain.go\nindex.js\n", exit_code=1)
    assert [symptom.rule for symptom in diagnosis.symptoms] == ["generic-error"]


def test_any_tool_that_prints_places():
    diagnosis = diagnose(b"a.c:3:1: warning: unused\na.c:7:5: error: expected ';'\n", exit_code=1)
    assert findings(diagnosis) == [("located-error", None, "a.c", 7)]
    assert diagnosis.symptoms[0].failure_class == "build"
