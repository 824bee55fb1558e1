"""What a cloud's block disks cannot do: be shared as a file system, or attach to any machine."""

import re
from collections.abc import Iterator

from podfit.api import (
    WARNING,
    Attachment,
    Finding,
    Fit,
    Graph,
    Meta,
    Related,
    StorageClass,
    Volume,
    VolumeClaim,
    Workload,
    keys,
    listed,
    mixing_doubts,
    pool_doubts,
    values_doubts,
)
from podfit_rules.helpers.storage.classes import AZURE_DISK, EBS, GCE_PD, ClaimClass, class_of

# These refuse to make a file system for several writers. With each, what can.
_SINGLE_WRITER = {EBS: "EFS", GCE_PD: "Filestore", AZURE_DISK: "Azure Files", "rbd.csi.ceph.com": "CephFS"}
_HYPERDISK_ONLY = ("a4", "a4x", "c4", "c4a", "c4d", "g4", "h4d", "m4", "n4", "n4a", "n4d")
# By the start of a disk type's name, the Compute Engine machine series that do not take it.
_REFUSING_SERIES = {
    "pd-": _HYPERDISK_ONLY,
    "pd-standard": ("a3", "c3", "c3d", "h3", "z3"),
    "hyperdisk-": ("c2", "c2d", "e2", "n1", "t2a"),
    "hyperdisk-balanced": ("g2", "t2d"),
}
# An Azure size takes premium disks if its name has an `s`, as in Standard_D4s_v3 and Standard_DS2_v2.
_NO_PREMIUM_DISKS = re.compile(r"standard_[adef]\d+[a-rt-z]*(_v\d+)?", re.IGNORECASE)


def _provisioned_by(graph: Graph, claim: VolumeClaim) -> ClaimClass | None:
    """None if it may bind to a volume that is already there."""
    found = class_of(graph, claim)
    if found is None or claim.volume_name or claim.selector:
        return None
    for volume in graph.cluster.all(Volume):
        if volume.claim[1] == claim.meta.name if volume.claim else volume.storage_class == found.name:
            return None
    return found


def unshareable_disk(graph: Graph, owner: Meta, claim: VolumeClaim) -> Iterator[Finding]:
    if "ReadWriteMany" not in claim.access_modes or claim.volume_mode != "Filesystem":
        return
    found = _provisioned_by(graph, claim)
    # Rook puts its namespace before the name of Ceph's driver.
    instead = next((name for driver, name in _SINGLE_WRITER.items() if found and found.driver.endswith(driver)), None)
    if found and instead:
        sources: list[VolumeClaim | StorageClass] = [claim, *([found.defined] if found.defined else [])]
        yield Finding(
            f"Claim {claim.meta.name}{f' of {owner}' * (owner is not claim.meta)} is never provisioned: it asks for "
            f"ReadWriteMany, but the class {found.name} makes block disks",
            claim.meta.ref.child("spec", "accessModes"),
            owner,
            label="stays Pending",
            related=found.related("gives no file system to several nodes"),
            advice=f"Ask for ReadWriteOnce, or use a class of a shared file system such as {instead}.",
            doubts=(*found.doubts, *mixing_doubts(graph, (item.meta for item in sources)), *values_doubts(sources)),
            level=WARNING if owner is claim.meta else None,
            key=f"{claim.meta.name}/accessModes",
        )


def unattachable_disk(graph: Graph, item: Workload, volume: Attachment) -> Iterator[Finding]:
    """The scheduler does not know disk types, so it picks such a node all the same."""
    found = _provisioned_by(graph, volume.claim) if graph.is_judged(item) else None
    if found is None or found.driver not in (GCE_PD, AZURE_DISK):
        return
    types = {fit.node_set: _machine_types(fit) for fit in graph.fits(item)}
    refusing = {place: names for place, names in types.items() if all(_refuses(name, found) for name in names)}
    steered = found.defined and ("use-allowed-disk-topology", "true") in found.defined.parameters
    if not refusing or (steered and len(refusing) < len(types)):
        return
    pools = {place.pool: names for place, names in refusing.items()}
    machines = listed(sorted({name for names in refusing.values() for name in names}), 3)
    yield Finding(
        f"{item} can land {'only ' * (len(refusing) == len(types))}on {machines}, which cannot attach the "
        f"{found.disk_type} disk of claim {volume.claim.meta.name}",
        volume.ref,
        item.meta,
        label=f"the class {found.name} makes {found.disk_type} disks",
        related=(
            *found.related(f"makes {found.disk_type} disks"),
            *(Related(pool.machines_ref, f"{pool} has {listed(names, 2)}") for pool, names in list(pools.items())[:2]),
        ),
        advice="Use a class whose disk type those machines take, or keep the pod on other machines.",
        doubts=(*found.doubts, *pool_doubts(graph, item)),
        level=WARNING,
        key=f"{volume.claim.meta.name}/type",
    )


def _machine_types(fit: Fit) -> list[str]:
    shape = fit.node_set.shape
    labelled = shape.label(keys.INSTANCE_TYPE).values.single or ""
    return [machine.name or labelled for machine in shape.machines.pick(fit.possible)]


def _refuses(machine: str, found: ClaimClass) -> bool:
    if found.driver == AZURE_DISK:
        return found.disk_type.lower().startswith("premium") and bool(_NO_PREMIUM_DISKS.fullmatch(machine))
    series = machine.partition("-")[0]
    return any(
        found.disk_type.lower().startswith(start) and series in names for start, names in _REFUSING_SERIES.items()
    )
