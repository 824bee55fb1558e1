# Knative Serving. A revision scales to zero unless an annotation sets its minimum.
- kind: [Service, Configuration]
  template: spec.template
  replicas: >-
    spec.template.metadata.annotations["autoscaling.knative.dev/min-scale"]
    | spec.template.metadata.annotations["autoscaling.knative.dev/minScale"]
  scalesUp: true
  labels: {serving.knative.dev/configuration: "{metadata.name}", serving.knative.dev/revision: null}
