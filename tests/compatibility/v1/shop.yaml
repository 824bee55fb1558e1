apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: till, namespace: shop}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: till}}
    spec:
      nodeSelector: {tier: "${TIER}"}
      containers: [{name: till, image: till}]
---
apiVersion: v1
kind: Pod
metadata:
  name: report
  namespace: shop
  annotations: {podfit/ignore: "pinned-without-limits: runs for a minute"}
spec:
  nodeSelector: {tier: edge}
  containers: [{name: report, image: report}]
