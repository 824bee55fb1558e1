# Strimzi. Each component keeps its scheduling fields in `template.pod`.
- &brokers
  kind: Kafka
  each: spec.kafka
  when: {replicas: "*"}
  unless: {'$.metadata.annotations["strimzi.io/node-pools"]': enabled}
  name: "{$.metadata.name}-kafka"
  podSpec: template.pod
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
  metadata: spec.template.pod.metadata | $parent.spec.kafka.template.pod.metadata
  replicas: spec.replicas
  containers:
    kafka: {resources: spec.resources | $parent.spec.kafka.resources}
  labels:
    strimzi.io/kind: Kafka
    strimzi.io/cluster: '{metadata.labels["strimzi.io/cluster"]}'
    strimzi.io/name: '{metadata.labels["strimzi.io/cluster"]}-kafka'
    strimzi.io/pool-name: "{metadata.name}"
    app.kubernetes.io/name: kafka

- kind: [KafkaConnect, KafkaMirrorMaker2, KafkaBridge]
  podSpec: spec.template.pod
  metadata: spec.template.pod.metadata
  replicas: spec.replicas
  containers:
    kafka: {resources: spec.resources}
  labels: {strimzi.io/kind: "{kind}", strimzi.io/cluster: "{metadata.name}"}
