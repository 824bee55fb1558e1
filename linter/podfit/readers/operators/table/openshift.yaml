# OpenShift's router, registry and monitoring, which are what its infra nodes are for.
- kind: IngressController
  when: {spec.nodePlacement.nodeSelector.matchLabels | spec.nodePlacement.tolerations: "*"}
  name: "router-{metadata.name}"
  fields:
    nodeSelector: spec.nodePlacement.nodeSelector.matchLabels
    tolerations: spec.nodePlacement.tolerations
  replicas: spec.replicas
  containers:
    router: {defaultRequests: {cpu: 100m, memory: 256Mi}}
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: "{metadata.name}"}

- kind: Config
  unless: {spec.managementState: Removed}
  name: image-registry
  podSpec: spec
  replicas: spec.replicas
  containers:
    registry: {resources: spec.resources, defaultResources: {requests: {cpu: 100m, memory: 256Mi}}}
  labels: {docker-registry: default}

- &monitoring
  kind: ConfigMap
  when: {$.metadata.name: cluster-monitoring-config}
  embedded: data["config.yaml"]
  each:
    [prometheusK8s, alertmanagerMain, prometheusOperator, kubeStateMetrics, openshiftStateMetrics, thanosQuerier,
     telemeterClient, metricsServer, monitoringPlugin]
  unless: {enabled: false}
  name: "{$key}"
  podSpec: .
  claims: volumeClaimTemplate
  containers:
    main: {resources: resources}

- <<: *monitoring
  when: {$.metadata.name: user-workload-monitoring-config}
  each: [prometheus, alertmanager, prometheusOperator, thanosRuler]
