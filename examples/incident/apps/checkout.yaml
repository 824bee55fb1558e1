apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout-api
  namespace: payments
spec:
  replicas: 3
  selector:
    matchLabels: {app: checkout-api}
  template:
    metadata:
      labels: {app: checkout-api}
    spec:
      nodeSelector:
        tier: payments
# toleration:       tolerations:
# toleration:         - {key: dedicated, value: payments, effect: NoSchedule}
      containers:
        - name: api
          image: checkout-api:1
          resources:
            limits: {cpu: 500m, memory: 512Mi}
