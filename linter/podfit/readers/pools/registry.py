"""Which module reads which documents. A module is imported only when a document needs it."""

from collections.abc import Iterable
from importlib import import_module

from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_ANY_KIND = ()
_FORMATS: dict[str, tuple[str, tuple[str, ...]]] = {
    # API group, or the whole apiVersion for the core group and podfit's own: the module, and the kinds that it reads.
    "v1": ("nodes", ("Node",)),
    "karpenter.sh": ("karpenter.node_pools", ("NodePool", "Provisioner")),
    "karpenter.k8s.aws": ("karpenter.node_pools", ("EC2NodeClass", "AWSNodeTemplate")),
    "karpenter.azure.com": ("karpenter.node_pools", ("AKSNodeClass",)),
    "eks.amazonaws.com": ("karpenter.node_pools", ("NodeClass",)),
    "eksctl.io": ("aws.eksctl", ("ClusterConfig",)),
    "kops.k8s.io": ("distributions.kops", ("InstanceGroup", "Cluster")),
    "cluster.x-k8s.io": ("cluster_api.machines", ("MachineDeployment", "MachineSet", "MachinePool", "Cluster")),
    "bootstrap.cluster.x-k8s.io": ("cluster_api.machines", _ANY_KIND),
    "controlplane.cluster.x-k8s.io": ("cluster_api.machines", _ANY_KIND),
    "infrastructure.cluster.x-k8s.io": ("cluster_api.machines", _ANY_KIND),
    "cloud.google.com": ("gcp.compute_class", ("ComputeClass",)),
    "container.cnrm.cloud.google.com": ("gcp.gke_resources", ("ContainerNodePool", "ContainerCluster")),
    "container.gcp.upbound.io": ("gcp.gke_resources", ("NodePool", "Cluster")),
    "container.gcp.m.upbound.io": ("gcp.gke_resources", ("NodePool", "Cluster")),
    "containerservice.azure.com": ("azure.aks_resources", ("ManagedClustersAgentPool", "ManagedCluster")),
    "containerservice.azure.upbound.io": ("azure.aks_resources", ("KubernetesClusterNodePool", "KubernetesCluster")),
    "containerservice.azure.m.upbound.io": ("azure.aks_resources", ("KubernetesClusterNodePool", "KubernetesCluster")),
    "eks.services.k8s.aws": ("aws.eks_resources", ("Nodegroup", "FargateProfile", "Cluster")),
    "eks.aws.upbound.io": ("aws.eks_resources", ("NodeGroup", "FargateProfile", "Cluster")),
    "eks.aws.m.upbound.io": ("aws.eks_resources", ("NodeGroup", "FargateProfile", "Cluster")),
    "eks.aws.crossplane.io": ("aws.eks_resources", ("NodeGroup", "FargateProfile", "Cluster")),
    "apiextensions.crossplane.io": ("compositions", ("Composition",)),
    "kro.run": ("compositions", ("ResourceGraphDefinition",)),
    "machine.openshift.io": ("distributions.openshift", ("MachineSet", "ControlPlaneMachineSet")),
    "autoscaling.openshift.io": ("distributions.openshift", ("MachineAutoscaler",)),
    "core.gardener.cloud": ("distributions.gardener", ("Shoot",)),
    "kind.x-k8s.io": ("distributions.kind", ("Cluster",)),
    "k3d.io": ("distributions.k3d", ("Simple",)),
    "v1alpha1": ("distributions.talos", ("KubeNodeConfig", "KubeletConfig")),
    "podfit/talos": ("distributions.talos", _ANY_KIND),
    "podfit/terraform": ("terraform", _ANY_KIND),
}


def is_pool_document(document: Document) -> bool:
    """Whether it defines pools, or is something that a pool's definition refers to."""
    return _module_for(document) is not None


def read_formats(documents: Iterable[Document]) -> Found:
    by_module: dict[str, list[Document]] = {}
    for document in documents:
        module = _module_for(document)
        if module is not None:
            by_module.setdefault(module, []).append(document)
    found = Found()
    for module, own in sorted(by_module.items()):
        found.add(import_module(f"{__package__}.{module}").read(own))
    return found


def _module_for(document: Document) -> str | None:
    module, kinds = _FORMATS.get(document.api_version) or _FORMATS.get(document.group) or (None, _ANY_KIND)
    return module if not kinds or document.kind in kinds else None
