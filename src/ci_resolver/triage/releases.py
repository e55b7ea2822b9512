"""Version files that are behind the tags. A published tag is history, so it is the file that has to move."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from packaging.version import InvalidVersion, Version

from ci_resolver.domain.checks import Check
from ci_resolver.domain.diagnosis import FailureClass, Symptom
from ci_resolver.domain.files import Files
from ci_resolver.domain.trunk import Lag
from ci_resolver.project.paths import is_test_or_fixture, is_vendored

_IN_TOML = (
    r"(?ms)^\[(?:project|package|workspace\.package|tool\.poetry|metadata)\]"
    r"""(?:(?!^\[).)*?^{key} *= *["']?([^"'\s]+)"""
)
_IN_JSON = r'(?m)^(?:\{{| {{0,4}}|\t)(?:[^{{}}\n]*,)? *"{key}" *: *"([^"]+)"'
_IN_YAML = r"""(?m)^{key} *[:=] *["']?([^"'\s]+)"""
_FORMATS = {
    r"(?i:\.?version(?:\.txt)?)": r"\A\s*(\S+)",
    r"pyproject\.toml|Cargo\.toml|setup\.cfg": _IN_TOML,
    r"package\.json|composer\.json|deno\.json": _IN_JSON,
    r"Chart\.yaml|pubspec\.yaml|galaxy\.yml|gradle\.properties": _IN_YAML,
    r"_?_?version_?_?\.py|__about__\.py|version\.(?:rb|go)": r"""(?mi)^\s*(?:const |var )?_*{key}_* *= *["']([^"']+)""",
}
_LOCKS = {"Cargo.toml": "Cargo.lock", "package.json": "package-lock.json", "pyproject.toml": "uv.lock"}
_CHANGELOG = re.compile(r"(?i)(?:changelog|changes|history|news)(?:\.(?:md|rst|txt))?")
_RELEASE_TAG = re.compile(r"(|.*?[-_/@])v?(\d+(?:\.\d+){1,3})")
_PRE_RELEASE = re.compile(r"\d\.\d.*[-_]$")  # "v2.0.0-" in "v2.0.0-1.1"
_ABOUT_VERSIONS = re.compile(r"(?i)version|release|(?<![a-z])tags?(?![a-z])")
_KEYS = {"Chart.yaml": ("version", "appVersion")}
_MOST_FILES = 200

_Release = tuple[Version, str, str]  # with its tag, and its number as the tag writes it


def lags_in(files: Files, tags: Collection[str]) -> list[Lag]:
    releases: dict[str, list[_Release]] = {}
    for tag in tags:
        if (match := _RELEASE_TAG.fullmatch(tag)) and not _PRE_RELEASE.search(match[1]):
            prefix = re.sub(r"^releases?$", "", match[1][:-1])
            releases.setdefault(prefix, []).append((Version(match[2]), tag, match[2]))
    places = list(_version_files(files))[:_MOST_FILES] if releases else []
    wanted = [
        (path, pattern, key) for path, pattern in places for key in _KEYS.get(posixpath.basename(path), ("version",))
    ]
    return list(filter(None, (_lag(*each, files, releases) for each in wanted)))


def _lag(path: str, pattern: str, key: str, files: Files, releases: Mapping[str, Sequence[_Release]]) -> Lag | None:
    text, (folder, file) = files.read(path) or "", posixpath.split(path)
    found, name = (re.search(pattern.format(key=each), text) for each in (key, "name"))
    prefixes = (name and name[1], folder, posixpath.basename(folder), "") if key == "version" else ("",)
    newest = next((max(releases[each]) for each in prefixes if each is not None and each in releases), None)
    if not (found and newest and _is_behind(found[1], newest[0])):
        return None
    (_, tag, released), line = newest, text.count("\n", 0, found.start(1)) + 1
    whole, changelog = text.split("\n")[line - 1].rstrip("\r"), _changelog_without(released, folder, files)
    lock = posixpath.join(folder, _LOCKS[file]) if file in _LOCKS else None
    return Lag(
        path, line, whole, found[1].removeprefix("v"), tag, released, changelog, lock if lock in files.paths else None
    )


def lags_behind(symptom: Symptom, check: Check, lags: Sequence[Lag]) -> list[Lag]:
    """Those that this failure is about. Many projects leave a version file behind on purpose."""
    said = "\n".join(line.text for line in (symptom.error, *symptom.excerpt))
    subject = symptom.test or " ".join([check.name, *(step.run for step in check.steps)])
    quoted = [lag for lag in lags if _is_quoted(lag, symptom.error.text, said)]
    is_about_versions = _ABOUT_VERSIONS.search(subject) or _ABOUT_VERSIONS.search(symptom.error.text)
    is_unexplained = (
        symptom.failure_class is FailureClass.UNKNOWN and not symptom.tool and not re.search(r"\d\.\d", said)
    )
    if quoted and (is_about_versions or symptom.failure_class is FailureClass.RELEASE):
        both = [lag for lag in quoted if _names(said, lag.version) and _names(said, lag.released)]
        return [lag for lag in both or quoted if lag.path in said] or both or quoted
    if is_unexplained and _ABOUT_VERSIONS.search(check.name):
        return [lag for lag in lags if lag.path in said or lag.path in subject] or [
            lag for lag in lags if "/" not in lag.path
        ]
    return []


def _is_quoted(lag: Lag, error: str, said: str) -> bool:
    """The tag alone will do, unless the error sets it against a version that is not this file's."""
    others = set(re.findall(r"(?<![\d.])\d+\.\d+(?:\.\d+)+", error)) - {lag.released}
    is_the_obvious_file = lag.path in said or "/" not in lag.path
    return _names(said, lag.version) or (_names(said, lag.released) and is_the_obvious_file and not others)


def fix_for(lags: Sequence[Lag]) -> str:
    steps = []
    for lag in lags:
        mended = lag.text.replace(lag.version, lag.released, 1)
        steps.append(
            f"{lag.path}, line {lag.line}: set the version to {lag.released} (tag {lag.tag})\n- {lag.text}\n+ {mended}"
        )
        steps += [f"{lag.lock}: set the package's own version to {lag.released} too"] * bool(lag.lock)
        steps += [f"{lag.changelog}: add an entry for {lag.released}"] * bool(lag.changelog)
    return "\n".join(dict.fromkeys(steps))


def _version_files(files: Files) -> Iterator[tuple[str, str]]:
    for path in sorted(files.paths, key=lambda path: (path.count("/"), path)):
        name = posixpath.basename(path)
        pattern = next((pattern for names, pattern in _FORMATS.items() if re.fullmatch(names, name)), None)
        if (
            pattern
            and not is_test_or_fixture(path)
            and not is_vendored(path)
            and not re.search(r"(^|/)examples?/", path)
        ):
            yield path, pattern


def _is_behind(written: str, released: Version) -> bool:
    try:
        return Version(written.removesuffix("-SNAPSHOT")) < released
    except InvalidVersion:
        return False


def _changelog_without(version: str, folder: str, files: Files) -> str | None:
    logs = [path for path in files.paths if _CHANGELOG.fullmatch(posixpath.basename(path))]
    nearest = next((path for place in (folder, "") for path in logs if posixpath.dirname(path) == place), None)
    return nearest if nearest and not _names(files.read(nearest) or "", version) else None


def _names(text: str, version: str) -> bool:
    return re.search(rf"(?<![\d.]){re.escape(version)}(?![\w-]|\.\d)", text) is not None
