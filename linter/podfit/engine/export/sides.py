"""Parts a cluster into the platform's side and the applications'."""

from collections.abc import Iterable
from typing import Any

from podfit.engine.export.node_folding import with_nodes_folded
from podfit.engine.export.redaction import redacted
from podfit.model.cluster import Cluster
from podfit.model.export import Export
from podfit.model.inventory_gaps import InventoryGap
from podfit.model.objects import (
    LimitRange,
    Namespace,
    PriorityClass,
    PriorityExpander,
    Quota,
    RuntimeClass,
    StorageClass,
    Volume,
)
from podfit.model.settings import UsageError
from podfit.model.workloads import Workload

_OF_THE_PLATFORM = (LimitRange, Namespace, PriorityClass, PriorityExpander, Quota, RuntimeClass, StorageClass, Volume)


def pools_side(cluster: Cluster) -> Export:
    """Raises `UsageError`."""
    inventory = cluster.inventory
    if not inventory.pools:
        raise UsageError(f"there is no node pool to export in the cluster {cluster.name}")
    objects = (
        item
        for item in cluster.objects
        if isinstance(item, _OF_THE_PLATFORM) or (isinstance(item, Workload) and item.is_daemon)
    )
    mixed = (InventoryGap(f"the export mixes several clusters: {sign}") for sign in inventory.several_clusters)
    return Export(
        "Pools",
        cluster.name,
        _sorted_and_redacted(objects),
        _unchecked_namespaces(cluster),
        pools=tuple(map(redacted, with_nodes_folded(inventory.pools))),
        gaps=(*inventory.causes, *mixed),
        platform=inventory.platform,
        kubernetes_version=str(cluster.kubernetes_version) if cluster.kubernetes_version else None,
        admission=cluster.settings.admission,
        webhooks=cluster.settings.webhooks,
    )


def workloads_side(cluster: Cluster) -> Export:
    """Raises `UsageError`."""
    if not cluster.all(Workload):
        raise UsageError(f"there is no workload to export in the cluster {cluster.name}")
    return Export("Workloads", cluster.name, _sorted_and_redacted(cluster.objects), _unchecked_namespaces(cluster))


def _sorted_and_redacted(objects: Iterable[Any]) -> tuple[object, ...]:
    return tuple(map(redacted, sorted(objects, key=lambda item: item.meta.id.sort_key)))


def _unchecked_namespaces(cluster: Cluster) -> tuple[str | None, ...]:
    namespaces = {each.namespace for each in cluster.skipped if each.hides_workloads}
    return (None,) if None in namespaces else tuple(sorted(filter(None, namespaces)))
