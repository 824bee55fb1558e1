# FoundationDB. A class of process with no template takes the general one. A count of 0 means that the operator
# picks one, and -1 means none.
- &storage
  kind: FoundationDBCluster
  unless: {spec.processCounts.storage: -1}
  name: "{metadata.name}-storage"
  template: spec.processes.storage.podTemplate | spec.processes.general.podTemplate
  replicas: spec.processCounts.storage
  scalesUp: true
  containers:
    foundationdb: {defaultRequests: {cpu: 1, memory: 8Gi}, limitsMatchRequests: true}
    foundationdb-kubernetes-sidecar: {defaultRequests: {cpu: 100m, memory: 256Mi}, limitsMatchRequests: true}
  labels:
    <<: &cluster {foundationdb.org/fdb-cluster-name: "{metadata.name}"}
    foundationdb.org/fdb-process-class: storage

- <<: *storage
  unless: {spec.processCounts.log: -1}
  name: "{metadata.name}-log"
  template: spec.processes.log.podTemplate | spec.processes.general.podTemplate
  replicas: spec.processCounts.log
  labels: {<<: *cluster, foundationdb.org/fdb-process-class: log}

- <<: *storage
  unless: {spec.processCounts.stateless: -1}
  name: "{metadata.name}-stateless"
  template: spec.processes.stateless.podTemplate | spec.processes.general.podTemplate
  replicas: spec.processCounts.stateless
  labels: {<<: *cluster, foundationdb.org/fdb-process-class: stateless}
