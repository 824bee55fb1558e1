apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7f6b5c4d9-b7wqz
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7f6b5c4d9, controller: true}]
    spec:
      nodeName: node-a
      containers: [{name: main, image: shop:1, resources: {requests: {cpu: "2"}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7f6b5c4d9-m4trn
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7f6b5c4d9, controller: true}]
    spec:
      nodeName: node-b
      containers: [{name: main, image: shop:1, resources: {requests: {cpu: "2"}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: report-5d8c7b9f4-x2k8p
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: report-5d8c7b9f4, controller: true}]
    spec:
      containers: [{name: main, image: shop:1, resources: {requests: {cpu: "3"}}}]
    status: {phase: Pending}
