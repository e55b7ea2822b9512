"""Going over past failures: what we would have said of each, and what happened next."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path

from ci_resolver.diagnosis.jobs.ended import failed_job
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import CiDetails, Purpose, Side
from ci_resolver.domain.findings import Finding, Level
from ci_resolver.domain.forge import CiJob, CiRun, ForgeKind, JobState
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import Resolution, State
from ci_resolver.ledger.database import in_memory, open_database, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.loop.act.patches import PatchExecutor
from ci_resolver.loop.loop import Loop
from ci_resolver.replay.archive import MOST_RUNS, Archive, FailedAttempt, failed_attempts, is_same_check
from ci_resolver.replay.hindsight import who_fixed, worst_first
from ci_resolver.replay.model import Fate, FixedBy, LaterOutcome, Replay, Replayed, Said
from ci_resolver.replay.past_forge import PastForge
from ci_resolver.sources.hosted.opening import Options, open_hosted_source
from ci_resolver.sources.local.inspecting import inspect_commits
from ci_resolver.sources.places import Hosted, find_place
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import Git, GitError
from ci_resolver.workspace.patches import patch_of

_COMMITS_READ_PER_RUN = 5
_MOST_LATER_COMMITS = 10

Span = tuple[str, str]  # a Change at one time: where it left its base, and its head


def replay(
    folder: Path, url: str | None, *, local: bool, days: int, limit: int, progress: Callable[[str], None]
) -> Replay:
    place, since = find_place(folder, url, local=local), datetime.now(UTC) - timedelta(days=days)
    if isinstance(place, Checkout):
        return _replay_ledger(place, since, days, limit)
    if place.address.pull is not None or place.address.run or place.address.job:
        raise InputError("bad-url", f"replay goes over a whole repository; give {place.address.repository}")
    return _replay_forge(place, since, days, limit, progress)


def _replay_forge(place: Hosted, since: datetime, days: int, limit: int, progress: Callable[[str], None]) -> Replay:
    archive = Archive(place.forge, state_home(), place.nearby, since)
    hides_retries = place.address.kind is not ForgeKind.GITHUB  # only GitHub's list of runs counts attempts
    suspects = (run for run in archive.runs if run.state is JobState.FAILED or run.attempts > 1 or hides_retries)
    commits = list(dict.fromkeys(run.commit for run in suspects if run.created >= since))
    read = commits[: limit * _COMMITS_READ_PER_RUN]
    every = (attempt for commit in read for attempt in failed_attempts(archive, commit) if attempt.ended >= since)
    attempts, failures = list(islice(every, limit + 1)), list[Replayed]()
    for attempt in attempts[:limit]:
        progress(f"Replaying {attempt.run.commit[:7]} of {attempt.ended:%Y-%m-%d}")
        failures += _replayed(archive, attempt)
    notes = ["Older runs were left out; raise --limit to see them."] * (len(attempts) > limit or read != commits)
    notes += [f"Only the newest {MOST_RUNS} runs were listed."] * (len(archive.runs) == MOST_RUNS)
    return Replay(place.address.repository, days, len(attempts[:limit]), worst_first(failures), tuple(notes))


def _replayed(archive: Archive, attempt: FailedAttempt) -> Iterator[Replayed]:
    run, pull, gaps = attempt.run, archive.pull_of(attempt.run), []
    if pull is None and not archive.is_on_default_branch(run):
        gaps.append(
            f"No open or merged pull request has this commit, so its base is taken as {archive.default_branch}."
        )
    try:
        said = _said_by_the_loop(archive, attempt)
    except (InputError, GitError) as error:
        gaps.append(f"Only its log could be read: {error.message}.")
        said = {job: _said_from_the_log(archive, job) for job in attempt.jobs}
    name = f"#{pull.number}" if pull else run.branch or "an unknown branch"
    for job, sayings in said.items():
        later = _later_on_forge(archive, run, job, attempt.ended)
        for each in sayings:
            yield Replayed(name, run.commit, job.name, attempt.ended, job.url, each, later, tuple(gaps))


def _said_by_the_loop(archive: Archive, attempt: FailedAttempt) -> dict[CiJob, list[Said]]:
    base = archive.base_at(attempt.run, attempt.ended)
    if base is None:
        is_there = archive.has(attempt.run.commit)
        raise InputError("no-base", "its commit has no base to compare with" if is_there else "its commit is gone")
    # In memory, and new each time: no replay learns from another, and the user's own database is never opened.
    ledger, options = Ledger(in_memory()), Options(run=False, wait_minutes=0)
    with tempfile.TemporaryDirectory(prefix="ci-resolver-") as scratch:
        forge = PastForge(archive, attempt, base, Path(scratch))
        with open_hosted_source(
            forge, forge.pull, ledger, Path(scratch), archive.mirror.checkout, options, lambda _: lambda _, end, __: end
        ) as opened:
            source, plan = opened.source, opened.source.about.plan
            at_once = replace(plan.policy, rerun=replace(plan.policy.rerun, backoff=0))  # the rerun is refused anyway
            source.about = replace(source.about, plan=replace(plan, policy=at_once))
            end = Loop(ledger, source, PatchExecutor(archive.git, None), longest_wait=0).run().conclusion
    ledger.engine.dispose()
    assert end is not None
    said: dict[CiJob, list[Said]] = {}
    for each in end.failures:
        for job in set(source.ci_checks.attempts.get(each.check, ())[-1:]) & set(attempt.jobs):
            said.setdefault(job, []).append(Said(each.owner, each.reason, each.symptom, end.verdict))
    return said


def _said_from_the_log(archive: Archive, job: CiJob) -> list[Said]:
    log = archive.forge.output(job, artifacts=False).log or b""
    symptoms = failed_job(log, (), CiDetails(), ())[0].symptoms if log else ()
    return [Said(Owner.UNKNOWN, "A log alone does not show whose it is.", each, None) for each in symptoms or [None]]


def _later_on_forge(archive: Archive, run: CiRun, failed: CiJob, moment: datetime) -> LaterOutcome:
    jobs, outcome, last_red = archive.jobs(run.commit), LaterOutcome(Fate.UNKNOWN), run.commit
    later = ((each, archive.jobs(each.commit)) for each in islice(archive.later_runs(run), _MOST_LATER_COMMITS))
    for then, results in chain([(run, jobs[jobs.index(failed) + 1 :])], later):
        for job in (each for each in results if is_same_check(each, failed) and each.state.is_a_result):
            if job.state is JobState.FAILED:
                outcome, last_red = LaterOutcome(Fate.STILL_FAILING, job.commit, job.url), then.commit
            elif job.run == failed.run or (then is run and not job.tests_merge):
                return LaterOutcome(Fate.PASSED_UNCHANGED, job.commit, job.url)
            elif archive.is_on_default_branch(run):
                return replace(_fix_on_default_branch(archive, run.commit, last_red, then.commit), url=job.url)
            else:
                times = (failed.started or moment, job.started or then.created)
                return replace(_fix_on_a_branch(archive, (run, then), times, failed), url=job.url)
    return outcome


def _fix_on_default_branch(archive: Archive, commit: str, last_red: str, green: str) -> LaterOutcome:
    git = archive.git
    if not (all(map(archive.has, (commit, last_red, green))) and git.commit_id(f"{commit}^")):
        return LaterOutcome(Fate.FIXED, green, fixed_by=FixedBy.UNCLEAR)
    if not git.changed_paths(commit, green):
        return LaterOutcome(Fate.PASSED_UNCHANGED, green)
    is_own = set(git.changed_paths(f"{commit}^", commit)) & set(git.changed_paths(last_red, green))
    by = FixedBy.CHANGE if is_own else FixedBy.OTHER_FILES
    return LaterOutcome(Fate.FIXED, green, fixed_by=by, weakened=_weakenings(git, last_red, green))


def _fix_on_a_branch(archive: Archive, runs: Sequence[CiRun], times: Sequence[datetime], failed: CiJob) -> LaterOutcome:
    git, heads = archive.git, [run.commit for run in runs]
    tips = [archive.base_at(run, time) or "" for run, time in zip(runs, times, strict=True)]
    forks = [tip and (git.maybe("merge-base", tip, head) or "") for tip, head in zip(tips, heads, strict=True)]
    if not all(forks):
        return LaterOutcome(Fate.FIXED, heads[1], fixed_by=FixedBy.UNCLEAR)
    old, new = tips if failed.tests_merge else forks

    def on(base: str) -> JobState | None:
        alike = (job for job in archive.jobs(base) if (job.name, job.workflow) == (failed.name, failed.workflow))
        return next((job.state for job in alike if job.state.is_a_result), None)

    # A base that was green already, or is red still, has not mended anything.
    may_explain = old != new and on(old) is not JobState.PASSED and on(new) is not JobState.FAILED
    return _fix(git, (forks[0], heads[0]), (forks[1], heads[1]), base_moved=old != new, base_may_explain=may_explain)


def _fix(git: Git, red: Span, green: Span, *, base_moved: bool, base_may_explain: bool) -> LaterOutcome:
    edited = patch_of(git, *red)[0] != patch_of(git, *green)[0]
    by = who_fixed(edited=edited, base_moved=base_moved, base_may_explain=base_may_explain)
    if not edited:
        return LaterOutcome(Fate.FIXED if by else Fate.PASSED_UNCHANGED, green[1], fixed_by=by)
    own = {*git.changed_paths(*red), *git.changed_paths(*green)}
    inherited = {each.id for each in _weakenings(git, red[0], green[0])} if red[0] != green[0] else set()
    weakened = (each for each in _weakenings(git, red[1], green[1]) if each.path in own and each.id not in inherited)
    return LaterOutcome(Fate.FIXED, green[1], fixed_by=by, weakened=tuple(weakened))


def _weakenings(git: Git, before: str, after: str) -> tuple[Finding, ...]:
    return tuple(each for each in inspect_commits(git, before, after, ()).findings if each.level is Level.WEAKENS)


def _replay_ledger(checkout: Checkout, since: datetime, days: int, limit: int) -> Replay:
    ledger, repository = Ledger(open_database(state_home())), str(checkout.root)
    recent = [each for each in ledger.history(repository, MOST_RUNS) if each.started >= since]
    past = [ledger.load(each.id) for each in reversed(recent) if each.state is State.FINISHED]
    first: dict[object, tuple[int, str, Said]] = {}  # asking again about the same head adds no failure
    for place, resolution in enumerate(past):
        change, end = resolution.change, resolution.conclusion
        for each in end.failures if end else ():
            key = change.name, change.head, each.check, each.symptom.test, each.symptom.signature
            said = Said(each.owner, each.reason, each.symptom, end.verdict if end else None)
            first.setdefault(key, (place, each.check, said))
    red = sorted({place for place, _, _ in first.values()})
    failures = []
    for place, check, said in (each for each in first.values() if each[0] in red[-limit:]):
        change = past[place].change
        later = [each for each in past[place + 1 :] if each.change.name == change.name]
        outcome = _later_in_ledger(checkout.git, past[place], check, later)
        failures.append(Replayed(change.name, change.head, check, past[place].started, "", said, outcome))
    notes = ["No forge was read: these are the resolutions that were made here."]
    notes += ["Older ones were left out; raise --limit to see them."] * (len(red) > limit)
    return Replay(repository, days, len(red[-limit:]), worst_first(failures), tuple(notes))


def _later_in_ledger(git: Git, failed: Resolution, check: str, later: Sequence[Resolution]) -> LaterOutcome:
    outcome, red = LaterOutcome(Fate.UNKNOWN), (failed.change.base, failed.change.head)
    for each in later:
        green = each.change.base, each.change.head
        required = (it for it in each.evidence if it.run.purpose is Purpose.REQUIRED and it.run.side is Side.HEAD)
        outcomes = {it.outcome for it in required if it.run.check == check and it.made_in != failed.id}
        if Outcome.PASSED in outcomes:
            if red == green:
                return LaterOutcome(Fate.PASSED_UNCHANGED, green[1])
            if not all(map(git.commit_id, (*red, *green))):  # git collects commits that no branch names
                return LaterOutcome(Fate.FIXED, green[1], fixed_by=FixedBy.UNCLEAR)
            return _fix(git, red, green, base_moved=red[0] != green[0], base_may_explain=True)
        if Outcome.FAILED in outcomes:
            outcome = LaterOutcome(Fate.STILL_FAILING, green[1])
    return outcome
