# The Prometheus operator. Each kind names its scheduling fields as a pod's spec does.
- &prometheus
  kind: Prometheus
  podSpec: spec
  metadata: spec.podMetadata
  replicas: spec.replicas
  claims: spec.storage.volumeClaimTemplate
  times: spec.shards
  timesLabel: operator.prometheus.io/shard
  containers:
    prometheus: {resources: spec.resources, patchWins: true}
  labels:
    <<: &common
      app.kubernetes.io/instance: "{metadata.name}"
      app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus
    prometheus: "{metadata.name}"
    operator.prometheus.io/name: "{metadata.name}"
    operator.prometheus.io/shard: null

- &agent
  <<: *prometheus
  kind: PrometheusAgent
  unless: {spec.mode: DaemonSet}
  labels: {<<: *common, app.kubernetes.io/name: prometheus-agent}

- <<: *agent
  when: {spec.mode: DaemonSet}
  unless: {}
  runsAs: DaemonSet

- kind: Alertmanager
  podSpec: spec
  metadata: spec.podMetadata
  replicas: spec.replicas
  claims: spec.storage.volumeClaimTemplate
  containers:
    alertmanager: {resources: spec.resources, patchWins: true, missingRequests: {memory: 200Mi}}
  labels: {<<: *common, app.kubernetes.io/name: alertmanager, alertmanager: "{metadata.name}"}

- kind: ThanosRuler
  podSpec: spec
  metadata: spec.podMetadata
  replicas: spec.replicas
  claims: spec.storage.volumeClaimTemplate
  containers:
    thanos-ruler: {resources: spec.resources, patchWins: true, missingRequests: {memory: 200Mi}}
  labels: {<<: *common, app.kubernetes.io/name: thanos-ruler, thanos-ruler: "{metadata.name}"}
