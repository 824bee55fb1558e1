from collections.abc import Iterator

from podfit.api import (
    CPU,
    MEMORY,
    PODS,
    SYSTEM_CRITICAL,
    WARNING,
    ClusterAutoscaler,
    Finding,
    Graph,
    Related,
    Rule,
    Workload,
    can_preempt,
    describe,
    is_placeholder,
    listed,
)
from podfit_rules.helpers.defaults import may_get_default
from podfit_rules.helpers.examples import documents, priority_class, workload

TEXT = describe(
    "ineffective-placeholder",
    WARNING,
    "An over-provisioning pod holds no room that a real workload could take.",
    """
    A placeholder works by being preempted and then, as a Pending pod, making the autoscaler add a node. It does nothing
    if it is not below its neighbours' priority; if it is below the cluster autoscaler's
    `--expendable-pods-priority-cutoff` (by default -10), since no node is added for such pods; if it sits on pools
    that no other workload uses; or if it requests nothing.

    A placeholder is a workload that runs only the pause image with a negative priority, or that only pauses or sleeps
    and is named like one.
    """,
    documents(
        priority_class("placeholder", -100),
        workload("placeholder", "priorityClassName: placeholder", 'resources: {requests: {cpu: "1"}}').replace(
            "placeholder:1", "registry.k8s.io/pause:3.10"
        ),
        workload("web"),
        config="pools: [{name: general, max: 10, allocatable: {cpu: 4, memory: 16Gi}}]",
    ),
    ("value: -100", "value: -10"),
)


_Fault = tuple[str, str, tuple[Related, ...]]


def check(graph: Graph) -> Iterator[Finding]:
    running = [item for item in graph.judged if item.floor != 0 and item not in graph.stranded]
    placeholders = [item for item in running if is_placeholder(item)]
    if not placeholders:
        return
    autoscaler, others = ClusterAutoscaler(graph.cluster), _Beneficiaries(graph)
    for item in placeholders:
        if fault := _holds_nothing(graph, item) or _expendable(graph, item, autoscaler) or _unused(graph, item, others):
            problem, advice, related = fault
            yield Finding(
                f"The placeholder {item} holds no useful room: {problem}",
                item.pod.ref.child("priorityClassName") if item.pod.priority_class else item.meta.name_ref,
                item.meta,
                related=related,
                advice=advice,
            )


class _Beneficiaries:
    """The workloads that a placeholder could hold room for. System-critical ones preempt any pod, and need none."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.all = [
            item
            for item in graph.judged
            if not (item.is_daemon or is_placeholder(item)) and (item.pod.priority or 0) < SYSTEM_CRITICAL
        ]
        self.all.sort(
            key=lambda item: (item.pod.priority is not None, not item.pod.preempts, -(item.pod.priority or 0))
        )
        self._strongest: dict[object, Workload | None] = {}

    def strongest_beside(self, item: Workload) -> Workload | None:
        """The neighbour that is likeliest to preempt it."""
        key = (self._graph.reach(item), self._graph.overlays.excluded_variants(item.meta))
        if key not in self._strongest:
            neighbours = set(self._graph.neighbours(item))
            self._strongest[key] = next((other for other in self.all if other in neighbours), None)
        return self._strongest[key]


def _holds_nothing(graph: Graph, item: Workload) -> _Fault | None:
    defaulted = any(may_get_default(graph, item, "requests", name) for name in (CPU, MEMORY))
    if item.pod.requests.keys() - {PODS} or item.pod.anti_affinity or item.pod.has_gap("resources") or defaulted:
        return None
    return "it requests nothing", "Request the room that it is to hold.", ()


def _own_class(graph: Graph, item: Workload) -> tuple[Related, ...]:
    defined = graph.priority_class_of(item)
    return (Related(defined.meta.ref.child("value"), f"its priority is {item.pod.priority}"),) if defined else ()


def _expendable(graph: Graph, item: Workload, autoscaler: ClusterAutoscaler) -> _Fault | None:
    priority, cutoff = item.pod.priority, autoscaler.cutoff
    # Karpenter has no cutoff.
    if priority is None or priority >= cutoff or any(pool.karpenter for pool in graph.pools_of(item)):
        return None
    problem = f"its priority, {priority}, is below the autoscaler's cutoff of {cutoff}, so no node is added for it"
    return (
        problem,
        f"Give it a priority of {cutoff} or more, but below that of its neighbours.",
        _own_class(graph, item),
    )


def _unused(graph: Graph, item: Workload, others: _Beneficiaries) -> _Fault | None:
    priority = item.pod.priority
    if not others.all or (graph.cluster.may_hide_objects() and (priority is None or priority < 0)):
        return None
    other = others.strongest_beside(item)
    if other is None:
        problem = f"no other workload can land on {listed(graph.pools_of(item), 3)}"
        return problem, "Give it the selector and tolerations of the workloads that it is for.", ()
    if priority is None or other.pod.priority is None or can_preempt(other.pod, item.pod):
        return None
    problem = f"with a priority of {priority}, no neighbour, such as {other}, can preempt it"
    return problem, "Give it a priority class below theirs, such as -1.", _own_class(graph, item)


RULE = Rule(TEXT, check)
