"""The resources and modules that bear on placement, and the arguments of each that podfit evaluates."""

import re

from podfit.model.verdict import Unknown

TERRAFORM_API = "podfit/terraform"
"""The `apiVersion` of a resource or module call. Its `kind` is a key of `RESOURCES` or `MODULES`."""
KARPENTER = "karpenter"
"""The `kind` of what installs Karpenter itself, which defines no pool but calls for some."""
KNOWN_AFTER_APPLY = Unknown("(known after apply)")

POOL_WORDS = re.compile(
    r"node_?(?:group|pool)|worker_(?:groups|pool)|fargate.profile|karpenter|kubernetes\.io/cluster/|agents_size"
    r"|_(?:eks|container|kubernetes|k8s|lke|sks|kube|containerengine|rosa_hcp)_cluster\"|_ocean_|kops_|kind_cluster"
    r"|talos_machine|rancher2_cluster|rke_cluster|vultr_kubernetes|cloud_project_kube|_cs_\w{0,20}kubernetes"
    r"|source\"?\s*[=:]\s*\"[^\"\n]{0,300}(?:eks|gke|aks|k8s|k3s|rke|kube|talos|openshift|cluster)"
)
DECLARES_POOLS = re.compile(
    r"^resource +\"(?:\w+_node_?(?:group|pool)|\w+_(?:eks|container|kubernetes)_cluster|kubectl_manifest)\""
    r"|^\s*(?:\w+_node_groups|node_pools) *=|^\s*source *= *\"[^\"\n]*(?:/eks/aws|kubernetes-engine)",
    re.MULTILINE,
)
"""Narrower than `POOL_WORDS`, for a file that is not parsed."""
OBJECT_WORDS = re.compile(
    r"kubectl_manifest|kubernetes_(?:manifest|deployment|stateful_set|daemon_?set|job|cron_job|pod|priority_class"
    r"|horizontal_pod|namespace|limit_range|resource_quota|runtime_class|storage_class|persistent_volume)|helm_release"
)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_GKE_POOL = "node_config initial_node_count node_locations"
_EKS_GROUP = "create name use_name_prefix min_size max_size desired_size ami_type ami_id cluster_name"

RESOURCES = {
    "aws_eks_node_group": _names(
        "cluster_name node_group_name node_group_name_prefix labels taint scaling_config instance_types capacity_type"
        " ami_type disk_size launch_template"
    ),
    "aws_eks_cluster": _names("name compute_config"),
    "aws_eks_fargate_profile": _names("cluster_name fargate_profile_name"),
    "aws_launch_template": _names("name instance_type image_id user_data block_device_mappings"),
    "google_container_node_pool": _names(
        f"{_GKE_POOL} name name_prefix cluster location node_count autoscaling max_pods_per_node"
    ),
    "google_container_cluster": _names(
        f"{_GKE_POOL} name location node_pool remove_default_node_pool enable_autopilot cluster_autoscaling"
        " default_max_pods_per_node"
    ),
    "azurerm_kubernetes_cluster_node_pool": _names(
        "name kubernetes_cluster_id node_labels node_taints node_count min_count max_count auto_scaling_enabled"
        " enable_auto_scaling zones availability_zones vm_size priority os_type os_sku mode max_pods os_disk_size_gb"
    ),
    "azurerm_kubernetes_cluster": _names(
        "name location default_node_pool node_provisioning_profile aci_connector_linux"
    ),
}

MODULES = {
    "eks": _names(
        "create name cluster_name eks_managed_node_groups eks_managed_node_group_defaults self_managed_node_groups"
        " self_managed_node_group_defaults fargate_profiles compute_config cluster_compute_config"
    ),
    "eks-managed-node-group": _names(
        f"{_EKS_GROUP} labels taints instance_types capacity_type disk_size use_custom_launch_template"
        " create_launch_template launch_template_id block_device_mappings bootstrap_extra_args cloudinit_pre_nodeadm"
        " cloudinit_post_nodeadm pre_bootstrap_user_data post_bootstrap_user_data user_data_template_path"
    ),
    "self-managed-node-group": _names(
        f"{_EKS_GROUP} instance_type use_mixed_instances_policy mixed_instances_policy instance_market_options"
        " create_launch_template launch_template_id block_device_mappings bootstrap_extra_args cloudinit_pre_nodeadm"
        " cloudinit_post_nodeadm pre_bootstrap_user_data post_bootstrap_user_data user_data_template_path"
        " availability_zones instance_requirements"
    ),
    "kubernetes-engine": _names(
        "name region zones regional node_pools node_pools_labels node_pools_taints remove_default_node_pool"
        " initial_node_count cluster_autoscaling default_max_pods_per_node sandbox_enabled windows_node_pools"
    ),
}

