apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
managedNodeGroups:
  - name: payments
    instanceType: m6i.large
    availabilityZones: [eu-west-1a, eu-west-1b, eu-west-1c]
    minSize: 3
    maxSize: 4
