"""What a file is for, judged by its path."""

import re

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__snapshots__|__mocks__|specs?|testdata|e2e)/"
    r"|(^|/)(test_[^/]*\.py|tests?\.[cm]?[jt]s|tests\.py|conftest\.py)$"
    r"|[._-](test|spec)\.\w+$"
)
_PROSE = re.compile(r"\.(md|rst|adoc)$|(^|/)(README|LICEN[CS]E|CHANGELOG|CHANGES|AUTHORS|NOTICE|NOTES)(\.txt)?$")


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None and not is_test(path)


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    *folders, name = path.split("/")
    stem = name.split(".")[0]
    return folders[-1] if folders and stem in ("__init__", "index", "mod") else stem
