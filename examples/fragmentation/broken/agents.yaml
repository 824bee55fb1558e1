apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: storage-agent
  namespace: platform
spec:
  selector:
    matchLabels:
      app: storage-agent
  template:
    metadata:
      labels:
        app: storage-agent
    spec:
      containers:
        - name: storage-agent
          image: registry.example.com/storage-agent:1.0.0
          resources:
            requests: {cpu: 500m, memory: 4Gi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
  namespace: platform
spec:
  selector:
    matchLabels:
      app: log-agent
  template:
    metadata:
      labels:
        app: log-agent
    spec:
      containers:
        - name: log-agent
          image: registry.example.com/log-agent:1.0.0
          resources:
            requests: {cpu: 500m, memory: 2Gi}
