# kubectl get nodes -o yaml, trimmed
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-1-17.eu-west-1.compute.internal
      labels:
        alpha.eksctl.io/cluster-name: shop
        alpha.eksctl.io/nodegroup-name: payments
        eks.amazonaws.com/capacityType: ON_DEMAND
        eks.amazonaws.com/nodegroup: payments
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: ip-10-0-1-17.eu-west-1.compute.internal
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.large
        topology.kubernetes.io/region: eu-west-1
        topology.kubernetes.io/zone: eu-west-1a
    spec:
      providerID: aws:///eu-west-1a/i-0a1b2c3d4e5f60001
    status:
      capacity: {cpu: "2", memory: 7910340Ki, pods: "29"}
      allocatable: {cpu: 1930m, memory: 7220164Ki, pods: "29"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-2-41.eu-west-1.compute.internal
      labels:
        alpha.eksctl.io/cluster-name: shop
        alpha.eksctl.io/nodegroup-name: payments
        eks.amazonaws.com/capacityType: ON_DEMAND
        eks.amazonaws.com/nodegroup: payments
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: ip-10-0-2-41.eu-west-1.compute.internal
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.large
        topology.kubernetes.io/region: eu-west-1
        topology.kubernetes.io/zone: eu-west-1b
    spec:
      providerID: aws:///eu-west-1b/i-0a1b2c3d4e5f60002
    status:
      capacity: {cpu: "2", memory: 7910340Ki, pods: "29"}
      allocatable: {cpu: 1930m, memory: 7220164Ki, pods: "29"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: ip-10-0-3-88.eu-west-1.compute.internal
      labels:
        alpha.eksctl.io/cluster-name: shop
        alpha.eksctl.io/nodegroup-name: payments
        eks.amazonaws.com/capacityType: ON_DEMAND
        eks.amazonaws.com/nodegroup: payments
        kubernetes.io/arch: amd64
        kubernetes.io/hostname: ip-10-0-3-88.eu-west-1.compute.internal
        kubernetes.io/os: linux
        node.kubernetes.io/instance-type: m6i.large
        topology.kubernetes.io/region: eu-west-1
        topology.kubernetes.io/zone: eu-west-1c
    spec:
      providerID: aws:///eu-west-1c/i-0a1b2c3d4e5f60003
    status:
      capacity: {cpu: "2", memory: 7910340Ki, pods: "29"}
      allocatable: {cpu: 1930m, memory: 7220164Ki, pods: "29"}
