"""Volumes that, once made, keep their pod in one zone or on one node."""

from podfit.model.labels.keys import HOSTNAME, ZONE
from podfit.model.workloads import Workload
from podfit.placement.filters.volumes import Attachment
from podfit.placement.graph import Graph

VolumeTie = tuple[str, str | None] | None
"""A label, and the value that a pod's volume needs of it."""

_ZONAL = (
    "ebs.csi.aws.com",
    "ebs.csi.eks.amazonaws.com",
    "kubernetes.io/aws-ebs",
    "pd.csi.storage.gke.io",
    "kubernetes.io/gce-pd",
    "disk.csi.azure.com",
    "kubernetes.io/azure-disk",
)
_LOCAL = (
    "kubernetes.io/no-provisioner",
    "rancher.io/local-path",
    "topolvm.io",
    "openebs.io/local",
    "local.csi.openebs.io",
)


def tying_key(graph: Graph, workload: Workload) -> str | None:
    """The label whose value a pod must find again when it moves."""
    if not (workload.pod.claims or workload.claim_templates):
        return None
    keys = {_key(item) for item in graph.attachments(workload)}
    return next((key for key in (HOSTNAME, ZONE) if key in keys), None)


def own_ties(graph: Graph, workload: Workload) -> dict[int, VolumeTie]:
    """For each replica of a StatefulSet whose volume exists already. None where that is in no one place."""
    bound = graph.bound_ordinals(workload) if workload.claim_templates else {}
    return {ordinal: min(filter(None, map(_place, items)), default=None) for ordinal, items in sorted(bound.items())}


def _place(item: Attachment) -> VolumeTie:
    terms = item.topology or ()
    for requirement in terms[0].requirements if len(terms) == 1 else ():
        key, value = str(requirement.key), requirement.allowed.single
        if value is not None and (key == HOSTNAME or key.endswith("/zone")):
            return HOSTNAME if key == HOSTNAME else ZONE, value
    return None


def may_be_zonal(graph: Graph, workload: Workload) -> bool:
    """Whether it has a volume that may be tied to a zone, though no file says so."""
    found = graph.attachments(workload)
    return len(found) < len(workload.pod.claims) + len(workload.claim_templates) or any(
        item.volume is None
        and not {"ReadWriteMany", "ReadOnlyMany"} & set(item.claim.access_modes)
        and (item.storage_class is None or _is_regional(item))
        for item in found
    )


def _key(item: Attachment) -> str | None:
    if item.volume is not None or item.storage_class is None:
        return None
    if item.storage_class.provisioner in _LOCAL:
        return HOSTNAME
    redundant = _is_regional(item) or any(value.endswith("_ZRS") for _, value in item.storage_class.parameters)
    return ZONE if item.storage_class.provisioner in _ZONAL and not redundant else None


def _is_regional(item: Attachment) -> bool:
    """Such a disk is in two zones, and no file says which."""
    parameters = item.storage_class.parameters if item.storage_class else ()
    return any(value in ("regional-pd", "hyperdisk-balanced-high-availability") for _, value in parameters)
