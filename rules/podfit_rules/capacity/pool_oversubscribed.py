from collections.abc import Iterable, Iterator

from podfit.api import (
    CPU,
    ERROR,
    ESTIMATE,
    PODS,
    Cut,
    Finding,
    Graph,
    NodeSet,
    Overflow,
    Packing,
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
    shortened,
    size_ref,
)
from podfit_rules.helpers.amounts import amount_of
from podfit_rules.helpers.examples import documents, node, workload
from podfit_rules.helpers.neighbours import overflows

TEXT = describe(
    "pool-oversubscribed",
    ERROR,
    "Workloads that each fit need more together than the pools that they can reach may ever hold.",
    """
    Every workload is taken at its replica floor and every pool at its maximum, less its DaemonSets. For each resource,
    podfit finds the maximum flow from workloads to the pools that they reach. If some demand is left over, the finding
    names the workloads and pools of the minimum cut: however the scheduler chooses, some of those pods stay Pending.

    Where the sums fit, whole pods must still pack: three pods of one CPU do not fit on two nodes of 1630m, nor two with
    one host port on one node. It is an error if counting the pods that each node can hold proves that no packing
    exists, and a warning if podfit's search merely finds none. Of more than 60 sizes of pod that share nodes, it packs
    the largest.

    Jobs wait their turn, placeholder pods give way, and a workload that scales to 0 may not run, so none counts.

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
        floors = {
            item: item.floor or 0 for item in together if overflows.keeps_running(item) and not is_placeholder(item)
        }
        taken: set[NodeSet] = set()
        # One finding for each place: the most certain one, and of those the sums before whole pods.
        found = sorted((*_by_sums(graph, floors), *_by_whole_pods(graph, floors)), key=lambda item: len(item[0].doubts))
        for finding, members, node_sets in found:
            if members not in reported and taken.isdisjoint(node_sets):
                yield finding
            reported.add(members)
            taken.update(node_sets)


_Found = tuple[Finding, frozenset[Workload], Iterable[NodeSet]]


def _by_sums(graph: Graph, floors: dict[Workload, int]) -> Iterator[_Found]:
    found = list(cuts(graph, floors))
    # Workloads in doubt must not lower what the others prove by themselves.
    sure = {item: floors[item] for cut in found for item in cut.demands if overflows.is_certain(graph, item)}
    proven = [cut for cut in cuts(graph, sure) if not cut.estimated]
    for cut, *others in _by_place([*proven, *sorted(found, key=lambda cut: cut.estimated)]):
        yield _finding(graph, cut, others), frozenset(cut.demands), cut.supplies


def _by_whole_pods(graph: Graph, floors: dict[Workload, int]) -> Iterator[_Found]:
    found = Packing(graph, floors).overflows()
    involved = {item: pods for overflow in found for item, pods in overflow.replicas.items()}
    sure = {item: pods for item, pods in involved.items() if overflows.is_certain(graph, item)}
    for overflow in (*(Packing(graph, sure).overflows() if len(sure) < len(involved) else ()), *found):
        yield _unpackable(graph, overflow), frozenset(overflow.replicas), overflow.room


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
        doubts=overflows.joint_doubts(graph, members) + (ESTIMATE,) * cut.estimated,
        harms=tuple(item.meta for item in members),
        key=cut.resource,
    )


def _unpackable(graph: Graph, overflow: Overflow) -> Finding:
    resource = overflow.proof.resource if overflow.proof else CPU
    members = sorted(overflow.replicas, key=lambda item: (-item.pod.requests.get(resource, 0), item.meta.id.sort_key))
    pools, largest = overflows.pools_of(overflow.room), members[0]
    port = next((port for port in largest.pod.host_ports if resource.endswith(f" {port}")), None)
    return Finding(
        f"The pods of {listed(members, 3)} {'do' if overflow.proof else 'may'} not fit together on {listed(pools, 3)}: "
        f"{overflows.reason(overflow)}",
        port.ref if port else largest.floor_ref if resource == PODS else largest.pod.request_ref(resource),
        pools[0].meta,
        label="one pod to a node" if port else "a pod needs all of this on one node",
        related=(
            *(Related(size_ref(pool), f"{pool} is bounded here") for pool in pools[:3] if not pool.is_node),
            *(Related(item.floor_ref, f"{item} runs {overflow.replicas[item]}") for item in members[:3]),
        ),
        evidence=overflows.sums(overflow),
        advice="Give each its own host port, or let them reach more nodes."
        if port
        else "Use more or larger nodes, lower requests, or let a workload reach another pool.",
        doubts=overflows.overflow_doubts(graph, overflow),
        key=resource,
        harms=tuple(item.meta for item in members),
    )


RULE = Rule(TEXT, check)
