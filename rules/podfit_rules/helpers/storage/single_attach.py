"""Claims that only one node, or one pod, can use at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from podfit.api import (
    ERROR,
    WARNING,
    Attachment,
    Change,
    Finding,
    Graph,
    Related,
    Workload,
    grouped,
    keys,
    listed,
)
from podfit_rules.helpers.confinement import stays_on_one_node

# A local volume draws every pod to its node, and a file share attaches to any number of nodes.
_NEVER_CONTENDED = (
    "local",
    "hostpath",
    "no-provisioner",
    "topolvm",
    "nfs",
    "efs.csi",
    "file.csi",
    "filestore",
    "cephfs",
)
_SHAREABLE = {"ReadWriteMany", "ReadOnlyMany"}


def contended(graph: Graph, item: Workload) -> Finding | None:
    """One finding for a workload, however many such claims it mounts: the gravest."""
    found = [each for volume in graph.attachments(item) if (each := _not_shareable(graph, item, volume))]
    return next((each for each in found if each.level is None), found[0] if found else None)


def unless_unsafe_before(change: Change, finding: Finding) -> Finding:
    """A second claim does not bring the hang to a workload that had it."""
    workload = change.workload(finding.subject)
    was = change.predecessors.get(workload) if workload and finding.level_if_caused else None
    return replace(finding, level_if_caused=None) if was and contended(change.then, was) else finding


def shared_between(graph: Graph, users: Sequence[Workload]) -> Iterator[Finding]:
    """Two Jobs may well take turns, so one of the two must keep running."""
    mounts = [(item, each) for item in users for each in graph.attachments(item) if each.shared and not item.is_daemon]
    reported: set[Workload] = set()
    for own in grouped(mounts, lambda mount: mount[1].claim).values():
        holder, volume = next((each for each in own if not each[0].is_batch), own[0])
        is_disk = not (_is_node_bound(volume) or _has_unseen_volume(volume))
        if holder.is_batch or set(volume.claim.access_modes) != {"ReadWriteOnce"} or not is_disk:
            continue
        others = {other: use for other, use in own if other not in reported and _may_part(graph, holder, other)}
        reported.update(others)
        for other, use in list(others.items())[:1]:
            yield Finding(
                f"{listed(others, 2)} can land on another node than {holder}, "
                f"but only one node can attach {volume.claim.meta}",
                use.ref,
                other.meta,
                label="it is ReadWriteOnce",
                related=(Related(volume.ref, f"{holder} mounts it too"),),
                advice=f"Require pod affinity to {holder} on {keys.HOSTNAME}, or use a ReadWriteMany volume.",
                level=WARNING,
                key=f"shared {volume.claim.meta.name}",
            )


def _may_part(graph: Graph, one: Workload, other: Workload) -> bool:
    if one.meta.id == other.meta.id or other.is_switched_off or not graph.overlays.coexist(one.meta, other.meta):
        return False
    if other.meta.annotations.get("helm.sh/hook") in ("pre-install", "post-delete"):
        return False
    pairs = ((one, other), (other, one))
    drawn = any(term.topology_key == keys.HOSTNAME for item, _ in pairs for term in item.pod.affinity)
    return not (drawn or all(stays_on_one_node(graph, item) for item, _ in pairs))


def _not_shareable(graph: Graph, item: Workload, volume: Attachment) -> Finding | None:
    modes, floor = set(volume.claim.access_modes), item.floor or 1
    if not volume.shared or not modes or modes & _SHAREABLE:
        return None
    claim = volume.claim.meta
    mode = "ReadWriteOncePod" if "ReadWriteOncePod" in modes else "ReadWriteOnce"
    related = (Related(claim.ref.child("spec", "accessModes"), f"{claim} is {mode}"),)
    if mode == "ReadWriteOncePod" and floor > 1:
        message = f"Only 1 of {floor} replicas of {item} can use {claim}, which is {mode}"
        return Finding(
            message,
            item.floor_ref,
            item.meta,
            related=related,
            advice="Run one replica, or give each its own claim.",
            key=claim.name,
        )
    update = item.update if item.update and not item.is_daemon and not item.update.resolve(floor)[1] else None
    if (update is None and (floor == 1 or item.is_batch)) or (
        mode == "ReadWriteOnce" and _is_uncontended(graph, item, volume)
    ):
        return None
    if update is None:
        return Finding(
            f"The {floor} replicas of {item} can land on different nodes, but only one node can attach {claim}",
            item.floor_ref,
            item.meta,
            label="they share one claim",
            related=related,
            advice="Run one replica, give each its own claim, or use a ReadWriteMany volume.",
            level=WARNING,
            key=claim.name,
        )
    certain = mode == "ReadWriteOncePod"
    return Finding(
        f"An update of {item} {'hangs' if certain else 'can hang'}: the new pod must start first, "
        f"while the old one holds {claim}, which is {mode}",
        update.ref if update.stated else volume.ref,
        item.meta,
        label="maxUnavailable comes to 0"
        if update.stated
        else f"one {'pod' if certain else 'node'} at a time can use this",
        related=related,
        advice="Stop the old pod first, with this in place of any rollingUpdate:\nstrategy:\n  type: Recreate"
        if item.meta.kind == "Deployment"
        else "Stop the old pod first, with maxSurge: 0 and maxUnavailable: 1.",
        level=None if certain else WARNING,
        level_if_caused=None if _has_unseen_volume(volume) else ERROR,
        key=claim.name,
    )


def _is_node_bound(volume: Attachment) -> bool:
    kind = str(volume.storage_class.provisioner if volume.storage_class else volume.claim.storage_class)
    kind = volume.volume.driver.lower() if volume.volume and volume.volume.driver else kind
    on_one_host = any(part.key == keys.HOSTNAME for term in volume.topology or () for part in term.requirements)
    return on_one_host or any(word in kind for word in _NEVER_CONTENDED)


def _has_unseen_volume(volume: Attachment) -> bool:
    """Most volumes that are made by hand are file shares or local disks."""
    return volume.volume is None and (volume.claim.storage_class == "" or bool(volume.claim.volume_name))


def _is_uncontended(graph: Graph, item: Workload, volume: Attachment) -> bool:
    return _is_node_bound(volume) or stays_on_one_node(graph, item, across_revisions=True)
