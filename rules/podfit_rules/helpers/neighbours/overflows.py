"""How findings show pods that do not fit together."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from podfit.api import (
    ESTIMATE,
    PODS,
    DomainsTaken,
    Doubt,
    Graph,
    NodeSet,
    Overflow,
    Pool,
    Workload,
    counted,
    format_quantity,
    format_resources,
    listed,
    mixing_doubts,
    pool_doubts,
    shortened,
    values_doubts,
)
from podfit_rules.helpers.amounts import amount_of

_UNPROVEN = Doubt("order", "podfit's search found no way to pack these pods, but has no proof that there is none.")


def keeps_running(item: Workload) -> bool:
    """False if its autoscaler may take it to 0, so that it leaves its room to others."""
    return item.autoscaler is None or item.autoscaler.minimum != 0


def pools_of(node_sets: Iterable[NodeSet]) -> list[Pool]:
    return sorted({node_set.pool for node_set in node_sets}, key=lambda pool: pool.name)


def reason(overflow: Overflow) -> str:
    proof = overflow.proof
    if proof is None:
        return "podfit found no way to pack them onto whole nodes"
    if proof.is_host_port:
        return f"{proof.needed} pods need {proof.resource}, which only {counted(proof.available, 'node')} can give"
    if proof.in_pods:
        size = "" if proof.resource == PODS else f" of {amount_of(proof.resource, proof.size)} or more"
        return f"there is room for {proof.available} of the {proof.needed} pods{size}"
    available = format_quantity(proof.resource, proof.available)
    return f"they need {amount_of(proof.resource, proof.needed)}, and whole pods can use only {available}"


def sums(overflow: Overflow) -> tuple[str, ...]:
    """What each workload asks for, and what the nodes have."""
    asked = {name for item in overflow.replicas for name in item.pod.requests} - {PODS}
    shown = {overflow.proof.resource} if overflow.proof else asked
    needs = [
        f"{item} runs {counted(pods, 'pod')}" + (f" of {size}" if (size := _part(item.pod.requests, shown)) else "")
        for item, pods in overflow.replicas.items()
    ]
    alike: dict[str, Counter[Pool]] = {}
    for node_set, nodes in overflow.room.items():
        if free := _part(nodes.free, shown & asked):
            words = f"limits that leave {free}" if nodes.pooled else f"{free} free on a node"
            alike.setdefault(words, Counter())[node_set.pool] += 0 if nodes.pooled else nodes.number
    room = [
        f"{listed(pools, 3)}: {words}" + (f", and at most {pools.total()} nodes" if pools.total() > len(pools) else "")
        for words, pools in alike.items()
    ]
    return (*shortened(needs), *shortened(room))


def _part(amounts: Mapping[str, int], names: set[str]) -> str:
    return format_resources({name: amount for name, amount in amounts.items() if name in names})


def domain_lines(found: DomainsTaken) -> tuple[str, ...]:
    return shortened([f"{item} takes {domains} of them" for item, domains in found.taken.items()])


def joint_doubts(graph: Graph, members: Collection[Workload]) -> tuple[Doubt, ...]:
    """For a finding that needs these workloads in one cluster, as they are written, with no more pools."""
    doubts = (
        *pool_doubts(graph, *members),
        *values_doubts(members),
        *mixing_doubts(graph, (item.meta for item in members)),
        *graph.overlays.doubts(members),
    )
    return tuple(dict.fromkeys(doubts))


def overflow_doubts(graph: Graph, overflow: Overflow) -> tuple[Doubt, ...]:
    own = (_UNPROVEN,) if overflow.proof is None else (ESTIMATE,) * overflow.estimated
    return joint_doubts(graph, overflow.replicas) + own


def is_certain(graph: Graph, item: Workload) -> bool:
    """Whether it adds no doubt to a finding that it is part of."""
    return not (pool_doubts(graph, item) or values_doubts([item]))
