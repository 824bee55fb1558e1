"""Whether a finding about placement would vanish if what is unknown went its way."""

from collections.abc import Iterable
from dataclasses import replace

from podfit.model.doubts import GUESSED, Doubt, clauses
from podfit.model.meta import Meta
from podfit.model.reporting.wording import listed
from podfit.model.workloads import Workload
from podfit.placement.capacity.count import Count
from podfit.placement.capacity.supply import Assumption
from podfit.placement.explain.mismatch import mismatch
from podfit.placement.explain.unseen_nodes import helpful_gaps, separates
from podfit.placement.graph import Graph
from podfit.placement.overlays import HasMeta

ESTIMATE = Doubt(
    "estimate",
    "This rests on an estimate, such as allocatable, and vanishes at the machine's advertised size. "
    "A Node list (kubectl get nodes -o yaml) would settle it.",
)
ORDER = Doubt("order", "It depends on the scheduler's choices: some orders succeed.")
_SWITCHED_OFF = Doubt("unresolved", "It is suspended or scaled to zero, so no pod waits until it is started.")
_MIXED = Doubt(
    "clusters",
    "These files seem to describe several clusters, which are checked as one. "
    "`podfit init` proposes one entry for each.",
)


def pool_doubts(graph: Graph, *workloads: Workload) -> tuple[Doubt, ...]:
    """For a finding that says the known pools cannot do something for these workloads."""
    unpinned = [workload for workload in workloads if not graph.known_labels.selects_known_pool(workload.pod)]
    doubts = []
    classes = [pool for pool in graph.pools if pool.meta.kind == "ComputeClass"]
    separated = [each for each in workloads if any(separates(pool, each.pod) for pool in classes)]
    helpful = (gap for workload in (*unpinned, *separated) for gap in helpful_gaps(graph, workload))
    if reasons := dict.fromkeys(clauses(helpful).values()):
        doubts.append(Doubt("inventory", f"There may be more pools: {listed(reasons, 2)}."))
    if unpinned and (counts := mismatch(graph)):
        share = f"{counts[0]} of the {counts[1]} pinned workloads match no pool"
        settle = "so these may be another cluster's pools. If they are the right ones, set `inventory: complete`"
        doubts.append(Doubt("mismatch", f"{share}, {settle}."))
    pairing = _pairing_doubts(graph)
    if GUESSED in pairing and len(workloads) == 1 and _fails_in_every_cluster(graph, workloads[0]):
        pairing = tuple(each for each in pairing if each is not GUESSED)
    if pairing and (unpinned or not all(_brings_its_pools(graph, workload) for workload in workloads)):
        doubts += pairing
    doubts += (doubt for workload in unpinned for doubt in _overlay_doubts(graph, workload))
    if workloads and all(workload.is_switched_off for workload in workloads):
        doubts.append(_SWITCHED_OFF)
    return tuple(doubts)


def _fails_in_every_cluster(graph: Graph, workload: Workload) -> bool:
    every = graph.anywhere if workload in graph.stranded else None
    same = next((each for each in every.stranded if each.meta is workload.meta), None) if every else None
    return every is not None and same is not None and not pool_doubts(every, same)


def _overlay_doubts(graph: Graph, workload: Workload) -> tuple[Doubt, ...]:
    """Where it lands nowhere but another overlay's version of it does, that may be the one for these pools."""
    others = graph.overlays.excluded_variants(workload.meta)
    if not others or workload not in graph.stranded:
        return ()
    versions = (each for each in graph.judged if each.meta.id == workload.meta.id and each.meta.unit.name in others)
    another_lands = any(each not in graph.stranded for each in versions)
    return graph.overlays.doubts((workload, *graph.pools)) if another_lands else ()


def mixing_doubts(graph: Graph, objects: Iterable[Meta]) -> tuple[Doubt, ...]:
    """For a finding that needs these objects to be in one cluster."""
    doubts = _pairing_doubts(graph)
    return doubts if doubts and len({meta.unit.name for meta in objects}) > 1 else ()


def platform_doubts(graph: Graph) -> tuple[Doubt, ...]:
    """For a finding that rests on the platform. Where only the pools tell it, they may be another cluster's."""
    cluster = graph.cluster
    return () if cluster.settings.platform or cluster.settings.admission else _pairing_doubts(graph)


def _pairing_doubts(graph: Graph) -> tuple[Doubt, ...]:
    cluster = graph.cluster
    return (_MIXED,) * bool(cluster.inventory.several_clusters) + (GUESSED,) * cluster.settings.guessed


def values_doubts(objects: Iterable[HasMeta]) -> tuple[Doubt, ...]:
    """For a finding that rests on objects other than its subject, which other chart values could change."""
    return tuple(dict.fromkeys(item.meta.unit.doubt for item in objects if item.meta.unit.doubt))


def _brings_its_pools(graph: Graph, workload: Workload) -> bool:
    selected = graph.reach(workload).selection.matches
    return bool(selected) and all(node_set.pool.meta.unit.name == workload.meta.unit.name for node_set in selected)


def count_doubts(graph: Graph, workload: Workload, count: Count, needed: int) -> tuple[Doubt, ...]:
    """For a finding that says fewer than `needed` replicas land."""
    doubts = pool_doubts(graph, workload)
    if count.most >= needed:
        doubts += (ORDER,)
    elif count.at_best >= needed:
        doubts += (ESTIMATE,)
    spreads = graph.capacity.constraints(workload).spreads
    if sharing := [other for spread in spreads for other in graph.peers.others(spread, workload)]:
        unspread = replace(graph.capacity.constraints(workload), spreads=())
        if graph.capacity.bound(workload, needed, Assumption.ESTIMATE).most(unspread) >= needed:
            doubts += (
                Doubt("order", f"The pods of {listed(sharing, 2)} count toward its spread, and may even it out."),
            )
    return doubts
