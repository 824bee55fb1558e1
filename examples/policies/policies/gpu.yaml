policies:
  - id: gpu-pools-for-gpu-workloads
    description: A pod that needs no GPU keeps a GPU node from being scaled down.
    for: placement
    when: workload.kind != 'DaemonSet' && workload.gpus == 0
    require: placement.gpus.min == 0
    message: GPU pools are for workloads that request a GPU
    owner: ml-platform-team
    examples:
      pass:
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: train, namespace: ml}
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists}]
            containers: [{name: train, image: train, resources: {limits: {nvidia.com/gpu: 1}}}]
          # file: .podfit.yaml
          pools:
            - {name: general, machineTypes: [m6i.large]}
            - {name: gpu, machineTypes: [g5.xlarge], taints: ["nvidia.com/gpu:NoSchedule"]}
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: api, namespace: shop}
          spec:
            containers: [{name: api, image: api}]
          # file: .podfit.yaml
          pools:
            - {name: general, machineTypes: [m6i.large]}
            - {name: gpu, machineTypes: [g5.xlarge], taints: ["nvidia.com/gpu:NoSchedule"]}
      fail:
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: api, namespace: shop}
          spec:
            tolerations: [{operator: Exists}]
            containers: [{name: api, image: api}]
          # file: .podfit.yaml
          pools:
            - {name: general, machineTypes: [m6i.large]}
            - {name: gpu, machineTypes: [g5.xlarge], taints: ["nvidia.com/gpu:NoSchedule"]}

  - id: gpu-pools-are-tainted
    for: pool
    when: pool.gpus.min > 0
    require: pool.taints.exists(taint, taint.effect == 'NoSchedule')
    severity: warning
    message: a GPU pool needs a NoSchedule taint
    owner: ml-platform-team
    examples:
      pass:
        - |
          # file: .podfit.yaml
          pools:
            - {name: general, machineTypes: [m6i.large]}
            - {name: gpu, machineTypes: [g5.xlarge], taints: ["nvidia.com/gpu:NoSchedule"]}
      fail:
        - |
          # file: .podfit.yaml
          pools:
            - {name: gpu, machineTypes: [g5.xlarge]}
