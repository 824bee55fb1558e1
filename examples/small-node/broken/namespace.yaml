apiVersion: v1
kind: Namespace
metadata:
  name: edge
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: size=small
