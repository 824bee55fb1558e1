"""What a run saw, and what it could not read or decide."""

from collections.abc import Iterable, Iterator

from podfit.engine.discovery.strays import strays
from podfit.engine.project import Project
from podfit.model.reporting.results import Coverage, Undecided
from podfit.model.verdict import UNKNOWN, YES
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph


def coverage_of(project: Project, undecided: Iterable[Undecided] = ()) -> Coverage:
    clusters = project.summaries
    skipped = {item for cluster in clusters for item in cluster.skipped}.union(strays(project))
    distinct = {(item.file, item.reason): item for item in sorted(skipped, key=repr)}
    return Coverage(
        clusters=len(clusters),
        pools=sum(cluster.pools for cluster in clusters),
        workloads=sum(cluster.workloads for cluster in clusters),
        skipped=tuple(distinct[key] for key in sorted(distinct)),
        undecided=tuple(sorted(set(undecided), key=_order)),
        partial=tuple(cluster.name for cluster in clusters if cluster.gaps),
        hints=tuple(dict.fromkeys(hint for cluster in clusters for hint in cluster.hints)),
    )


def _order(item: Undecided) -> tuple[str, tuple[str, ...], str]:
    return item.cluster, item.object.sort_key if item.object else (), item.reason


def undecided_in(graph: Graph) -> Iterator[Undecided]:
    for workload in graph.workloads:
        if reason := _why_undecided(graph, workload):
            yield Undecided(graph.name, workload.meta.id, reason)


def _why_undecided(graph: Graph, workload: Workload) -> str | None:
    verdict = graph.verdict(workload)
    if verdict is UNKNOWN:
        if gap := next((gap for gap in workload.pod.gaps if gap.aspect == "placement"), None):
            return gap.reason
        if not graph.is_judged(workload):
            return "no node pool was found"
        node_set = next(fit.node_set for fit in graph.reach(workload) if fit.possible)
        blocker = next(iter(graph.blockers(workload, node_set)), None)
        return (
            f"on {node_set}, {blocker.message}"
            if blocker and blocker.kind != "gap"
            else blocker.message
            if blocker
            else f"{node_set} may take it"
        )
    if verdict is not YES or workload.is_daemon:
        return None
    count = graph.count(workload)
    if count is None:
        return "its replica count does not resolve"
    if count.placed is None and count.most >= count.wanted:
        gap = next((gap for gap in workload.pod.gaps if gap.aspect == "topology"), None)
        return gap.reason if gap else "how many replicas land depends on zones, sizes or pods that no file settles"
    return None
