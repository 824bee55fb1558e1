apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1}
managedNodeGroups:
  - {name: steady, instanceType: m6i.large, minSize: 2, maxSize: 6}
  - {name: cheap, instanceTypes: [m6i.large, m6a.large], spot: true, minSize: 0, maxSize: 10}
  - name: gpu
    instanceType: g5.xlarge
    minSize: 0
    maxSize: 2
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
