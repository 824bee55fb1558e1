# Strimzi. Each component keeps its scheduling fields in `template.pod`, which has no `nodeSelector`.
- &brokers
  kind: Kafka
  each: spec.kafka
  when: {replicas: "*"}
  unless: {'$.metadata.annotations["strimzi.io/node-pools"]': enabled}
  replacedBy: {kind: KafkaNodePool, name: 'metadata.labels["strimzi.io/cluster"]'}
  name: "{$.metadata.name}-kafka"
  disks:
    - &disk {name: data, each: storage, when: {type: persistent-claim}, class: class}
    - {<<: *disk, each: storage.volumes.*}
  podSpec: template.pod
  ignores: [nodeSelector]
  metadata: template.pod.metadata
  replicas: replicas
  containers:
    kafka: {resources: resources}
  labels:
    <<: &cluster {strimzi.io/kind: Kafka, strimzi.io/cluster: "{$.metadata.name}"}
    strimzi.io/name: "{$.metadata.name}-kafka"
    app.kubernetes.io/name: kafka

- &component
  <<: *brokers
  each: spec.zookeeper
  when: {}
  unless: {}
  replacedBy: null
  name: "{$.metadata.name}-zookeeper"
  containers:
    zookeeper: {resources: resources}
  labels: {<<: *cluster, strimzi.io/name: "{$.metadata.name}-zookeeper", app.kubernetes.io/name: zookeeper}

- <<: *component
  each: spec.entityOperator
  when: {topicOperator | userOperator: "*"}
  name: "{$.metadata.name}-entity-operator"
  containers:
    topic-operator: {resources: topicOperator.resources}
    user-operator: {resources: userOperator.resources}
  labels: {<<: *cluster, strimzi.io/name: "{$.metadata.name}-entity-operator"}

- <<: *component
  each: spec.cruiseControl
  name: "{$.metadata.name}-cruise-control"
  containers:
    cruise-control: {resources: resources}
  labels: {<<: *cluster, strimzi.io/name: "{$.metadata.name}-cruise-control"}

- <<: *component
  each: spec.kafkaExporter
  name: "{$.metadata.name}-kafka-exporter"
  containers:
    kafka-exporter: {resources: resources}
  labels: {<<: *cluster, strimzi.io/name: "{$.metadata.name}-kafka-exporter"}

# A node pool takes what it does not set from its Kafka.
- kind: KafkaNodePool
  parent: {kind: Kafka, name: 'metadata.labels["strimzi.io/cluster"]'}
  podSpec: spec.template.pod | $parent.spec.kafka.template.pod
  ignores: [nodeSelector]
  metadata: spec.template.pod.metadata | $parent.spec.kafka.template.pod.metadata
  replicas: spec.replicas
  disks: [{<<: *disk, each: spec.storage}, {<<: *disk, each: spec.storage.volumes.*}]
  containers:
    kafka: {resources: spec.resources | $parent.spec.kafka.resources}
  labels:
    strimzi.io/kind: Kafka
    strimzi.io/cluster: '{metadata.labels["strimzi.io/cluster"]}'
    strimzi.io/name: '{metadata.labels["strimzi.io/cluster"]}-kafka'
    strimzi.io/pool-name: "{metadata.name}"
    app.kubernetes.io/name: kafka

- &connect
  kind: KafkaConnect
  podSpec: spec.template.pod
  ignores: [nodeSelector]
  metadata: spec.template.pod.metadata
  replicas: spec.replicas
  containers:
    kafka: {resources: spec.resources}
  labels:
    <<: &own {strimzi.io/kind: "{kind}", strimzi.io/cluster: "{metadata.name}"}
    strimzi.io/name: "{metadata.name}-connect"
- {<<: *connect, kind: KafkaMirrorMaker2, labels: {<<: *own, strimzi.io/name: "{metadata.name}-mirrormaker2"}}
- {<<: *connect, kind: KafkaBridge, labels: {<<: *own, strimzi.io/name: "{metadata.name}-bridge"}}
