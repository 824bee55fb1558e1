# The Kubeflow Spark operator. A ScheduledSparkApplication holds the spec of a SparkApplication in `template`.
- &driver
  kind: [SparkApplication, ScheduledSparkApplication]
  each: [spec.driver, spec.template.driver]
  name: "{$.metadata.name}-driver"
  runsAs: Job
  template: template
  podSpec: .
  metadata: .
  fields:
    nodeSelector: nodeSelector | $.spec.nodeSelector | $.spec.template.nodeSelector
    schedulerName: schedulerName | $.spec.batchScheduler | $.spec.template.batchScheduler
    containers: sidecars
  containers:
    spark-kubernetes-driver: &resources {sparkApplication: $.spec.template | $.spec}
  labels: {spark-role: driver}
  doubts:
    - when:
        '$.spec.sparkConf["spark.kubernetes.driver.podTemplateFile"] | $.spec.template.sparkConf["spark.kubernetes.driver.podTemplateFile"]': "*"
      reason: Its pod template file, which podfit cannot see, may change the pod.

- <<: *driver
  each: [spec.executor, spec.template.executor]
  name: "{$.metadata.name}-executor"
  replicas: instances
  scalesUp: true
  containers:
    spark-kubernetes-executor: *resources
  labels: {spark-role: executor}
  doubts:
    - when:
        '$.spec.sparkConf["spark.kubernetes.executor.podTemplateFile"] | $.spec.template.sparkConf["spark.kubernetes.executor.podTemplateFile"]': "*"
      reason: Its pod template file, which podfit cannot see, may change the pod.
