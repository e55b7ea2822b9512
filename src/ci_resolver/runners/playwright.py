"""Playwright's test runner. Its results are read from JUnit reports."""

from ci_resolver.domain.findings import FindingKind as Kind
from ci_resolver.domain.weakening import Move, Setting
from ci_resolver.runners.protocol import Runner


class Playwright(Runner):
    name, language = "playwright", "javascript"
    commands = ("playwright test",)
    fail_fast = r"-x|--max-failures(=\d+)?"
    settings_files = r"(?:playwright|cypress)\.config\.[\w.]+"
    weak_settings = (
        Setting(
            name, "ignore|exclude|testignore|grep|grepinvert|excludespecpattern", Move.GROWS, Kind.TESTS_DESELECTED
        ),
    )


RUNNER = Playwright()
