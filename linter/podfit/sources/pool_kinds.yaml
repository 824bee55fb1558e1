# Pool formats that only state a name, labels, taints, a size and a machine type. docs/pools.md has the keys of a row.

- &digitalocean
  tool: DigitalOcean
  resource: digitalocean_kubernetes_node_pool
  name: name
  labels: labels
  taints: taint
  size: node_count
  autoscales: auto_scale
  min: min_nodes
  max: max_nodes
  machineType: size
  addedLabels: {doks.digitalocean.com/node-pool: "{name}"}
  otherLabels: [doks.digitalocean.com/, region]
- {<<: *digitalocean, resource: digitalocean_kubernetes_cluster, each: node_pool.*, cluster: true}

- &linode
  tool: Linode
  resource: linode_lke_node_pool
  name: label
  labels: labels
  taints: taint
  size: node_count | count
  min: autoscaler.*.min
  max: autoscaler.*.max
  machineType: type
  otherLabels: [lke.linode.com/, topology.linode.com/, node.k8s.linode.com/]
- {<<: *linode, resource: linode_lke_cluster, each: pool.*, cluster: true}

- {tool: Oracle, resource: oci_containerengine_cluster, each: [], cluster: true}
- tool: Oracle
  resource: oci_containerengine_node_pool
  name: name
  labels: initial_node_labels
  # The autoscaler's bounds are its own flags, so the stated size is no ceiling.
  min: node_config_details.*.size
  machineType: node_shape
  opaque: [node_metadata]
  otherLabels: [oci.oraclecloud.com/, oke.oraclecloud.com/, node.info, node-role.kubernetes.io/node, name, hostname]

- {tool: Scaleway, resource: scaleway_k8s_cluster, each: [], cluster: true}
- tool: Scaleway
  resource: scaleway_k8s_pool
  name: name
  labels: labels
  taints: taints
  size: size
  autoscales: autoscaling
  min: min_size
  max: max_size | size
  machineType: node_type
  opaque: [tags, kubelet_args]
  addedLabels: {k8s.scaleway.com/pool-name: "{name}"}
  otherLabels: [k8s.scaleway.com/, k8s.scw.cloud/, topology.csi.scaleway.com/]

- {tool: OVH, resource: ovh_cloud_project_kube, each: [], cluster: true}
- tool: OVH
  resource: ovh_cloud_project_kube_nodepool
  name: name
  labels: template.*.metadata.*.labels
  taints: template.*.spec.*.taints
  size: desired_nodes
  autoscales: autoscale
  min: min_nodes
  max: max_nodes
  machineType: flavor_name
  addedLabels: {nodepool: "{name}"}
  otherLabels: [node.k8s.ovh/]

- tool: machine-controller
  kind: MachineDeployment
  group: cluster.k8s.io
  each: spec.template.spec
  name: $.metadata.name
  labels: metadata.labels
  taints: taints
  size: $.spec.replicas | 1
  min: $.metadata.annotations["cluster.k8s.io/cluster-api-autoscaler-node-group-min-size"]
  max: $.metadata.annotations["cluster.k8s.io/cluster-api-autoscaler-node-group-max-size"]
  # OpenStack's flavors are left out: some have the names of AWS types, at other sizes.
  machineType: >-
    providerSpec.value.cloudProviderSpec.instanceType | providerSpec.value.cloudProviderSpec.machineType |
    providerSpec.value.cloudProviderSpec.vmSize | providerSpec.value.cloudProviderSpec.serverType
  otherLabels: [machine-controller/, system/, x-kubernetes.io/]

- &topology
  tool: Cluster API
  kind: Cluster
  group: cluster.x-k8s.io
  each: [spec.topology.workers.machineDeployments.*, spec.topology.workers.machinePools.*]
  cluster: true
  name: name
  labels: metadata.labels
  # The other labels stay on the Machine.
  onlyLabels: [node-role.kubernetes.io/*, "*node-restriction.kubernetes.io/*", "*node.cluster.x-k8s.io/*"]
  size: replicas
  min: metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"]
  max: metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"]
  doubt: its ClusterClass may give the nodes other labels and taints
- <<: *topology
  each: spec.topology.controlPlane
  name: '"control-plane"'
  addedLabels: {node-role.kubernetes.io/control-plane: ""}
  addedTaints: [node-role.kubernetes.io/control-plane]
