"""Where CI installs ci-resolver from."""

import json
import re
from dataclasses import dataclass

from ci_resolver.domain.errors import InputError

GITHUB = "github.com"
# These go into YAML and a shell line unquoted, so nothing that either reads is let in.
_NAME = r"\w[\w.-]*"
_REF = r"@(?P<ref>\w[\w./+-]*)"
_SHORT = re.compile(rf"(?P<path>[\w-]+/{_NAME}){_REF}", re.ASCII)
_PATH = rf"(?P<path>{_NAME}(?:/{_NAME})*){_REF}"
_URLS = (
    re.compile(rf"(?:git\+)?https://(?P<host>{_NAME}(?::\d+)?)/{_PATH}", re.ASCII),
    re.compile(rf"(?:git\+)?ssh://git@(?P<host>{_NAME})(?::\d+)?/{_PATH}", re.ASCII),
    re.compile(rf"git@(?P<host>{_NAME}):{_PATH}", re.ASCII),
)


@dataclass(frozen=True)
class Source:
    host: str
    path: str
    ref: str

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.path}"


# No account on GitHub can have a dot in its name, so nobody can put an action there.
PLACEHOLDER = Source("example.com", "example.com/ci-resolver", "REPLACE-ME")


def source_named(text: str) -> Source:
    if source := _parsed(text):
        return source
    raise InputError(
        "usage", "--from takes OWNER/REPO@REF, or a git URL with no password, such as https://example.com/a/b.git@v1"
    )


def source_recorded(direct_url: str | None) -> Source | None:
    """From what pip wrote when it installed us."""
    record = json.loads(direct_url or "{}")
    version = record.get("vcs_info", {})
    if version.get("vcs") != "git" or "subdirectory" in record:
        return None
    return _parsed(f"{record['url']}@{version['commit_id']}")


def _parsed(text: str) -> Source | None:
    match = next(filter(None, (form.fullmatch(text) for form in (_SHORT, *_URLS))), None)
    if match is None:
        return None
    return Source(match.groupdict().get("host", GITHUB).lower(), match["path"].removesuffix(".git"), match["ref"])
