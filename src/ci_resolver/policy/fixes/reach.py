"""What an agent in each role may change. It is judged on the diff, whatever the agent says."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ci_resolver.domain.agents import Role
from ci_resolver.domain.change import Change
from ci_resolver.domain.findings import ONLY_INTENT_CAN_TELL, Finding
from ci_resolver.domain.fixes import Ruling
from ci_resolver.domain.policy import Owner
from ci_resolver.project.paths import is_build_file, is_ci_file, is_lock_file, is_test_or_fixture
from ci_resolver.settings import FILE_NAME
from ci_resolver.settings.patterns import matcher

# Besides CI files. Git's own files decide what a diff shows; the others instruct or permit other agents.
_NEVER = re.compile(
    rf"(^|/)({re.escape(FILE_NAME)}|CODEOWNERS|\.git(attributes|modules|ignore)|\.pre-commit-config\.yaml)$"
    r"|^\.(husky|githooks|claude|codex|cursor|gemini)/",
    re.IGNORECASE,
)


def is_out_of_reach(path: str, protected: Sequence[str]) -> bool:
    return matcher(*protected)(path) or is_ci_file(path) or _NEVER.search(path) is not None


@dataclass(frozen=True)
class Reach:
    role: Role
    change: Change
    protected: Sequence[str]
    existing: Collection[str]  # the files that were there before the agent
    scripts: Collection[str] = ()  # those that the checks' commands name

    def in_words(self, *, test_first: bool = False) -> list[str]:
        own = {
            Role.QA: "You may edit only tests, fixtures, and build files that the Change touched.",
            Role.BUILDER: "You may not edit or delete existing tests or fixtures. You may add test files.",
            Role.RESOLVER: "You may edit either the code or, where you find it wrong, a test; not both.",
        }
        if self.role not in own:
            return ["You change nothing."]
        first = "First write the defect as a test in a new file. It has to fail without your fix, and pass with it."
        return [
            own[self.role],
            *[first] * test_first,
            "You may not edit CI files, ci-resolver.toml, CODEOWNERS, hooks, git's own files or a check's script"
            + "".join(f", or {pattern}" for pattern in self.protected)
            + ". If a fix needs one, change nothing and say so.",
            "You may not skip, delete or loosen a test, suppress a finding, or treat a test's input specially.",
            "An edit counts only if the checks' own commands then pass. If it breaks a limit, none of it is kept.",
        ]

    def refuses(self, path: str) -> str | None:
        is_test = is_test_or_fixture(path)
        if is_out_of_reach(path, self.protected):
            return f"{path} is out of every agent's reach"
        if path in self.scripts and not is_test and not self._broke(path):
            return f"{path} is what a check runs"
        if self.role is Role.BUILDER and is_test and path in self.existing:
            return f"the builder may not edit existing tests, and {path} is one"
        if self.role is Role.QA and not is_test and not self._broke(path):
            return f"QA edits only tests, fixtures and build files that the Change touched, and {path} is none"
        return None

    def objection(self, paths: Sequence[str], rulings: Sequence[Ruling], findings: Sequence[Finding]) -> str | None:
        """`findings` are the guard's on the agent's diff."""
        if refusal := next(filter(None, map(self.refuses, paths)), None):
            return refusal
        owners = {ruling.owner for ruling in rulings}
        may_edit_tests = Owner.TEST in owners
        for path in paths if self.role is not Role.BUILDER else ():
            if is_test_or_fixture(path):
                if not may_edit_tests and (self.role is Role.QA or path in self.existing):
                    return f"it edited {path} without finding any test wrong"
            elif self.role is Role.QA and Owner.CHANGE not in owners:
                return f"it edited {path} without finding a build file at fault"
        if self.role is Role.RESOLVER and may_edit_tests and not all(map(is_test_or_fixture, paths)):
            return "it edited both the tests and the code that they check"
        for finding in findings:
            if not (may_edit_tests and finding.kind in ONLY_INTENT_CAN_TELL):
                return flagged(finding)
        return None

    def _broke(self, path: str) -> bool:
        """A build file that the Change touched, or the lock file beside one."""
        folders = {other.rpartition("/")[0] for other in self.change.paths if is_build_file(other)}
        if path in self.change.paths:
            return is_build_file(path) or is_lock_file(path) or (path in self.scripts and self.role is not Role.QA)
        return is_lock_file(path) and path.rpartition("/")[0] in folders


def flagged(finding: Finding) -> str:
    return f"the guard flagged it ({finding.kind}, {finding.path}:{finding.line}): {finding.message}"
