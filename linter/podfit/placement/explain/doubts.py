"""Whether a finding about placement would vanish if what is unknown went its way."""

from collections.abc import Iterable
from dataclasses import replace

from podfit.model.findings import Doubt
from podfit.model.meta import Meta
from podfit.model.wording import listed
from podfit.model.workloads import Workload
from podfit.placement.capacity.count import Count
from podfit.placement.capacity.supply import Outlook
from podfit.placement.graph import Graph
from podfit.placement.scope import HasMeta

ESTIMATE = Doubt(
    "estimate",
    "This rests on an estimate, such as allocatable, and vanishes at the machine's advertised size. "
    "A Node list (kubectl get nodes -o yaml) would settle it.",
)
ORDER = Doubt("order", "It depends on the scheduler's choices: some orders succeed.")
_MIXED = Doubt(
    "clusters",
    "These files seem to describe several clusters, which are checked as one. `podfit init` proposes how to part them.",
)


def pool_doubts(graph: Graph, *workloads: Workload) -> tuple[Doubt, ...]:
    """For a finding that says the known pools cannot do something for these workloads."""
    inventory = graph.cluster.inventory
    if inventory.complete and not inventory.several_clusters:
        return ()
    doubts = []
    pinned = all(graph.known_labels.selects_known_pool(workload.pod) for workload in workloads)
    if not inventory.complete and not pinned:
        doubts.append(Doubt("inventory", f"There may be more pools: {listed(inventory.gaps, 2)}."))
    if inventory.several_clusters and not (pinned and all(_brings_its_pools(graph, item) for item in workloads)):
        doubts.append(_MIXED)
    return tuple(doubts)


def mixing_doubts(graph: Graph, objects: Iterable[Meta]) -> tuple[Doubt, ...]:
    """For a finding that needs these objects to be in one cluster."""
    apart = graph.cluster.inventory.several_clusters and len({meta.unit.name for meta in objects}) > 1
    return (_MIXED,) if apart else ()


def values_doubts(objects: Iterable[HasMeta]) -> tuple[Doubt, ...]:
    """For a finding that rests on objects other than its subject, which other chart values could change."""
    return tuple(
        dict.fromkeys(Doubt("values", item.meta.unit.provisional) for item in objects if item.meta.unit.provisional)
    )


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
        if graph.capacity.bound(workload, needed, Outlook.ESTIMATE).most(unspread) >= needed:
            doubts += (
                Doubt("order", f"The pods of {listed(sharing, 2)} count toward its spread, and may even it out."),
            )
    return doubts
