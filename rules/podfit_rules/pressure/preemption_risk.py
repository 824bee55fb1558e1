from collections.abc import Iterator

from podfit.api import (
    WARNING,
    Cut,
    Finding,
    Fragmentation,
    Graph,
    Pool,
    PriorityClass,
    Related,
    Rule,
    Workload,
    can_preempt,
    contenders,
    counted,
    cuts,
    describe,
    format_quantity,
    grouped,
    listed,
    mixing_doubts,
    pool_doubts,
)
from podfit_rules.helpers.examples import budget, documents, node, priority_class, workload
from podfit_rules.helpers.neighbours.overflows import pools_of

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

_Peaks = dict[Workload, int]


def check(graph: Graph) -> Iterator[Finding]:
    yield from _two_defaults(graph)
    reported: set[Workload] = set()
    ranked = graph.budgets_of and len({item.pod.priority for item in graph.workloads}) > 1
    for together in contenders(graph) if ranked else ():
        peaks = {item: _peak(graph, item) for item in together}
        yield from _by_sums(graph, peaks, reported)
        yield from _by_whole_pods(graph, peaks, reported)


def _peak(graph: Graph, item: Workload) -> int:
    count = graph.count(item, item.ceiling)
    return max(count.most if count else 0, item.floor or 0)


def _ranks(graph: Graph, peaks: _Peaks) -> Iterator[tuple[list[Workload], _Peaks]]:
    """The protected workloads of each priority, with those that can preempt them."""
    by_priority = grouped((item for item in peaks if item in graph.budgets_of), lambda item: item.pod.priority)
    for protected in by_priority.values():
        if higher := {item: peak for item, peak in peaks.items() if can_preempt(item.pod, protected[0].pod)}:
            yield protected, higher


def _by_sums(graph: Graph, peaks: _Peaks, reported: set[Workload]) -> Iterator[Finding]:
    # Only where all at their ceilings do not fit can some be crowded out.
    tight = {item: peaks[item] for cut in cuts(graph, peaks) for item in cut.demands}
    for protected, higher in _ranks(graph, tight):
        for cut in cuts(graph, higher | {item: item.floor or 0 for item in protected}):
            taken = {item: amount for item, amount in cut.demands.items() if item in higher}
            theirs = sum(taken.values())
            left = max(cut.supply - theirs, 0)
            victims = [item for item in protected if item not in reported and cut.demands.get(item, 0) > left]
            if not (taken and victims):
                continue
            reported.update(victims)
            preemptors = _Preemptors(
                graph, {item: higher[item] for item in sorted(taken, key=lambda item: -taken[item])}
            )
            pools = pools_of(cut.supplies)
            yield from (preemptors.preempts(item, pools, _sums(cut, theirs, item, pools)) for item in victims)


def _sums(cut: Cut, theirs: int, item: Workload, pools: list[Pool]) -> str:
    higher, own, supply = (format_quantity(cut.resource, each) for each in (theirs, cut.demands[item], cut.supply))
    return f"{cut.resource}: {higher} of higher priority + {own} its own, of {supply} on {listed(pools, 3)}"


def _by_whole_pods(graph: Graph, peaks: _Peaks, reported: set[Workload]) -> Iterator[Finding]:
    fragmentation = Fragmentation(graph, peaks)
    for item in peaks:
        if item in reported or item not in graph.budgets_of:
            continue
        if displacement := fragmentation.displacement(item, item.floor or 0):
            reported.add(item)
            pools = pools_of(displacement.node_sets)
            left = f"what is left on {listed(pools, 3)} holds {counted(displacement.fitting, 'pod')} of {item.floor}"
            yield _Preemptors(graph, {other: peaks[other] for other in displacement.others}).preempts(item, pools, left)


class _Preemptors:
    """Workloads of higher priority. Many findings may name the same ones, so their words are made once."""

    def __init__(self, graph: Graph, peaks: _Peaks) -> None:
        self._graph, self._doubts = graph, pool_doubts(graph, *peaks)
        self._who = f"At {'its' if len(peaks) == 1 else 'their'} ceiling, {listed(peaks, 2)}"
        self._related = tuple(
            Related(
                other.autoscaler.maximum_ref if other.autoscaler else other.floor_ref,
                f"{other}, of priority {other.pod.priority}, runs up to {peaks[other]}",
            )
            for other in list(peaks)[:3]
        )

    def preempts(self, item: Workload, pools: list[Pool], evidence: str) -> Finding:
        return Finding(
            f"{self._who} can preempt {item} despite its budget, and it can reach no other pool",
            item.pod.ref.child("priorityClassName") if item.pod.priority_class else item.meta.name_ref,
            item.meta,
            label=f"priority {item.pod.priority}",
            related=self._related,
            evidence=(evidence,),
            advice="Raise its priority, let the pools grow, or lower the others' ceiling.",
            doubts=self._doubts + pool_doubts(self._graph, item),
            cause=("pool-oversubscribed", pools[0].meta),
        )


def _two_defaults(graph: Graph) -> Iterator[Finding]:
    defaults = [item for item in graph.cluster.all(PriorityClass) if item.global_default]
    for index, item in enumerate(defaults):
        if other := next((other for other in defaults[:index] if graph.overlays.coexist(item.meta, other.meta)), None):
            yield Finding(
                f"{item.meta} and {other.meta} are both the global default",
                item.meta.ref.child("globalDefault"),
                item.meta,
                related=(Related(other.meta.ref.child("globalDefault"), "so is this"),),
                advice="Keep globalDefault on one of them.",
                doubts=mixing_doubts(graph, (item.meta, other.meta)),
            )


RULE = Rule(TEXT, check)
