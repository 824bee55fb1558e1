apiVersion: v1
kind: Namespace
metadata:
  name: payments
  labels: {data-residency: eu}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger, namespace: payments}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      # Without this selector, `podfit check` reports spot-is-opt-in.
      nodeSelector: {eks.amazonaws.com/capacityType: ON_DEMAND}
      containers:
        - name: ledger
          image: ledger:1
          resources:
            limits: {cpu: 500m, memory: 512Mi}
