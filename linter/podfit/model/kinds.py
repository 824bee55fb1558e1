"""The one table of the kinds that podfit knows, by API group and kind."""

from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from podfit.model.export import EXPORT


class Role(Enum):
    WORKLOAD = auto()
    """It runs pods, or its operator does."""
    SETTING = auto()
    """It bears on other objects' pods, as a budget or a quota does."""
    POOL = auto()
    """It defines nodes, or a pool's definition refers to it."""
    DEPLOYER = auto()
    """It names other manifests to deploy."""
    INERT = auto()
    """It never makes a pod or a node."""
    UNKNOWN = auto()
    """The table does not have it."""


class Kind(NamedTuple):
    role: Role
    is_read: bool = False
    """`readers/registry.py` has a function for it. Pools and operators are read in ways of their own."""
    schema: str = ""
    """The file in `schemas/` that validates it, with `:Definition` where that is not named after the kind."""
    namespaced: bool = True
    required: str = ""
    """The keys that the `spec` of a whole object has, and that of a patch may lack."""
    operator: str = ""
    """The file in `readers/operators/table` that says which pods its operator makes."""


def _workload(required: str = "", schema: str = "kubernetes") -> Kind:
    return Kind(Role.WORKLOAD, True, schema, required=required)


def _operator(table: str, *, is_read: bool = False) -> Kind:
    return Kind(Role.WORKLOAD, is_read, operator=table)


def _setting(schema: str = "", *, namespaced: bool = True, required: str = "") -> Kind:
    return Kind(Role.SETTING, True, schema, namespaced, required)


def _pool(schema: str = "", required: str = "") -> Kind:
    return Kind(Role.POOL, schema=schema, namespaced=False, required=required)


_MUTATOR = Kind(Role.INERT, is_read=True, namespaced=False)
CHART_VALUES = "podfit/values"
"""The `apiVersion` of the scheduling fields in a chart's values, where the chart itself cannot be rendered."""
PROW_JOBS = "podfit/prow"
"""The `apiVersion` of a file of Prow jobs, which has none."""

