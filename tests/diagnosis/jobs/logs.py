"""One command's output, as each CI system would log it."""

from ci_resolver.diagnosis.jobs.condense import pieces_of
from ci_resolver.diagnosis.jobs.job import diagnose_job

STAMP = "2025-04-07T12:57:33.2904078Z "
SCRIPT = 'make check || { echo "error: the check failed"; exit 1; }'
EARLIER = ["fatal: No names found, cannot describe anything.", "Error: cache miss, building from scratch"]
LATER = ["Error: Unable to locate credentials", "ERROR: failed to upload the results"]


def github(output, code=1):
    def step(script):
        return [f"##[group]Run {script}", f"\x1b[36;1m{script}\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]"]

    end = [f"##[error]Process completed with exit code {code}."] * bool(code)
    lines = [*step("./prepare"), *EARLIER, *step(SCRIPT), *output, *end, "Post job cleanup.", *LATER]
    return [STAMP + line for line in (*lines, "Cleaning up orphan processes")]


def gitlab(output, code=1):
    def section(name, title, lines):
        return [
            f"section_start:1700000000:{name}\r\x1b[0K\x1b[36;1m{title}\x1b[0;m",
            *lines,
            f"section_end:1700000001:{name}\r\x1b[0K",
        ]

    return [
        "\x1b[0KRunning with gitlab-runner 17.0.0 (abc)\x1b[0;m",
        *section("get_sources", "Getting source from Git repository", EARLIER),
        *section(
            "step_script", 'Executing "step_script" stage of the job script', [f"\x1b[32;1m$ {SCRIPT}\x1b[0;m", *output]
        ),
        *section("after_script", "Running after_script", LATER),
        f"\x1b[31;1mERROR: Job failed: exit code {code}\x1b[0;m" if code else "Job succeeded",
    ]


def gitlab_with_stamps(output, code=1):
    return [f"2026-01-02T03:04:05.123456Z 01O {line}" for line in gitlab(output, code)]


def travis(output, code=1):
    return [
        "Worker information",
        "travis_fold:start:install\r\x1b[0Ktravis_time:start:01\r\x1b[0K$ ./prepare",
        *EARLIER,
        f"travis_time:start:02\r\x1b[0K$ {SCRIPT}",
        *output,
        f'\x1b[31;1mThe command "{SCRIPT}" exited with {code}.\x1b[0m',
        "$ ./upload",
        *LATER,
        f"Done. Your build exited with {code}.",
    ]


def jenkins(output, code=1):
    lines = ["Started by timer", "[Pipeline] { (Prepare)", *EARLIER, "\x1b[8mha:////abc==\x1b[0m[Pipeline] { (Check)"]
    lines += [f"+ {SCRIPT}", *output, "[Pipeline] { (Declarative: Post Actions)", *LATER, "[Pipeline] End of Pipeline"]
    lines += [f"ERROR: script returned exit code {code}", "Finished: FAILURE"] if code else ["Finished: SUCCESS"]
    return [f"[2025-04-07T12:57:33.290Z] {line}" for line in lines]


def buildkite(output, code=1):
    lines = ["~~~ Preparing working directory", *EARLIER, "~~~ Running commands", f"$ {SCRIPT}", *output]
    lines += [f"🚨 Error: The command exited with status {code}"] * bool(code)
    return [f"\x1b_bk;t=1700000000000\x07{line}" for line in (*lines, "~~~ Running global pre-exit hook", *LATER)]


def circleci(output, code=1):
    lines = ["#!/bin/bash -eo pipefail", "./prepare", *EARLIER, "#!/bin/bash -eo pipefail", SCRIPT, *output]
    return [*lines, *[f"Exited with code exit status {code}"] * bool(code), f"CircleCI received exit code {code}"]


def azure(output, code=1):
    lines = [
        "##[section]Starting: Prepare",
        *EARLIER,
        "##[section]Starting: Check",
        "Script contents:",
        SCRIPT,
        *output,
    ]
    lines += [f"##[error]Bash exited with code '{code}'."] * bool(code)
    lines += ["##[section]Starting: Finalize Job", *LATER, "##[section]Finishing: Finalize Job"]
    return [STAMP + line for line in lines]


def act(output, code=1):
    lines = ["⭐ Run Main ./prepare", *(f"  | {line}" for line in EARLIER), f"⭐ Run Main {SCRIPT}"]
    lines += [*(f"  | {line}" for line in output), *["  ❌  Failure - Main check"] * bool(code)]
    return [f"[CI/test] {line}" for line in (*lines, "🏁  Job failed" if code else "🏁  Job succeeded")]


def docker(output, code=1):
    end = f'#9 ERROR: process "/bin/sh -c make check" did not complete successfully: exit code: {code}'
    return ["#9 [4/4] RUN make check", *(f"#9 1.{n:03} {line}" for n, line in enumerate(output)), end]


def plain(output, code=1):
    return output


SYSTEMS = [github, gitlab, gitlab_with_stamps, travis, jenkins, buildkite, circleci, azure, act]


def as_bytes(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def explain(log, **options):
    return diagnose_job(pieces_of([log if isinstance(log, bytes) else as_bytes(log)]), **options)


def first(log, **options):
    return explain(log, **options).symptoms[0]
