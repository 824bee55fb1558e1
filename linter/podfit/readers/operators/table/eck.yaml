# Elastic Cloud on Kubernetes. A container with no requests and no limits gets the operator's defaults.
- kind: Elasticsearch
  each: spec.nodeSets.*
  name: "{$.metadata.name}-es-{name}"
  template: podTemplate
  replicas: count | 0
  claims: volumeClaimTemplates
  disks:
    - {name: elasticsearch-data, each: ., unless: {volumeClaimTemplates | podTemplate.spec.volumes: "*"}, class: storageClassName}
  containers:
    elasticsearch: {resources: resources, defaultResources: {limits: {memory: 2Gi}}}
  labels:
    common.k8s.elastic.co/type: elasticsearch
    elasticsearch.k8s.elastic.co/cluster-name: "{$.metadata.name}"
    elasticsearch.k8s.elastic.co/statefulset-name: "{$.metadata.name}-es-{name}"

# Kibana's default has grown from 1Gi to 2Gi. The smaller one holds for every release.
- &application
  kind: Kibana
  template: spec.podTemplate
  replicas: spec.count | 0
  containers:
    kibana: {resources: spec.resources, defaultResources: {limits: {memory: 1Gi}}}
  labels: {common.k8s.elastic.co/type: kibana, kibana.k8s.elastic.co/name: "{metadata.name}"}

- <<: *application
  kind: ApmServer
  containers:
    apm-server: {resources: spec.resources, defaultResources: {limits: {memory: 512Mi}}}
  labels: {common.k8s.elastic.co/type: apm-server, apm.k8s.elastic.co/name: "{metadata.name}"}

- <<: *application
  kind: EnterpriseSearch
  containers:
    enterprise-search: {resources: spec.resources, defaultResources: {limits: {memory: 4Gi}}}
  labels: {common.k8s.elastic.co/type: enterprise-search, enterprisesearch.k8s.elastic.co/name: "{metadata.name}"}

- <<: *application
  kind: ElasticMapsServer
  containers:
    maps: {resources: spec.resources, defaultResources: {limits: {memory: 200Mi}}}
  labels: {common.k8s.elastic.co/type: maps, maps.k8s.elastic.co/name: "{metadata.name}"}

- <<: *application
  kind: Logstash
  containers:
    logstash: {resources: spec.resources, defaultResources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 2Gi}}}
  labels: {common.k8s.elastic.co/type: logstash, logstash.k8s.elastic.co/name: "{metadata.name}"}

- &agent
  kind: Agent
  each: [spec.deployment, spec.statefulSet]
  template: podTemplate
  replicas: replicas
  containers:
    agent: {defaultResources: {limits: {cpu: 200m, memory: 400Mi}}}
  labels: {common.k8s.elastic.co/type: agent, agent.k8s.elastic.co/name: "{$.metadata.name}"}
- {<<: *agent, each: spec.daemonSet, runsAs: DaemonSet}

- &beat
  kind: Beat
  each: spec.deployment
  template: podTemplate
  replicas: replicas
  containers:
    "{$.spec.type}": {defaultResources: {limits: {cpu: 100m, memory: 300Mi}}}
  labels: {common.k8s.elastic.co/type: beat, beat.k8s.elastic.co/name: "{$.metadata.name}"}
- {<<: *beat, each: spec.daemonSet, runsAs: DaemonSet}
