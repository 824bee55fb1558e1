policies:
  - id: no-disks-on-spot
    for: placement
    when: size(workload.claims) > 0
    require: "!('spot' in placement.capacityTypes)"
    message: nothing with a disk runs on spot
    enforced: true
    examples:
      pass:
        - |
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, namespace: shop}
          spec:
            replicas: 2
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec:
                containers: [{name: db, image: db}]
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          # file: .podfit.yaml
          pools: [{name: main, capacityType: on-demand}]
      fail:
        - |
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, namespace: shop}
          spec:
            replicas: 2
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec:
                containers: [{name: db, image: db}]
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
          # file: .podfit.yaml
          pools: [{name: main, capacityType: spot}]

  - id: services-survive-a-zone
    for: workload
    when: workload.kind in ['Deployment', 'StatefulSet'] && workload.replicas > 1
    require: >-
      size(workload.budgets) > 0 && size(workload.zones) > 1
      && workload.spread.exists(each, each.topologyKey == 'topology.kubernetes.io/zone')
    message: every replicated service has a budget and spans two zones
    examples:
      pass:
        - |
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, namespace: shop}
          spec:
            replicas: 2
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec:
                topologySpreadConstraints:
                  - maxSkew: 1
                    topologyKey: topology.kubernetes.io/zone
                    whenUnsatisfiable: DoNotSchedule
                    labelSelector: {matchLabels: {app: db}}
                containers: [{name: db, image: db}]
          ---
          apiVersion: policy/v1
          kind: PodDisruptionBudget
          metadata: {name: db, namespace: shop}
          spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
          # file: .podfit.yaml
          pools: [{name: main, zones: [a, b]}]
      fail:
        - |
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, namespace: shop}
          spec:
            replicas: 2
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec:
                topologySpreadConstraints:
                  - maxSkew: 1
                    topologyKey: topology.kubernetes.io/zone
                    whenUnsatisfiable: DoNotSchedule
                    labelSelector: {matchLabels: {app: db}}
                containers: [{name: db, image: db}]
          # file: .podfit.yaml
          pools: [{name: main, zones: [a, b]}]
        - |
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: db, namespace: shop}
          spec:
            replicas: 2
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec:
                topologySpreadConstraints:
                  - maxSkew: 1
                    topologyKey: topology.kubernetes.io/zone
                    whenUnsatisfiable: DoNotSchedule
                    labelSelector: {matchLabels: {app: db}}
                containers: [{name: db, image: db}]
          ---
          apiVersion: policy/v1
          kind: PodDisruptionBudget
          metadata: {name: db, namespace: shop}
          spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
          # file: .podfit.yaml
          pools: [{name: main, zones: [a]}]
