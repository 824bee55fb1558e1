from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ESTIMATE,
    PODS,
    Blocker,
    Finding,
    Graph,
    Rule,
    Workload,
    describe,
    format_quantity,
    listed,
    pool_doubts,
    refusal_lines,
    refusals,
)
from podfit_rules.helpers.amounts import amount_of
from podfit_rules.helpers.blame import undefined_group
from podfit_rules.helpers.examples import documents, node, workload
from podfit_rules.helpers.refusing import distinct_places

TEXT = describe(
    "requests-exceed-allocatable",
    ERROR,
    "No single node that a pod can reach has room for it beside the DaemonSets.",
    """
    A pod needs all of its CPU, memory, ephemeral storage, huge pages, devices and one pod slot on one node, so free
    room elsewhere in the cluster does not help. The request is the one that the scheduler charges: limits stand in for
    missing requests, and init containers, sidecars, pod-level resources and the RuntimeClass's overhead count.

    The finding shows the sum from capacity, through reservations and DaemonSets, to the request. Where allocatable is
    an estimate and the machine's advertised size would hold the pod, it is a warning.
    """,
    documents(
        node("node-1", memory="8Gi"),
        node("node-2", memory="8Gi"),
        workload("web", container="resources: {requests: {memory: 10Gi}}"),
    ),
    ("10Gi", "6Gi"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item, obstacle in graph.stranded.items():
        if obstacle == "room" and item.floor != 0 and not undefined_group(graph, item):
            yield _finding(graph, item)


def _finding(graph: Graph, item: Workload) -> Finding:
    reach = graph.reach(item)
    refused = refusals(graph, item, reach.selection.matches)

    def distance(entry: tuple[object, list[Blocker]]) -> tuple[int, float]:
        lacks = [blocker.shortfall for blocker in entry[1] if blocker.shortfall]
        return len(entry[1]) - len(lacks), sum(1 - lack.free / lack.requested for lack in lacks)

    refused = dict(sorted(refused.items(), key=distance))
    node_set, lacks = next(
        (node_set, found)
        for node_set, blockers in refused.items()
        if (found := [b.shortfall for b in blockers if b.shortfall])
    )
    asked = listed(amount_of(lack.resource, lack.requested) for lack in lacks)
    free = listed(amount_of(lack.resource, lack.free) for lack in lacks)
    missing = listed("a free pod slot" if lack.resource == PODS else lack.resource for lack in lacks if not lack.free)
    evidence = refusal_lines(refused)
    if total := _free_in_all(graph, item, lacks[0].resource):
        evidence += (total,)
    return Finding(
        f"{item} requests {asked}, which fits on no node that it can reach; {node_set} comes nearest, with {free} free",
        item.pod.request_ref(lacks[0].resource),
        item.meta,
        label="no single node holds this",
        related=distinct_places(refused),
        evidence=evidence,
        advice=f"Let it reach a pool whose nodes offer {missing}."
        if missing
        else f"Request no more than {free}, or let it reach a pool with larger nodes.",
        doubts=pool_doubts(graph, item) + ((ESTIMATE,) if any(fit.at_best for fit in reach) else ()),
    )


def _free_in_all(graph: Graph, item: Workload, resource: str) -> str | None:
    """Where the nodes have enough between them, says so: that is what makes a Pending pod puzzling."""
    reach = graph.reach(item)
    node_sets = [fit.node_set for fit in reach]
    if len(node_sets) < 2 and not any((node_set.maximum or 0) > 1 for node_set in node_sets):
        return None
    free = allocatable = nodes = 0
    for node_set in node_sets:
        rooms, machines = reach.rooms(node_set), node_set.shape.machines.types
        if node_set.maximum is None or len(machines) != 1 or (offered := machines[0].offers(resource)) is None:
            return None
        free += node_set.maximum * max(0, offered - rooms[0].used().get(resource, 0))
        allocatable, nodes = allocatable + node_set.maximum * offered, nodes + node_set.maximum
    if free < item.pod.requests[resource]:
        return None
    share = f"{format_quantity(resource, free)} free between them ({100 * free // allocatable}% of allocatable)"
    return f"the {nodes} nodes have {share}, but a pod needs it on one"


RULE = Rule(TEXT, check)
