"""The resources and modules that bear on placement, and how to know them in a file that is not parsed."""

import re

from podfit.model.verdict import Unknown
from podfit.sources import sniffing
from podfit.sources.pool_kinds import built_in_pool_kinds

TERRAFORM_API = "podfit/terraform"
"""The `apiVersion` of a resource or module call. Its `kind` is one of `RESOURCES`, or from `module_kind`."""
KARPENTER = "karpenter"
"""The `kind` of what installs Karpenter itself, which defines no pool but calls for some."""
KNOWN_AFTER_APPLY = Unknown("(known after apply)")

POOL_WORDS = re.compile(
    r"node_?(?:group|pool)|k8s_pool|worker_(?:groups|pool)|fargate.profile|karpenter|kubernetes\.io/cluster/|agents_size"
    r"|_(?:eks|container|kubernetes|k8s|lke|sks|kube|containerengine|rosa_hcp)_cluster\"|_ocean_|kops_|kind_cluster"
    r"|talos_machine|rancher2_cluster|rke_cluster|vultr_kubernetes|cloud_project_kube|_cs_\w{0,20}kubernetes"
    r"|\bsource\"?\s*[=:]\s*\"[^\"\n]{0,300}(?:eks|gke|aks|k8s|k3s|rke|kube|talos|openshift|cluster)"
)
_DECLARES_POOLS = re.compile(
    r"^resource +\"(?:\w+_node_?(?:group|pool)|\w+_(?:eks|container|kubernetes)_cluster)\""
    r"|^\s*(?:(?:\w+_)?node_groups|node_pools) *=|^\s*source *= *\"[^\"\n]*(?:/eks/aws|kubernetes-engine/google)"
    r"(?:\"|//modules/[\w-]*(?:node-group|cluster))",
    re.MULTILINE,
)
"""Narrower than `POOL_WORDS`, for a file that is not parsed."""
OBJECT_WORDS = re.compile(
    r"kubectl_manifest|kubernetes_(?:manifest|deployment|stateful_set|daemon_?set|job|cron_job|pod|priority_class"
    r"|horizontal_pod|namespace|limit_range|resource_quota|runtime_class|storage_class|persistent_volume"
    r"|service_account)|helm_release|eks_addon|\bsource *= *\"[^\"\n]{0,300}(?:helm|blueprints-addon)"
)

POOL_RESOURCES = (
    *("aws_eks_cluster", "aws_eks_node_group", "aws_eks_fargate_profile"),
    *("google_container_cluster", "google_container_node_pool"),
    *("azurerm_kubernetes_cluster", "azurerm_kubernetes_cluster_node_pool"),
    *(row["resource"] for row in built_in_pool_kinds() if "resource" in row),
)
RESOURCES = (*POOL_RESOURCES, "aws_launch_template", "aws_autoscaling_group_tag")
META_ARGUMENTS = ("count", "for_each", "depends_on", "provider", "providers", "lifecycle", "provisioner", "connection")
ADDON_MAPS = ("addons", "cluster_addons", "eks_addons")
"""The arguments in which modules take EKS add-ons."""
_NO_BEARING = re.compile(
    r"(?:^|_)(?:iam|roles?|arns?|auth|access|security_groups?|kms|encryption|identity|oidc|irsa|logs?|logging"
    r"|monitoring|timeouts|maintenance|service_account|kube_config|kubeconfig|secret|password|subnets?|vpc)(?:_|$)"
)
"""Arguments about access and upkeep. They may hold secrets, and lead far into other modules."""

CLUSTERS = (
    "aws_eks_cluster",
    "google_container_cluster",
    "azurerm_kubernetes_cluster",
    "eks",
    "kubernetes-engine",
    "autopilot",
    *(row["resource"] for row in built_in_pool_kinds() if "resource" in row and row.get("cluster")),
)
LINKS = {
    "aws_eks_node_group": ("aws_launch_template", "launch_template"),
    "google_container_node_pool": ("google_container_cluster", "cluster"),
    "azurerm_kubernetes_cluster_node_pool": ("azurerm_kubernetes_cluster", "kubernetes_cluster_id"),
}
"""For a pool, the type of the resource that completes it and the argument that names that resource."""

RELEASE, ADDON = "helm_release", "aws_eks_addon"
MANIFESTS = {"kubectl_manifest": "yaml_body", "kubernetes_manifest": "manifest"}

_OTHER_POOLS = re.compile(
    r"(?!aws_|kubernetes_|postgresql_|databricks_)\w*(?:node_?(?:group|pool)s?|worker_pool)(?:_v\d)?"
    r"|\w+_(?:kubernetes|k8s|lke|sks|kube|containerengine|rosa_hcp)_cluster|spotinst_ocean_\w+|kops_instance_group"
    r"|kind_cluster|talos_machine_configuration_apply|rancher2_cluster(?:_v2)?|rke_cluster|vultr_kubernetes"
    r"|alicloud_cs_\w*kubernetes"
)
_NOT_POOLS = re.compile(r"google_(?:cloudbuild|cloud_run|compute|dataproc)_\w+")
SCALING_GROUPS = ("aws_autoscaling_group", "aws_cloudformation_stack")
NODE_WORDS = re.compile(r"kubernetes\.io/cluster/|k8s\.io/cluster-autoscaler|bootstrap\.sh|kubelet|AWS::EKS::Nodegroup")
_TYPED_KINDS = {
    "v1": "Pod Namespace LimitRange ResourceQuota PersistentVolume PersistentVolumeClaim ServiceAccount",
    "apps/v1": "Deployment StatefulSet DaemonSet",
    "batch/v1": "Job CronJob",
    "policy/v1": "PodDisruptionBudget",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "scheduling.k8s.io/v1": "PriorityClass",
    "node.k8s.io/v1": "RuntimeClass",
    "storage.k8s.io/v1": "StorageClass",
}
_BY_LOWER_CASE = {kind.lower(): (version, kind) for version, kinds in _TYPED_KINDS.items() for kind in kinds.split()}

