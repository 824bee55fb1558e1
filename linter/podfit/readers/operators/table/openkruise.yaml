# OpenKruise.
- kind: [CloneSet, StatefulSet]
  template: spec.template
  replicas: spec.replicas

- kind: DaemonSet
  template: spec.template
  runsAs: DaemonSet

- kind: BroadcastJob
  template: spec.template
  runsAs: Job

- kind: AdvancedCronJob
  template: spec.template.jobTemplate.spec.template | spec.template.broadcastJobTemplate.spec.template
  when: {spec.template.jobTemplate | spec.template.broadcastJobTemplate: "*"}
  runsAs: Job

- kind: UnitedDeployment
  each: spec.template.*.spec
  template: template
  replicas: $.spec.replicas
  doubts:
    - reason: Each subset of a UnitedDeployment adds its own node selector, tolerations and patch.
