# Sets the status `ci-resolver` on pull requests. It holds an owner's token: never check out or run their code here.
# It waits for CI, so give it a runner of its own, or it may hold the place that CI needs.
name: ci-resolver

on: # zizmor: ignore[dangerous-triggers] no job here checks out or runs a pull request's code
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  issue_comment:
    types: [created, edited, deleted]

# Gitea 1.25 ignores `permissions` and `concurrency`.
permissions: {}

jobs:
  gate:
    if: >-
      github.event_name == 'pull_request_target'
      || contains(github.event.comment.body, '/ci-resolver') || contains(github.event.changes.body.from, '/ci-resolver')
    concurrency:
      group: ci-resolver-${{ github.event.issue.number || github.event.pull_request.number }}
      cancel-in-progress: false
    runs-on: ubuntu-latest
    steps:
      - id: find
        uses: %{action}
        with:
          mode: find
      - if: steps.find.outputs.pull-requests != '[]'
        uses: %{action}
        with:
          mode: gate
          pull-request: ${{ github.event.issue.number || github.event.pull_request.number }}
          token: ${{ secrets.CI_RESOLVER_TOKEN }} # zizmor: ignore[secrets-outside-env] Gitea has no environments
