from collections.abc import Iterator

from podfit.api import (
    NOTE,
    Finding,
    Graph,
    Pool,
    Reach,
    Related,
    Rule,
    Workload,
    describe,
    keys,
    listed,
    mixing_doubts,
    names_a_pool,
)
from podfit_rules.helpers.examples import LIMITS, documents, node, workload

TEXT = describe(
    "unguarded-pool",
    NOTE,
    "Workloads are pinned to a pool that has no taint, so unrelated ones can take their room.",
    """
    A label draws pods to a pool but keeps none out. Workloads with no selector land there too, and the pinned ones,
    which have nowhere else to go, are the ones left Pending. Taint the pool, and let the pinned workloads tolerate it.
    """,
    documents(
        node("node-1"),
        node("node-2", "tier: payments", "taints: []"),
        workload("checkout", "nodeSelector: {tier: payments}\ntolerations: [{key: tier, value: payments}]", LIMITS),
        workload("reports"),
    ),
    ("taints: []", "taints: [{key: tier, value: payments, effect: NoSchedule}]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    pinned: dict[Reach, list[Workload]] = {}
    roaming: dict[Reach, list[Workload]] = {}
    for item in graph.judged:
        if not item.is_daemon and item.floor != 0:
            reach = graph.reach(item)
            naming = [
                [part for part in clause.requirements if names_a_pool(part)] for clause in reach.selection.clauses
            ]
            if not any(naming):
                roaming.setdefault(reach, []).append(item)
            elif all(any(keys.is_custom(str(part.key)) for part in parts) for parts in naming):
                pinned.setdefault(reach, []).append(item)
    residents: dict[Pool, list[Reach]] = {}
    for reach, (first, *_) in pinned.items() if roaming else ():
        # A label that every pool has pins nothing.
        for pool in graph.pools_of(first) if len(reach.selection.matches) < len(graph.node_sets) else ():
            if not pool.taints:
                residents.setdefault(pool, []).append(reach)
    told: set[tuple[Reach, ...]] = set()
    for pool, reaches in residents.items():
        node_sets = [node_set for node_set in graph.node_sets_by_pool[pool] if not node_set.barriers]
        visitors = (
            found[0]
            for reach, found in roaming.items()
            if not mixing_doubts(graph, (pool.meta, found[0].meta))
            and any(reach.on(node_set).sure for node_set in node_sets)
        )
        # The Nodes that one label picks are one pool to their owner.
        if not (pool.is_node and tuple(reaches) in told) and (visitor := next(visitors, None)):
            told.add(tuple(reaches))
            yield _finding(pool, [item for reach in reaches for item in pinned[reach]], visitor)


def _finding(pool: Pool, items: list[Workload], visitor: Workload) -> Finding:
    pinning = next((part.ref for part in items[0].pod.requirements if names_a_pool(part)), items[0].meta.name_ref)
    return Finding(
        f"{listed(items, 2)} {'is' if len(items) == 1 else 'are'} pinned to {pool}, which "
        f"has no taint, so {visitor} can take the room",
        pool.ref,
        pool.meta,
        label="no taint",
        related=(Related(pinning, "pinned here"), Related(visitor.meta.name_ref, "selects no pool")),
        advice="Taint the pool, and let the pinned workloads tolerate the taint.",
    )


RULE = Rule(TEXT, check)
