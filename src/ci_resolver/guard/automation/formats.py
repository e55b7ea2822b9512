"""Any settings file as a flat list of dotted keys and values."""

import configparser
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/|\#[^\n]*)|(?P<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)
    |(?P<word>[\w@$.-]+)|(?P<mark>[\[\]{}(),;\n])""",
    re.VERBOSE | re.DOTALL,
)
_XML = re.compile(r"<!--.*?-->|<(/?)([\w.:-]+)([^<>]*?)(/?)>|<[^<>]*>|([^<]+)", re.DOTALL)
_CODE = (".js", ".cjs", ".mjs", ".ts", ".mts", ".cts", ".json", ".jsonc", ".gradle", ".kts", ".rb", ".py", "Rakefile")
_INI = (".ini", ".cfg", ".flake8", ".coveragerc", "pylintrc", "config")
_WHOLE_LINES = re.compile(r"addopts|filterwarnings|exclude_(?:lines|also)")

Pairs = Iterator[tuple[tuple[str, ...], str]]


@dataclass(frozen=True)
class _OneFile:
    paths: tuple[str]
    source: str

    def read(self, path: str) -> str | None:
        return self.source


def pairs(path: str, source: str) -> Pairs:
    """One pair for each item of a list. Raises ValueError if the file is not in its format."""
    if path.endswith(".toml"):
        return _flattened(tomllib.loads(source), ())
    if path.endswith("ignore"):
        return ((("paths",), line.strip()) for line in source.split("\n") if line.strip()[:1] not in ("", "#", "!"))
    if path.endswith((".rspec", ".opts")):
        return iter([(("addopts",), source)])
    if path.endswith(_INI):
        return _ini(source)
    if path.endswith((".xml", "proj", ".props", ".targets")):
        return _xml(source)
    if path.endswith((*_CODE, ".simplecov")) or source.lstrip().startswith(("{", "/")):
        return _code(source)
    from ci_resolver.project.ci.document import load  # YAML is slow to import

    return _flattened(load(_OneFile((path,), source), path), ())


def _flattened(value: object, key: tuple[str, ...]) -> Pairs:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, (*key, str(name)))
    elif isinstance(value, list):
        for inner in value:
            name = inner.get("name") if isinstance(inner, dict) else None
            yield from _flattened(inner, (*key, str(name)) if name else key)
    elif value is not None:
        yield key, str(value).lower() if isinstance(value, bool) else str(value)


def _ini(source: str) -> Pairs:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    try:
        parser.read_string(f"[root]\n{source}")
    except (configparser.Error, AttributeError) as error:
        raise ValueError("not an INI file") from error
    for section in parser.sections():
        for name, value in parser.items(section):
            items = (value or "").split("\n") if _WHOLE_LINES.fullmatch(name) else re.split(r"[,\s]+", value or "")
            for item in filter(None, items):
                yield (*section.split(":"), name), item.lower() if item in ("True", "False") else item


def _xml(source: str) -> Pairs:
    stack: list[str] = []
    for closes, name, attributes, is_empty, content in _XML.findall(source):
        if content.strip():
            yield from ((tuple(stack), item) for item in re.split(r"[;,\s]+", content) if item)
            if stack[-2:] == ["plugin", "artifactId"]:
                stack[-2] = content.strip()  # what follows belongs to this plugin
        elif closes:
            stack = stack[:-1]
        elif name:
            yield from (((*stack, name, key), value) for key, value in re.findall(r'(\w+)="([^"]*)"', attributes))
            stack += [] if is_empty else [name]


def _code(source: str) -> Pairs:
    """Literals in JSON, JavaScript, Gradle, Ruby or Python, under the names that lead to them."""
    outer: list[tuple[tuple[str, ...], tuple[str, ...], str]] = []
    scope: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    for token in _TOKEN.finditer(source):
        written = token[0]
        if token.lastgroup == "comment":
            continue
        if written in "[{(":
            outer.append((scope, names, written))
            scope, names = (*scope, *names), ()
        elif written in "]})":
            scope, names, opener = outer.pop() if outer else ((), (), "")
            names = names if opener == "(" else ()
        elif token.lastgroup == "mark":
            awaits_value = written == "\n" and source[token.start() - 1] in (":", "=")
            names = names if awaits_value else ()
        elif re.match(r"\s*:(?!\w)|:", source[token.end() : token.end() + 3]) and not _is_branch(source, token.start()):
            names = (*names, written.strip("\"'"))
        elif token.lastgroup == "string" or re.fullmatch(r"-?[\d.]+|true|false|True|False", written):
            yield (*scope, *names), written[1:-1] if token.lastgroup == "string" else written.lower()
        else:
            names = (*names, written)


def _is_branch(source: str, position: int) -> bool:
    """The first value of `a ? b : c` is no key."""
    return source[max(position - 3, 0) : position].rstrip().endswith("?")
