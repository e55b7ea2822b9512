import json
import textwrap

from ci_resolver.project.discovery import discover
from ci_resolver.project.machine import Machine

WORKFLOW = ".github/workflows/ci.yml"


class MemoryFiles:
    def __init__(self, files):
        self.paths = {path: textwrap.dedent(text) for path, text in files.items()}

    def read(self, path):
        return self.paths.get(path)


def plan_for(files, absent=()):
    return discover(MemoryFiles(files), Machine(lambda launcher: launcher not in absent))


def runs(plan):
    return {check.name: [step.run for step in check.steps] for check in plan.checks}


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def workflow(*steps, name="ci", on="pull_request", **job):
    """One job. A step given as text is its `run`."""
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    job = {key.replace("_", "-"): value for key, value in job.items()}
    return {WORKFLOW: json.dumps({"on": on, "jobs": {name: {"runs-on": "ubuntu-latest", "steps": steps, **job}}})}
