"""A valid definition in each format, with most of the fields that podfit reads."""

NODE = """
apiVersion: v1
kind: Node
metadata:
  name: ip-1
  labels: {team: a, eks.amazonaws.com/nodegroup: payments, node.kubernetes.io/instance-type: m5.large}
spec:
  unschedulable: true
  providerID: aws:///eu-west-1a/i-1
  taints:
    - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
    - {key: node.kubernetes.io/not-ready, effect: NoExecute}
    - {key: manual, value: "yes", effect: NoSchedule}
status:
  capacity: {cpu: "2", memory: 8Gi, pods: "29"}
  allocatable: {cpu: 1930m, memory: 7Gi, pods: "29"}
"""

KARPENTER = """
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: gpu
  annotations: {podfit/purpose: Training jobs}
spec:
  weight: 10
  limits: {cpu: 100, nodes: 5}
  disruption: {consolidateAfter: 1m, budgets: [{nodes: "0", reasons: [Drifted]}]}
  template:
    metadata: {labels: {team: ml}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      startupTaints: [{key: warming, effect: NoSchedule}]
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g5], minValues: 1}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["8"]}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  amiSelectorTerms: [{alias: al2023@latest}]
  kubelet: {evictionHard: {memory.available: 100Mi}}
  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi}}]
"""

PROVISIONER = """
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: old}
spec:
  labels: {team: a}
  limits: {resources: {cpu: 10}}
  kubeletConfiguration: {maxPods: 20, podsPerCore: 4, kubeReserved: {cpu: 100m}}
  provider: {amiFamily: Bottlerocket}
"""

EKSCTL = """
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: eu-west-1}
availabilityZones: [eu-west-1a, eu-west-1b]
managedNodeGroups:
  - name: payments
    instanceType: m5.large
    minSize: 2
    maxSize: 3
    spot: true
    labels: {team: a}
    taints: [{key: team, value: a, effect: NoSchedule}]
nodeGroups:
  - name: batch
    desiredCapacity: 4
    instancesDistribution: {instanceTypes: [m7g.xlarge, m99.large], onDemandPercentageAboveBaseCapacity: 50}
    taints: {batch: "true:NoExecute", slow: ":PreferNoSchedule", bare: NoSchedule}
    kubeletExtraConfig: {systemReserved: {memory: 1Gi}}
"""

KOPS = """
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: k.example.com}
spec:
  subnets: [{name: a, zone: us-east-1a}]
  kubelet: {maxPods: 50, evictionHard: "memory.available<1Gi,nodefs.available<10%"}
  containerd: {nvidiaGPU: {enabled: true}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: gpu, labels: {kops.k8s.io/cluster: k.example.com}}
spec:
  role: Node
  machineType: g5.xlarge
  maxPrice: "1"
  minSize: 1
  maxSize: 4
  subnets: [a]
  nodeLabels: {node-role.kubernetes.io/gpu: ""}
  taints: ["team=ml:NoSchedule"]
---
{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, metadata: {name: control}, spec: {role: Master}}
---
{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, metadata: {name: bastions}, spec: {role: Bastion}}
"""

CLUSTER_API = """
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: md
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "7"
spec:
  clusterName: one
  template:
    metadata: {labels: {stays: machine, node-role.kubernetes.io/worker: ""}}
    spec:
      failureDomain: us-east-1a
      bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: md}}
      infrastructureRef: {kind: AWSMachineTemplate, name: md}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: md}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          taints: [{key: a, effect: NoSchedule}]
          kubeletExtraArgs:
            - {name: node-labels, value: "tier=web,disk=ssd"}
            - {name: register-with-taints, value: "b=1:NoExecute"}
            - {name: max-pods, value: "40"}
            - {name: kube-reserved, value: cpu=500m}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: md}
spec: {template: {spec: {instanceType: m5.large, spotMarketOptions: {}}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: cp}
spec: {replicas: 3, machineTemplate: {infrastructureRef: {kind: AWSMachineTemplate, name: md}}}
"""


def managed_machine_pool(cloud, spec):
    return f"""
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {{name: mp}}
spec: {{replicas: 2, template: {{spec: {{infrastructureRef: {{kind: {cloud}ManagedMachinePool, name: mp}}}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: {cloud}ManagedMachinePool
metadata: {{name: mp}}
spec: {spec}
"""


CAPA = managed_machine_pool(
    "AWS",
    "{eksNodegroupName: web, instanceType: m5.large, capacityType: spot, scaling: {minSize: 1, maxSize: 5},"
    " labels: {a: b}, taints: [{key: a, value: b, effect: no-execute}]}",
)
CAPZ = managed_machine_pool(
    "Azure",
    "{name: web, mode: System, sku: Standard_D2s_v3, nodeLabels: {a: b}, taints: [{key: a, effect: NoExecute}]}",
)
CAPG = managed_machine_pool(
    "GCP", "{nodePoolName: web, kubernetesLabels: {a: b}, kubernetesTaints: [{key: a, effect: NoExecute}]}"
)

