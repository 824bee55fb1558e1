"""Which function reads the pools of which API group."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from podfit.model.export import EXPORT
from podfit.model.kinds import Role
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

Format = Callable[[Sequence[Document]], Found]


def read_formats(documents: Iterable[Document]) -> Found:
    pools, found = [(format_of(each.api_version), each) for each in documents if each.role is Role.POOL], Found()
    for read in sorted({read for read, _ in pools}, key=lambda read: read.__module__):
        found.add(read([document for own, document in pools if own is read]))
    return found


@lru_cache(maxsize=256)
def format_of(api_version: str) -> Format:
    """For a kind that `model/kinds.py` calls a pool. Importing every format would add a tenth to a small check."""
    match api_version.removeprefix("podfit/").partition("/")[0]:
        case "v1":
            from podfit.readers.pools.nodes import read
        case "terraform":
            from podfit.readers.pools.terraform import read
        case _ if api_version.startswith(EXPORT):
            from podfit.readers.pools.exported import read
        case "karpenter.sh" | "karpenter.k8s.aws" | "karpenter.azure.com" | "eks.amazonaws.com":
            from podfit.readers.pools.karpenter.node_pools import read
        case "eksctl.io":
            from podfit.readers.pools.aws.eksctl import read
        case group if group.startswith("eks."):
            from podfit.readers.pools.aws.eks_resources import read
        case "cloud.google.com":
            from podfit.readers.pools.gcp.compute_class import read
        case group if group.startswith("container."):
            from podfit.readers.pools.gcp.gke_resources import read
        case group if group.startswith("containerservice.azure."):
            from podfit.readers.pools.azure.aks_resources import read
        case group if group.endswith("cluster.x-k8s.io"):
            from podfit.readers.pools.cluster_api.machines import read
        case "cluster.k8s.io":
            from podfit.readers.pools.table import read
        case "apiextensions.crossplane.io" | "kro.run":
            from podfit.readers.pools.compositions import read
        case "kops.k8s.io":
            from podfit.readers.pools.distributions.kops import read
        case "machine.openshift.io" | "autoscaling.openshift.io":
            from podfit.readers.pools.distributions.openshift import read
        case "core.gardener.cloud":
            from podfit.readers.pools.distributions.gardener import read
        case "kind.x-k8s.io":
            from podfit.readers.pools.distributions.kind import read
        case "k3d.io":
            from podfit.readers.pools.distributions.k3d import read
        case "talos" | "v1alpha1":
            from podfit.readers.pools.distributions.talos import read
        case _:
            raise LookupError(f"no format reads {api_version}")
    return read
