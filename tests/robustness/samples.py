"""One object of each kind that podfit reads, with the fields that the rules' own examples leave out."""

from podfit_rules.helpers.examples import LIMITS, apart, budget, documents, node, priority_class, workload

POD = "spec: {containers: [{name: app, image: app}]}"
TEMPLATE = f"template: {{metadata: {{labels: {{app: a}}}}, {POD}}}"
JOB_TEMPLATE = "template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}"
CONTROLLED = f"selector: {{matchLabels: {{app: a}}}}, {TEMPLATE}"


def manifest(version, kind, rest, name="a", metadata=""):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop, {metadata}}}\n{rest}\n"


_BUSY_POD = """
priorityClassName: high
runtimeClassName: sandbox
hostNetwork: true
overhead: {cpu: 100m}
resources: {requests: {cpu: 1}, limits: {cpu: 2}}
initContainers: [{name: proxy, image: proxy, restartPolicy: Always, ports: [{containerPort: 80, protocol: TCP}]}]
tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
topologySpreadConstraints:
  - {maxSkew: 1, minDomains: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule,
     labelSelector: {matchExpressions: [{key: app, operator: In, values: [busy]}]}, matchLabelKeys: [app]}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: size, operator: Gt, values: ["1"]}]
        - matchFields: [{key: metadata.name, operator: In, values: [one]}]
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 5, preference: {matchExpressions: [{key: size, operator: Exists}]}}
"""
_IN_ZONE = "[{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]"

EVERY_KIND = documents(
    node("one", 'topology.kubernetes.io/zone: a, size: "2"'),
    node("two", "topology.kubernetes.io/zone: b", "taints: [{key: a, value: b, effect: NoExecute}]"),
    workload("busy", _BUSY_POD, LIMITS, "replicas: 2\nstrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
    workload(
        "store",
        apart("store"),
        LIMITS,
        "replicas: 2\nvolumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: fast}}]",
        "StatefulSet",
    ),
    workload("agent", "", LIMITS, "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "DaemonSet"),
    manifest(
        "v1", "Pod", "spec: {nodeName: one, containers: [{name: a}]}", "b", "ownerReferences: [{kind: Job, name: a}]"
    ),
    manifest("batch/v1", "CronJob", f"spec: {{schedule: '@daily', jobTemplate: {{spec: {{{JOB_TEMPLATE}}}}}}}"),
    manifest("batch/v1", "Job", f"spec: {{parallelism: 2, completions: 3, {JOB_TEMPLATE}}}"),
    manifest(
        "argoproj.io/v1alpha1", "Rollout", "spec: {workloadRef: {kind: Deployment, name: c}, strategy: {canary: {}}}"
    ),
    manifest("apps/v1", "Deployment", f"spec: {{{CONTROLLED}}}", "c"),
    budget("store", "maxUnavailable: 50%"),
    priority_class("high", 1000),
    manifest(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "spec: {scaleTargetRef: {kind: Deployment, name: busy}, maxReplicas: 4}",
    ),
    manifest(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "spec: {scaleTargetRef: {kind: StatefulSet, name: store}, maxReplicaCount: 2}",
    ),
    manifest("node.k8s.io/v1", "RuntimeClass", "handler: a\noverhead: {podFixed: {cpu: 100m}}", "sandbox"),
    manifest("v1", "LimitRange", "spec: {limits: [{type: Container, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}]}"),
    manifest("v1", "ResourceQuota", "spec: {hard: {pods: 20, requests.cpu: 20}, scopes: [NotTerminating]}"),
    manifest("v1", "PersistentVolumeClaim", "spec: {volumeName: disk, accessModes: [ReadWriteOnce]}", "data"),
    manifest(
        "v1", "PersistentVolume", f"spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: {_IN_ZONE}}}}}}}", "disk"
    ),
    manifest(
        "storage.k8s.io/v1",
        "StorageClass",
        "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a]}]}]",
        "fast",
    ),
    manifest(
        "v1",
        "Namespace",
        "",
        "shop",
        "annotations: {scheduler.alpha.kubernetes.io/node-selector: '', "
        """scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "a"}]'}""",
    ),
    manifest("v1", "ConfigMap", "data: {priorities: '10: [one]'}", "cluster-autoscaler-priority-expander"),
    manifest("postgresql.cnpg.io/v1", "Cluster", "spec: {instances: 1, enablePDB: true}"),
)
