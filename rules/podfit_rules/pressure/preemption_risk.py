from collections.abc import Iterator

from podfit.api import (
    WARNING,
    Cut,
    Finding,
    Graph,
    PriorityClass,
    Related,
    Rule,
    Workload,
    can_preempt,
    contenders,
    cuts,
    describe,
    format_quantity,
    listed,
    mixing_doubts,
    pool_doubts,
)
from podfit_rules.examples import budget, documents, node, priority_class, workload

TEXT = describe(
    "preemption-risk",
    WARNING,
    "Workloads of higher priority, at their ceiling, can crowd out one that a budget protects.",
    """
    Preemption honours a disruption budget only where it can. When autoscalers take the workloads of higher priority to
    their maximum and the pools are full, the scheduler evicts the protected pods all the same, and they have no other
    pool to go to.

    Two classes with `globalDefault` are reported too: the API server refuses whichever is applied second, so the
    priority of every unmarked pod depends on the order.
    """,
    documents(
        node("node-1"),
        priority_class("high", 1000),
        workload("web", "priorityClassName: high", 'resources: {requests: {cpu: "1", memory: 1Gi}}'),
        """
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: web, namespace: shop}
        spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 4}
        """,
        workload("queue", container="resources: {requests: {cpu: 500m, memory: 1Gi}}", spec="replicas: 2"),
        budget("queue", "maxUnavailable: 1"),
    ),
    ("maxReplicas: 4", "maxReplicas: 3"),
)


def check(graph: Graph) -> Iterator[Finding]:
    yield from _two_defaults(graph)
    reported: set[Workload] = set()
    ranked = graph.budgets_of and len({item.pod.priority for item in graph.workloads}) > 1
    for together in contenders(graph) if ranked else ():
        peaks = {item: _peak(graph, item) for item in together}
        # Only where all at their ceilings do not fit can some be crowded out.
        tight = dict.fromkeys(item for cut in cuts(graph, peaks) for item in cut.demands)
        by_priority: dict[int | None, list[Workload]] = {}
        for item in tight:
            if item in graph.budgets_of:
                by_priority.setdefault(item.pod.priority, []).append(item)
        for protected in by_priority.values():
            higher = {item: peaks[item] for item in tight if can_preempt(item.pod, protected[0].pod)}
            for cut in cuts(graph, higher | {item: item.floor or 0 for item in protected}) if higher else ():
                taken = {item: amount for item, amount in cut.demands.items() if item in higher}
                left = cut.supply - sum(taken.values())
                victims = [item for item in protected if taken and item not in reported and item in cut.demands]
                victims = [item for item in victims if cut.demands[item] > left]
                reported.update(victims)
                yield from _crowded(graph, victims, cut, taken, higher) if victims else ()


def _peak(graph: Graph, item: Workload) -> int:
    count = graph.count(item, item.ceiling)
    return max(count.most if count else 0, item.floor or 0)


def _crowded(
    graph: Graph, victims: list[Workload], cut: Cut, taken: dict[Workload, int], peaks: dict[Workload, int]
) -> Iterator[Finding]:
    def amount(value: int) -> str:
        return format_quantity(cut.resource, value)

    pools = sorted({site.pool for site in cut.supplies}, key=lambda pool: pool.name)
    where, total, their_doubts = listed(pools, 3), amount(sum(taken.values())), pool_doubts(graph, *taken)
    largest = sorted(taken, key=lambda other: -taken[other])
    who = f"At {'its' if len(largest) == 1 else 'their'} ceiling, {listed(largest, 2)}"
    related = tuple(
        Related(
            other.autoscaler.maximum_ref if other.autoscaler else other.floor_ref,
            f"{other}, of priority {other.pod.priority}, runs up to {peaks[other]}",
        )
        for other in largest[:3]
    )
    for item in victims:
        doubts = their_doubts + pool_doubts(graph, item)
        yield Finding(
            f"{who} can preempt {item} despite its budget, and it can reach no other pool",
            item.pod.ref.child("priorityClassName") if item.pod.priority_class else item.meta.name_ref,
            item.meta,
            label=f"priority {item.pod.priority}",
            related=related,
            evidence=(
                f"{cut.resource}: {total} of higher priority + {amount(cut.demands[item])} its own, "
                f"of {amount(cut.supply)} on {where}",
            ),
            advice="Raise its priority, let the pools grow, or lower the others' ceiling.",
            doubts=doubts,
            cause=("pool-oversubscribed", pools[0].meta),
        )


def _two_defaults(graph: Graph) -> Iterator[Finding]:
    defaults = [item for item in graph.cluster.all(PriorityClass) if item.global_default]
    for index, item in enumerate(defaults):
        if other := next(
            (other for other in defaults[:index] if graph.directory.scope.meets(item.meta, other.meta)), None
        ):
            yield Finding(
                f"{item.meta} and {other.meta} are both the global default",
                item.meta.ref.child("globalDefault"),
                item.meta,
                related=(Related(other.meta.ref.child("globalDefault"), "so is this"),),
                advice="Keep globalDefault on one of them.",
                doubts=mixing_doubts(graph, (item.meta, other.meta)),
            )


RULE = Rule(TEXT, check)
