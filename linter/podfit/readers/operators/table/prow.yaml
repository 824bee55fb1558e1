# Prow: the jobs in its configuration files, and a ProwJob itself.
- kind: ProwJob
  each: [periodics.*, presubmits.*, presubmits.*.*, postsubmits.*, postsubmits.*.*]
  when: {spec: "*", name: "*"}
  name: "{name}"
  template: .
  runsAs: Job
  doubts:
    - reason: Prow may run the job in another build cluster, and its presets may add tolerations.

- kind: ProwJob
  each: spec.pod_spec
  podSpec: .
  runsAs: Job
