"""What a merge needs, and the words that tie a job to it."""

from ci_resolver.forges.github.api import Api, segment
from ci_resolver.forges.github.models import Branch, Protection, Rule
from ci_resolver.forges.http import RefusedError


def contexts(name: str, app: int | None) -> tuple[str, ...]:
    """The requirements that a check of that name meets, coming from that App."""
    return tuple(dict.fromkeys((_requirement(name, None), _requirement(name, app))))


def workflow_requirement(path: str) -> str:
    return f"workflow {path.rpartition('/')[2]}"


def required(api: Api, branch: str) -> tuple[str, ...] | None:
    classic, ruled = _of_protection(api, segment(branch)), _of_rulesets(api, segment(branch))
    return None if classic is None or ruled is None else tuple(dict.fromkeys(classic + ruled))


def _requirement(name: str, app: int | None) -> str:
    name = name.replace("*", "∗")  # no wildcard on GitHub
    return f"{name} (app {app})" if app and app > 0 else name


def _of_protection(api: Api, branch: str) -> list[str] | None:
    try:
        summary = api.get(f"/branches/{branch}", Branch)
        protection = summary.protection
        if not summary.protected or protection.enabled is False:
            return []
        if protection.required_status_checks is None:  # the whole of it is only for administrators
            protection = api.get(f"/branches/{branch}/protection", Protection)
    except RefusedError as refusal:
        if refusal.status not in (403, 404):
            raise
        return [] if refusal.reason == "Branch not protected" else None
    needed = protection.required_status_checks
    if needed is None or needed.enforcement_level == "off":
        return []
    detailed = {check.context for check in needed.checks}
    plain = [_requirement(name, None) for name in needed.contexts if name not in detailed]
    return [_requirement(check.context, check.app_id) for check in needed.checks] + plain


def _of_rulesets(api: Api, branch: str) -> list[str] | None:
    """A server or a plan without rulesets requires nothing through them."""
    try:
        rules = api.listed(f"/rules/branches/{branch}", Rule) or []
    except RefusedError as refusal:
        if refusal.status not in (403, 404):
            raise
        return [] if refusal.reason.startswith("Upgrade to GitHub") else None
    needs = [rule.parameters for rule in rules if rule.parameters]
    checks = [_requirement(it.context, it.integration_id) for need in needs for it in need.required_status_checks]
    return checks + [workflow_requirement(workflow.path) for need in needs for workflow in need.workflows]
