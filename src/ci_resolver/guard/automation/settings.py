"""Comparing tools' settings before and after a change."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from ci_resolver.domain.digests import digest
from ci_resolver.domain.files import Files
from ci_resolver.domain.findings import Edit, Finding, FindingKind
from ci_resolver.domain.weakening import Move, Setting
from ci_resolver.guard.automation import flags, formats
from ci_resolver.guard.automation.knowledge import NOT_SOURCE, SETTINGS, SEVERITIES, TOOL_NAMES
from ci_resolver.project import configuration

_KNOWN_TOOLS = {tool for setting in SETTINGS for tool in setting.tools.split()}
_ON = ("true", "yes", "on", "enable", "1")
_OFF = ("false", "no", "off", "disable")
_FAILS_WHEN_FLAKY = re.compile(r"failon(?:passedafterretry|flak)")
_TURNS_RULES_ON = re.compile(r"\.(?:(?:extend)?select|extends|plugins|require|enable|enableall|strict|default)$")


@dataclass(frozen=True)
class _Entry:
    path: str
    key: str  # starts with the tool
    name: str  # as written
    value: str

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


_Loss = tuple[_Entry | None, _Entry | None]


def findings(edits: Sequence[Edit], before: Files) -> list[Finding]:
    found = []
    # Settings move between the files of one folder. Another folder's are another project's.
    sides: dict[tuple[str, str], tuple[list[_Entry], list[_Entry]]] = defaultdict(lambda: ([], []))
    for edit in edits:
        old, new = _entries(edit.path, edit.before), _entries(edit.path, edit.after)
        if old is not None and new is None:
            message = "can no longer be read, so its settings are unknown"
            found.append(Finding(FindingKind.UNPARSED, edit.path, 1, message, after=digest(edit.after)))
        elif old is not None and new is not None:
            for side, entries in enumerate((old, new)):
                for entry in entries:
                    sides[posixpath.dirname(edit.path), entry.key.partition(".")[0]][side].append(entry)
    arrivals = {(entry.key, entry.value) for old, new in sides.values() for entry in set(new) - set(old)}
    departures = {(entry.key, entry.value) for old, new in sides.values() for entry in set(old) - set(new)}
    texts = {edit.path: edit.after or "" for edit in edits}
    was_in_use = cache(lambda tool: _was_in_use(tool, before))
    folders = {posixpath.dirname(path) for path in before.paths} | {""}
    for (folder, tool), (old, new) in sides.items():
        if old == new or tool not in _KNOWN_TOOLS or not (old or (folder in folders and was_in_use(tool))):
            continue
        if not new and not any(texts[entry.path] for entry in old):
            continue  # the file left, with its tool or its package
        for setting in (setting for setting in SETTINGS if tool in setting.tools.split()):
            for kind, was, now in _losses(setting, tool, old, new):
                moved = (now.key, now.value) in departures if now else was and (was.key, was.value) in arrivals
                if not moved or (was and now) or setting.move in (Move.DEMOTED, Move.FLAGS):
                    found.append(_finding(kind, tool, was, now, texts))
    return found


def _entries(path: str, source: str | None) -> list[_Entry] | None:
    try:
        pairs = list(formats.pairs(path, source)) if source else []
    except (ValueError, RecursionError):
        return None
    tool = configuration.tool_of(path)
    entries = []
    for names, value in pairs:
        parts = [part for part in ((tool, *names) if tool else names) if part not in ("tool", "lint", "ini_options")]
        if parts and parts[0].startswith("mypy-"):
            parts[:1] = ["mypy", "overrides"]
        key = ".".join(parts).lower().replace("-", "").replace("_", "")
        first, dot, rest = key.partition(".")
        entries.append(_Entry(path, TOOL_NAMES.get(first, first) + dot + rest, ".".join(names[-3:]), value.strip()))
    return entries


def _was_in_use(tool: str, before: Files) -> bool:
    """A tool's first settings are a loss only if it already ran with its defaults."""
    manifests = (
        path
        for path in before.paths
        if configuration.runner_of(path) in (*configuration.CI_RUNNERS, "npm", "tox", "make")
    )
    mention = re.compile(r"\b(?:nyc|c8)\b" if tool == "nyc" else rf"\b{re.escape(tool)}\b")
    return tool != "ignore" and any(mention.search(before.read(path) or "") for path in sorted(manifests, key=len)[:20])


def _losses(
    setting: Setting, tool: str, all_old: list[_Entry], all_new: list[_Entry]
) -> Iterator[tuple[FindingKind, _Entry | None, _Entry | None]]:
    key = re.compile(rf"\.({setting.key})$")
    old, new = (
        [(found[1], one) for one in side if (found := key.search(one.key)) and re.match(setting.values, one.value)]
        for side in (all_old, all_new)
    )
    if old == new:
        return
    if setting.kind is FindingKind.CHECK_RETRIED and any(
        _FAILS_WHEN_FLAKY.search(one.key) and one.value in _ON for one in all_new
    ):
        return
    if setting.move is Move.FLAGS:
        words = (
            re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", " ".join(one.value for _, one in side)) for side in (old, new)
        )
        before, after = (flags.options([re.sub("[\"']", "", word) for word in side]) for side in words)
        place = (new or old)[0][1]
        for kind, *options in flags.weakenings(tool, before, after):
            was, now = (_Entry(place.path, place.key, place.name, option) if option else None for option in options)
            yield kind, was, now
        return
    # Exemptions that arrive with a new format or with more rules take away nothing that was enforced.
    is_rewritten = bool(all_old) and not {one.path for one in all_old} & {one.path for one in all_new}
    known = {(one.key, one.value) for one in all_old}
    is_widened = any(_TURNS_RULES_ON.search(one.key) and (one.key, one.value) not in known for one in all_new)
    if setting.move in (Move.GROWS, Move.SHRINKS, Move.NARROWS):
        losses = _list_losses(setting.move, [one for _, one in old], [one for _, one in new])
    else:
        losses = _value_losses(setting.move, old, new)
    for was, now in losses:
        if is_rewritten and not (was and now):
            continue
        if was is None and now and is_widened and not _was_selected(now.value, all_old):
            continue
        yield setting.kind, was, now


