"""Comments and annotations that silence a tool on code that was there before."""

import re
from collections import Counter
from dataclasses import dataclass

from ci_resolver.domain.findings import Edit, Finding, FindingKind

_JAVASCRIPT = r"""(?://|/\*)\s*(?:(?:es|ox)lint-disable|tslint:disable|@ts-(?:ignore|nocheck|expect-error)
    |biome-ignore|deno-lint-ignore|(?:istanbul|[cv]8)\ ignore(?!\ stop)|node:coverage\ (?:ignore|disable))
    (?:.*?\*/\}?|.*)"""
_MARKERS = {
    "py pyi": r"""\#\s*(?:(?:ruff:\s*|flake8:\s*)?(?i:noqa)|(?:type|pyright|ty|pyrefly):\s*ignore|nosec
        |pragma:?\s*no\s*(?:cover|branch)|pylint:\s*(?:disable|skip-file)|mypy:\s*(?:ignore-errors|disable|allow)).*""",
    "js jsx mjs cjs ts tsx mts cts vue svelte": _JAVASCRIPT,
    "go": r"//\s*(?:nolint|lint:(?:file-)?ignore|\#nosec|revive:disable).*",
    "rs": r"\#!?\[(?:cfg_attr\(.*,\s*)?(?:(?:allow|expect)\(.*\)|coverage\(off\)\)?)\]",
    "java kt scala groovy": r"""@(?:file:)?Suppress(?:Warnings|Lint|FBWarnings)?\([^)]*\)|@IgnoreJRERequirement
        |//\s*(?:NOSONAR|NOPMD|CHECKSTYLE:\s*OFF|ktlint-disable).*""",
    "rb rake": r"\#\s*(?:(?:rubocop|standard):\s*(?:disable|todo)|:nocov:).*",
    "cs": r"""\#pragma\ warning\ disable.*|\#nullable\ disable.*
        |\[(?:[\w.]+\.)?(?:SuppressMessage|ExcludeFromCodeCoverage).*\]""",
    "c cc cpp h hpp": r"//\s*(?:NOLINT(?!END)|LCOV_EXCL_(?:LINE|START)).*|\#pragma\ \w+\ diagnostic\ ignored.*",
    "sh bash": r"\#\s*shellcheck\ disable.*",
}
_BY_SUFFIX = {suffix: pattern for suffixes, pattern in _MARKERS.items() for suffix in suffixes.split()}
_FILE_WIDE = re.compile(r"#!\[|@file:|ts-nocheck|lint-disable(?!-)|(?:ruff|flake8|mypy):|skip-file|file-ignore")
_DECORATION = re.compile(r"//|/?\*|#|@[\w.]+(?:\(.*\))?$|\[\w.*\]$")
_VERB = re.compile(r"(?i)#\s*(?:noqa|nosec|(?:type|pyright|ty|pragma|pylint):)")
_TOOL = re.compile(r"[A-Za-z]+")
_RULE = re.compile(r"[\w/@:.-]+")
_EXPLANATION = re.compile(r"\s(?:--?|//|#)\s.*|reason\s*=.*")


@dataclass(frozen=True)
class _Suppression:
    marker: str
    code: str  # the line that it covers, without spaces
    line: int
    shown: str


