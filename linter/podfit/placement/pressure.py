"""Who gives way to whom: by eviction under node pressure, and by preemption."""

from dataclasses import dataclass

from podfit.model.pods import Pod
from podfit.model.quantity import MEMORY
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph

SYSTEM_CRITICAL = 2_000_000_000
_PLACEHOLDER_WORDS = ("overprovision", "placeholder", "balloon", "headroom", "capacityreserv", "pausepod")


@dataclass(frozen=True)
class EvictionRank:
    reason: str
    before: int
    """How many of the workloads that can share its nodes the kubelet would take first."""
    after: int


def is_placeholder(workload: Workload) -> bool:
    """Whether it exists only to hold room: it runs the pause image, and has a negative priority or says so."""
    pod = workload.pod
    if workload.is_daemon or not pod.containers or not all("pause" in item.image for item in pod.containers):
        return False
    names = f"{workload.meta.name} {pod.priority_class}".replace("-", "").lower()
    return (pod.priority or 0) < 0 or any(word in names for word in _PLACEHOLDER_WORDS)


def neighbours(graph: Graph, workload: Workload) -> list[Workload]:
    """The other workloads that can land on a pool that it can."""
    if not graph.is_judged(workload):
        return []
    pools = graph.reach(workload).pools.keys()
    return [
        other
        for other in graph.judged
        if other is not workload and not other.fragment and graph.directory.scope.meets(workload.meta, other.meta)
        if not pools.isdisjoint(graph.reach(other).pools)
    ]


def _exposure(pod: Pod) -> tuple[int, str]:
    """The kubelet takes pods that use more than they request first, and within each group the lowest priority."""
    if (pod.priority or 0) >= SYSTEM_CRITICAL:
        return 3, "it is system-critical, so the kubelet never evicts it"
    if not pod.requests.get(MEMORY):
        return 0, "it requests no memory, so it always uses more than its request"
    limited = MEMORY in pod.pod_limits or all(MEMORY in item.limits for item in pod.containers if item.role != "init")
    if limited and pod.limits.get(MEMORY, 0) <= pod.requests[MEMORY]:
        return 2, "its memory limit is its request, so it never uses more than its request"
    return 1, "it is among the first to go only while it uses more memory than it requests"


def eviction_rank(graph: Graph, workload: Workload) -> EvictionRank:
    """Supposes that every pod that can use more than its request does."""

    def rank(pod: Pod) -> tuple[int, int]:
        return max(_exposure(pod)[0], 1), pod.priority or 0

    own, others = rank(workload.pod), [rank(other.pod) for other in neighbours(graph, workload)]
    return EvictionRank(
        _exposure(workload.pod)[1], sum(other < own for other in others), sum(other > own for other in others)
    )


def can_preempt(pod: Pod, victim: Pod) -> bool:
    known = pod.priority is not None and victim.priority is not None
    return known and pod.preempts and not pod.node_name and (pod.priority or 0) > (victim.priority or 0)


def preemption_pairs(graph: Graph, workload: Workload) -> tuple[list[Workload], list[Workload]]:
    """Whom it can preempt, and who can preempt it."""
    others = sorted(neighbours(graph, workload), key=lambda other: other.meta.id.sort_key)
    return (
        [other for other in others if can_preempt(workload.pod, other.pod)],
        [other for other in others if can_preempt(other.pod, workload.pod)],
    )
