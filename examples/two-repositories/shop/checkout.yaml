apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      nodeSelector: {team: payments}
      containers:
        - name: checkout
          image: checkout:1
          resources:
            limits: {cpu: 500m, memory: 1Gi}