# A row is API groups, kinds, and what they are. A whole `apiVersion` may stand for a group, and `*` for any text.
# The first row that matches counts.
_ROWS: tuple[tuple[str, str, Kind], ...] = (
    ("v1", "Pod", _workload("containers")),
    ("v1", "ReplicationController", _workload(schema="")),
    ("apps extensions", "Deployment StatefulSet DaemonSet ReplicaSet", _workload("selector template")),
    ("batch", "Job", _workload("template")),
    ("batch", "CronJob", _workload("schedule jobTemplate")),
    ("argoproj.io", "Rollout", _workload()),
    (CHART_VALUES, "*", Kind(Role.WORKLOAD, is_read=True, schema="kubernetes:Pod")),
    (EXPORT, "Workloads", Kind(Role.WORKLOAD)),
    # Operators
    ("monitoring.coreos.com", "Prometheus PrometheusAgent Alertmanager ThanosRuler", _operator("prometheus")),
    ("postgresql.cnpg.io", "Cluster", _operator("cloudnative-pg", is_read=True)),
    ("postgresql.cnpg.io", "Pooler", _operator("cloudnative-pg")),
    ("*.k8s.elastic.co", "Elasticsearch Kibana ApmServer EnterpriseSearch ElasticMapsServer", _operator("eck")),
    ("*.k8s.elastic.co", "Logstash Agent Beat", _operator("eck")),
    ("kafka.strimzi.io", "Kafka KafkaNodePool KafkaConnect KafkaMirrorMaker2 KafkaBridge", _operator("strimzi")),
    ("apps.foundationdb.org", "FoundationDBCluster", _operator("foundationdb")),
    ("operator.openshift.io", "IngressController", _operator("openshift")),
    ("imageregistry.operator.openshift.io", "Config", _operator("openshift")),
    ("keda.sh", "ScaledJob", _operator("keda")),
    ("serving.knative.dev", "Service Configuration", _operator("knative")),
    ("apps.kruise.io", "CloneSet StatefulSet DaemonSet UnitedDeployment", _operator("openkruise")),
    ("apps.kruise.io", "BroadcastJob AdvancedCronJob", _operator("openkruise")),
    ("ray.io", "RayCluster RayService RayJob", _operator("kuberay")),
    ("sparkoperator.k8s.io", "SparkApplication ScheduledSparkApplication", _operator("spark")),
    ("argoproj.io", "Workflow CronWorkflow WorkflowTemplate ClusterWorkflowTemplate", _operator("argo-workflows")),
    ("actions.github.com", "AutoscalingRunnerSet", _operator("actions-runners")),
    ("actions.summerwind.dev", "RunnerDeployment RunnerSet", _operator("actions-runners")),
    (f"prow.k8s.io {PROW_JOBS}", "ProwJob", _operator("prow")),
    # Settings
    ("policy", "PodDisruptionBudget", _setting("kubernetes", required="selector")),
    ("autoscaling", "HorizontalPodAutoscaler", _setting("kubernetes", required="scaleTargetRef")),
    ("keda.sh", "ScaledObject", _setting(required="scaleTargetRef")),
    ("actions.summerwind.dev", "HorizontalRunnerAutoscaler", _setting()),
    ("autoscaling.k8s.io", "VerticalPodAutoscaler", _setting()),
    ("scheduling.k8s.io", "PriorityClass", _setting("kubernetes", namespaced=False)),
    ("node.k8s.io", "RuntimeClass", _setting("kubernetes", namespaced=False)),
    ("v1", "Namespace", _setting("kubernetes", namespaced=False)),
    ("v1", "LimitRange", _setting("kubernetes")),
    ("v1", "ResourceQuota", _setting("kubernetes")),
    ("v1", "PersistentVolumeClaim", _setting()),
    ("v1", "PersistentVolume", _setting(namespaced=False)),
    ("storage.k8s.io", "StorageClass", _setting(namespaced=False)),
    # Deployers
    ("kustomize.toolkit.fluxcd.io", "Kustomization", Kind(Role.DEPLOYER)),
    ("helm.toolkit.fluxcd.io", "HelmRelease", Kind(Role.DEPLOYER)),
    ("argoproj.io", "Application ApplicationSet", Kind(Role.DEPLOYER)),
    ("resource.k8s.io", "DeviceClass", Kind(Role.SETTING, namespaced=False)),
    # Pools
    ("v1", "Node", _pool("kubernetes")),
    ("karpenter.sh/v1", "NodePool", _pool("karpenter", "template")),
    ("karpenter.sh/v1beta1", "NodePool", _pool("karpenter:NodePoolV1beta1", "template")),
    ("karpenter.sh/v1alpha5", "Provisioner", _pool("karpenter")),
    ("karpenter.sh", "NodePool Provisioner", _pool()),
    ("karpenter.k8s.aws", "EC2NodeClass AWSNodeTemplate", _pool()),
    ("karpenter.azure.com", "AKSNodeClass", _pool()),
    ("eks.amazonaws.com", "NodeClass", _pool()),
    ("eksctl.io", "ClusterConfig", _pool("eksctl")),
    ("eks.services.k8s.aws", "Nodegroup FargateProfile Cluster", _pool()),
    ("eks.aws.upbound.io eks.aws.m.upbound.io", "NodeGroup FargateProfile Cluster", _pool()),
    ("eks.aws.crossplane.io", "NodeGroup FargateProfile Cluster", _pool()),
    ("cloud.google.com", "ComputeClass", _pool()),
    ("container.cnrm.cloud.google.com", "ContainerNodePool ContainerCluster", _pool()),
    ("container.gcp.upbound.io container.gcp.m.upbound.io", "NodePool Cluster", _pool()),
    ("containerservice.azure.com", "ManagedClustersAgentPool ManagedCluster", _pool()),
    (
        "containerservice.azure.upbound.io containerservice.azure.m.upbound.io",
        "KubernetesClusterNodePool KubernetesCluster",
        _pool(),
    ),
    ("cluster.x-k8s.io", "MachineDeployment MachineSet MachinePool Cluster", _pool()),
    ("cluster.k8s.io", "MachineDeployment", _pool()),
    ("bootstrap.cluster.x-k8s.io controlplane.cluster.x-k8s.io", "*", _pool()),
    ("infrastructure.cluster.x-k8s.io", "*", _pool()),
    ("apiextensions.crossplane.io", "Composition", _pool()),
    ("kro.run", "ResourceGraphDefinition", _pool()),
    ("kops.k8s.io", "InstanceGroup Cluster", _pool()),
    ("machine.openshift.io", "MachineSet ControlPlaneMachineSet", _pool()),
    ("autoscaling.openshift.io", "MachineAutoscaler", _pool()),
    ("core.gardener.cloud", "Shoot", _pool()),
    ("kind.x-k8s.io", "Cluster", _pool()),
    ("k3d.io", "Simple", _pool()),
    ("v1alpha1", "KubeNodeConfig KubeletConfig", _pool()),
    (EXPORT, "Pools", _pool()),
    ("podfit/talos", "*", _pool()),
    ("podfit/terraform", "*", _pool()),
    # Inert kinds. Two ConfigMaps are read all the same: the priority expander's, and OpenShift's for monitoring.
    ("v1", "ConfigMap", Kind(Role.INERT, is_read=True, operator="openshift")),
    ("v1", "ServiceAccount", Kind(Role.INERT, is_read=True)),
    ("kyverno.io policies.kyverno.io", "ClusterPolicy Policy MutatingPolicy", _MUTATOR),
    ("mutations.gatekeeper.sh", "Assign ModifySet", _MUTATOR),
    ("admissionregistration.k8s.io", "MutatingAdmissionPolicy", _MUTATOR),
    ("*", "Service ServiceAccount ConfigMap *Secret *SecretStore CustomResourceDefinition", Kind(Role.INERT)),
    ("*", "Role RoleBinding ClusterRole ClusterRoleBinding Certificate Issuer ClusterIssuer", Kind(Role.INERT)),
    ("*", "Ingress IngressClass *NetworkPolicy *Route Gateway GatewayClass", Kind(Role.INERT)),
    ("*", "VirtualService DestinationRule ServiceMonitor PodMonitor PrometheusRule", Kind(Role.INERT)),
    ("*", "GrafanaDashboard GrafanaDatasource GrafanaFolder", Kind(Role.INERT)),
    ("*.k8s.io *cert-manager.io *external-secrets.io *toolkit.fluxcd.io", "*", Kind(Role.INERT)),
    ("*cilium.io *traefik.io *kyverno.io *bitnami.com", "*", Kind(Role.INERT)),
    ("*gatekeeper.sh *projectcalico.org metallb.io nmstate.io", "*", Kind(Role.INERT)),
    ("machineconfiguration.openshift.io", "*", Kind(Role.INERT)),
)

KINDS: tuple[tuple[str, str, Kind], ...] = tuple(
    (group, name, kind) for groups, names, kind in _ROWS for group in groups.split() for name in names.split()
)
"""The table, with one group and one kind to an entry."""


@lru_cache(maxsize=4096)
def kind_of(api_version: str, name: str) -> Kind:
    group = api_version.rpartition("/")[0]
    for groups, names, kind in KINDS:
        if fnmatchcase(name, names) and (groups == api_version or fnmatchcase(group, groups)):
            return kind
    return Kind(Role.UNKNOWN)