_OFFICIAL_EKS = re.compile(r"terraform-aws-modules/(?:eks/aws|terraform-aws-eks(?:\.git)?)(?://|\?|$)")
_OFFICIAL_GKE = re.compile(r"terraform-google-modules/(?:kubernetes-engine/google|terraform-google-kubernetes-engine)")
_GKE_CLUSTER = re.compile(r"(?:beta-)?(?:private|public)-cluster(?:-update-variant)?|")
_EKS_ARGUMENTS = ("eks_managed_node_groups", "self_managed_node_groups", "fargate_profiles", "cluster_compute_config")
POOL_ARGUMENT = re.compile(r"(?:\w+_)?(?:node_?(?:group|pool)s|worker_groups\w*|agents_size)|default_node_pool")
_CLUSTER_LIKE = re.compile(
    r"(?<![a-z])(?:eks|gke|aks|k8s|k3s|rke2?|kube|kubernetes|talos|openshift|cluster|fargate|node.?(?:group|pool)s?)"
    r"(?![a-z])"
)
_HELPER = re.compile(
    r"(?<![a-z])(?:iam|irsa|roles?|identity|auth|addons?|vpc|network|kms|dns|rds|aurora|ecs|emr|msk|redis|elasticache"
    r"|observability|secrets?|hub|acm|asm|binary|user.data|controller|teams|capability|add-ons|logs|logging"
    r"|firehose|monitoring|ingress|autoscaler|csi|backup|cert-manager|dashboards?|postgres|postgresql|mysql"
    r"|database|storage|data|application)(?![a-z])|/modules/karpenter"
)
_OTHER_SERVICE = re.compile(
    r"terraform-(?:aws|google)-modules/|(?<![a-z])(?:avm-res|cloudwatch|log|alarms?|s3|bucket|sqs|sns|pubsub|ecr|efs"
    r"|route53|[aen]lb|waf|lambda|dynamodb|security.groups?|sg|firewall|subnets?|vault|polic(?:y|ies)|labels?|tags)"
    r"(?![a-z])"
)
"""A source that says what it makes, so the label of its call does not. Some publishers name each module for that."""
_MACHINES = re.compile(r"autoscaling|ec2|instance|compute|container|machine|(?<![a-z])(?:vm|asg|mig)(?![a-z])")


def declares_pools(text: str) -> bool:
    return bool(_DECLARES_POOLS.search(text)) or ("_manifest" in text and sniffing.mentions_pools(text))


def may_shape_nodes(argument: str) -> bool:
    """Whether an argument of a pool resource or module is evaluated, and shown to the pool readers."""
    if argument in (*META_ARGUMENTS, *ADDON_MAPS, "source"):
        return False
    return argument == "pod_subnet_id" or not _NO_BEARING.search(argument)


def typed_kind(resource_type: str) -> tuple[str, str] | None:
    """The API version and kind that a resource of the Kubernetes provider stands for."""
    found = re.fullmatch(r"kubernetes_(\w+?)(?:_v\d\w*)?", resource_type)
    return _BY_LOWER_CASE.get(found[1].replace("_", "")) if found else None


def deploys_objects(resource_type: str) -> bool:
    return resource_type in (*MANIFESTS, RELEASE, ADDON) or typed_kind(resource_type) is not None


def is_other_pool(kind: str) -> bool:
    """Whether a type that is none of `RESOURCES` makes nodes."""
    return bool(_OTHER_POOLS.fullmatch(kind)) and not _NOT_POOLS.fullmatch(kind)


def is_karpenter_chart(chart: object) -> bool:
    return isinstance(chart, str) and chart.rpartition("/")[2] in ("karpenter", "karpenter-crd")


def submodule(source: str) -> str:
    found = re.search(r"//modules/([\w-]+)", source)
    return found[1] if found else ""


def is_official(source: str) -> bool:
    return bool(_OFFICIAL_EKS.search(source) or _OFFICIAL_GKE.search(source))


def module_kind(source: str, arguments: set[str]) -> str | None:
    """Which known module a call of a module that podfit cannot read has the arguments of."""
    part = submodule(source)
    if part in ("eks-managed-node-group", "self-managed-node-group", "fargate-profile"):
        return part
    if _OFFICIAL_GKE.search(source):
        return "kubernetes-engine" if _GKE_CLUSTER.fullmatch(part) else "autopilot" if "autopilot" in part else None
    if _OFFICIAL_EKS.search(source):
        return None if part else "eks"
    return None if arguments.isdisjoint(_EKS_ARGUMENTS) else "eks"


def may_define_pools(source: str, name: str, arguments: set[str]) -> bool:
    """For a module that podfit cannot read and has no `module_kind`."""
    if any(map(POOL_ARGUMENT.fullmatch, arguments)):
        return True
    path = _path_of(source)
    label = "" if _OTHER_SERVICE.search(path) and not _MACHINES.search(path) else name.lower()
    return bool(_CLUSTER_LIKE.search(f"{path} {label}")) and not is_helper(source)


def is_helper(source: str) -> bool:
    """Whether a module is named for something beside a cluster, such as a network, a role or a database."""
    return _HELPER.search(_path_of(source)) is not None


def _path_of(source: str) -> str:
    return re.sub(r"^.*(?:://|@)[^/:]*|\?.*", "", source).lower()


def may_deploy_objects(source: str, arguments: set[str]) -> bool:
    """For a module that podfit cannot read."""
    return bool(re.search(r"helm|blueprints-addon", source)) or not arguments.isdisjoint(("chart", "chart_version"))