CONFIG_CONNECTOR = """
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerCluster
metadata: {name: main}
spec: {location: europe-west1, initialNodeCount: 1}
---
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerNodePool
metadata: {name: gpu-object}
spec:
  resourceID: gpu
  clusterRef: {name: main}
  nodeLocations: [europe-west1-b, europe-west1-c]
  autoscaling: {minNodeCount: 1, maxNodeCount: 3}
  nodeConfig:
    machineType: n1-standard-4
    spot: true
    labels: {team: ml}
    guestAccelerator: [{type: nvidia-tesla-t4, count: 2}]
    taint: [{key: team, value: ml, effect: NO_SCHEDULE}]
"""

COMPUTE_CLASS = """
apiVersion: cloud.google.com/v1
kind: ComputeClass
metadata: {name: cheap}
spec:
  nodePoolAutoCreation: {enabled: true}
  nodePoolConfig: {nodeLabels: {team: a}, taints: [{key: team, value: a, effect: NoSchedule}]}
  priorities:
    - {machineFamily: t2d, minCores: 48, spot: true, nodeLabels: {tier: spot}}
    - {machineType: n2-standard-8}
    - {gpu: {type: nvidia-l4, count: 8}}
"""

SERVICE_OPERATOR = """
apiVersion: containerservice.azure.com/v1api20240901
kind: ManagedCluster
metadata: {name: main}
spec:
  location: West Europe
  agentPoolProfiles: [{name: system, mode: System, count: 2, vmSize: Standard_D2s_v3}]
---
apiVersion: containerservice.azure.com/v1api20240901
kind: ManagedClustersAgentPool
metadata: {name: batch}
spec:
  owner: {name: main}
  vmSize: standard_d4s_v3
  scaleSetPriority: Spot
  enableAutoScaling: true
  minCount: 0
  maxCount: 9
  maxPods: 30
  availabilityZones: ["1", "2"]
  nodeLabels: {team: a}
  nodeTaints: ["team=a:NoSchedule"]
"""

ACK = """
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata: {name: object}
spec:
  name: web
  labels: {team: a}
  taints: [{key: team, value: a, effect: NO_SCHEDULE}]
  scalingConfig: {minSize: 1, maxSize: 4}
"""

UPBOUND = """
apiVersion: eks.aws.upbound.io/v1beta1
kind: NodeGroup
metadata: {name: object, annotations: {crossplane.io/external-name: web}}
spec:
  forProvider:
    region: eu-west-1
    labels: {team: a}
    taint: [{key: team, value: a, effect: NO_SCHEDULE}]
    scalingConfig: [{minSize: 1, maxSize: 4}]
"""

OPENSHIFT = """
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: infra-a, namespace: openshift-machine-api}
spec:
  replicas: 2
  template:
    metadata: {labels: {stays: machine}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/infra: ""}}
      taints: [{key: infra, effect: NoSchedule}]
      providerSpec:
        value: {kind: AWSMachineProviderConfig, instanceType: m5.xlarge, placement: {availabilityZone: us-east-1a}}
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata: {name: infra}
spec: {minReplicas: 1, maxReplicas: 6, scaleTargetRef: {name: infra-a}}
"""

GARDENER = """
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: main}
spec:
  region: eu-west-1
  provider:
    type: aws
    workers:
      - name: web
        minimum: 1
        maximum: 4
        zones: [eu-west-1a]
        machine: {type: m5.large}
        volume: {size: 50Gi}
        taints: [{key: a, effect: NoSchedule}]
"""

KIND = """
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: dev
nodes:
  - role: control-plane
  - role: worker
    labels: {tier: web}
  - role: worker
    kubeadmConfigPatches:
      - |
        kind: JoinConfiguration
        nodeRegistration:
          taints: [{key: db, effect: NoSchedule}]
          kubeletExtraArgs: {node-labels: tier=db}
"""

K3D = """
apiVersion: k3d.io/v1alpha5
kind: Simple
metadata: {name: dev}
agents: 3
options:
  k3s:
    nodeLabels: [{label: tier=web, nodeFilters: ["agent:1-2"]}]
    extraArgs: [{arg: "--node-taint=only=system:NoSchedule", nodeFilters: ["server:*", "agents:0,2"]}]
"""

TALOS = """
version: v1alpha1
machine:
  type: controlplane
  network: {hostname: cp-1}
  nodeLabels: {rack: r1}
  nodeTaints: {storage: "true:NoSchedule"}
  kubelet: {extraArgs: {node-labels: disk=ssd}, extraConfig: {maxPods: 200}}
cluster: {clusterName: home}
"""

TALHELPER = """
clusterName: home
allowSchedulingOnControlPlanes: true
worker: {nodeLabels: {role: work}}
nodes:
  - {hostname: cp-1, controlPlane: true}
  - hostname: w-1
    nodeTaints: {gpu: NoSchedule}
    patches: ["machine: {nodeLabels: {disk: ssd}}"]
"""

ALL = {name: text for name, text in dict(globals()).items() if name.isupper()}
