# Reports on the default branch's last week in its log, and files at most one issue.
# It holds an owner's token: never check out or run the repository's code here.
name: ci-resolver sweep

on:
  schedule:
    - cron: "0 7 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  ci-resolver-sweep:
    runs-on: ubuntu-latest
    steps:
      - uses: %{action}
        with:
          mode: sweep
          token: ${{ secrets.CI_RESOLVER_TOKEN }} # zizmor: ignore[secrets-outside-env] Gitea has no environments
