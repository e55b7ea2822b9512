"""Finding a repository's default branch from what its clone holds, with no network."""

from ci_resolver.workspace.git import Git

FIX_BRANCHES = "ci-resolver/fix-"
_NEVER_TOPICS = ("main", "master")
_USUAL_DEFAULTS = (*_NEVER_TOPICS, "trunk", "develop")


def remote_names(git: Git) -> list[str]:
    return sorted(git.text("remote").split(), key=lambda remote: remote != "origin")


def default_branches(git: Git, current: str | None, *, as_base: bool) -> list[str]:
    """The default branch's remote and local copies. Either may be behind the other."""
    listing = git.text("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    targets = dict(line.split(" ") for line in listing.split("\n") if line)
    remotes = remote_names(git)
    # A clone's remote HEAD is whatever its source had checked out, which may be this very branch.
    announced = [
        name
        for remote in remotes
        if (name := targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix(f"refs/remotes/{remote}/"))
    ]
    configured = git.maybe("config", "init.defaultBranch")
    local = {ref.removeprefix("refs/heads/") for ref in targets if ref.startswith("refs/heads/")}
    is_alone = {name for name in local if not name.startswith(FIX_BRANCHES)} == {current}
    only = [current] if current and is_alone and not git.is_shallow() else []
    others = [name for name in announced if name != current or name in _USUAL_DEFAULTS]
    for name in (*others, *filter(None, [configured]), *_USUAL_DEFAULTS, *only):
        copies = [f"{remote}/{name}" for remote in remotes if f"refs/remotes/{remote}/{name}" in targets]
        if name in local and not (copies and name == current):
            copies.append(name)
        is_own_base = as_base and name == current and name not in (*_NEVER_TOPICS, configured)
        if copies and not (is_own_base and _may_be_a_topic(git, name, remotes, announced)):
            return copies
    return []


def _may_be_a_topic(git: Git, branch: str, remotes: list[str], announced: list[str]) -> bool:
    """Whether the default branch could be one that was never fetched."""
    if not remotes:
        return False
    if branch not in announced[:1]:
        began_here = "commit (initial)" in (git.maybe("reflog", "--format=%gs", f"refs/heads/{branch}") or "")
        return not began_here
    if "*" in (git.maybe("config", "--get-all", f"remote.{remotes[0]}.fetch") or ""):
        return False
    # A forge's HEAD is its default branch. A folder's need not be, and a folder can be asked what else it has.
    offline = git.with_env(GIT_ALLOW_PROTOCOL="file")
    heads = (offline.maybe("ls-remote", "--heads", "--", remotes[0]) or "").splitlines()
    return sum(FIX_BRANCHES not in head for head in heads) > 1
