"""What a run saw, and what it could not read or decide."""

from collections.abc import Iterable, Iterator
from textwrap import shorten

from podfit.engine.discovery.strays import strays
from podfit.engine.project import Project
from podfit.model.results import Coverage, Undecided
from podfit.model.verdict import UNKNOWN, YES
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph

_LONGEST_SIGN = 140


def coverage_of(project: Project, from_rules: Iterable[Undecided] = ()) -> Coverage:
    graphs = project.graphs
    skipped = {item for graph in graphs for item in graph.cluster.skipped}.union(strays(project))
    undecided = {*from_rules, *(item for graph in graphs for item in _undecided(graph))}
    return Coverage(
        clusters=len(graphs),
        pools=sum(len(graph.pools) for graph in graphs),
        workloads=sum(len(graph.workloads) for graph in graphs),
        skipped=tuple(
            sorted(
                {(item.file, item.reason): item for item in sorted(skipped, key=repr)}.values(),
                key=lambda item: (item.file, item.reason),
            )
        ),
        undecided=tuple(
            sorted(undecided, key=lambda item: (item.cluster, item.object.sort_key if item.object else (), item.reason))
        ),
        partial=tuple(graph.name for graph in graphs if not graph.cluster.inventory.complete),
        hints=(*dict.fromkeys(hint for graph in graphs for hint in _hints(graph)), *_chosen_versions(project)),
    )


def _undecided(graph: Graph) -> Iterator[Undecided]:
    for workload in graph.workloads:
        if reason := _why_undecided(graph, workload):
            yield Undecided(graph.name, workload.meta.id, reason)


def _why_undecided(graph: Graph, workload: Workload) -> str | None:
    verdict = graph.verdict(workload)
    if verdict is UNKNOWN:
        if gap := next((gap for gap in workload.pod.gaps if gap.aspect == "placement"), None):
            return gap.reason
        if not graph.is_judged(workload):
            return "no node pool is in sight"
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


def _hints(graph: Graph) -> Iterator[str]:
    inventory = graph.cluster.inventory
    if inventory.several_clusters and graph.cluster.settings.paths:
        yield f"The cluster {graph.name} mixes several, which lowers errors; {inventory.several_clusters[0]}."
    elif inventory.several_clusters:
        yield (
            f"These files seem to describe several clusters ({shorten(inventory.several_clusters[0], _LONGEST_SIGN)}). "
            "`podfit init` proposes one entry for each."
        )


def _chosen_versions(project: Project) -> list[str]:
    chosen = project.request.store.chosen
    return sorted(
        f"{address} was checked at {version}, the newest that is fetched." for address, version in chosen.items()
    )
