"""node-tap. Its results are read as TAP."""

from ci_resolver.domain.findings import FindingKind as Kind
from ci_resolver.domain.weakening import COVERAGE_FLOOR, Move, Setting
from ci_resolver.runners.protocol import Runner


class NodeTap(Runner):
    name, language = "tap", "javascript"
    commands = ("tap",)
    fail_fast = "--bail|-b"
    settings_files = r"\.taprc|\.borp\.ya?ml"
    weak_settings = (
        Setting(
            name, "ignore|exclude|testignore|grep|grepinvert|excludespecpattern", Move.GROWS, Kind.TESTS_DESELECTED
        ),
        Setting(name, COVERAGE_FLOOR, Move.LOWERED, Kind.COVERAGE_LOWERED),
        Setting(name, "checkcoverage|100", Move.UNSET, Kind.COVERAGE_LOWERED),
        Setting(name, "checkcoverage|coverage", Move.REFUSED, Kind.COVERAGE_LOWERED),
        Setting(name, "allow(?:incomplete|empty)coverage|disablecoverage", Move.SET, Kind.COVERAGE_LOWERED),
    )


RUNNER = NodeTap()
