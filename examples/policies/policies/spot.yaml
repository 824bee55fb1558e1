policies:
  - id: spot-is-opt-in
    description: A spot node goes at two minutes' notice, so a service runs there only if its team says that it may.
    for: placement
    when: >-
      !(workload.kind in ['Job', 'CronJob', 'DaemonSet'])
      && !('spot' in workload.labels && workload.labels['spot'] == 'allowed')
    require: "!('spot' in placement.capacityTypes)"
    message: "only batch work, and workloads labelled spot: allowed, may spill onto spot capacity"
    owner: platform-team
    examples:
      pass:
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: api, namespace: shop}
          spec:
            nodeSelector: {tier: steady}
            containers: [{name: api, image: api}]
          # file: .podfit.yaml
          pools:
            - {name: steady, capacityType: on-demand, labels: {tier: steady}}
            - {name: cheap, capacityType: spot}
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: thumbnails, namespace: shop, labels: {spot: allowed}}
          spec:
            containers: [{name: thumbnails, image: thumbnails}]
          # file: .podfit.yaml
          pools:
            - {name: steady, capacityType: on-demand, labels: {tier: steady}}
            - {name: cheap, capacityType: spot}
      fail:
        - |
          apiVersion: v1
          kind: Pod
          metadata: {name: api, namespace: shop}
          spec:
            containers: [{name: api, image: api}]
          # file: .podfit.yaml
          pools:
            - {name: steady, capacityType: on-demand, labels: {tier: steady}}
            - {name: cheap, capacityType: spot}
