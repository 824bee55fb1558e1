from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ESTIMATE,
    PODS,
    Cut,
    Doubt,
    Finding,
    Graph,
    NodeSet,
    Pool,
    Related,
    Rule,
    Workload,
    contenders,
    cuts,
    describe,
    format_quantity,
    is_placeholder,
    listed,
    mixing_doubts,
    pool_doubts,
    shortened,
    size_ref,
    values_doubts,
)
from podfit_rules.helpers.amounts import amount_of
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "pool-oversubscribed",
    ERROR,
    "Workloads that each fit need more together than the pools that they can reach may ever hold.",
    """
    Every workload is taken at its replica floor and every pool at its maximum, less its DaemonSets. For each resource,
    podfit finds the maximum flow from workloads to the pools that they reach. If some demand is left over, the finding
    names the workloads and pools of the minimum cut: however the scheduler chooses, some of those pods stay Pending.

    Jobs wait their turn and placeholder pods give way, so neither counts. Passing does not prove that the pods can be
    packed onto whole nodes; `podfit simulate` tries that.

    To waive the finding, name its object: the first of the pools, by name.
    """,
    documents(
        node("node-1"),
        workload("web", container='resources: {requests: {cpu: "3"}}', spec="strategy: {type: Recreate}"),
        workload("api", container='resources: {requests: {cpu: "2"}}', spec="strategy: {type: Recreate}"),
    ),
    ('cpu: "3"', 'cpu: "2"'),
)


def check(graph: Graph) -> Iterator[Finding]:
    reported: set[frozenset[Workload]] = set()
    for together in contenders(graph):
        floors = {item: item.floor or 0 for item in together if not is_placeholder(item)}
        found = list(cuts(graph, floors))
        # Workloads in doubt must not lower what the others prove by themselves.
        sure = {item: floors[item] for cut in found for item in cut.demands if not _doubts(graph, [item])}
        proven = [cut for cut in cuts(graph, sure) if not cut.estimated]
        for cut, *others in _by_place([*proven, *sorted(found, key=lambda cut: cut.estimated)]):
            if (members := frozenset(cut.demands)) not in reported:
                reported.add(members)
                yield _finding(graph, cut, others)


def _by_place(found: list[Cut]) -> list[list[Cut]]:
    """Cuts that share a node set are one finding, with the first cut of each resource."""
    groups: list[list[Cut]] = []
    group_of: dict[NodeSet, list[Cut]] = {}
    for cut in found:
        group = next((group_of[node_set] for node_set in cut.supplies if node_set in group_of), [])
        if not group:
            groups.append(group)
        if all(other.resource != cut.resource for other in group):
            group.append(cut)
            group_of |= dict.fromkeys(cut.supplies, group)
    return groups


def _doubts(graph: Graph, members: list[Workload]) -> tuple[Doubt, ...]:
    return pool_doubts(graph, *members) + values_doubts(members)


def _finding(graph: Graph, cut: Cut, others: list[Cut]) -> Finding:
    def amount(value: int) -> str:
        return format_quantity(cut.resource, value)

    members = sorted(cut.demands, key=lambda item: (-cut.demands[item], item.meta.id.sort_key))
    held: dict[Pool, int] = {}
    for node_set, supply in cut.supplies.items():
        held[node_set.pool] = held.get(node_set.pool, 0) + supply
    pools = list(held)
    largest, first = members[0], min(pools, key=lambda pool: pool.name)
    needs = [
        f"{item} needs {item.floor} x {amount(item.pod.requests[cut.resource])} = {amount(cut.demands[item])}"
        for item in members
    ]
    also = [
        f"also short of {other.resource}: {format_quantity(other.resource, other.demand)} needed, "
        f"{format_quantity(other.resource, other.supply)} to be had"
        for other in others
    ]
    return Finding(
        f"{listed(members, 3)} need {amount_of(cut.resource, cut.demand)} together, but "
        f"{listed(pools, 3)} can hold {amount(cut.supply)}",
        largest.floor_ref if cut.resource == PODS else largest.pod.request_ref(cut.resource),
        first.meta,
        label="the largest share",
        related=(
            *(Related(size_ref(pool), f"{pool} holds at most {amount(held[pool])}") for pool in pools[:3]),
            *(Related(item.floor_ref, f"{item} needs {amount(cut.demands[item])}") for item in members[:3]),
        ),
        evidence=(
            *shortened(needs),
            *shortened([f"{pool} holds at most {amount(held[pool])}" for pool in pools]),
            *also,
        ),
        advice=f"Find room for {amount_of(cut.resource, cut.demand - cut.supply)}: let a pool grow, lower "
        "requests, or let a workload reach another pool.",
        doubts=(
            *_doubts(graph, members),
            *mixing_doubts(graph, (item.meta for item in members)),
            *[ESTIMATE] * cut.estimated,
        ),
        key=cut.resource,
    )


RULE = Rule(TEXT, check)
