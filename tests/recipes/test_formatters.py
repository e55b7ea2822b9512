"""Each formatter and lint fixer, with the real tool."""

import json
import os

import pytest

from tests.recipes.outcomes import attempts, fix, refusal
from tests.repos import reasons, settings
from tests.tools import need

pytestmark = pytest.mark.scenarios


def check(run, *more):
    return {"ci-resolver.toml": settings(run, *more)}


def test_isort_and_black_as_their_check_starts_them(repo, python_tool, tmp_path):
    python = python_tool("python")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "black").symlink_to("/bin/false")
    repo.env["PATH"] = f"{tmp_path / 'other'}{os.pathsep}{repo.env['PATH']}"
    run = 'cd lib && isort --profile black --check . && "$PYTHON" -m black -S --check .'
    repo.branch(
        check(run, f'env.PYTHON = "{python}"') | {"lib/b.py": ""}, {"lib/a.py": "import sys\nimport os\nX='x'\n"}
    )
    fix(repo, "isort", "black")
    assert repo.read("lib/a.py") == "import os\nimport sys\n\nX = 'x'\n"


def test_eslint_and_then_prettier_from_the_scripts_of_a_package_in_a_folder(repo):
    need("eslint")
    scripts = {"lint": "eslint -c rules.mjs src && prettier --single-quote --check src"}
    base = check("npm --prefix web run lint") | {
        "web/package.json": json.dumps({"scripts": scripts}),
        "web/rules.mjs": "export default [{rules: {curly: 'error'}}];\n",
        "web/src/b.js": "",
    }
    repo.branch(base, {"web/src/a.js": "if (a) b('c');\n"})
    fix(repo, "eslint", "prettier")
    assert repo.read("web/src/a.js") == "if (a) {\n  b('c');\n}\n"


def test_biome_makes_only_its_safe_fixes(repo):
    need("biome")
    source = 'import {z} from "./z";\nimport {b} from "./b";\nif (z) {b()}\ndebugger;\n'
    repo.branch(check("biome ci --indent-style=space ."), {"a.js": source})
    result = repo.resolve("--apply")
    assert (result["verdict"], attempts(result)) == ("CODE CHANGE NEEDED", [("biome", "verified")])
    assert repo.read("a.js").startswith('import { b } from "./b";\nimport { z } from "./z";\n')
    assert repo.read("a.js").endswith("if (z) {\n  b();\n}\ndebugger;\n")


@pytest.mark.parametrize("run", ["cargo fmt --all -- --check", "rustfmt --edition 2021 --check src/lib.rs"])
def test_rustfmt_knows_the_edition_and_leaves_other_modules_alone(repo, run):
    need("rustfmt")
    base = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "mod old;\n",
        "src/old.rs": "fn  old(){}\n",
    }
    repo.branch(check(run) | base, {"src/lib.rs": "mod old;\nasync  fn new(){}\n"})
    assert reasons(fix(repo, "rustfmt")) == ["pre-existing"]
    assert (repo.read("src/lib.rs"), repo.read("src/old.rs")) == ("mod old;\nasync fn new() {}\n", "fn  old(){}\n")


def test_clang_format_in_the_version_that_the_checks_setup_installs(repo, python_tool):
    setup = f"mkdir tools && ln -s {python_tool('clang-format')} tools/clang-format-15"
    run = "git ls-files '*.c' | xargs -r tools/clang-format-15 --style=WebKit --dry-run -Werror"
    repo.branch(check(run, f"setup = {json.dumps(setup)}"), {"a.c": "int  main( ){return 0;}\n"})
    fix(repo, "clang-format")
    assert repo.read("a.c") == "int main() { return 0; }\n"


def hooks(**entries):
    listed = [{"id": name, "name": name, "entry": entry, "language": "system"} for name, entry in entries.items()]
    config = {"repos": [{"repo": "local", "hooks": [hook | {"files": r"\.py$"} for hook in listed]}]}
    return check("pre-commit run --all-files --show-diff-on-failure") | {".pre-commit-config.yaml": json.dumps(config)}


def test_pre_commit_runs_the_hooks_that_changed_files(repo, python_tool):
    python_tool("pre-commit")
    base = hooks(trim="trailing-whitespace-fixer", end="end-of-file-fixer", black="black -q", passes="true")
    repo.branch(base, {"a.py": "X=1  ", "b.py": "Y=2\n"})
    assert fix(repo, "pre-commit")["gate"]["satisfied"]
    assert (repo.read("a.py"), repo.read("b.py")) == ("X = 1\n", "Y = 2\n")


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("ruff check --select F401 --add-noqa", "the hook quiet adds suppressions"),
        ("sed -i -e 's/os$/os  # noqa/'", "it added a suppression to a.py"),
    ],
)
def test_a_hook_that_adds_suppressions_is_no_fixer(repo, python_tool, entry, reason):
    python_tool("pre-commit")
    repo.branch(hooks(quiet=entry), {"a.py": "import os\n"})
    assert refusal(repo) == reason
