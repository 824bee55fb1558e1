apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
managedNodeGroups:
  - name: general
    instanceType: m6i.large
    minSize: 2
    maxSize: 6
  - name: payments
    instanceType: m6i.large
    minSize: 2
    maxSize: 4
    labels:
      tier: payments
# taint:     taints:
# taint:       - key: dedicated
# taint:         value: payments
# taint:         effect: NoSchedule
