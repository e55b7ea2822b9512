"""Edits to CI, task files, settings and suppression comments that make a project check less."""

from collections.abc import Sequence

from ci_resolver.domain.files import Files
from ci_resolver.domain.findings import Edit, Finding
from ci_resolver.guard.automation import suppressions
from ci_resolver.project import configuration
from ci_resolver.project.paths import is_inert

__all__ = ["findings"]


def findings(edits: Sequence[Edit], before: Files, after: Files) -> list[Finding]:
    edits = [edit for edit in edits if not is_inert(edit.path)]
    found = [finding for edit in edits for finding in suppressions.added(edit)]
    # The parsers take longer to import than most commits take to judge.
    if with_commands := [
        edit for edit in edits if configuration.runner_of(edit.path) or configuration.runner_of(edit.base_path)
    ]:
        from ci_resolver.guard.automation import losses, privilege

        found += losses.findings(with_commands, before, after)
        workflows = [edit for edit in with_commands if configuration.runner_of(edit.path) in ("github", "gitlab")]
        found += [finding for edit in workflows for finding in privilege.added(edit, before, after)]
    if with_settings := [edit for edit in edits if configuration.tool_of(edit.path) is not None]:
        from ci_resolver.guard.automation import settings

        found += settings.findings(with_settings, before)
    return sorted({finding.id: finding for finding in found}.values(), key=lambda finding: (finding.path, finding.line))
