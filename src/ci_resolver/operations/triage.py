"""Finding out why the default branch is red."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from ci_resolver.diagnosis.rules.own import own_rules
from ci_resolver.domain.change import Change, Suspect
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import Observation, Run, Side, Unavailable
from ci_resolver.domain.fixes import Entry
from ci_resolver.domain.hosting import JobState
from ci_resolver.domain.incidents import Trouble
from ci_resolver.domain.policy import RerunPolicy
from ci_resolver.domain.resolution import Resolution
from ci_resolver.domain.trunk import Trunk
from ci_resolver.forges.hosted.evidence import CiReader
from ci_resolver.forges.hosted.mirror import Mirror, unreachable
from ci_resolver.forges.hosted.planning import checks_from, pipelines_of
from ci_resolver.forges.hosted.trunk import TrunkCi
from ci_resolver.forges.hosted.writing import Writer
from ci_resolver.forges.local.bench import Bench
from ci_resolver.forges.local.forge import installed_in
from ci_resolver.forges.local.planning import governing_plan
from ci_resolver.forges.patience import Patience
from ci_resolver.forges.protocol import Subject
from ci_resolver.forges.trunk import TrunkForge, as_it_stands, landed_on
from ci_resolver.hosts.protocol import Host
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.incidents import last_green
from ci_resolver.ledger.store import Ledger
from ci_resolver.operations.loop import Loop
from ci_resolver.operations.places import Hosted
from ci_resolver.operations.resolve import lock_on
from ci_resolver.operations.tracking import Tracker
from ci_resolver.policy.attempting import Order
from ci_resolver.policy.flake_rates import Rate
from ci_resolver.policy.releases import lags_in
from ci_resolver.policy.triage import Inspect
from ci_resolver.policy.work import Work
from ci_resolver.settings.narrowing import Ceiling
from ci_resolver.settings.schema import Settings
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.hunks import file_edits, read_hunks
from ci_resolver.workspace.tree import Tree
from ci_resolver.workspace.workshop import Workshop


@dataclass(frozen=True)
class Triage:
    branch: str | None = None
    config: Path | Ceiling | None = None
    publish: bool = False
    run: bool = True
    wait_minutes: float | None = None
    progress: Callable[[str], None] = lambda _: None
    commit: str | None = None  # by default, the newest that CI has run on
    patience: Patience = field(default_factory=Patience)


@dataclass(frozen=True)
class _Inspector:
    git: Git
    host: Host | None

    def carry_out(self, order: Order, work: Work) -> tuple[Entry, str]:
        assert isinstance(order, Inspect)
        before, merged = f"{order.commit}^", self.host and self.host.merged_by(order.commit)
        hunks = read_hunks(self.git, before, order.commit, file_edits(self.git, before, order.commit))
        return Suspect(order.commit, tuple(hunks), f"#{merged.number}" if merged else ""), ""

    def has(self, commit: str) -> bool:
        return True


def triage(place: Hosted | Checkout, asked: Triage) -> Resolution:
    with open_triage(place, asked) as loop:
        return loop.run()


@contextmanager
def open_triage(place: Hosted | Checkout, asked: Triage) -> Iterator[Loop]:
    home = state_home()
    repository = place.address.repository if isinstance(place, Hosted) else str(place.root)
    with lock_on(home, repository, "(triage)", asked.progress), ExitStack() as cleanup:
        opener = _Opener(asked, home, Ledger(open_database(home)), cleanup)
        forge = opener.on_forge(place) if isinstance(place, Hosted) else opener.here(place)
        inspector = _Inspector(forge.git, place.host if isinstance(place, Hosted) else None)
        yield Loop(opener.ledger, forge, inspector, progress=asked.progress)


@dataclass(frozen=True)
class _Opener:
    asked: Triage
    home: Path
    ledger: Ledger
    cleanup: ExitStack

    def here(self, checkout: Checkout) -> TrunkForge:
        git, tip = checkout.git, checkout.default_tip(self.asked.branch)
        change, commits = as_it_stands(str(checkout.root), tip.ref, tip.commit), landed_on(git, tip.commit)
        settings, plan = self._governing(checkout, change, own=True)
        order = {each.commit: n for n, each in enumerate(commits)}
        passed = last_green(self.ledger.engine, change.repository)
        green = {
            name: max(known, key=order.__getitem__) for name, heads in passed.items() if (known := order.keys() & heads)
        }
        trunk = Trunk(
            commits,
            green,
            {},
            tuple(lags_in(Tree(git, tip.commit), git.text("tag").split())),
            settings.forge.todo_label,
        )
        bench = self._bench(checkout, change, plan, settings, own=True)
        subject = _subject(change, replace(plan, trunk=trunk), settings)
        return TrunkForge(subject, git, self.ledger, lambda run: bench().observe(run), Tracker(self.ledger, git))

    def on_forge(self, place: Hosted) -> TrunkForge:
        host, asked, mirror = place.host, self.asked, Mirror.of(place.host, self.home, place.nearby)
        if place.address.pull is not None:
            raise InputError("not-default-branch", "a pull request is for `resolve`; triage is for the default branch")
        git, branch = mirror.git, asked.branch or host.default_branch()
        (tip,) = mirror.fetch(f"refs/heads/{branch}")
        if tip is None:
            raise unreachable(branch)
        settings, local = self._governing(mirror.checkout, as_it_stands("", branch, tip), own=False)
        ci = TrunkCi(host, branch, settings.forge.status)
        commit = asked.commit or ci.commit_to_triage(place.address, landed_on(git, tip))
        change, files = (
            as_it_stands(place.address.repository, branch, commit, place.address.repository),
            Tree(git, commit),
        )
        minutes = settings.forge.wait_minutes if asked.wait_minutes is None else asked.wait_minutes
        board, commits = ci.board(commit, minutes * 60, asked.patience, asked.progress), landed_on(git, commit)
        checks = tuple(checks_from(board, local, files, files, experiments=asked.run))
        has_no_ci = not checks and not pipelines_of(files) and asked.run
        trunk = Trunk(
            commits, *ci.past(board, commits), tuple(lags_in(Tree(git, tip), mirror.tags())), settings.forge.todo_label
        )
        plan = (
            replace(local, trunk=trunk)
            if has_no_ci
            else replace(local, checks=checks, unchecked=(), notes=(), trunk=trunk)
        )
        bench = self._bench(mirror.checkout, change, plan, settings, own=False)
        reader = CiReader(host, mirror, change, tip, digest(settings.rules))

        def observe(run: Run) -> Observation | Unavailable:
            check, jobs = plan.check(run.check), board.attempts.get(run.check, ())
            if run.side is Side.PROBE or not check.on_ci:
                return bench().observe(run)
            job = jobs[run.number - 1] if run.side is Side.HEAD else ci.same_job(jobs[-1], run.commit, JobState.FAILED)
            assert job is not None
            return reader.read(job, check.steps[0].run, beside_a_failure=board.has_failure_in(job.run))

        def streak(trouble: Trouble, since: datetime) -> int:
            jobs = board.attempts.get(trouble.check)
            wanted = Rate(trouble.failed, trouble.runs).passes_to_clear
            return ci.clean_streak(jobs[-1].workflow, since, wanted) if jobs and trouble.is_flake else 0

        tracker = Tracker(self.ledger, git, Writer(host, asked.publish), streak)
        return TrunkForge(_subject(change, plan, settings), git, self.ledger, observe, tracker)

    def _governing(self, checkout: Checkout, change: Change, *, own: bool) -> tuple[Settings, Plan]:
        """Triage changes nothing, so it has no recipes, agents or reruns."""
        files = Tree(checkout.git, change.head)
        settings, plan = governing_plan(files, files, self.asked.config, installed_in(checkout), own=own)
        return settings, replace(plan, policy=replace(plan.policy, recipes=(), agents=(), rerun=RerunPolicy()))

    def _bench(
        self, checkout: Checkout, change: Change, plan: Plan, settings: Settings, *, own: bool
    ) -> Callable[[], Bench]:
        @cache
        def bench() -> Bench:
            tracked, caches = Tree(checkout.git, change.head).paths, self.home / "caches" / digest(change.repository)
            workshop = Workshop(checkout, settings.sandbox, tracked=tracked, changed=(), caches=caches, own=own)
            return Bench(self.cleanup.enter_context(workshop), change, plan)

        return bench


def _subject(change: Change, plan: Plan, settings: Settings) -> Subject:
    # What has passed so far is left out, or a triage that was killed would never be taken up again.
    inputs = digest(change.head, settings, plan.checks, plan.trunk and plan.trunk.lags, length=32)
    return Subject(change, plan, inputs, own_rules(settings))
