# KubeRay. A RayService and a RayJob each hold the spec of a RayCluster.
- &head
  kind: [RayCluster, RayService]
  each: [spec.headGroupSpec, spec.rayClusterConfig.headGroupSpec]
  unless: {$.spec.suspend: true}
  name: "{$.metadata.name}-head"
  template: template
  labels: {ray.io/cluster: null, ray.io/node-type: head, ray.io/group: headgroup}

- &workers
  <<: *head
  each: [spec.workerGroupSpecs.*, spec.rayClusterConfig.workerGroupSpecs.*]
  unless: {$.spec.suspend: true, suspend: true, maxReplicas: 0}
  name: "{$.metadata.name}-{groupName}"
  replicas: replicas | minReplicas | 0
  atLeast: minReplicas
  atMost: maxReplicas
  times: numOfHosts
  scalesUp: >-
    $.spec.enableInTreeAutoscaling | $.spec.rayClusterConfig.enableInTreeAutoscaling
    | $.spec.rayClusterSpec.enableInTreeAutoscaling
  labels: {ray.io/cluster: null, ray.io/node-type: worker, ray.io/group: "{groupName}"}

# A queue suspends a job until there is room for it, so a suspended one still has to fit.
- {<<: *head, kind: RayJob, each: spec.rayClusterSpec.headGroupSpec, unless: {}, runsAs: Job}
- {<<: *workers, kind: RayJob, each: spec.rayClusterSpec.workerGroupSpecs.*, unless: {maxReplicas: 0}, runsAs: Job}

- kind: RayJob
  each: spec.submitterPodTemplate
  name: "{$.metadata.name}-submitter"
  template: .
  runsAs: Job
