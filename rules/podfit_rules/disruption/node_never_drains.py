from collections.abc import Iterator

from podfit.api import (
    NOTE,
    WARNING,
    YES,
    Finding,
    Graph,
    Pool,
    PostgresCluster,
    Related,
    Rule,
    Workload,
    describe,
    listed,
)
from podfit_rules.helpers.examples import node_pool

TEXT = describe(
    "node-never-drains",
    WARNING,
    "Something other than a disruption budget keeps a node from ever being replaced.",
    """
    CloudNativePG protects a primary with a budget of its own, and with one instance there is no replica to switch to,
    so every drain of its node blocks. A Karpenter budget of 0 with no schedule stops drift and consolidation for good;
    one that names only drift among its `reasons` is a note, and one that names only consolidation is a choice.

    `karpenter.sh/do-not-disrupt` on a long-running workload does the same to whichever node it lands on, unless the
    pool has a `terminationGracePeriod`. Such nodes miss every new image.
    """,
    node_pool("general", spec='disruption:\n  consolidateAfter: 1m\n  budgets: [{nodes: "0"}]'),
    ('{nodes: "0"}', '{nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}'),
)

_DO_NOT_DISRUPT = ("karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict")
_DRIFT, _CONSOLIDATION = "Drifted", "Underutilized"


def check(graph: Graph) -> Iterator[Finding]:
    for database in graph.cluster.all(PostgresCluster):
        if database.instances == 1 and database.has_budget:
            yield Finding(
                f"The CloudNativePG {database.meta} has one instance, so its budget blocks every drain of its node",
                database.meta.ref.child("spec", "instances"),
                database.meta,
                label="no replica to switch over to",
                advice="Run two instances, or accept the downtime:\nenablePDB: false",
            )
    for pool in graph.pools:
        yield from _frozen_pool(pool)
    for item in graph.judged:
        if item.pod.annotations and item.floor != 0 and not (item.is_batch or item.meta.kind == "Pod"):
            yield from _undisruptable(graph, item)


def _frozen_pool(pool: Pool) -> Iterator[Finding]:
    budgets = pool.karpenter.budgets if pool.karpenter else ()
    closed = [budget for budget in budgets if budget.nodes in ("0", "0%") and not budget.scheduled]
    blocked = {reason for budget in closed for reason in budget.reasons or (_DRIFT, _CONSOLIDATION)}
    if _DRIFT in blocked:
        both = _CONSOLIDATION in blocked
        yield Finding(
            f"A budget of 0 with no schedule keeps Karpenter from ever replacing a drifted node of {pool}"
            + ", or consolidating one" * both,
            next(budget.ref for budget in closed if _DRIFT in (budget.reasons or (_DRIFT,))),
            pool.meta,
            label="always in force",
            advice="Give it a `schedule` and a `duration`, or allow one node.",
            level=None if both else NOTE,
        )


def _undisruptable(graph: Graph, item: Workload) -> Iterator[Finding]:
    key = next((key for key in _DO_NOT_DISRUPT if item.pod.annotations.get(key) == "true"), None)
    reached = graph.pools_of(item) if key else {}
    pools = [
        pool
        for pool, verdict in reached.items()
        if verdict is YES and pool.karpenter and not pool.karpenter.has_termination_grace_period
    ]
    if key and pools:
        yield Finding(
            f"{item} never ends and may not be disrupted, so its nodes in {listed(pools, 3)} "
            "are never replaced on drift or consolidated",
            item.pod.ref.parent.child("metadata", "annotations", key),
            item.meta,
            label="holds its node for good",
            related=tuple(Related(pool.ref, f"{pool} has no terminationGracePeriod") for pool in pools[:3]),
            advice="Use a disruption budget instead, or set terminationGracePeriod on the pool.",
        )


RULE = Rule(TEXT, check)
