# CloudNativePG. A Cluster's `affinity` is not a pod's: it also holds the node selector and the tolerations.
- kind: Cluster
  unless: {'metadata.annotations["cnpg.io/hibernation"]': "on"}
  replicas: spec.instances
  metadata: spec.inheritedMetadata
  fields:
    nodeSelector: spec.affinity.nodeSelector
    tolerations: spec.affinity.tolerations
    affinity.nodeAffinity: spec.affinity.nodeAffinity
    affinity.podAffinity: spec.affinity.additionalPodAffinity
    affinity.podAntiAffinity: spec.affinity.additionalPodAntiAffinity
    topologySpreadConstraints: spec.topologySpreadConstraints
    priorityClassName: spec.priorityClassName
    schedulerName: spec.schedulerName
  containers:
    postgres: {resources: spec.resources}
  disks:
    - {name: pgdata, each: spec.storage, class: &class storageClass | pvcTemplate.storageClassName}
    - {name: pg-wal, each: spec.walStorage, class: *class}
  labels:
    cnpg.io/cluster: "{metadata.name}"
    cnpg.io/podRole: instance
    cnpg.io/instanceRole: null
    cnpg.io/instanceName: null
  antiAffinity:
    when: {spec.affinity.podAntiAffinityType: required}
    unless: {spec.affinity.enablePodAntiAffinity: false}
    topologyKey: spec.affinity.topologyKey | "kubernetes.io/hostname"
    labels: {cnpg.io/cluster: "{metadata.name}", cnpg.io/podRole: instance}

- kind: Pooler
  template: spec.template
  replicas: spec.instances
  containers:
    pgbouncer: {}
  labels:
    cnpg.io/cluster: "{spec.cluster.name}"
    cnpg.io/podRole: pooler
    cnpg.io/poolerName: "{metadata.name}"
