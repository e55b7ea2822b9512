"""Which commit broke the default branch, and whose failure that makes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ci_resolver.domain.diagnosis import NO_LOG, FailureClass
from ci_resolver.domain.evidence import Run, Side
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.trunk import Landed, Trunk
from ci_resolver.policy.evidence.cases import ENVIRONMENT_CLASSES, Case, could_not_connect
from ci_resolver.policy.evidence.results import RunResults, Seen
from ci_resolver.policy.owner.attribution import Attribution
from ci_resolver.project.ci.deployments import DEPLOYS
from ci_resolver.project.paths import is_build_file, is_ci_file, is_lock_file, is_prose, is_test_or_fixture, module_name
from ci_resolver.triage.bisecting import bounds_of, next_probe
from ci_resolver.triage.releases import lags_behind

_MOST_LOGS_READ = 5
_ASKED_FOR = (FailureClass.DEPENDENCY, FailureClass.COMPATIBILITY)


@dataclass(frozen=True)
class Trail:
    """What is known of where a failure began."""

    good: Landed | None
    suspects: tuple[Landed, ...]  # all that it may be, the likeliest first
    culprit: Landed | None
    is_proven: bool
    runs: int


class Search:
    def __init__(self, case: Case, trunk: Trunk) -> None:
        self.case, self._trunk, self._check = case, trunk, case.trials.check
        ids = [each.commit for each in trunk.commits]
        green = trunk.green.get(self._check.name)
        start, end = ids.index(green) if green in ids else None, len(ids) - 1
        for trial in case.trials.on(Side.OTHER):
            position, seen = ids.index(trial.evidence.run.commit), self._see(trial)
            start, end = position if seen is Seen.PASSED else start, min(end, position) if seen is Seen.FAILED else end
        self._starts_green = start is not None
        self.commits = trunk.commits[start or 0 : end + 1]
        self._results: dict[int, list[Seen]] = {}
        positions = {each.commit: n for n, each in enumerate(self.commits)}
        for trial in (*(() if self._check.on_ci else case.head), *case.trials.on(Side.PROBE)):
            if (found := positions.get(trial.evidence.run.commit)) is not None:
                self._results.setdefault(found, []).append(self._see(trial))

    def next_run(self, hints: Sequence[str]) -> Run | None:
        name, last = self._check.name, len(self.commits) - 1
        if self._is_explained():
            return None
        read = [trial.evidence.run.commit for trial in self.case.trials.on(Side.OTHER)]
        unread = [
            each.commit
            for each in self.commits[:-1]
            if each.commit in self._trunk.red.get(name, ()) and each.commit not in read
        ]
        if unread and len(read) < _MOST_LOGS_READ:
            return Run(name, Side.OTHER, unread[0], reason=f"in CI at {unread[0][:7]}")
        if not self._may_run() or (self._check.on_ci and self._starts_green and last <= 1):
            return None
        if self._check.on_ci and Seen.FAILED not in self._results.get(last, ()):  # it has to fail here as it did in CI
            position = None if last in self._results else last
        elif not self._check.on_ci and len(self.case.head) < 2:
            position = last
        else:
            position = next_probe(
                len(self.commits), self._results, [n for n, c in enumerate(self.commits) if c.commit in hints]
            )
        if position is None or any(trial.is_missing for trial in self.case.trials.on(Side.PROBE)[-1:]):
            return None
        commit = self.commits[position].commit
        if position == last and not self._check.on_ci:
            return Run(name, Side.HEAD, commit, reason="again, to see whether it is flaky")
        return Run(name, Side.PROBE, commit, reason=f"at {commit[:7]}")

    def trail(self) -> Trail:
        last, runs = len(self.commits) - 1, sum(map(len, self._results.values()))
        fails_here = Seen.FAILED in self._results.get(last, ()) and Seen.PASSED not in self._results[last]
        at = bounds_of(last + 1, self._results if fails_here else {})
        good = max(at.good, 0 if self._starts_green else -1)
        between = self.commits[good + 1 : at.bad + 1]
        scored = sorted(
            ((self._closeness(each), n, each) for n, each in enumerate(between)), key=lambda it: it[:2], reverse=True
        )
        stands_out = len(scored) > 1 and scored[0][0] > scored[1][0]
        culprit = scored[0][2] if good >= 0 and (len(scored) == 1 or stands_out) else None
        is_proven = len(between) == 1 and at.is_sure and at.good >= 0
        culprit = culprit if is_proven or not self._only_prose(between) else None
        return Trail(self.commits[good] if good >= 0 else None, tuple(it[2] for it in scored), culprit, is_proven, runs)

    def attribution(self) -> Attribution:
        case, kind, trail = self.case, self.case.symptom.failure_class, self.trail()
        if lags := lags_behind(case.symptom, self._check, self._trunk.lags):
            reason = f"{lags[0].path} says {lags[0].version}, and {lags[0].tag} has been released."
            return Attribution(Owner.CHANGE, FailureClass.RELEASE, reason, f"Set {lags[0].path} to {lags[0].released}.")
        if case.symptom.rule == NO_LOG:
            return Attribution(Owner.UNKNOWN, kind, "Nothing shows why it failed.", "Look at the job on the forge.")
        asked_for = (
            kind in _ASKED_FOR and not case.symptom.retryable and trail.culprit and self._closeness(trail.culprit) > 1
        )
        if (
            (kind in ENVIRONMENT_CLASSES or could_not_connect(case.symptom))
            and not asked_for
            and not (case.key.is_test and case.at_head.passed)
        ):
            return Attribution(Owner.ENVIRONMENT, kind, "The check could not do its work.", case.symptom.advice)
        passed_on_this_commit = trail.good and trail.good.commit == case.trials.change.head
        if case.at_head.passed or (passed_on_this_commit and case.key.is_test and case.at_head.runs == 1):
            advice = "Fix what makes it unreliable. A pass does not erase this."
            return Attribution(Owner.FLAKE, FailureClass.FLAKY, "It both failed and passed on this commit.", advice)
        if trail.good and not trail.suspects:
            reason = f"It now fails at {trail.good.commit[:7]}, where it passed before: something outside has changed."
            return Attribution(
                Owner.ENVIRONMENT, kind, reason, "Look for a new dependency, tool or service, or for the date."
            )
        if trail.culprit is None and trail.good and self._only_prose(trail.suspects):
            reason = f"Only prose has changed since it passed at {trail.good.commit[:7]}."
            return Attribution(Owner.UNKNOWN, kind, reason, "Rerun it, and look for a flake or a change outside.")
        if trail.culprit is None:
            since = (
                f"somewhere in the {len(trail.suspects)} commits after {trail.good.commit[:7]}" if trail.good else ""
            )
            reason = f"It began {since}." if since else "No commit is known on which it passed."
            return Attribution(
                Owner.CODE if since or case.symptom.tool else Owner.UNKNOWN,
                kind,
                reason,
                "" if since else "Run the check by hand, and mend what it shows.",
            )
        return Attribution(_owner(kind, trail.culprit), kind, _since(trail, trail.culprit))

    def _only_prose(self, suspects: Sequence[Landed]) -> bool:
        """Which a linter or a build of the docs can fail on, and a test hardly."""
        may_read_prose = self.case.symptom.failure_class in (FailureClass.LINT, FailureClass.BUILD)
        return not may_read_prose and not any(map(self._closeness, suspects))

    def _is_explained(self) -> bool:
        symptom = self.case.symptom
        is_outside = symptom.failure_class in ENVIRONMENT_CLASSES or symptom.rule == NO_LOG
        return is_outside or self.case.at_head.passed > 0 or bool(lags_behind(symptom, self._check, self._trunk.lags))

    def _may_run(self) -> bool:
        """Never a job that changes something outside."""
        wording = " ".join(
            [self._check.name, *(text for step in self._check.all_steps for text in (step.run, *step.commands))]
        )
        return (self._check.runs_here_too or not self._check.on_ci) and not re.search(DEPLOYS, wording)

    def _see(self, trial: RunResults) -> Seen:
        """The same test failing in another way is another failure."""
        seen, ours = trial.see(self.case.key), self.case.first.signatures(self.case.key)
        is_another = seen is Seen.FAILED and trial.signatures(self.case.key) != ours and not self.case.wording_varies
        return Seen.FAILED if is_another and self._fails_so_twice(trial) else Seen.OTHERWISE if is_another else seen

    def _fails_so_twice(self, trial: RunResults) -> bool:
        """Then it is no flake, and later commits have only changed its wording."""
        here = self.case.trials.on(Side.PROBE, commit=trial.evidence.run.commit)
        return sum(each.signatures(self.case.key) == trial.signatures(self.case.key) for each in here) > 1

    def _closeness(self, landed: Landed) -> float:
        symptom, trace = self.case.symptom, self.case.paths
        said = " ".join([symptom.test or "", *trace, *(line.text for line in (symptom.error, *symptom.excerpt))])
        words = set(re.findall(r"[a-z0-9]+", said.lower()))

        def score(path: str) -> float:
            if path in trace:
                return 4 if is_test_or_fixture(path) else 5
            if is_prose(path):
                return 3 * (path in said)
            if is_lock_file(path) or is_build_file(path) or is_ci_file(path):
                return 3 if symptom.failure_class in (*_ASKED_FOR, FailureClass.BUILD) else 1.5
            return 3 if set(re.findall(r"[a-z0-9]+", module_name(path).lower()) or ["\0"]) <= words else 1

        return max(map(score, landed.paths), default=0)


def _owner(kind: FailureClass, culprit: Landed) -> Owner:
    paths = [path for path in culprit.paths if not is_prose(path)]
    if kind is FailureClass.TEST and paths and all(map(is_test_or_fixture, paths)):
        return Owner.TEST
    only_builds = paths and all(is_build_file(path) or is_lock_file(path) or is_ci_file(path) for path in paths)
    return Owner.CHANGE if kind is FailureClass.LINT or only_builds else Owner.CODE


def _since(trail: Trail, culprit: Landed) -> str:
    name = culprit.commit[:7]
    if trail.is_proven:
        return f"It passes just before {name} and fails from there on, as {trail.runs} runs show."
    if len(trail.suspects) == 1:
        return f"It passed just before {name}, and failed there."
    return f"Likely {name}: of the {len(trail.suspects)} commits in question, its files are nearest to the failure."
