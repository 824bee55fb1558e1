rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: only a pod that stays without a node fires, once, across a change of exporter
    interval: 1m
    input_series:
      - {series: 'kube_pod_status_phase{namespace="shop", pod="stuck", phase="Pending", instance="a"}', values: 1x8 stale}
      - {series: 'kube_pod_status_phase{namespace="shop", pod="stuck", phase="Pending", instance="b"}', values: _x7 1x30}
      - {series: 'kube_pod_status_scheduled{namespace="shop", pod="stuck", condition="true"}', values: 0x30}
      - {series: 'kube_pod_status_scheduled{namespace="shop", pod="stuck", condition="false"}', values: 1x30}
      - {series: 'kube_pod_status_phase{namespace="shop", pod="pulling", phase="Pending"}', values: 1x30}
      - {series: 'kube_pod_status_scheduled{namespace="shop", pod="pulling", condition="true"}', values: 1x30}
      - {series: 'kube_pod_status_phase{namespace="shop", pod="waited", phase="Pending"}', values: 1x5 0x25}
      - {series: 'kube_pod_status_phase{namespace="shop", pod="waited", phase="Running"}', values: 0x5 1x25}
    alert_rule_test:
      - {eval_time: 14m, alertname: PodPendingTooLong}
      - eval_time: 16m
        alertname: PodPendingTooLong
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, pod: stuck}
            exp_annotations:
              summary: Pod shop/stuck has had no node for 15 minutes.
              description: Its events give the scheduler's reason, and podfit explain the blockers on each pool.

  - name: a rollout past its deadline fires until it moves again
    interval: 1m
    input_series:
      - series: 'kube_deployment_status_condition{namespace="shop", deployment="frozen", condition="Progressing", status="false", reason="ProgressDeadlineExceeded"}'
        values: _x10 1x10 stale
      - series: 'kube_deployment_status_condition{namespace="shop", deployment="fine", condition="Progressing", status="false"}'
        values: 0x30
      - series: 'kube_deployment_status_condition{namespace="shop", deployment="fine", condition="Progressing", status="true"}'
        values: 1x30
      - series: 'kube_deployment_status_condition{namespace="shop", deployment="starting", condition="Available", status="false"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 13m, alertname: DeploymentProgressDeadlineExceeded}
      - eval_time: 17m
        alertname: DeploymentProgressDeadlineExceeded
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, deployment: frozen}
            exp_annotations:
              summary: The rollout of shop/frozen has stopped making progress.
              description: The old pods may still be serving. Look for new pods that are Pending or never become ready.
      - {eval_time: 23m, alertname: DeploymentProgressDeadlineExceeded}

  - name: a budget fires only if it has pods and stays at zero
    interval: 1m
    input_series:
      - {series: 'kube_poddisruptionbudget_status_pod_disruptions_allowed{namespace="shop", poddisruptionbudget="stuck"}', values: 0x70}
      - {series: 'kube_poddisruptionbudget_status_expected_pods{namespace="shop", poddisruptionbudget="stuck"}', values: 3x70}
      - {series: 'kube_poddisruptionbudget_status_pod_disruptions_allowed{namespace="shop", poddisruptionbudget="empty"}', values: 0x70}
      - {series: 'kube_poddisruptionbudget_status_expected_pods{namespace="shop", poddisruptionbudget="empty"}', values: 0x70}
      - {series: 'kube_poddisruptionbudget_status_pod_disruptions_allowed{namespace="shop", poddisruptionbudget="draining"}', values: 0x30 1 0x40}
      - {series: 'kube_poddisruptionbudget_status_expected_pods{namespace="shop", poddisruptionbudget="draining"}', values: 3x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: DisruptionBudgetStuckAtZero}
      - eval_time: 61m
        alertname: DisruptionBudgetStuckAtZero
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, poddisruptionbudget: stuck}
            exp_annotations:
              summary: Budget shop/stuck has allowed no eviction for an hour.
              description: A drain of any node that runs one of its healthy pods will hang. Look for pods that are not ready.
