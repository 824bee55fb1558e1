# The critical service. It does not tolerate spot.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      priorityClassName: critical
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: checkout}
      containers:
        - name: checkout
          image: checkout:1
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "1", memory: 2Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: checkout
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
  minReplicas: 3
  maxReplicas: 6
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: checkout
  namespace: shop
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: checkout}
---
# Batch work. It uses primary while there is room, and then spot.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
  namespace: shop
  annotations: {podfit/spot: allowed}
spec:
  replicas: 3
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      priorityClassName: batch
      tolerations:
        - {key: interruptible, operator: Exists, effect: NoSchedule}
      containers:
        - name: reports
          image: reports:1
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "1", memory: 2Gi}
---
# Holds room for three more checkout pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: placeholder
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: placeholder}
  template:
    metadata:
      labels: {app: placeholder}
    spec:
      priorityClassName: placeholder
      terminationGracePeriodSeconds: 0
      containers:
        - name: placeholder
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "1", memory: 2Gi}
