"""The default branch's code and how often each file changed, from git's objects alone."""

from collections import Counter
from datetime import datetime, timedelta

from ci_resolver.domain.sweep import Sources
from ci_resolver.sweep.findings.gaps import HISTORY_DAYS, is_code
from ci_resolver.workspace.git import Git, line_joined

_MOST_COMMITS = 5000
_MOST_BYTES = 100 << 20


def read_sources(git: Git, tip: str, now: datetime) -> tuple[Sources, list[str]]:
    """And what could not be read."""
    unread = []
    since = f"--since={(now - timedelta(days=HISTORY_DAYS)).isoformat(timespec='seconds')}"
    commits = git.text("rev-list", "--no-merges", since, f"-{_MOST_COMMITS}", tip).split()
    listing = line_joined(commits)
    changes = Counter(git.fields("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", stdin=listing))
    if len(commits) == _MOST_COMMITS:
        unread.append(f"Only the newest {_MOST_COMMITS} commits were counted as changes.")
    if git.is_shallow():
        unread.append("This clone is shallow, so files may have changed more often than it shows.")
    records = (record.split("\t", 1) for record in git.fields("ls-tree", "-r", "-l", "-z", "--full-tree", tip))
    entries = {path: about.split() for about, path in records}
    code = {path: (blob, int(size)) for path, (_, _, blob, size) in entries.items() if is_code(path) and size.isdigit()}
    if sum(size for _, size in code.values()) > _MOST_BYTES:
        unread.append(f"There is over {_MOST_BYTES >> 20} MB of code, so files that no test reaches were not sought.")
        return Sources(entries.keys(), changes), unread
    contents = git.blobs([blob for blob, _ in code.values()])
    texts = {path: data.decode(errors="replace") for path, data in zip(code, contents, strict=True)}
    return Sources(entries.keys(), changes, texts), unread
