# The Actions runner controller: GitHub's scale sets, and the older kinds of actions.summerwind.dev.
- kind: AutoscalingRunnerSet
  unless: {spec.maxRunners: 0}
  template: spec.template
  replicas: spec.minRunners
  scalesUp: true
  runsAs: Job
  labels: {actions.github.com/scale-set-name: null}

- kind: AutoscalingRunnerSet
  each: spec.listenerTemplate
  name: "{$.metadata.name}-listener"
  template: .
  containers:
    listener: {}

- kind: RunnerDeployment
  each: spec.template.spec
  podSpec: .
  metadata: $.spec.template.metadata
  fields: {containers: sidecarContainers}
  replicas: $.spec.replicas
  containers:
    runner: {resources: resources}
    docker:
      when: {dockerdContainerResources: "*"}
      unless: {dockerEnabled: false, dockerdWithinRunnerContainer: true, containerMode: kubernetes}
      resources: dockerdContainerResources
  labels: {runner-deployment-name: "{$.metadata.name}"}

- kind: RunnerSet
  template: spec.template
  replicas: spec.replicas
  containers:
    runner: {}
  labels: {runnerset-name: "{metadata.name}"}
