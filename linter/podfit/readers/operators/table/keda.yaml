# KEDA. A ScaledJob starts Jobs as work arrives.
- kind: ScaledJob
  template: spec.jobTargetRef.template
  replicas: spec.jobTargetRef.parallelism
  runsAs: Job
  labels: {scaledjob.keda.sh/name: "{metadata.name}"}
