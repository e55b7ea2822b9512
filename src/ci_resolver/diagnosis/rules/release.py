"""Publishing, and checks that a release keeps its promises."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "already-published",
        Class.RELEASE,
        Kind.CAUSE,
        r"""[Cc]annot publish over (?:the )?previously published|\bEPUBLISHCONFLICT\b|400 (?:Client Error: )?File already exists|^\s*File already exists(?:\. See| \(')|crate (?:version )?\S+ (?:is already uploaded|already exists on)|Repushing of gem versions is not allowed|Repository does not allow updating assets|409 \(Conflict.*already exists|^fatal: tag '.*' already exists|tag already exists in the remote|Release\.tag_name already exists|"already_exists","field":"tag_name"|[Vv]ersion \S+ (?:is already|has already been) (?:published|released)"""
        r"|Cannot publish over existing version|This filename has already been used|[Aa] release with the same tag name already exists"
        r"|cannot be overwritten because the (?:repository|tag) is immutable|Component with package url.* already exists",
        matches=(
            "npm error You cannot publish over the previously published versions: 1.2.0.",
            "a release with the same tag name already exists: v1.2.0",
            "The image tag 'v1' already exists and cannot be overwritten because the repository is immutable.",
        ),
        ignores=("Layer already exists",),
        advice="Raise the version, or skip publishing one that is already out.",
    ),
    Rule(
        "tag-disagrees",
        Class.RELEASE,
        Kind.CAUSE,
        r"\b(?:[Tt]ag|TAG)\b.*(?:does not|doesn't) match.*\b[Vv]ersion|\b[Vv]ersion\b.*(?:does not|doesn't) match.*\b[Tt]ag\b|git tag \S+ was not made against commit",
        matches=("Tag v1.2.0 does not match package version 1.1.0",),
        ignores=("Tag v1.2.0 matches package version 1.2.0",),
        advice="Make the version file and the tag agree.",
    ),
    Rule(
        "api-broken",
        Class.COMPATIBILITY,
        Kind.CAUSE,
        r'semver requires new (?:major|minor) version|^--- failure (?P<code>\w+): |There is at least one incompatibility|Failed to execute goal \S*(?:japicmp|revapi|clirr|animal-sniffer)|Failed binary compatibility check|API check failed for project|error (?:CP|PKV)\d+: |^Incompatible changes:|API breakage: |\.proto:\d+:\d+:(?:Previously present|Field "\d+".* changed)|^Binary compatibility problems: [1-9]|[1-9]\d* (?:backwards-incompatible|BC) changes? detected|changed the (?:public )?API signature for this project'
        r"""|^[^$+"'#]*\b(?:[1-9]\d* breaking changes? (?:found|detected)|ABI (?:compatibility )?check failed)|^Functions changes summary: [1-9]\d* Removed""",
        matches=(
            "     Summary semver requires new major version: 1 major and 0 minor checks failed",
            "Functions changes summary: 1 Removed, 0 Changed, 0 Added function",
        ),
        ignores=("     Summary no semver update required",),
        advice="Restore the interface, or declare the break as the project's policy asks.",
    ),
)
