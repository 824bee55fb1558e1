resources:
  - ../../apps
  - ../../pools
# taint: patches:
# taint:   - target: {kind: NodePool, name: payments}
# taint:     patch: |
# taint:       - op: add
# taint:         path: /spec/template/spec/taints
# taint:         value:
# taint:           - {key: dedicated, value: payments, effect: NoSchedule}
