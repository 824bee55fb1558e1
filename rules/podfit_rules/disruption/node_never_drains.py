from collections.abc import Iterator

from podfit.api import (
    ERROR,
    NOTE,
    NOWHERE,
    WARNING,
    YES,
    AutoscalerFlag,
    Change,
    Finding,
    Graph,
    Pool,
    PostgresCluster,
    Related,
    Rule,
    Taint,
    Workload,
    describe,
    likely,
    listed,
    mixing_doubts,
    replacement,
    stalled_upgrade,
    values_doubts,
)
from podfit_rules.helpers.confinement import stays_on_one_node
from podfit_rules.helpers.examples import node_pool

TEXT = describe(
    "node-never-drains",
    WARNING,
    "Something other than a disruption budget keeps a node from ever being replaced.",
    """
    CloudNativePG protects a primary with a budget of its own, and with one instance there is no replica to switch to,
    so every drain of its node blocks. Under `--base`, a change that brings this about is an error.

    A Karpenter budget of 0 with no schedule stops drift and consolidation for good; one that names only drift among its
    `reasons` is a note, and one that names only consolidation is a choice.

    `karpenter.sh/do-not-disrupt` on a long-running workload does the same to whichever node it lands on, unless the
    pool has a `terminationGracePeriod`. Such nodes miss every new image.

    A pod that tolerates `node.kubernetes.io/unschedulable`, as `operator: Exists` with no key does, ignores a cordon.
    When a drain evicts it, its replacement can land on the same node, which is then the emptiest. The upgrade of an EKS
    node group fails on that; elsewhere the pod goes down with the node. DaemonSets, Jobs and pods that have only one
    node to go to are exempt.

    A pod that is not `safe-to-evict`, or has local storage, keeps the cluster autoscaler from removing its node. That
    is a note.

    Under `--base`, a change that replaces a pool's nodes is rehearsed, and reported if it cannot finish, however old
    the budget is. It is an error if the budget never allows an eviction and the pods have no other pool.
    """,
    node_pool("general", spec='disruption:\n  consolidateAfter: 1m\n  budgets: [{nodes: "0"}]'),
    ('{nodes: "0"}', '{nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}'),
)

_DO_NOT_DISRUPT = ("karpenter.sh/do-not-disrupt", "karpenter.sh/do-not-evict")
_SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
_CORDON = Taint("node.kubernetes.io/unschedulable")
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
                level_if_caused=ERROR,
            )
    for pool in graph.pools:
        yield from _frozen_pool(pool)
    for item in graph.judged:
        if item.pod.annotations and item.floor != 0 and not (item.is_batch or item.meta.kind == "Pod"):
            yield from _undisruptable(graph, item)
    for item in graph.workloads:
        if item.floor != 0 and not (item.is_daemon or item.is_batch or item.fragment or item.meta.kind == "Pod"):
            yield from _ignores_the_cordon(graph, item)
            yield from _holds_the_autoscaler(graph, item)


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


def _ignores_the_cordon(graph: Graph, item: Workload) -> Iterator[Finding]:
    stated = (found for found in item.pod.tolerations if found.ref is not NOWHERE)
    toleration = next((found for found in stated if found.tolerates(_CORDON) is YES), None)
    if toleration is None or item in graph.stranded or stays_on_one_node(graph, item):
        return
    yield Finding(
        f"{item} tolerates a cordon, so a pod that a drain evicts can return to the node that is being drained",
        toleration.ref,
        item.meta,
        label=f"tolerates {_CORDON.key}",
        advice="Remove this toleration." if toleration.key else "Name the key of each taint that it needs to tolerate.",
        # A chart's default says little about the release.
        doubts=likely(values_doubts([item])),
        key="cordon",
    )


def _holds_the_autoscaler(graph: Graph, item: Workload) -> Iterator[Finding]:
    safe = item.pod.annotations.get(_SAFE_TO_EVICT)
    if safe != "false" and not (item.pod.has_local_storage and safe != "true"):
        return
    pools = [pool for pool in graph.pools_of(item) if not (pool.karpenter or pool.is_node or pool.size.is_fixed)]
    # The clouds' own autoscalers do evict pods with local storage.
    heeding = (pool for pool in pools if pool.autoscaler_flags and not any(map(_evicts_storage, pool.autoscaler_flags)))
    if pools := pools if safe == "false" else list(heeding):
        cause = "is not safe to evict" if safe == "false" else "has local storage"
        yield Finding(
            f"{item} {cause}, so the cluster autoscaler never removes its nodes in {listed(pools, 3)}",
            item.pod.ref.parent.child("metadata", "annotations", _SAFE_TO_EVICT)
            if safe
            else item.pod.ref.child("volumes"),
            item.meta,
            advice=f'If it can move, annotate its pods with {_SAFE_TO_EVICT}: "true".',
            level=NOTE,
            key="autoscaler",
        )


def _evicts_storage(flag: AutoscalerFlag) -> bool:
    return (flag.name, flag.value) == ("skip-nodes-with-local-storage", "false")


def compare(change: Change) -> Iterator[Finding]:
    graph = change.now
    for old, pool in change.successors.items():
        if (how := replacement(old, pool)) and (stall := stalled_upgrade(graph, pool)):
            item = stall.workload
            never = any(graph.budget_status(each).allows(item.floor or 0) == 0 for each in stall.budgets)
            # Otherwise it rests on where the simulation happened to put the pods.
            is_sure = never and list(graph.pools_of(item)) == [pool] and len(graph.budgets[stall.budgets[0]]) == 1
            yield Finding(
                f"This change replaces the nodes of {pool}, and {item} holds up their drain",
                pool.ref,
                pool.meta,
                related=tuple(Related(each.amount_ref, f"{each.meta} holds it") for each in stall.budgets),
                evidence=(how, stall.why, stall.then),
                advice=stall.advice,
                doubts=mixing_doubts(graph, (pool.meta, item.meta)) + values_doubts([item]),
                level=ERROR if is_sure else None,
                key="upgrade",
            )


RULE = Rule(TEXT, check, compare=compare)
