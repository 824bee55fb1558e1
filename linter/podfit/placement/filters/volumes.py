"""Where a workload's volumes can attach."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from podfit.model.frozen import FrozenDict
from podfit.model.labels.selectors import Term
from podfit.model.location import Ref
from podfit.model.objects import StorageClass, Volume, VolumeClaim
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.links import Directory
from podfit.placement.relations import Edge

_reserved: WeakKeyDictionary[Directory, dict[tuple[str | None, str], list[Volume]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Attachment:
    claim: VolumeClaim
    ref: Ref
    """Where the workload names the claim."""
    shared: bool
    """All replicas use this one claim; it is no StatefulSet's template."""
    volume: Volume | None
    storage_class: StorageClass | None
    ordinal: int | None = None
    """The replica of a StatefulSet whose own claim this is."""

    @property
    def topology(self) -> tuple[Term, ...] | None:
        """Terms of which the node must meet one."""
        if self.volume is not None:
            return self.volume.node_affinity
        return self.storage_class.topologies if self.storage_class and not self.claim.volume_name else None


def mount_edges(directory: Directory, workload: Workload) -> Iterator[Edge]:
    """A pod may use one claim twice, so each edge has its `attachments` by their place among the pod's."""
    uses: dict[VolumeClaim, dict[int, Attachment]] = {}
    for place, item in enumerate((*_attachments(directory, workload), *_bound_ordinals(directory, workload))):
        uses.setdefault(item.claim, {})[place] = item
    return ((workload, "mounts", claim, YES, {"attachments": FrozenDict(found)}) for claim, found in uses.items())


def _attachments(directory: Directory, workload: Workload) -> list[Attachment]:
    found = [(directory.beside(VolumeClaim, use.name, workload.meta), use.ref, True) for use in workload.pod.claims]
    for template in workload.claim_templates:
        existing = _ordinal_claim(directory, workload, template, 0) if workload.floor == 1 else None
        found.append((existing or template, template.meta.name_ref, False))
    return [_attachment(directory, claim, ref, shared) for claim, ref, shared in found if claim is not None]


def _bound_ordinals(directory: Directory, workload: Workload) -> Iterator[Attachment]:
    """For a StatefulSet of several replicas, each replica's own claims that are bound to a volume in one place."""
    floor = workload.floor or 0
    for template in workload.claim_templates if floor > 1 else ():
        for ordinal in range(min(floor, len(directory.cluster.all(VolumeClaim)) + 1)):
            claim = _ordinal_claim(directory, workload, template, ordinal)
            item = _attachment(directory, claim, template.meta.name_ref, False) if claim else None
            if item and item.volume and item.topology is not None:
                yield replace(item, ordinal=ordinal)


def _ordinal_claim(directory: Directory, workload: Workload, template: VolumeClaim, ordinal: int) -> VolumeClaim | None:
    return directory.beside(VolumeClaim, f"{template.meta.name}-{workload.meta.name}-{ordinal}", workload.meta)


def _attachment(directory: Directory, claim: VolumeClaim, ref: Ref, shared: bool) -> Attachment:
    return Attachment(claim, ref, shared, _volume(directory, claim), _storage_class(directory, claim))


def volume_affinity(directory: Directory, workload: Workload) -> tuple[tuple[Term, ...], ...]:
    return tuple(terms for item in _attachments(directory, workload) if (terms := item.topology) is not None)


def _volume(directory: Directory, claim: VolumeClaim) -> Volume | None:
    if claim.volume_name:
        return directory.cluster_wide(Volume, claim.volume_name, claim.meta)
    if directory not in _reserved:
        index = _reserved[directory] = {}
        for volume in directory.cluster.all(Volume):
            # A claim with no namespace takes the only volume that is reserved for its name.
            for key in (volume.claim, (None, volume.claim[1])) if volume.claim else ():
                index.setdefault(key, []).append(volume)
    return directory.overlays.only(claim.meta, _reserved[directory].get((claim.meta.namespace, claim.meta.name), ()))


def _storage_class(directory: Directory, claim: VolumeClaim) -> StorageClass | None:
    if claim.storage_class is not None:
        return directory.cluster_wide(StorageClass, claim.storage_class, claim.meta)
    return directory.overlays.only(
        claim.meta, (item for item in directory.cluster.all(StorageClass) if item.is_default)
    )