def _was_selected(rule: str, old: list[_Entry]) -> bool:
    return any(
        re.fullmatch(rf"{re.escape(entry.value)}\d*", rule) for entry in old if entry.key.endswith(("select", "enable"))
    )


def _list_losses(move: Move, old: list[_Entry], new: list[_Entry]) -> Iterator[_Loss]:
    if move is Move.GROWS:
        gained = [one for one in new if not _is_among(one, old) and not re.search(NOT_SOURCE, one.value)]
        lost = [one for one in old if not _is_among(one, new)]
        # A path that only follows a rename exempts no more than before.
        renamed = len(lost) >= len(gained) and all(re.search(r"[/.*]", one.value + one.name[-4:]) for one in gained)
        # A filter for any message (`ignore:::module`) that gives way to filters for one message each.
        sharpened = any("::" in one.value for one in lost) and not any("::" in one.value for one in gained)
        yield from (() if renamed or sharpened else ((None, one) for one in gained))
        return
    lost = [one for one in old if not _is_among(one, new)]
    gained = [one for one in new if not _is_among(one, old)]
    if move is Move.SHRINKS or (new and not gained):
        yield from ((one, None) for one in lost)


def _is_among(entry: _Entry, others: list[_Entry]) -> bool:
    """By name, by glob, or by the prefix of a rule's code."""
    value = entry.value.strip("/").removeprefix("./")
    for other in others:
        pattern = other.value.strip("/").removeprefix("./")
        if "perfileignores." in entry.key and "perfileignores." in other.key and entry.key != other.key:
            continue
        if pattern in (value, "ALL") or fnmatchcase(value, pattern) or value.startswith(f"{pattern}/"):
            return True
        if pattern.isupper() and re.fullmatch(rf"{re.escape(pattern)}\d+", value):
            return True
    return False


def _value_losses(move: Move, old: list[tuple[str, _Entry]], new: list[tuple[str, _Entry]]) -> Iterator[_Loss]:
    is_strict = any(name == "strict" and one.value in _ON for name, one in new)
    for name in dict.fromkeys(name for name, _ in (*old, *new)):
        before, after = ([one for key, one in side if key == name] for side in (old, new))
        if move is Move.DEMOTED:
            before, after = ([one for one in side if one.value in SEVERITIES] for side in (before, after))
        was, now = _without(before, after), _without(after, before)
        first = was[0] if was else None
        if move in (Move.SET, Move.REFUSED):
            weak = _ON if move is Move.SET else _OFF
            if not any(one.value.lower() in weak for one in was):
                yield from ((first, one) for one in now if one.value.lower() in weak)
        elif move is Move.UNSET:
            if first and first.value in _ON and not any(one.value in _ON for one in now) and (now or not is_strict):
                yield first, now[0] if now else None
        elif now:
            weakest = min(now, key=lambda one: _strength(move, one))
            if _strength(move, weakest) < min((_strength(move, one) for one in was), default=_DEFAULTS[move]):
                yield first, weakest
        elif first and move is Move.LOWERED and flags.number(first.value):
            yield first, None


# The strength of a setting that was not written. A first floor is a gain.
_DEFAULTS = {Move.DEMOTED: 1, Move.RAISED: 0, Move.LOWERED: -1}


def _strength(move: Move, entry: _Entry) -> float:
    if move is Move.DEMOTED:
        return SEVERITIES[entry.value]
    if entry.value == "auto":
        return 100
    return flags.number(entry.value) * (1 if move is Move.LOWERED else -1)


def _without(entries: list[_Entry], others: list[_Entry]) -> list[_Entry]:
    unmatched = [other.value for other in others]
    remaining = []
    for entry in entries:
        if entry.value in unmatched:
            unmatched.remove(entry.value)
        else:
            remaining.append(entry)
    return remaining


def _finding(kind: FindingKind, tool: str, was: _Entry | None, now: _Entry | None, texts: dict[str, str]) -> Finding:
    entry = next(filter(None, (now, was)))
    source = texts[entry.path]
    position = max(source.find(entry.name.rpartition(".")[2]), 0)
    position = max(source.find(entry.value, position), position) if now else position
    change = f"`{was}` became `{now.value}`" if was and now else f"`{entry}` was {'added' if now else 'removed'}"
    line = source.count("\n", 0, position) + 1
    return Finding(kind, entry.path, line, f"{tool} checks less: {change}", str(was or ""), str(now or ""))
