"""Parts a cluster into the platform's side and the applications'."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from podfit.engine.discovery.strays import defines_pools, left_out
from podfit.engine.export.node_folding import with_nodes_folded
from podfit.engine.export.redaction import redacted
from podfit.engine.project import Project
from podfit.model.cluster import Cluster
from podfit.model.doubts import Doubt, clauses, more_nodes
from podfit.model.export import Export, UncheckedFile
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
from podfit.model.reporting.wording import listed
from podfit.model.settings import UsageError
from podfit.model.workloads import Workload

_OF_THE_PLATFORM = (LimitRange, Namespace, PriorityClass, PriorityExpander, Quota, RuntimeClass, StorageClass, Volume)


def side_of(project: Project, *, pools: bool) -> Export:
    """Raises `UsageError`."""
    if len(project.graphs) > 1:
        names = listed((graph.name for graph in project.graphs), 20, "or")
        raise UsageError(f"an export holds one cluster; choose it with --cluster: {names}")
    cluster = project.graphs[0].cluster
    export = pools_side(cluster) if pools else workloads_side(cluster)
    # Without configured paths, what lies beside the given ones may be another cluster's.
    others = left_out(project, project.clusters[0], cluster.reached) if cluster.settings.paths else {}
    files = sorted(project.workspace.name(file) for file, text in others.items() if defines_pools(file, text) == pools)
    gaps = [more_nodes(f"the export leaves out {listed(files, 2)}")] if files and pools else []
    return replace(export, unchecked=(*export.unchecked, *map(UncheckedFile, files)), gaps=(*export.gaps, *gaps))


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
    mixed = (more_nodes(f"the export mixes several clusters: {sign}") for sign in inventory.several_clusters)
    return Export(
        "Pools",
        cluster.name,
        _sorted_and_redacted(objects),
        _unchecked_namespaces(cluster),
        pools=tuple(map(redacted, with_nodes_folded(inventory.pools))),
        gaps=(
            *(
                more_nodes(why, gap.cause, gap.file) if gap.file else gap
                for gap, why in clauses(inventory.doubts).items()
            ),
            *mixed,
        ),
        platform=inventory.platform,
        kubernetes_version=str(cluster.kubernetes_version) if cluster.kubernetes_version else None,
        admission=cluster.settings.admission,
        webhooks=cluster.settings.webhooks,
        unchecked=_unchecked(cluster, (each for each in cluster.skipped if each.hides_nodes or each.hides_objects)),
    )


def workloads_side(cluster: Cluster) -> Export:
    """Raises `UsageError`."""
    if not cluster.all(Workload):
        raise UsageError(f"there is no workload to export in the cluster {cluster.name}")
    unchecked = _unchecked(cluster, (each for each in cluster.skipped if each.hides_objects))
    objects = _sorted_and_redacted(cluster.objects)
    return Export("Workloads", cluster.name, objects, _unchecked_namespaces(cluster), unchecked=unchecked)


def _sorted_and_redacted(objects: Iterable[Any]) -> tuple[object, ...]:
    return tuple(map(redacted, sorted(objects, key=lambda item: item.meta.id.sort_key)))


def _unchecked(cluster: Cluster, skipped: Iterable[Doubt]) -> tuple[UncheckedFile, ...]:
    unreadable = {finding.at.span().file for finding in cluster.unreadable}

    def recorded(each: Doubt) -> UncheckedFile:
        # It fails a check of this repository, and the one that reads the export sees no such error.
        if each.file in unreadable:
            return UncheckedFile(each.file, "unreadable-file", fails_strict=True)
        if each.remedy is None:
            return UncheckedFile(each.file)
        return UncheckedFile(each.file, re.split(r"[^a-z-]", each.remedy.key)[0] or "failed", each.remedy.fails_strict)

    return tuple(sorted(set(map(recorded, skipped))))


def _unchecked_namespaces(cluster: Cluster) -> tuple[str | None, ...]:
    namespaces = {each.namespace for each in cluster.skipped if each.hides_objects}
    return (None,) if None in namespaces else tuple(sorted(filter(None, namespaces)))
