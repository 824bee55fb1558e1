# Everything starts here, on the capacity that is paid for in advance.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: primary
spec:
  weight: 100
  limits:
    cpu: "12"
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge, m7i.xlarge]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b, eu-west-1c]}
---
# Cheap, and only for work that tolerates being interrupted.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: overflow
spec:
  weight: 50
  limits:
    cpu: "40"
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints:
        - {key: interruptible, value: "true", effect: NoSchedule}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge, m7i.xlarge]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b, eu-west-1c]}
---
# The last resort, at full price.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: reserve
spec:
  weight: 10
  limits:
    cpu: "40"
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge, m7i.xlarge]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b, eu-west-1c]}
