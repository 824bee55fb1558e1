policies:
  - id: eu-data-stays-in-the-eu
    description: The regions are listed, since not every region named eu-* is in the EU.
    for: placement
    when: >-
      'data-residency' in workload.namespaceLabels && workload.namespaceLabels['data-residency'] == 'eu'
    require: placement.regions.all(region, region in ['eu-west-1', 'eu-west-3', 'eu-central-1', 'eu-north-1'])
    message: "workloads in a namespace labelled data-residency: eu must stay in EU regions"
    owner: privacy-team
    examples:
      pass:
        - |
          apiVersion: v1
          kind: Namespace
          metadata: {name: payments, labels: {data-residency: eu}}
          ---
          apiVersion: v1
          kind: Pod
          metadata: {name: ledger, namespace: payments}
          spec:
            nodeSelector: {topology.kubernetes.io/region: eu-west-1}
            containers: [{name: ledger, image: ledger}]
          # file: .podfit.yaml
          pools:
            - {name: ireland, labels: {topology.kubernetes.io/region: eu-west-1}}
            - {name: virginia, labels: {topology.kubernetes.io/region: us-east-1}}
      fail:
        - |
          apiVersion: v1
          kind: Namespace
          metadata: {name: payments, labels: {data-residency: eu}}
          ---
          apiVersion: v1
          kind: Pod
          metadata: {name: ledger, namespace: payments}
          spec:
            containers: [{name: ledger, image: ledger}]
          # file: .podfit.yaml
          pools:
            - {name: ireland, labels: {topology.kubernetes.io/region: eu-west-1}}
            - {name: virginia, labels: {topology.kubernetes.io/region: us-east-1}}
