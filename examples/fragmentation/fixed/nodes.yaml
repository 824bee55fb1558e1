apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    kubernetes.io/hostname: node-1
status:
  allocatable: {cpu: "4", memory: 10Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    kubernetes.io/hostname: node-2
status:
  allocatable: {cpu: "4", memory: 10Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels:
    kubernetes.io/hostname: node-3
status:
  allocatable: {cpu: "4", memory: 10Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels:
    kubernetes.io/hostname: node-4
status:
  allocatable: {cpu: "4", memory: 10Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-5
  labels:
    kubernetes.io/hostname: node-5
status:
  allocatable: {cpu: "4", memory: 10Gi, pods: "110"}