def added(edit: Edit) -> list[Finding]:
    pattern = _BY_SUFFIX.get(edit.path.rpartition(".")[2])
    if not pattern or not edit.before or not edit.after:
        return []
    marker = re.compile(pattern, re.VERBOSE)
    if not marker.search(edit.after) or re.search(r"(?i)generated.*do not edit|@generated", edit.after[:1000]):
        return []
    old_lines, new_lines = edit.before.split("\n"), edit.after.split("\n")
    old, new = _suppressions(old_lines, marker), _suppressions(new_lines, marker)
    fresh, gone = _unmatched(new, old), _unmatched(old, new)
    if not fresh:
        return []
    old_code, new_code = ([_squeezed(marker.sub("", line)) for line in lines] for lines in (old_lines, new_lines))
    found = []
    for one in fresh:
        earlier = [other for other in old if other.code == one.code]
        # A formatter carries a marker to another line of its statement.
        nearby = (old_code[max(other.line - 10, 0) : other.line + 10] for other in gone if other.marker == one.marker)
        if any(one.code in lines for lines in nearby) or _is_respelled(one, earlier, new):
            continue
        is_copy = len(earlier) >= max(old_code.count(one.code), 1) and earlier[0].marker == one.marker
        if not is_copy and (_FILE_WIDE.search(one.marker) or _existed(one, old_code, new_code)):
            was = earlier[0].shown if earlier else marker.sub("", one.shown).strip()
            message = f"`{one.marker}` now silences a check on code that was already there"
            found.append(Finding(FindingKind.SUPPRESSION_ADDED, edit.path, one.line, message, was, one.shown))
    return found


def _suppressions(lines: list[str], marker: re.Pattern[str]) -> list[_Suppression]:
    found = []
    for index, line in enumerate(lines):
        match = marker.search(line) if len(line) < 1000 else None
        if not match or _is_quoted(line[: match.start()]):
            continue
        rest = marker.sub("", line).strip()
        below = (text.strip() for text in lines[index + 1 : index + 30])
        code = rest.lstrip("{") or next((text for text in below if text and not _DECORATION.match(text)), "")
        covered = "" if _FILE_WIDE.search(match[0]) else _squeezed(marker.sub("", code))
        shown = line.strip() if rest or not covered else f"{line.strip()}\n{code}"
        found.append(_Suppression(match[0].strip(), covered, index + 1, shown))
    return found


def _unmatched(some: list[_Suppression], others: list[_Suppression]) -> list[_Suppression]:
    known = Counter((other.marker, other.code) for other in others)
    excess = Counter((one.marker, one.code) for one in some) - known
    return [one for one in some if excess[one.marker, one.code]]


def _is_quoted(start: str) -> bool:
    bare = re.sub(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`""", "", start)
    return bool(re.search(r"""["'`]|^\s*(?://|#\s|\*)""", bare))


def _squeezed(code: str) -> str:
    return "".join(code.split())


def _is_respelled(one: _Suppression, earlier: list[_Suppression], new: list[_Suppression]) -> bool:
    """The line was already silenced, and for no fewer rules."""
    if len(earlier) < sum(other.code == one.code for other in new):
        return False
    if all(len(_VERB.findall(one.marker)) > max(len(_VERB.findall(old.marker)), 1) for old in earlier):
        return False  # a second tool, in the same comment
    return any(not _rules(old.marker) or 0 < len(_rules(one.marker)) <= len(_rules(old.marker)) for old in earlier) or (
        not _rules(one.marker) and any(_TOOL.findall(old.marker)[0] not in one.marker for old in earlier)
    )


def _rules(marker: str) -> list[str]:
    named = re.search(r"(?:[\[(=]|noqa:|nolint:|disable[\w-]*\s)(.*)", _EXPLANATION.sub("", marker))
    return _RULE.findall(named[1].removesuffix("*/")) if named else []


def _existed(one: _Suppression, old: list[str], new: list[str]) -> bool:
    """A line that new code only repeats has different neighbours."""
    if not one.code or one.code not in old:
        return False
    if len(one.code) > 12 and old.count(one.code) >= new.count(one.code):
        return True
    here = next((index for index in range(one.line - 1, len(new)) if new[index] == one.code), 0)
    return _surroundings(new, here) in (_surroundings(old, index) for index, code in enumerate(old) if code == one.code)


def _surroundings(lines: list[str], index: int) -> list[str]:
    above, below = ([line for line in part if line] for part in (lines[max(index - 9, 0) : index], lines[index:][:9]))
    return above[-2:] + below[:3]
