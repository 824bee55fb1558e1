apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: payments
spec:
  template:
    metadata:
      labels:
        tier: payments
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
