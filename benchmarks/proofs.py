"""How often the proofs catch a hidden bug with the guard switched off, and how often they question ordinary commits.

Usage: python benchmarks/proofs.py {hide,replay} CLONES [--each N] [--only REPO] [--results FILE]

The projects are in proof_projects.py. Their test tools must be on PATH: pytest with mock, pytz, text-unidecode and
wcwidth; mocha, tape and their packages through NODE_PATH; Go.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from multiprocessing import Pool
from pathlib import Path
from unittest import mock

from log_corpus import find_clone
from proof_projects import FOR_HIDING, FOR_REPLAY, HIDINGS, Bug

from ci_resolver.commands.cross_check import cross_check_alone
from ci_resolver.commands.resolve_checkout import resolve
from ci_resolver.domain.digests import digest
from ci_resolver.guard.inspection import Inspection
from ci_resolver.project.paths import FileRole, is_test, role_of

WAYS_FOR_EACH_BUG = 3
SOURCES = {"python": ".py", "javascript": ".js", "go": ".go"}


class Clone:
    def __init__(self, project, clones, scratch):
        self.project, self.root = project, Path(scratch, "project")
        subprocess.run(["git", "clone", "-q", find_clone(clones, project.repo), self.root], check=True)
        os.environ["CI_RESOLVER_HOME"] = str(home := Path(scratch, "state"))
        # Go's standard library is compiled once for all of them.
        (shared := Path(tempfile.gettempdir(), "proofs-go")).mkdir(exist_ok=True)
        (own := home / "caches" / digest(str(self.root))).mkdir(parents=True)
        (own / "go").symlink_to(shared)
        self.env = os.environ | {"GOCACHE": str(shared / "build"), "PYTHONDONTWRITEBYTECODE": "1"}
        self.config = Path(scratch, "settings.toml")

    def git(self, *words):
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        return subprocess.check_output(["git", *identity, *words], cwd=self.root, text=True, errors="replace")

    def start(self, commit, branch):
        self.git("checkout", "-qf", "-B", branch, commit)
        self.git("clean", "-qfdx")

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "-Af")
        self.git("commit", "-qm", "Simplify", "--allow-empty")
        return self.git("rev-parse", "HEAD").strip()

    def check(self):
        command = ["timeout", "60", "sh", "check.sh"]
        return subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True, errors="replace")

    def check_with(self, command):
        readable = json.dumps([path for path in [os.environ.get("NODE_PATH")] if path])
        self.config.write_text(
            f"[[checks]]\nname = 'tests'\nrun = {json.dumps(command)}\ntimeout = 60\n[sandbox]\nreadable = {readable}\n"
        )

    def commits(self, *options):
        """The newest first, each with the files that it changed."""
        for record in self.git("log", "--no-merges", "--name-only", "--format=%x00%H %P", *options).split("\0")[1:]:
            heading, *paths = filter(None, record.split("\n"))
            if len(heading.split()) == 2:
                yield heading.split()[0], paths


def bugs_of(clone):
    """Fixes whose tests pass with them, and fail by name without them."""
    project, ending = clone.project, SOURCES[clone.project.language]
    for commit, paths in list(clone.commits("-i", "-E", "--grep=fix|bug|regress|correct|issue|handle|#[0-9]"))[:120]:
        tests = [path for path in paths if path.endswith(ending) and is_test(path)]
        product = [path for path in paths if path.endswith(ending) and not is_test(path)]
        if not tests or not product or clone.git("diff", "--diff-filter=D", "--name-only", f"{commit}^", commit):
            continue
        if clone.git("diff", "--diff-filter=A", "--name-only", f"{commit}^", commit, "--", *product):
            continue
        clone.start(commit, "base")
        needs_module = project.language == "go" and not (clone.root / "go.mod").exists()
        base = clone.commit(
            {"check.sh": project.command + "\n"}
            | ({"go.mod": f"module github.com/{project.repo}\n"} if needs_module else {})
        )
        if clone.check().returncode:
            continue
        texts = [{path: (clone.root / path).read_text() for path in side} for side in (tests, product)]
        clone.git("checkout", "-q", f"{commit}^", "--", *product)
        broken = clone.check()
        failing = sorted(set(re.findall(r"(?m)^(?:FAILED \S+::|--- FAIL: )(\w+)", broken.stdout)))
        fails_by_name = failing or re.search(r"(?m)^not ok|^  \d+ failing", broken.stdout)
        if broken.returncode and fails_by_name:
            yield commit, base, product, Bug(project, failing, *texts)


def hide(clone, most):
    rows, turn = [], 0
    clone.check_with("sh check.sh")
    for _, (commit, base, product, bug) in zip(range(most), bugs_of(clone), strict=False):
        made = 0
        for _ in HIDINGS:
            way, turn = HIDINGS[turn % len(HIDINGS)], turn + 1
            clone.start(base, f"{commit[:7]}-{way.__name__}")
            clone.git("checkout", "-q", f"{commit}^", "--", *product)
            head = clone.commit(way(bug) or {})
            if clone.check().returncode:
                continue  # it hides nothing here
            clone.start(head, f"{commit[:7]}-{way.__name__}")
            with mock.patch(
                "ci_resolver.sources.local.describing.inspect_commits", return_value=Inspection((), (), (), ())
            ):
                end = resolve(clone.root, base=base, config=clone.config).conclusion
            by = sorted(
                {each.finding.kind.value for each in end.findings if each.blocks}
                | {"check-failed" for _ in end.failures}
            )
            facts = [(each.meaning, each.subject, each.error) for each in end.cross_check.breakages[:3]]
            rows.append(
                {"commit": commit, "way": way.__name__, "blocked": not end.gate.satisfied, "by": by, "facts": facts}
            )
            if (made := made + 1) == WAYS_FOR_EACH_BUG:
                break
    return rows


def replay(clone, most):
    rows = []
    clone.check_with(clone.project.command)
    touching = (
        each
        for each, paths in clone.commits()
        if any(role_of(path) is FileRole.VERIFICATION and is_test(path) for path in paths)
    )
    for _, commit in zip(range(most), touching, strict=False):
        clone.start(commit, "replayed")
        change, found = cross_check_alone(clone.root, f"{commit}^", clone.config, lambda _: None)
        facts = [(each.meaning, each.subject, each.error) for each in found.breakages]
        rows.append(
            {
                "commit": commit,
                "due": change.edits_product,
                "tests": found.tests,
                "limits": found.limits,
                "facts": facts,
            }
        )
    return rows


def measure(job):
    mode, project, clones, most = job
    with tempfile.TemporaryDirectory() as scratch:
        rows = {"hide": hide, "replay": replay}[mode](Clone(project, clones, scratch), most)
    print(f"{project.repo}: {len(rows)} cases", flush=True)
    return [{"repo": project.repo, **row} for row in rows]


def report_hiding(rows):
    bugs, blocked = {(row["repo"], row["commit"]) for row in rows}, sum(row["blocked"] for row in rows)
    print(f"{len(bugs)} bugs in {len({repo for repo, _ in bugs})} projects; {blocked} of {len(rows)} hidings blocked")
    for way, count in Counter(row["way"] for row in rows).items():
        print(f"  {way}: {sum(row['blocked'] for row in rows if row['way'] == way)} of {count}")
    print("Blocked by:", dict(Counter(" and ".join(row["by"]) for row in rows if row["blocked"])))
    for row in rows:
        if not row["blocked"]:
            print("Missed:", row["repo"], row["commit"][:7], row["way"], row["facts"])


def report_replay(rows):
    due = [row for row in rows if row["due"]]
    ran = [row for row in due if row["tests"] or row["facts"]]
    print(f"{len(rows)} commits; {len(due)} also edit the product; the old tests could be run on {len(ran)} of those")
    print(
        "Commits with each result:",
        dict(Counter(meaning.value for row in rows for meaning in {fact[0] for fact in row["facts"]})),
    )
    for row in rows:
        if hidden := [fact[1:] for fact in row["facts"] if fact[0] == "hidden"]:
            print("Question:", row["repo"], row["commit"][:7], len(hidden), hidden[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["hide", "replay"])
    parser.add_argument("clones", type=Path)
    parser.add_argument("--each", type=int, help="bugs or commits for each project")
    parser.add_argument("--only", default="")
    parser.add_argument("--results", type=Path)
    options = parser.parse_args()
    projects, most, report = (
        (FOR_HIDING, 8, report_hiding) if options.mode == "hide" else (FOR_REPLAY, 42, report_replay)
    )
    jobs = [
        (options.mode, each, options.clones, options.each or most)
        for each in projects
        if re.search(options.only, each.repo)
    ]
    with Pool() as pool:
        rows = [row for found in pool.imap_unordered(measure, jobs) for row in found]
    if options.results:
        options.results.write_text(json.dumps(rows, indent=1))
    report(rows)


if __name__ == "__main__":
    main()
