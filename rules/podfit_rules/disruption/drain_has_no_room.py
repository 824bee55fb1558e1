from collections.abc import Iterator

from podfit.api import (
    WARNING,
    Drain,
    Finding,
    Graph,
    PodDisruptionBudget,
    Related,
    Rule,
    Workload,
    counted,
    describe,
    keys,
    likely,
    pool_doubts,
    size_ref,
    worst_drain,
)
from podfit_rules.helpers.causes import shortage_of
from podfit_rules.helpers.examples import apart, budget, documents, node, workload

TEXT = describe(
    "drain-has-no-room",
    WARNING,
    "With one node cordoned, its evicted pods have nowhere to go, so the budget stalls this drain or the next.",
    """
    With the replicas that land, the budget allows an eviction, but only just. A cordoned node still counts toward its
    pool's maximum, and under a hard spread it still counts as a domain, so the evicted pod stays Pending and uses up
    the allowance until the node is back or gone. A pod with required affinity to its own kind can go only where the
    others are.

    Keep room for one more node than the workload needs. Under a partial inventory it is a note.
    """,
    documents(
        node("node-1"),
        node("node-2"),
        node("node-3", spec="unschedulable: true"),
        workload("web", apart("web"), spec="replicas: 2\nstrategy: {type: Recreate}"),
        budget("web", "maxUnavailable: 1"),
    ),
    ("unschedulable: true", "unschedulable: false"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.budgets:
        status = graph.budget_status(item)
        if not item.resolved or status.open_ended:
            continue
        landing = {member: count.most for member in status.members if (count := graph.count(member))}
        healthy = sum(landing.values())
        allowed = status.allows(healthy)
        if len(landing) < len(status.members) or not 0 < allowed < healthy:
            continue
        for member, pods in landing.items():
            is_replaced = pods and not member.is_batch and member.meta.kind != "Pod"
            drain = worst_drain(graph, member, pods) if is_replaced else None
            if drain and drain.homeless >= allowed:
                short = next((each for each, floor in status.members.items() if landing[each] < floor), None)
                yield _finding(graph, item, member, drain, allowed, short)
                break


def _finding(
    graph: Graph, item: PodDisruptionBudget, member: Workload, drain: Drain, allowed: int, short: Workload | None
) -> Finding:
    node_set = drain.node_set
    where = str(node_set) if node_set.is_node else f"a node of {node_set.pool}"
    # Another pool is no help to pods that must share a node.
    on_one_node = any(term.topology_key == keys.HOSTNAME for term in graph.capacity.constraints(member).together)
    doubts = () if on_one_node else pool_doubts(graph, member)
    return Finding(
        f"Draining {where} can leave {counted(drain.homeless, 'pod')} of {member} nowhere to go, "
        f"so {item.meta} stalls {'that drain' if drain.evicted > allowed else 'the next drain'}",
        item.amount_ref,
        item.meta,
        label=f"allows {counted(allowed, 'eviction')}",
        related=_both_sides(graph, member, drain),
        advice="Make its affinity to its own pods preferred, or leave room for one more node in each domain."
        if drain.anchored
        else "Leave room for one more node than it needs, or relax its constraints.",
        doubts=likely(doubts),
        cause=shortage_of(graph, short) if short else None,
    )


def _both_sides(graph: Graph, member: Workload, drain: Drain) -> tuple[Related, ...]:
    constraints, pool = graph.capacity.constraints(member), drain.node_set.pool
    if drain.anchored:
        return (
            Related(size_ref(pool), f"all its pods may start in one domain of {pool}"),
            Related(constraints.together[0].ref, "an evicted pod must join those that remain"),
        )
    binding = tuple(constraints)
    return (
        Related(size_ref(pool), f"{pool} cannot replace a cordoned node"),
        Related(binding[0].ref if binding else member.floor_ref, f"{member} needs every place that it has"),
    )


RULE = Rule(TEXT, check)
