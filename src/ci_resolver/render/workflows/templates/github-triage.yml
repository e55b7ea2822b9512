# Writes the issue when the default branch goes red, and closes it on green.
# It holds a write token: never check out or run the repository's code here.
name: ci-resolver triage

on: # zizmor: ignore[dangerous-triggers] no job here checks out or runs the repository's code
  workflow_run:
    # Add each new workflow that runs on the default branch.
    workflows: %{workflows}
    types: [completed]

permissions: {}

jobs:
  ci-resolver-triage:
    if: >-
      github.event.workflow_run.head_branch == github.event.repository.default_branch
      && contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event.workflow_run.event)
      && !contains(fromJSON('["cancelled", "skipped"]'), github.event.workflow_run.conclusion)
    # One at a time, or two could open the same issue.
    concurrency:
      group: ci-resolver-triage
      cancel-in-progress: false
    runs-on: ubuntu-latest
    timeout-minutes: 150
    permissions:
      actions: read
      checks: read
      contents: read
      issues: write
      pull-requests: read
      statuses: read
    steps:
      - uses: %{action}
        with:
          mode: triage
