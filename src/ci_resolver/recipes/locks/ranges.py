"""Whether a range allows a version. One that cannot be read allows all, and so excuses no move."""

import re
from collections.abc import Callable

import nodesemver
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version


def npm_range(text: str) -> Callable[[str], bool]:
    def allows(version: str) -> bool:
        if nodesemver.valid_range(text, False) is None or nodesemver.parse(version, False) is None:
            return True
        return bool(nodesemver.satisfies(version, text))

    return allows


def cargo_range(text: str) -> Callable[[str], bool]:
    """As npm's, except that commas part the bounds and a bare version is a caret."""
    return npm_range(" ".join(re.sub(r"^(?=\d[^*]*$)", "^", bound.strip()) for bound in text.split(",")))


def go_minimum(least: str) -> Callable[[str], bool]:
    """Unlike npm's `>=`, it allows any later pre-release, since that is how Go names a commit."""
    return lambda version: (
        not all(nodesemver.parse(each, False) for each in (version, least))
        or bool(nodesemver.gte(version, least, False))
    )


def python_range(text: str) -> Callable[[str], bool]:
    """PEP 440, with Poetry's alternatives, and its carets and tildes, which are npm's."""
    written = re.split(r"\|\|?", re.sub(r"(?<=[<>=~^])\s+", "", text))
    alternatives = [re.split(r"[\s,]+", each.strip()) for each in written]

    def holds(bound: str, version: str) -> bool:
        if re.match(r"\^|~(?!=)", bound):
            parsed = Version(version)
            return npm_range(bound)(f"{parsed.major}.{parsed.minor}.{parsed.micro}")
        return bound in ("", "*") or SpecifierSet(re.sub(r"^=?(?=\d)", "==", bound)).contains(version, prereleases=True)

    def allows(version: str) -> bool:
        try:
            return any(all(holds(bound, version) for bound in bounds) for bounds in alternatives)
        except (InvalidSpecifier, InvalidVersion):
            return True

    return allows
