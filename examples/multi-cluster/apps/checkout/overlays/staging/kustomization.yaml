namespace: payments
resources:
  - ../../base
patches:
  - path: placement.yaml
