- id: podfit
  name: podfit
  description: Checks that every Kubernetes workload can land on a node pool, roll out and be drained.
  entry: podfit check --tracked-only
  language: python
  # A fault lies between files, so podfit reads the whole repository in one run.
  pass_filenames: false
  # A deleted file triggers no hook, and deleting a pool can strand a workload.
  always_run: true
  # pre-commit hides the output of a hook that passes, and with it every warning.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: podfit-changes
  name: podfit (this commit)
  description: Fails a commit that strands a workload, freezes a rollout or hangs a drain. Older findings pass.
  entry: podfit check --tracked-only --base HEAD
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  # After a commit the work tree equals HEAD, and there would be nothing to compare.
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
