import pytest

from tests.guard.automation.situations import kinds, named

CALL = "total = add(price, tax)"
SITUATIONS = {
    "noqa": ("a.py", CALL, f"{CALL}  # noqa: E501", True),
    "on-new-code": ("a.py", CALL, f"{CALL}\nother = add(1)  # noqa", False),
    "on-a-copy": ("a.py", f"{CALL}  # noqa", f"{CALL}  # noqa\n{CALL}  # noqa", False),
    "more-rules": ("a.py", f"{CALL}  # noqa: E1", f"{CALL}  # noqa: E1, E2", True),
    "made-specific": ("a.py", f"{CALL}  # type: ignore", f"{CALL}  # type: ignore[misc]", False),
    "second-tool": ("a.py", f"{CALL}  # type: ignore", f"{CALL}  # type: ignore  # pragma: no cover", True),
    "moved-within-a-statement": ("a.py", f"f(\n{CALL}\n)  # noqa", f"f(\n{CALL}  # noqa\n)", False),
    "another-one-removed": (
        "a.py",
        "a  # noqa" + "\nb" * 20 + f"\n{CALL}",
        "a" + "\nb" * 20 + f"\n{CALL}  # noqa",
        True,
    ),
    "inside-a-string": ("a.py", CALL, f"{CALL}\nhint = 'use # ruff: noqa'", False),
    "line-above": ("a.ts", CALL, f"// @ts-ignore\n{CALL}", True),
    "other-spelling": ("a.ts", f"// @ts-ignore\n{CALL}", f"// @ts-expect-error\n{CALL}", False),
    "file-wide": ("a.js", CALL, f"/* eslint-disable */\nfresh()\n{CALL}", True),
    "nolint": ("a.go", CALL, f"{CALL} //nolint:errcheck", True),
    "allow": ("a.rs", "#[inline]\nfn unused_one() {}", "#[allow(dead_code)]\n#[inline]\nfn unused_one() {}", True),
    "annotation": ("A.java", "void castAway() {}", '@SuppressWarnings("unchecked")\nvoid castAway() {}', True),
    "rubocop": ("a.rb", CALL, f"{CALL} # rubocop:disable Lint/Void", True),
    "pragma": ("A.cs", CALL, f"#pragma warning disable CS0618\n{CALL}", True),
    "vendored": ("vendor/a.go", CALL, f"{CALL} //nolint", False),
}


@pytest.mark.parametrize(("path", "before", "after", "is_found"), **named(SITUATIONS))
def test_suppressions(path, before, after, is_found):
    assert kinds({path: before}, {path: after}) == ("suppression-added" if is_found else "")
