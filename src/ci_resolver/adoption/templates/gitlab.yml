# A merge request's author can edit its pipeline, so the gate runs in one that a webhook starts on the default branch.
# GITLAB_TOKEN must be protected, masked, and scoped to the environment `ci-resolver`.
# That pipeline starts your other default-branch jobs too, deployments included, unless their rules leave out
# $CI_PIPELINE_SOURCE == "trigger".

.ci-resolver:
  image: python:3.13
  inherit:
    default: false
    variables: false
  needs: []
  before_script:
    - git init --quiet /tmp/ci-resolver-source
    - git -C /tmp/ci-resolver-source fetch --quiet --depth 1 %{url} %{ref}
    - git -C /tmp/ci-resolver-source checkout --quiet FETCH_HEAD
    - bash /tmp/ci-resolver-source/action/install.sh /tmp/ci-resolver

# Runs the merge request's code to make a patch, which the gate checks again.
ci-resolver-fix:
  extends: .ci-resolver
  # This stage makes no pipeline by itself, which would be green with nothing tested.
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  allow_failure: true
  interruptible: true
  timeout: 20 minutes
  variables:
    GIT_DEPTH: "0"
  script:
    # Install here what your checks need, as your CI does.
    - git checkout --quiet --detach "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
    - test -n "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || git fetch --quiet origin "refs/heads/$CI_DEFAULT_BRANCH"
    - base="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$(git rev-parse FETCH_HEAD)}"
    - /tmp/ci-resolver/bin/ci-resolver resolve --local --base "$base" --save-patch ci-resolver.patch || test $? = 1
  artifacts:
    paths: [ci-resolver.patch]
    expire_in: 7 days

# These hold the token: never check out or run a merge request's code in them.
.ci-resolver-trusted:
  extends: .ci-resolver
  stage: %{stage}
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $TRIGGER_PAYLOAD
  environment:
    name: ci-resolver
    action: prepare
  variables:
    GIT_STRATEGY: none
    CI_RESOLVER_STATUS: ci-resolver
    CI_RESOLVER_PUSH: "false" # "true" pushes fixes; otherwise they are patches in the comment

# Holds the merge request while the gate waits for its turn.
ci-resolver-hold:
  extends: .ci-resolver-trusted
  script:
    - /tmp/ci-resolver/bin/python -I /tmp/ci-resolver-source/action/gitlab.py hold

ci-resolver-gate:
  extends: .ci-resolver-trusted
  needs: [ci-resolver-hold]
  resource_group: ci-resolver
  timeout: 150 minutes
  script:
    - /tmp/ci-resolver/bin/python -I /tmp/ci-resolver-source/action/gitlab.py gate
