- id: podfit
  name: podfit
  description: Checks that every Kubernetes workload can land on a node pool, roll out and be drained.
  entry: podfit check
  language: python
  # A fault lies between files, so podfit reads the whole repository in one run.
  pass_filenames: false
  # A deleted file triggers no hook, and deleting a pool can strand a workload.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
