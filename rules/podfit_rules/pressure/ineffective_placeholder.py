from collections.abc import Iterator

from podfit.api import (
    WARNING,
    ClusterAutoscaler,
    Finding,
    Graph,
    PriorityClass,
    Related,
    Rule,
    Workload,
    can_preempt,
    describe,
    is_placeholder,
    listed,
    neighbours,
)
from podfit_rules.examples import documents, priority_class, workload

TEXT = describe(
    "ineffective-placeholder",
    WARNING,
    "An over-provisioning pod holds no room that a real workload could take.",
    """
    A placeholder works by being preempted and then, as a Pending pod, making the autoscaler add a node. It does nothing
    if it is not below its neighbours' priority; if it is below the cluster autoscaler's
    `--expendable-pods-priority-cutoff` (by default -10), since no node is added for such pods; or if it sits on pools
    that no other workload uses.

    A placeholder is a workload that only runs the pause image, and either has a negative priority or is named like one.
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


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        if item.floor != 0 and item not in graph.stranded and is_placeholder(item) and (fault := _fault(graph, item)):
            problem, advice, related = fault
            yield Finding(
                f"The placeholder {item} holds no useful room: {problem}",
                item.pod.ref.child("priorityClassName") if item.pod.priority_class else item.meta.name_ref,
                item.meta,
                related=related,
                advice=advice,
            )


def _fault(graph: Graph, item: Workload) -> tuple[str, str, tuple[Related, ...]] | None:
    priority = item.pod.priority
    others = [other for other in neighbours(graph, item) if not other.is_daemon and not is_placeholder(other)]
    defined = graph.directory.cluster_wide(PriorityClass, item.pod.priority_class, item.meta)
    own = (Related(defined.meta.ref.child("value"), f"its priority is {priority}"),) if defined else ()
    cutoff = ClusterAutoscaler(graph.cluster).cutoff
    scaled_by_karpenter = any(pool.karpenter for pool in graph.reach(item).pools)
    if priority is not None and priority < cutoff and not scaled_by_karpenter:
        problem = f"its priority, {priority}, is below the autoscaler's cutoff of {cutoff}, so no node is added for it"
        return problem, f"Give it a priority of {cutoff} or more, but below 0.", own
    if graph.cluster.may_hide_objects() and (priority is None or priority < 0):
        return None
    if not others:
        elsewhere = any(not other.is_daemon and not is_placeholder(other) for other in graph.judged)
        problem = f"no other workload can land on {listed(graph.reach(item).pools, 3)}"
        return (
            (problem, "Give it the selector and tolerations of the workloads that it is for.", ())
            if elsewhere
            else None
        )
    if priority is not None and all(
        other.pod.priority is not None and not can_preempt(other.pod, item.pod) for other in others
    ):
        problem = f"with a priority of {priority}, no neighbour, such as {others[0]}, can preempt it"
        return problem, "Give it a priority class below theirs, such as -1.", own
    return None


RULE = Rule(TEXT, check)