CLUSTERS = ("aws_eks_cluster", "google_container_cluster", "azurerm_kubernetes_cluster", "eks", "kubernetes-engine")
LINKS = {
    "aws_eks_node_group": ("aws_launch_template", "launch_template"),
    "google_container_node_pool": ("google_container_cluster", "cluster"),
    "azurerm_kubernetes_cluster_node_pool": ("azurerm_kubernetes_cluster", "kubernetes_cluster_id"),
}
"""For a pool, the type of the resource that completes it and the argument that names that resource."""

MANIFESTS = {"kubectl_manifest": "yaml_body", "kubernetes_manifest": "manifest"}

_OTHER_POOLS = re.compile(
    r"(?!aws_|kubernetes_|postgresql_|databricks_)\w*(?:node_?(?:group|pool)s?|worker_pool)(?:_v\d)?"
    r"|\w+_(?:kubernetes|k8s|lke|sks|kube|containerengine|rosa_hcp)_cluster|spotinst_ocean_\w+|kops_instance_group"
    r"|kind_cluster|talos_machine_configuration_apply|rancher2_cluster(?:_v2)?|rke_cluster|vultr_kubernetes"
    r"|ovh_cloud_project_kube|alicloud_cs_\w*kubernetes"
)
_NOT_POOLS = re.compile(r"google_(?:cloudbuild|cloud_run|compute|dataproc)_\w+")
SCALING_GROUPS = ("aws_autoscaling_group", "aws_cloudformation_stack")
NODE_WORDS = re.compile(r"kubernetes\.io/cluster/|k8s\.io/cluster-autoscaler|bootstrap\.sh|kubelet|AWS::EKS::Nodegroup")
TYPED_OBJECTS = re.compile(
    r"kubernetes_(?:deployment|stateful_set|daemon_?set|job|cron_job|pod|pod_disruption_budget|priority_class"
    r"|horizontal_pod_autoscaler|namespace|limit_range|resource_quota|runtime_class|storage_class"
    r"|persistent_volume(?:_claim)?)(?:_v\w+)?"
)

_OFFICIAL_EKS = re.compile(r"terraform-aws-modules/(?:eks/aws|terraform-aws-eks(?:\.git)?)(?://|\?|$)")
_OFFICIAL_GKE = re.compile(r"terraform-google-modules/(?:kubernetes-engine/google|terraform-google-kubernetes-engine)")
_GKE_CLUSTER = re.compile(r"(?:beta-)?(?:private|public)-cluster(?:-update-variant)?|")
_EKS_ARGUMENTS = ("eks_managed_node_groups", "self_managed_node_groups", "fargate_profiles", "cluster_compute_config")
_POOL_ARGUMENT = re.compile(r"(?:\w+_)?(?:node_?(?:group|pool)s|worker_groups\w*|agents_size)|default_node_pool")
_CLUSTER_LIKE = re.compile(
    r"(?<![a-z])(?:eks|gke|aks|k8s|k3s|rke2?|kube|kubernetes|talos|openshift|cluster|fargate|node.?(?:group|pool)s?)"
    r"(?![a-z])"
)
_HELPER = re.compile(
    r"(?<![a-z])(?:iam|irsa|roles?|identity|auth|addons?|vpc|network|kms|dns|rds|aurora|ecs|emr|msk|redis|elasticache"
    r"|observability|secrets?|hub|acm|asm|binary|user.data|controller|teams|capability|add-ons|logs|logging"
    r"|firehose|monitoring|ingress|autoscaler|csi|backup|cert-manager|dashboards?)(?![a-z])|/modules/karpenter"
)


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
    """Which of `MODULES` a call of a module that is not at hand has the arguments of."""
    part = submodule(source)
    if part in ("eks-managed-node-group", "self-managed-node-group"):
        return part
    if _OFFICIAL_GKE.search(source):
        return "kubernetes-engine" if _GKE_CLUSTER.fullmatch(part) else None
    if _OFFICIAL_EKS.search(source):
        return None if part else "eks"
    return None if arguments.isdisjoint(_EKS_ARGUMENTS) else "eks"


def may_define_pools(source: str, name: str, arguments: set[str]) -> bool:
    """For a module that is not at hand and is none of `MODULES`."""
    if any(map(_POOL_ARGUMENT.fullmatch, arguments)):
        return True
    path = re.sub(r"^.*(?:://|@)[^/:]*|\?.*", "", source).lower()
    return bool(_CLUSTER_LIKE.search(f"{path} {name.lower()}")) and not _HELPER.search(path)
