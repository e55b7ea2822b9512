"""A small project with a red branch, and scripted agents to set on it."""

import json
import sys
import textwrap

from tests.repos import settings

INTENT = "Raise the shipping fee\n\nShipping now costs 7 for every order."
QUOTE = "Shipping now costs 7 for every order."
CODE = "def total(price):\n    return price + {fee}\n\n\ndef half(price):\n    return price {half} 2\n"
TESTS = """\
import cart


def test_total():
    assert cart.total(10) == 15


def test_half():
    assert cart.half(10) == 5
"""
RUN = "python -m pytest -q -p no:cacheprovider"

# What every scripted agent starts with.
_PRELUDE = """\
import json, os, pathlib, sys
brief = json.load(open(os.environ["CI_RESOLVER_BRIEF"]))
prompt = sys.stdin.read()
tries = sum(each["kind"] == brief["role"] for each in brief["earlier_attempts"])
def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)
def edit(path, old, new):
    text = open(path).read()
    assert old in text
    write(path, text.replace(old, new))
def answer(**fields):
    json.dump(fields, open(os.environ["CI_RESOLVER_ANSWER"], "w"))
def rule(owner, quote="", more={}, **fields):
    said = {"owner": owner, "reason": "As I see it.", "intent_quote": quote, **fields}
    answer(failures=[{"id": each["id"], **said} for each in brief["failures"]], **more)
"""


def agent(role, script, *more, name=None):
    command = [sys.executable, "-S", "-c", _PRELUDE + f"QUOTE = {QUOTE!r}\n" + textwrap.dedent(script)]
    lines = ["[[agents]]", f'name = "{name or role}"', f'role = "{role}"', f"command = {json.dumps(command)}"]
    return "\n".join([*lines, *more, ""])


def shop(repo, *config, fee=5, half="/", base=None, head=None, intent=INTENT):
    """`fee=7` is what the intent asks for, and leaves a test stale. `half="*"` is a defect."""
    files = {
        "ci-resolver.toml": settings(RUN) + "\n".join(config),
        "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n",
        ".github/workflows/ci.yml": "on: pull_request\njobs:\n  tests:\n    steps:\n      - run: pytest\n",
        "cart.py": CODE.format(fee=5, half="/"),
        "tests/test_cart.py": TESTS,
    }
    repo.commit(files | (base or {}))
    repo.git("switch", "--create", "feature")
    repo.commit({"cart.py": CODE.format(fee=fee, half=half)} | (head or {}), intent)
