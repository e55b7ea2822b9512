"""Whether a range allows a version. One that cannot be read allows all, and so excuses no move."""

import operator
import re
from collections.abc import Callable

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

_BOUND = re.compile(r"(\^|~>?|[<>]=?|==?)?v?([\dxX*]+(?:\.[\dxX*]+)*)(-[\w.-]+)?(?:\+[\w.-]+)?")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def python_range(text: str) -> Callable[[str], bool]:
    """PEP 440, with Poetry's carets, tildes and alternatives."""

    def holds(bound: str, version: str) -> bool:
        if re.match(r"\^|~(?!=)", bound):
            return _holds(bound, Version(version).base_version, "=")
        return bound in ("", "*") or SpecifierSet(re.sub(r"^=?(?=\d)", "==", bound)).contains(version, prereleases=True)

    def allows(version: str) -> bool:
        try:
            return any(all(holds(bound, version) for bound in bounds) for bounds in _alternatives(text))
        except (InvalidSpecifier, InvalidVersion):
            return True

    return allows


def semantic_range(text: str, bare: str) -> Callable[[str], bool]:
    """`bare` is what a version with no operator means: "=" to npm, "^" to Cargo."""
    alternatives = _alternatives(re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", text))
    return lambda version: any(all(_holds(bound, version, bare) for bound in bounds) for bounds in alternatives)


def _alternatives(text: str) -> list[list[str]]:
    return [re.split(r"[\s,]+", re.sub(r"(?<=[<>=~^])\s+", "", each).strip()) for each in re.split(r"\|\|?", text)]


def _holds(bound: str, version: str, bare: str) -> bool:
    wanted, found = _BOUND.fullmatch(bound), _BOUND.match(version)
    if not wanted or not found:
        return True
    least, have = _numbers(wanted[2]), (*_numbers(found[2]), 0, 0)
    sign = wanted[1] or ("=" if re.search("[xX*]", wanted[2]) else bare)
    # A pre-release comes before its release.
    ours, theirs = (have[: len(least)], _stage(found[3])), (least, _stage(wanted[3]))
    if sign in _ORDERINGS:
        return bool(_ORDERINGS[sign](ours, theirs))
    if sign.startswith("="):
        return ours == theirs
    fixed = next((at + 1 for at, number in enumerate(least) if number), len(least)) if sign == "^" else 2
    return ours >= theirs and ours[0][:fixed] == least[:fixed]


def _numbers(text: str) -> tuple[int, ...]:
    """As far as the first wildcard."""
    return tuple(int(part) for part in re.split("[xX*]", text)[0].split(".") if part)


def _stage(prerelease: str | None) -> tuple[bool, list[str]]:
    return prerelease is None, [part.zfill(20) if part.isdigit() else part for part in (prerelease or "").split(".")]
