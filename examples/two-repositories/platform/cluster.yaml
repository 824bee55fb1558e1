apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: eu-west-1}
managedNodeGroups:
  - name: general
    instanceType: m6i.large
    minSize: 2
    maxSize: 6
  - name: payments
    instanceType: m6i.xlarge
    minSize: 2
    maxSize: 4
    labels: {team: payments}
