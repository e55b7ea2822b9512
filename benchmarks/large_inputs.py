"""The time and memory that `resolve` takes on a long log, a large report and a large tree.

Usage: python benchmarks/large_inputs.py [small] [log] [report] [tree]

In each, a Change breaks the one test of a check that costs next to nothing. `small` is the same with no large input.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SETTINGS = '[[checks]]\nname = "tests"\nrun = "sh check.sh"\n'
CHECK = 'grep -q right product.txt || { echo "error: the product is wrong"; exit 1; }\n'
LOG_LINE = '{"page": 17, "items": [], "next_token": null}'
OUTPUT = "INFO a request was answered in good time\n" * 10
PASSED = f'<testcase classname="tests.test_cart" name="test_%d"><system-out>{OUTPUT}</system-out></testcase>'
FAILED = '<testcase classname="tests.test_cart" name="test_total"><failure message="wrong total"/></testcase>'


def small():
    return {}


def log():
    return {"check.sh": f"yes '{LOG_LINE}' | head -c 5000000; echo\n{CHECK}"}


def report():
    script = f"""{{
    echo '<testsuite name="tests">'
    awk 'BEGIN {{ for (n = 0; n < 200000; n++) printf ARGV[1] "\\n", n }}' '{PASSED}'
    grep -q right product.txt || echo '{FAILED}'
    echo '</testsuite>'
    }} > report.xml
    """
    return {"check.sh": script + CHECK, "ci-resolver.toml": SETTINGS + 'reports = ["report.xml"]\n'}


def tree():
    return {f"src/package{n // 100}/module{n}.py": f"VALUE = {n}\n" for n in range(50_000)}


def commit(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change things")


def git(root, *arguments):
    options = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *options, *arguments], cwd=root, check=True, capture_output=True)


def make_repository(root, files):
    root.mkdir()
    git(root, "init", "--initial-branch=main")
    commit(root, {"ci-resolver.toml": SETTINGS, "check.sh": CHECK, "product.txt": "right\n"} | files)
    git(root, "switch", "--create", "feature")
    commit(root, {"product.txt": "wrong\n"})
    git(root, "gc")


def measure(files):
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        root = Path(scratch, "project")
        make_repository(root, files)
        env = os.environ | {"CI_RESOLVER_HOME": str(Path(scratch, "state"))}
        command = [sys.executable, "-m", "ci_resolver", "resolve", "--format=json"]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=root, env=env, stdout=output, stderr=subprocess.DEVNULL)
        _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        result = json.load(output)
    assert result["verdict"] == "CODE CHANGE NEEDED", result
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    processor = usage.ru_utime + usage.ru_stime
    return f"{seconds:6.1f} s, {processor:6.1f} s of processor, {megabytes:5.0f} MB, {len(result['evidence'])} runs"


def main():
    cases = {case.__name__: case for case in (small, log, report, tree)}
    for name in sys.argv[1:] or cases:
        print(f"{name:7}{measure(cases[name]())}", flush=True)


if __name__ == "__main__":
    main()
