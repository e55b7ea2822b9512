# Writes the issue when the default branch goes red, and closes it on green. It needs Gitea 1.25.
# It holds an owner's token: never check out or run the repository's code here.
name: ci-resolver triage

on: # zizmor: ignore[dangerous-triggers] no job here checks out or runs the repository's code
  workflow_run:
    # Add each new workflow that runs on the default branch: the last of a commit's to end starts the triage.
    workflows: %{workflows}
    types: [completed]

# Gitea 1.25 ignores `permissions`.
permissions: {}

jobs:
  ci-resolver-triage:
    if: >-
      github.event.workflow_run.head_branch == github.event.repository.default_branch
      && contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event.workflow_run.event)
    runs-on: ubuntu-latest
    steps:
      - uses: %{action}
        with:
          mode: triage
          token: ${{ secrets.CI_RESOLVER_TOKEN }} # zizmor: ignore[secrets-outside-env] Gitea has no environments
