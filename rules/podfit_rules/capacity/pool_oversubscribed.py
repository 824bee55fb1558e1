from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ESTIMATE,
    PODS,
    Cut,
    Finding,
    Graph,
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
from podfit_rules.examples import documents, node, workload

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
        for cut in cuts(graph, {item: item.floor or 0 for item in together if not is_placeholder(item)}):
            members = frozenset(cut.demands)
            if len(members) > 1 and members not in reported:
                reported.add(members)
                yield _finding(graph, cut)


def _finding(graph: Graph, cut: Cut) -> Finding:
    def amount(value: int) -> str:
        return format_quantity(cut.resource, value)

    members = sorted(cut.demands, key=lambda item: (-cut.demands[item], item.meta.id.sort_key))
    pools = list(dict.fromkeys(site.pool for site in cut.supplies))
    held = {pool: sum(supply for site, supply in cut.supplies.items() if site.pool is pool) for pool in pools}
    largest, first = members[0], min(pools, key=lambda pool: pool.name)
    needs = [
        f"{item} needs {item.floor} x {amount(item.pod.requests[cut.resource])} = {amount(cut.demands[item])}"
        for item in members
    ]
    return Finding(
        f"{listed(members, 3)} need {amount(cut.demand)} {cut.resource} together, but "
        f"{listed(pools, 3)} can hold {amount(cut.supply)}",
        largest.floor_ref if cut.resource == PODS else largest.pod.request_ref(cut.resource),
        first.meta,
        label="the largest share",
        related=(
            *(Related(size_ref(pool), f"{pool} holds at most {amount(held[pool])}") for pool in pools[:3]),
            *(Related(item.floor_ref, f"{item} needs {amount(cut.demands[item])}") for item in members[:3]),
        ),
        evidence=(*shortened(needs), *shortened([f"{pool} holds at most {amount(held[pool])}" for pool in pools])),
        advice=f"Free {amount(cut.demand - cut.supply)} {cut.resource}: let a pool grow, lower "
        "requests, or let a workload reach another pool.",
        doubts=(
            *pool_doubts(graph, *members),
            *mixing_doubts(graph, (item.meta for item in members)),
            *values_doubts(members),
            *[ESTIMATE] * cut.estimated,
        ),
        key=cut.resource,
    )


RULE = Rule(TEXT, check)
