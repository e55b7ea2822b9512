"""The loop that takes a Change to its verdict. `loop.py` drives it; the decisions are in `policy`.

observe    observe.py        evidence from CI or from local runs
diagnose   diagnose.py       the class and first error of each failure
attribute  policy/owner/     whose failure it is
decide     policy/next_action.py
act        act/              a recipe, a patch or an agent
guard      guard.py          the proposal weakens nothing, and stays inside its limits
verify     policy/fixes/verifying.py
gate       policy/gate/      the three proofs, whether the Change is green, and the verdict
report     report.py         the comment, the status and the issues
"""
