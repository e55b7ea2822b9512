- id: ci-resolver-guard
  name: ci-resolver guard
  description: Refuses a commit that makes tests or CI check less.
  entry: ci-resolver guard --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
