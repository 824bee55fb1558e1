# `max by` keeps an alert going while kube-state-metrics restarts or runs twice. `cluster` may be absent.
groups:
  - name: scheduling
    rules:
      # A pod that waits for an image or an init container is Pending too, but it has a node.
      - alert: PodPendingTooLong
        expr: |
          max by (cluster, namespace, pod) (kube_pod_status_phase{phase="Pending"}) == 1
          unless max by (cluster, namespace, pod) (kube_pod_status_scheduled{condition="true"}) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} has had no node for 15 minutes.
          description: Its events give the scheduler's reason, and podfit explain the blockers on each pool.

      # Older versions of kube-state-metrics have no `reason` label, so the condition alone is matched.
      - alert: DeploymentProgressDeadlineExceeded
        expr: |
          max by (cluster, namespace, deployment) (
            kube_deployment_status_condition{condition="Progressing", status="false"}
          ) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The rollout of {{ $labels.namespace }}/{{ $labels.deployment }} has stopped making progress.
          description: The old pods may still be serving. Look for new pods that are Pending or never become ready.

      # A budget with no pods also allows no disruption, but holds up nothing.
      - alert: DisruptionBudgetStuckAtZero
        expr: |
          max by (cluster, namespace, poddisruptionbudget) (kube_poddisruptionbudget_status_pod_disruptions_allowed) == 0
          and max by (cluster, namespace, poddisruptionbudget) (kube_poddisruptionbudget_status_expected_pods) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Budget {{ $labels.namespace }}/{{ $labels.poddisruptionbudget }} has allowed no eviction for an hour.
          description: A drain of any node that runs one of its healthy pods will hang. Look for pods that are not ready.
