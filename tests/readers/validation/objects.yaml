# Valid objects that use every scheduling field. mutations.py breaks them at random.
# Each workload without a template is given one around this pod's spec.
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  nodeSelector: {pool: a, example.com/tier: "1"}
  schedulerName: default-scheduler
  hostNetwork: false
  os: {name: linux}
  schedulingGates: [{name: example.com/gate}]
  tolerations:
    - {key: a, operator: Equal, value: b, effect: NoSchedule}
    - {key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: a, operator: In, values: [b]}, {key: c, operator: Gt, values: ["1"]}]
            matchFields: [{key: metadata.name, operator: In, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: a, operator: NotIn, values: [b]}]}}
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm: {topologyKey: zone, namespaceSelector: {matchLabels: {a: b}}, labelSelector: {}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {a: b}, matchExpressions: [{key: c, operator: Exists}]}
          namespaces: [default]
          matchLabelKeys: [b]
          mismatchLabelKeys: [tenant]
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      minDomains: 2
      nodeAffinityPolicy: Honor
      nodeTaintsPolicy: Ignore
      labelSelector: {matchLabels: {a: b}}
      matchLabelKeys: [b]
    - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
  initContainers:
    - name: setup
      image: app:1
      ports: [{containerPort: 80, hostPort: 80}]
      resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}
  containers:
    - name: web
      image: app:1
      ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 81}]
      resources:
        requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1Gi, nvidia.com/gpu: 1}
        limits: {cpu: 1, memory: 2Gi, nvidia.com/gpu: 1, hugepages-2Mi: 4Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sized}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeName: node-1
      priorityClassName: high
      priority: 5
      preemptionPolicy: Never
      runtimeClassName: kata
      overhead: {cpu: 100m}
      resources: {requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi, hugepages-2Mi: 4Mi}}
      initContainers: [{name: proxy, image: app:1, restartPolicy: Always, resources: {requests: {cpu: 1}}}]
      containers:
        - {name: web, image: app:1, resources: {requests: {cpu: 1}, limits: {memory: 2Gi, hugepages-2Mi: 4Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}, matchExpressions: [{key: app, operator: In, values: [web]}]}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {replicas: 1, selector: {matchLabels: {app: web}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {parallelism: 2, completions: 2, suspend: false}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {schedule: "@daily", jobTemplate: {spec: {}}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 50%
  maxUnavailable: null
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: web}, matchExpressions: [{key: a, operator: NotIn, values: [b]}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
globalDefault: false
preemptionPolicy: Never
---
apiVersion: v1
kind: Node
metadata: {name: node-1, labels: {pool: a}}
spec: {unschedulable: true, taints: [{key: a, value: b, effect: NoSchedule}, {key: a, effect: NoExecute}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: a}}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata}
handler: kata
overhead: {podFixed: {cpu: 100m, memory: 64Mi}}
scheduling: {nodeSelector: {pool: a}, tolerations: [{key: a, value: b, effect: NoSchedule}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds}
spec:
  limits:
    - type: Container
      min: {cpu: 500m}
      defaultRequest: {cpu: 1, nvidia.com/gpu: 1}
      default: {cpu: 1, nvidia.com/gpu: 1}
      max: {cpu: 2, nvidia.com/gpu: 2}
      maxLimitRequestRatio: {cpu: 2}
    - {type: Pod, max: {memory: 1Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: share}
spec:
  hard: {pods: 10, requests.cpu: 4, requests.nvidia.com/gpu: 1, count/jobs.batch: 2}
  scopes: [NotTerminating, NotBestEffort]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  weight: 10
  limits: {cpu: 100, memory: 1Ti}
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 30s
    budgets: [{nodes: 10%}, {nodes: "0", reasons: [Drifted], schedule: "@daily", duration: 1h}]
  template:
    metadata: {labels: {pool: a}}
    spec:
      expireAfter: Never
      terminationGracePeriod: 1h
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: a, value: b, effect: NoSchedule}]
      startupTaints: [{key: c, effect: NoExecute}]
      requirements:
        - {key: a, operator: In, values: [b, c], minValues: 2}
        - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}
---
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: eu-west-1}
nodeGroups:
  - name: mixed
    labels: {pool: a}
    taints: {a: "b:NoSchedule"}
    instancesDistribution: {instanceTypes: [m5.large], onDemandPercentageAboveBaseCapacity: 50}
managedNodeGroups:
  - {name: general, instanceType: m5.large, minSize: 1, maxSize: 3, spot: true, taints: [{key: a, effect: NoSchedule}]}
