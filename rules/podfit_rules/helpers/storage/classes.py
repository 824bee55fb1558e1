"""Which storage class a claim gets, those that a platform brings included."""

from collections.abc import Iterator
from typing import NamedTuple

from podfit.api import (
    Doubt,
    Finding,
    Graph,
    Meta,
    Related,
    StorageClass,
    Volume,
    VolumeClaim,
    listed,
)
from podfit_rules.helpers.hidden import MAY_BE_HIDDEN

EBS, GCE_PD, AZURE_DISK = "ebs.csi.aws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"
_SAME_DRIVER = {
    "kubernetes.io/aws-ebs": EBS,
    "ebs.csi.eks.amazonaws.com": EBS,
    "kubernetes.io/gce-pd": GCE_PD,
    "kubernetes.io/azure-disk": AZURE_DISK,
}
_TYPE_PARAMETERS = ("type", "skuname", "storageaccounttype")
# Each platform's own classes, with the driver and disk type of those that make block disks.
BUILT_IN: dict[str, dict[str, tuple[str, str] | None]] = {
    "eks": {"gp2": (EBS, "gp2")},
    "gke": {
        "standard": (GCE_PD, "pd-standard"),
        "standard-rwo": (GCE_PD, "pd-balanced"),
        "premium-rwo": (GCE_PD, "pd-ssd"),
        **dict.fromkeys(("standard-rwx", "premium-rwx", "enterprise-rwx")),
    },
    "aks": {
        **dict.fromkeys(("default", "managed", "managed-csi"), (AZURE_DISK, "StandardSSD_LRS")),
        **dict.fromkeys(("managed-premium", "managed-csi-premium"), (AZURE_DISK, "Premium_LRS")),
        **dict.fromkeys(("azurefile", "azurefile-csi", "azurefile-premium", "azurefile-csi-premium")),
    },
    "openshift": dict.fromkeys(("gp2-csi", "gp3-csi", "thin-csi", "standard-csi", "managed-csi")),
    "generic": dict.fromkeys(("standard", "local-path")),
}
_BUILT_IN_DEFAULT = {"eks": "gp2", "gke": "standard-rwo", "aks": "default"}
_EKS_HAS_NO_DEFAULT_FROM = (1, 30)
_OTHER_DEFAULT = Doubt("unresolved", "The cluster may have another default class. Naming one would settle it.")


class ClaimClass(NamedTuple):
    name: str
    driver: str
    disk_type: str
    defined: StorageClass | None = None
    """None for one that the platform brings."""
    doubts: tuple[Doubt, ...] = ()

    def related(self, message: str) -> tuple[Related, ...]:
        return (Related(self.defined.meta.ref.child("provisioner"), message),) if self.defined else ()


def class_of(graph: Graph, claim: VolumeClaim) -> ClaimClass | None:
    """None if the files do not tell."""
    platform, defaults = graph.cluster.inventory.platform or "", _defaults(graph, claim)
    name = claim.storage_class
    if name is None and not defaults:
        name = _built_in_default(graph)
    elif name is None and len(defaults) == 1:
        name = defaults[0].meta.name
    if not isinstance(name, str):
        return None
    if defined := graph.directory.cluster_wide(StorageClass, name, claim.meta):
        driver = _SAME_DRIVER.get(str(defined.provisioner), str(defined.provisioner))
        stated = (value for key, value in defined.parameters if key.lower() in _TYPE_PARAMETERS)
        return ClaimClass(name, driver, next(stated, "pd-standard" if driver == GCE_PD else ""), defined)
    if graph.directory.named(StorageClass, name) or not (disk := BUILT_IN.get(platform, {}).get(name)):
        return None
    return ClaimClass(name, *disk, doubts=(_OTHER_DEFAULT,) * (claim.storage_class is None))


def _defaults(graph: Graph, claim: VolumeClaim) -> list[StorageClass]:
    return graph.overlays.visible(claim.meta, (item for item in graph.cluster.all(StorageClass) if item.is_default))


def _built_in_default(graph: Graph) -> str | None:
    """None also where the files define that class again, as no default."""
    platform, version = graph.cluster.inventory.platform or "", graph.cluster.kubernetes_version
    if platform == "eks" and not (version and version < _EKS_HAS_NO_DEFAULT_FROM):
        return None
    name = _BUILT_IN_DEFAULT.get(platform)
    return None if name is None or graph.directory.named(StorageClass, name) else name


def missing_default(graph: Graph, owner: Meta, claim: VolumeClaim) -> Iterator[Finding]:
    """For a claim that names no class."""
    classes = graph.cluster.all(StorageClass)
    why = _why_no_default(graph)
    flags = [item.meta.annotations.get(StorageClass.DEFAULT_ANNOTATION, "") for item in classes]
    if not why or any(item.is_default for item in classes) or not all(isinstance(flag, str) for flag in flags):
        return
    # Without a class, a claim can still bind to a volume that has none.
    reserved = (volume.claim and volume.claim[1] == claim.meta.name for volume in graph.cluster.all(Volume))
    if any(reserved) or any(not volume.storage_class and not volume.claim for volume in graph.cluster.all(Volume)):
        return
    names = sorted({item.meta.name for item in classes})
    yield Finding(
        f"Claim {claim.meta.name}{f' of {owner}' * (owner is not claim.meta)} names no storage class, and {why}",
        claim.meta.name_ref,
        owner,
        label="stays Pending without a default class",
        related=tuple(Related(item.meta.name_ref, f"{item.meta} is not the default") for item in classes[:2]),
        evidence=(f"defined: {listed(names, 8)}",) if names else (),
        advice="Set storageClassName, or make one class the default:\n"
        f'annotations:\n  {StorageClass.DEFAULT_ANNOTATION}: "true"',
        doubts=MAY_BE_HIDDEN if graph.cluster.may_hide_objects() else (),
        key=f"default StorageClass/{claim.meta.name}",
    )


def _why_no_default(graph: Graph) -> str:
    platform, version = graph.cluster.inventory.platform or "", graph.cluster.kubernetes_version
    if (name := _BUILT_IN_DEFAULT.get(platform)) and graph.directory.named(StorageClass, name):
        return f"{name} is no longer the default"
    if platform == "eks" and version and version >= _EKS_HAS_NO_DEFAULT_FROM:
        return "an EKS cluster that was made at 1.30 or later has no default"
    if any(pool.meta.kind.startswith("Talos") for pool in graph.pools):
        return "Talos brings no default"
    return ""
