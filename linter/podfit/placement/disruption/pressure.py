"""Which pods leave first: by eviction under node pressure, and by preemption."""

from dataclasses import dataclass

from podfit.model.pods import Container, Pod
from podfit.model.quantity import MEMORY
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph

SYSTEM_CRITICAL = 2_000_000_000
_PLACEHOLDER_WORDS = ("overprovision", "placeholder", "balloon", "headroom", "capacityreserv", "pausepod", "spare")


@dataclass(frozen=True)
class EvictionRank:
    reason: str
    before: int
    """How many of the workloads that can share its nodes the kubelet would take first."""
    after: int


def is_placeholder(workload: Workload) -> bool:
    """Whether it exists only to hold room: it pauses with a negative priority, or idles and is named so."""
    pod = workload.pod
    if workload.is_daemon or workload.is_batch or not pod.containers:
        return False
    pauses = all("pause" in item.image for item in pod.containers)
    if not (pauses or all(_sleeps(item) for item in pod.containers)):
        return False
    names = f"{workload.meta.namespace or ''} {workload.meta.name} {pod.priority_class}".replace("-", "").lower()
    return (pauses and (pod.priority or 0) < 0) or any(word in names for word in _PLACEHOLDER_WORDS)


def _sleeps(container: Container) -> bool:
    return any(argument.partition(" ")[0] in ("sleep", "/bin/sleep") for argument in container.arguments)


def _exposure(pod: Pod) -> tuple[int, str]:
    """The kubelet takes pods that use more than they request first, and within each group the lowest priority."""
    if (pod.priority or 0) >= SYSTEM_CRITICAL:
        return 3, "it is system-critical, so the kubelet never evicts it"
    if any(item.states("requests", MEMORY) and MEMORY not in item.requests for item in pod.containers):
        return 1, "its memory request does not resolve"
    if not pod.requests.get(MEMORY):
        return 1, "it requests no memory, so it goes before any pod that is within its request"
    limited = MEMORY in pod.pod_limits or all(MEMORY in item.limits for item in pod.containers if item.role != "init")
    if limited and pod.limits.get(MEMORY, 0) <= pod.requests[MEMORY]:
        return 2, "its memory limit is its request, so it goes after any pod that is above its request"
    return 1, "it is among the first to go only while it uses more memory than it requests"


def eviction_rank(graph: Graph, workload: Workload) -> EvictionRank:
    """Supposes that every pod that can use more than its request does."""

    def rank(pod: Pod) -> tuple[int, int, bool]:
        # Last comes use above request, which for a pod that requests nothing is all that it uses.
        return _exposure(pod)[0], pod.priority or 0, MEMORY in pod.requests

    known = [
        other.pod for other in graph.neighbours(workload) if None not in (other.pod.priority, workload.pod.priority)
    ]
    own, others = rank(workload.pod), [rank(pod) for pod in known]
    return EvictionRank(
        _exposure(workload.pod)[1], sum(other < own for other in others), sum(other > own for other in others)
    )


def can_preempt(pod: Pod, victim: Pod) -> bool:
    known = pod.priority is not None and victim.priority is not None
    return known and pod.preempts and not pod.node_name and (pod.priority or 0) > (victim.priority or 0)


def may_preempt(pod: Pod, victim: Pod) -> bool:
    """As `can_preempt`, but also true where a priority is unknown."""
    unknown = None in (pod.priority, victim.priority) and pod.priority_class != victim.priority_class
    return can_preempt(pod, victim) or (unknown and pod.preempts)


def preemption_pairs(graph: Graph, workload: Workload) -> tuple[list[Workload], list[Workload]]:
    """Whom it can preempt, and who can preempt it."""
    others = sorted(graph.neighbours(workload), key=lambda other: other.meta.id.sort_key)
    return (
        [other for other in others if can_preempt(workload.pod, other.pod)],
        [other for other in others if can_preempt(other.pod, workload.pod)],
    )
