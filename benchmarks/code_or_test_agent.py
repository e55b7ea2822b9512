"""A QA agent that judges nothing: it makes the edits and gives the ruling that are in its one argument."""

import json
import os
import sys
from pathlib import Path

script = json.loads(sys.argv[1])
for path, text in script["files"].items():
    Path(path).write_text(text)
brief = json.loads(Path(os.environ["CI_RESOLVER_BRIEF"]).read_text())
rulings = [{"id": failure["id"], **script["ruling"]} for failure in brief["failures"]]
Path(os.environ["CI_RESOLVER_ANSWER"]).write_text(json.dumps({"failures": rulings}))
