# Argo Workflows. Each template with a container is a pod, and takes what it does not set from the dag or steps
# that call it, and then from the workflow.
- &step
  kind: [Workflow, WorkflowTemplate, ClusterWorkflowTemplate]
  each: spec.templates.*
  when: {container | script | containerSet: "*"}
  name: "{$.metadata.name | $.metadata.generateName}:{name}"
  runsAs: Job
  defaults: workflowDefaults
  callers: [dag.tasks.*.template, steps.*.*.template]
  metadata: metadata
  fields:
    nodeSelector: >-
      nodeSelector | $.spec.templateDefaults.nodeSelector | $caller.nodeSelector
      | $.spec.nodeSelector | $parent.spec.nodeSelector
    affinity: >-
      affinity | $.spec.templateDefaults.affinity | $caller.affinity
      | $.spec.affinity | $parent.spec.affinity
    tolerations: >-
      tolerations | $.spec.templateDefaults.tolerations | $caller.tolerations
      | $.spec.tolerations | $parent.spec.tolerations
    priorityClassName: priorityClassName | $.spec.podPriorityClassName
    schedulerName: schedulerName | $.spec.schedulerName
    containers: sidecars
  containers:
    main: {resources: container.resources | script.resources}
  labels: {workflows.argoproj.io/workflow: null}
  doubts:
    - when: {podSpecPatch | $.spec.podSpecPatch: "*"}
      reason: &patched Its podSpecPatch, which podfit does not apply, may change the pod.
    - unless: {tolerations | $caller.tolerations | $.spec.tolerations | $parent.spec.tolerations: "*"}
      reason: &inherited The workflow that calls it, or the controller's workflowDefaults, may change the pod.
    - when: {$.spec.tolerations: "*", $parent.spec.tolerations: "*"}
      reason: &merged The controller's workflowDefaults add to its tolerations.

- <<: *step
  kind: CronWorkflow
  each: spec.workflowSpec.templates.*
  fields:
    nodeSelector: >-
      nodeSelector | $.spec.workflowSpec.templateDefaults.nodeSelector | $caller.nodeSelector
      | $.spec.workflowSpec.nodeSelector | $parent.spec.nodeSelector
    affinity: >-
      affinity | $.spec.workflowSpec.templateDefaults.affinity | $caller.affinity
      | $.spec.workflowSpec.affinity | $parent.spec.affinity
    tolerations: >-
      tolerations | $.spec.workflowSpec.templateDefaults.tolerations | $caller.tolerations
      | $.spec.workflowSpec.tolerations | $parent.spec.tolerations
    priorityClassName: priorityClassName | $.spec.workflowSpec.podPriorityClassName
    schedulerName: schedulerName | $.spec.workflowSpec.schedulerName
    containers: sidecars
  doubts:
    - {when: {podSpecPatch | $.spec.workflowSpec.podSpecPatch: "*"}, reason: *patched}
    - {unless: {tolerations | $caller.tolerations | $.spec.workflowSpec.tolerations | $parent.spec.tolerations: "*"}, reason: *inherited}
    - {when: {$.spec.workflowSpec.tolerations: "*", $parent.spec.tolerations: "*"}, reason: *merged}
