"""Following each check that could fail CI before a change to what became of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ci_resolver.ci_files import gitlab
from ci_resolver.domain.files import Files
from ci_resolver.domain.findings import Edit, Finding
from ci_resolver.domain.findings import FindingKind as Kind
from ci_resolver.guard.automation import flags, places, reach
from ci_resolver.guard.automation.jobs import UNREADABLE, Jobs
from ci_resolver.guard.automation.model import Check, Job
from ci_resolver.guard.automation.purposes import purpose_in_name

_HANDLING = (
    ("disabled", Kind.CHECK_REMOVED, "no longer runs"),
    ("tolerated", Kind.FAILURE_ALLOWED, "can now fail without failing the run"),
    ("retried", Kind.CHECK_RETRIED, "is now retried when it fails"),
    ("restricted", Kind.TRIGGER_REMOVED, "now runs for some changes only"),
)
# A tool with the first purpose also does the work of the others.
_ALSO_COVERS = {"lint": ("format", "spelling", "audit"), "test": ("build", "coverage"), "type": ("build",)}


@dataclass(eq=False)
class _Placed:
    job: Job
    check: Check

    @property
    def options(self) -> list[str]:
        return flags.options([*self.check.words, *(f"{name}={value}" for name, value in self.job.variables.items())])


def findings(edits: Sequence[Edit], before: Files, after: Files) -> list[Finding]:
    base, head = Jobs(before), Jobs(after)
    found = []
    old: list[Job] = []
    new: list[Job] = []
    for base_path, path in dict.fromkeys((_root(edit.base_path), _root(edit.path)) for edit in edits):
        try:
            new += head.read(path)
        except UNREADABLE as error:
            if base.readable(base_path):
                message = "can no longer be read, so its checks are unknown"
                found.append(Finding(Kind.UNPARSED, path, 1, message, after=type(error).__name__))
        else:
            old += base.readable(base_path)
    return [*found, *_Comparison(old, new, base, head).findings()]


def _root(path: str) -> str:
    return gitlab.PATH if places.runner_of(path) == "gitlab" else path


def _is_ci(job: Job) -> bool:
    return places.runner_of(job.path) in places.CI_RUNNERS


class _Comparison:
    def __init__(self, old: list[Job], new: list[Job], base: Jobs, head: Jobs) -> None:
        self.base, self.head = base, head
        self.old_jobs = old
        self.new_jobs = {(job.path, job.name): job for job in new}
        self.old = [_Placed(job, check) for job in old for check in job.checks]
        self.new = [_Placed(job, check) for job in new for check in job.checks]
        self.by_tool: dict[str, list[_Placed]] = defaultdict(list)
        for placed in self.new:
            self.by_tool[placed.check.tool].append(placed)
        self.heirs = self._heirs()
        taken = set(self.heirs.values())
        self.arrivals = [placed for placed in self.new if placed not in taken]

    def _heirs(self) -> dict[_Placed, _Placed]:
        """Pair calls of one tool, the surest pairs first."""
        heirs: dict[_Placed, _Placed] = {}
        taken = set()
        for same_job, same_text in ((True, True), (True, False), (False, True), (False, False)):
            for old in self.old:
                candidates = [
                    new
                    for new in (() if old in heirs else self.by_tool[old.check.tool])
                    if new not in taken
                    and (not same_job or (new.job.path, new.job.name) == (old.job.path, old.job.name))
                    and (not same_text or new.check.text == old.check.text)
                ]
                if candidates:
                    heirs[old] = max(candidates, key=lambda new: _likeness(old.check, new.check))
                    taken.add(heirs[old])
        return heirs

    def findings(self) -> Iterator[Finding]:
        for old in self.old:
            if old.check.blocks and (_is_ci(old.job) or self._is_checking_task(old.job)):
                new = self.heirs.get(old)
                unchanged = new and (new.check, new.job.triggers, new.options) == (
                    old.check,
                    old.job.triggers,
                    old.options,
                )
                if not unchanged and self._purpose(old):
                    yield from self._changed(old, new) if new else self._removed(old)
        for job in self.old_jobs:
            if heir := self.new_jobs.get((job.path, job.name)):
                yield from self._job_changed(job, heir)

    def _is_checking_task(self, job: Job) -> bool:
        return job.name in ("all", "default", "testenv", "pretest", "posttest") or (
            purpose_in_name(job.name) not in ("", "build")
        )

    def _purpose(self, old: _Placed) -> str:
        if old.check.purpose:
            return old.check.purpose
        inner = (check.purpose for check in self.base.behind(old.check, old.job.path) if check.blocks)
        return next((purpose for purpose in inner if purpose not in ("", "build")), "")

    def _changed(self, old: _Placed, new: _Placed) -> Iterator[Finding]:
        was, now = old.check, new.check
        if was.purpose == "build" and not purpose_in_name(old.job.name):
            return

        def finding(kind: Kind, message: str, before: str, after: str) -> Finding:
            return _finding(kind, new.job, now.line, f"`{was.tool}` in `{new.job.name}` {message}", before, after)

        others = [other for other in self.arrivals if other.check.tool == was.tool and other.check.blocks]
        for name, kind, message in _HANDLING:
            shown = getattr(now.handling, name)
            if shown and not getattr(was.handling, name):
                if name == "retried" or not any(other.check.words == was.words for other in others):
                    after = shown if now.text in shown else f"{shown}\n{now.text}"
                    yield finding(kind, message, was.text, after)
                return
        for kind, dropped, added in flags.weakenings(was.tool, old.options, new.options):
            if not self._is_made_up_for(dropped, added, others, new):
                message = f"now has `{added}`" if added else f"lost `{dropped}`"
                yield finding(kind, message, _with(was.text, dropped), _with(now.text, added))
        if was.purpose == "build":
            return
        if old.job.triggers is not None and new.job.triggers is not None:
            if message := reach.lost_trigger(old.job.triggers, new.job.triggers):
                before, after = reach.shown(old.job.triggers), reach.shown(new.job.triggers)
                yield Finding(Kind.TRIGGER_REMOVED, new.job.path, 1, f"the workflow {message}", before, after)
        if was.legs != now.legs and now.legs and _is_ci(new.job):
            yield from self._narrowed(old, new)

    def _is_made_up_for(self, dropped: str, added: str, others: list[_Placed], new: _Placed) -> bool:
        """The option moved to a new step or to a settings file, or a new step runs what this one leaves out."""
        if not dropped:
            return any(added not in other.options for other in others)
        if added:
            return False
        name, _, value = dropped.lstrip("-").removeprefix("cov-").partition("=")
        for other in self.arrivals:
            if any(name in option and flags.number(option) >= flags.number(value) for option in other.options):
                return True
        for path in self.head.files.paths:
            if "/" not in path and places.tool_of(path) is not None and path != new.job.path:
                was, now = ((side.files.read(path) or "").replace("_", "-") for side in (self.base, self.head))
                lines = set(now.split("\n")) - set(was.split("\n"))
                if any(name in line and flags.number(line) >= flags.number(value) for line in lines):
                    return True
        return False

    def _narrowed(self, old: _Placed, new: _Placed) -> Iterator[Finding]:
        alike = (other for other in self.new if other.check.purpose == old.check.purpose and other.check.blocks)
        elsewhere = [leg for other in alike for leg in other.check.legs]
        if lost := reach.lost_values(old.check.legs, new.check.legs, elsewhere):
            message = f"`{new.job.name}` no longer has to pass on {', '.join(lost)}"
            yield _finding(Kind.MATRIX_NARROWED, new.job, new.job.line, message, "\n".join(lost), "")

    def _removed(self, old: _Placed) -> Iterator[Finding]:
        job = self.new_jobs.get((old.job.path, old.job.name))
        purpose = self._purpose(old)
        if job is None and not _is_ci(old.job):
            return  # a task that CI still calls now fails, and a call that CI lost is reported there
        if purpose == "build" and (job or purpose_in_name(old.job.name) in ("", "build")):
            return
        if old.job.triggers is not None and not reach.lost_trigger(old.job.triggers, {}):
            return
        if self._is_replaced(old, purpose, job) or self._still_runs(old):
            return
        message = f"`{old.job.name}` no longer runs `{old.check.tool}`"
        line = job.line if job else old.check.line
        yield _finding(Kind.CHECK_REMOVED, job or old.job, line, message, old.check.text, "")

    def _is_replaced(self, old: _Placed, purpose: str, job: Job | None) -> bool:
        for new in self.arrivals:
            inner = self.head.behind(new.check, new.job.path)
            if not new.check.blocks or (_is_ci(old.job) and not _is_ci(new.job) and not self._is_called(new)):
                continue
            if new.check.task and not inner and (new.job is job or new.check.task[0] == "github"):
                return True  # handed to something that cannot be read
            for check in (new.check, *inner):
                covered = (check.purpose, *_ALSO_COVERS.get(check.purpose, ()))
                if check.blocks and (purpose in covered or check.tool == old.check.tool):
                    return True
        return False

    def _is_called(self, new: _Placed) -> bool:
        callers = ((check, job.path) for job in self.head.in_ci() for check in job.checks)
        return places.runner_of(new.job.path) == "pre-commit" or any(
            new.check in self.head.behind(*caller) for caller in callers
        )

    def _still_runs(self, old: _Placed) -> bool:
        """It was a duplicate: CI runs the same commands, in the same places."""
        inner = [check for check in self.base.behind(old.check, old.job.path) if check.purpose and not check.task]
        own = self.new_jobs.get((old.job.path, old.job.name))
        remaining = [
            (reached, check.legs)
            for job in (*self.head.in_ci(), *([own] if own else []))
            if job.triggers is None or reach.lost_trigger(job.triggers, {})
            for check in job.checks
            for reached in (check, *self.head.behind(check, job.path))
            if check.blocks and reached.blocks
        ]
        for wanted in inner or [old.check]:
            same = [legs for check, legs in remaining if check.tool == wanted.tool and _covers(check, wanted)]
            legs = [leg for some in same for leg in some]
            if not same or (wanted.purpose == "test" and reach.lost_values(old.check.legs, (), legs)):
                return False
        return True

    def _job_changed(self, old: Job, new: Job) -> Iterator[Finding]:
        if old.is_gate:
            awaited = set(new.needs)
            for _ in self.new_jobs:
                awaited |= {need for job in self.new_jobs.values() if job.name in awaited for need in job.needs}
            if lost := [name for name in old.needs if name not in awaited and (new.path, name) in self.new_jobs]:
                message = f"`{new.name}` no longer waits for {', '.join(lost)}"
                before, after = (f"needs: [{', '.join(job.needs)}]" for job in (old, new))
                yield _finding(Kind.FAILURE_ALLOWED, new, new.line, message, before, after)
        legs = [leg for check in old.checks if check.blocks and check.purpose for leg in check.legs]
        for entry in new.excluded:
            if entry and entry not in old.excluded and any(entry.items() <= leg.items() for leg in legs):
                shown = ", ".join(f"{axis}: {value}" for axis, value in entry.items())
                message = f"`{new.name}` now excludes {shown}"
                yield _finding(Kind.MATRIX_NARROWED, new, new.line, message, "", f"exclude: {shown}")


def _likeness(old: Check, new: Check) -> tuple[bool, int]:
    return old.handling == new.handling, -len(set(old.words) ^ set(new.words))


def _covers(check: Check, wanted: Check) -> bool:
    """Runs what the other ran, as strictly."""
    targets, wanted_targets = (
        {word for word in one.words if word[:1] != "-" and "=" not in word} for one in (check, wanted)
    )
    is_weaker = any(flags.weakenings(check.tool, flags.options(wanted.words), flags.options(check.words)))
    return not is_weaker and (wanted.purpose != "test" or wanted_targets <= targets)


def _with(command: str, option: str) -> str:
    return (
        command
        if option.rpartition("=")[2] in command and option.partition("=")[0] in command
        else f"{option}\n{command}"
    )


def _finding(kind: Kind, job: Job, line: int, message: str, before: str, after: str) -> Finding:
    before, after = ("\n".join([f"{job.name}:", *shown.split("\n")[:11]]) if shown else "" for shown in (before, after))
    return Finding(kind, job.path, line or job.line or 1, message, before, after)
