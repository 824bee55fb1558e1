"""Terraform resources and module calls, as `podfit.sources.terraform` evaluates them."""

from collections.abc import Callable, Iterator, Sequence

from podfit.readers.pools import table
from podfit.readers.pools.found import ClusterClaim, Found
from podfit.readers.pools.terraform import aks, eks, eks_module, gke, gke_module
from podfit.readers.pools.terraform.reading import Reading
from podfit.sources.documents import Document
from podfit.sources.terraform.catalog import CLUSTERS, KARPENTER

_READERS: dict[str, tuple[str, Callable[[Reading], None]]] = {
    "aws_eks_cluster": ("eks", eks.read_cluster),
    "aws_eks_node_group": ("eks", eks.read_node_group),
    "aws_eks_fargate_profile": ("eks", eks.read_fargate_profile),
    "eks": ("eks", eks_module.read_cluster),
    "eks-managed-node-group": ("eks", eks_module.read_managed),
    "fargate-profile": ("eks", eks.read_fargate_profile),
    "self-managed-node-group": ("eks", eks_module.read_self_managed),
    "google_container_cluster": ("gke", gke.read_cluster),
    "google_container_node_pool": ("gke", gke.read_node_pool),
    "kubernetes-engine": ("gke", gke_module.read_cluster),
    "autopilot": ("gke", gke.read_autopilot),
    "azurerm_kubernetes_cluster": ("aks", aks.read_cluster),
    "azurerm_kubernetes_cluster_node_pool": ("aks", aks.read_node_pool),
}


def read(documents: Sequence[Document]) -> Found:
    found = table.read(documents)
    readings = []
    for document in documents:
        if document.kind == KARPENTER:
            found.karpenter_installs.append(document.ref.origin.file)
        elif document.kind in _READERS:
            platform, reader = _READERS[document.kind]
            readings.append(Reading(document, documents, Found(platforms=[platform])))
            reader(readings[-1])
            found.add(readings[-1].found)
            if document.kind in CLUSTERS:
                found.defines_cluster = True
            elif readings[-1].found.pools:
                found.joining.append(document.ref)
    found.clusters += _claims(readings)
    return found


def _claims(readings: Sequence[Reading]) -> Iterator[ClusterClaim]:
    """Real repositories reuse cluster names, so a cluster that Terraform creates is known by its root and address.

    A claim tells namesakes apart by their folders only if they overlap, so each lists its own address as a pool.
    """
    attached: dict[tuple[str, str], set[str]] = {}
    for reading in readings:
        root = reading.document.unit.name
        if reading.document.kind in CLUSTERS:
            yield ClusterClaim("Terraform cluster", reading.address, f"{root}/", frozenset((reading.address,)))
        elif reading.found.pools and not reading.linked_cluster:
            name = (reading.values["cluster_name"] or reading.values["cluster"]).value
            key = root, name.rpartition("/")[2] if isinstance(name, str) else ""
            attached.setdefault(key, set()).update(pool.name for pool in reading.found.pools)
    for (root, name), pools in attached.items():
        yield ClusterClaim(f"{'named' if name else 'unnamed'} Terraform cluster", name, f"{root}/", frozenset(pools))
