"""Times a sweep of 1,000,000 test results, from JUnit bytes to Markdown and HTML. The target is 10 s.

Usage: python benchmarks/sweep.py [--runs N] [--tests N]

Downloading is not included. One run in ten fails in a planted flaky test, and is run again.
"""

import argparse
import gc
import os
import time
from datetime import UTC, datetime, timedelta

from ci_resolver.domain.forge import JobOutput
from ci_resolver.domain.sweep import CheckRun, Concern, Gathered
from ci_resolver.sweep.findings import assess
from ci_resolver.sweep.findings.results import with_results
from ci_resolver.sweep.page import as_page
from ci_resolver.sweep.views import as_markdown

_FAILURE = '<failure message="TimeoutError: timed out">E   TimeoutError: timed out</failure>'


def junit(run: int, tests: int, failing: int | None) -> bytes:
    cases = "".join(
        f'<testcase classname="tests.test_part_{n // 50}" name="test_case_{n}" time="0.{(n + run) % 997:03}">'
        f"{_FAILURE if n == failing else '<skipped/>' * (n >= tests)}</testcase>"
        for n in range(tests + tests // 100)
    )
    return (
        f'<testsuites><testsuite name="pytest" tests="{tests + tests // 100}">{cases}</testsuite></testsuites>'.encode()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--tests", type=int, default=5000)
    options = parser.parse_args()
    gc.set_threshold(50_000)  # as the command does
    now, jobs, planted = datetime.now(UTC), [], set()
    for n in range(options.runs):
        failing = n % 7 if n % 10 == 0 else None
        planted |= {failing} - {None}
        commit = f"{n - (n % 10 == 1):040x}"
        run = CheckRun("tests", commit, commit, now + timedelta(minutes=n), failing is None, 300 + n)
        jobs.append((run, JobOutput(b"", reports=(("report.xml", junit(n, options.tests, failing)),))))

    started, cpu = time.perf_counter(), time.process_time()
    runs = tuple(with_results(run, output)[0] for run, output in jobs)
    read = time.perf_counter() - started
    sweep = assess(Gathered("benchmark", "main", now, 7, runs))
    size = len(as_markdown(sweep)) + len(as_page(sweep))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu

    flaky = sum(finding.concern is Concern.FLAKY for finding in sweep.findings)
    print(f"{sweep.test_results:,} results in {seconds:.1f} s ({read:.1f} s reading reports; {cpu:.1f} s of CPU)")
    print(f"{flaky} flaky tests found of {len(planted)} planted; {size:,} characters of report")
    print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
