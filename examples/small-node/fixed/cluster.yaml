apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
managedNodeGroups:
  - name: general
    instanceType: m6i.xlarge
    minSize: 2
    maxSize: 6
  - name: edge
    instanceType: t3.small
    minSize: 1
    maxSize: 1
    labels:
      size: small
    taints:
      - {key: dedicated, value: edge, effect: NoSchedule}
