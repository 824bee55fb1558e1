"""Whether the nodes that a gap in the inventory could supply might take a pod."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import starmap

from podfit.model.doubts import Cause, Doubt, FargateSelector
from podfit.model.labels.keys import ARCH, BETA_KEYS, KARPENTER_CAPACITY_TYPE, OS, POOL_NAME_KEYS, is_custom
from podfit.model.labels.values import ABSENT, ANYTHING, ValueSet
from podfit.model.pods import Pod
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, UNIT
from podfit.model.verdict import Text, Unknown
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import clauses_of, match_any
from podfit.placement.graph import Graph

_COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
_KARPENTER_KEYS = ("karpenter.sh/nodepool", "karpenter.sh/provisioner-name", KARPENTER_CAPACITY_TYPE)
"""Not all of `karpenter.sh/`: teams label the group that Karpenter runs on `karpenter.sh/controller`."""
_KARPENTER_DOMAINS = ("karpenter.k8s.aws/", "karpenter.azure.com/")
_FARGATE_LABELS = {_COMPUTE_TYPE: "fargate", OS: "linux", ARCH: "amd64"}
_LARGEST_FARGATE_POD = {CPU: 16 * UNIT, MEMORY: 120 * 2**30 * UNIT}


def helpful_gaps(graph: Graph, workload: Workload) -> list[Doubt]:
    """The gaps whose nodes might take the workload."""
    return [gap for gap in graph.cluster.inventory.doubts if may_take(graph, gap, workload)]


def may_take(graph: Graph, gap: Doubt, workload: Workload) -> bool:
    if gap.cause == "fargate" and not _suits_fargate(gap, workload):
        return False
    if gap.cause == "known-pool":
        clauses = clauses_of(workload.pod, volumes=False)
        pools = [pool for pool in graph.pools if gap.subject in (pool.name, pool.meta.name)]
        return not pools or any(match_any(clauses, pool).possible or separates(pool, workload.pod) for pool in pools)
    label = _LABELS.get(gap.cause)
    return label is None or any(
        all(label(BETA_KEYS.get(key, key), workload.pod).overlaps(wanted) for key, wanted in clause.by_key.items())
        for clause in clauses_of(workload.pod, volumes=False)
    )


def separates(pool: Pool, pod: Pod) -> bool:
    """Under a compute class too, GKE makes a pool with a custom label for a pod that selects and tolerates it."""

    def is_met(key: str, wanted: ValueSet) -> bool:
        return pool.label(key).values.overlaps(wanted) or (is_custom(key) and _on_provisioned_gke(key, pod) == ANYTHING)

    clauses = clauses_of(pod, volumes=False) if pool.meta.kind == "ComputeClass" else ()
    return any(any(map(is_custom, each.by_key)) and all(starmap(is_met, each.by_key.items())) for each in clauses)


def is_meant_for(gap: Doubt, workload: Workload) -> bool:
    """Whether the gap's nodes are more than a guess: the platform makes them on demand, or the pod asks for them.

    It holds only of a gap that `may_take` the workload.
    """
    clauses = clauses_of(workload.pod, volumes=False)
    if gap.cause == "fargate":
        asks = all(clause.by_key.get(_COMPUTE_TYPE) == ValueSet.of("fargate") for clause in clauses)
        return asks or gap.selectors is not None
    if gap.cause == "karpenter-hosts":
        return all(any(clause.by_key.get(key) == ABSENT for key in _KARPENTER_KEYS) for clause in clauses)
    return gap.cause in ("autopilot", "auto-provisioning")


def _is_karpenters(key: str) -> bool:
    return key in _KARPENTER_KEYS or key.startswith(_KARPENTER_DOMAINS)


def _on_karpenter_hosts(key: str, _: Pod) -> ValueSet:
    return ABSENT if _is_karpenters(key) else ANYTHING


def _on_fargate(key: str, _: Pod) -> ValueSet:
    if key in _FARGATE_LABELS:
        return ValueSet.of(_FARGATE_LABELS[key])
    return ABSENT if is_custom(key) or key in POOL_NAME_KEYS or _is_karpenters(key) else ANYTHING


def _on_auto_mode(key: str, _: Pod) -> ValueSet:
    """Its two built-in pools cannot be edited."""
    if key == "karpenter.sh/nodepool":
        return ValueSet.of("general-purpose", "system")
    return ABSENT if is_custom(key) or key in POOL_NAME_KEYS else ANYTHING


def _on_provisioned_gke(key: str, pod: Pod) -> ValueSet:
    """GKE names these pools itself, and gives them a custom label only for a pod that tolerates the same key."""
    if key == "cloud.google.com/gke-nodepool":
        return ABSENT
    tolerated = any(not isinstance(each.key, str) or each.key in (key, "") for each in pod.tolerations)
    return ABSENT if is_custom(key) and not (tolerated or pod.has_gap("tolerations")) else ANYTHING


_LABELS: dict[Cause, Callable[[str, Pod], ValueSet]] = {
    "karpenter-hosts": _on_karpenter_hosts,
    "fargate": _on_fargate,
    "auto-mode": _on_auto_mode,
    "autopilot": _on_provisioned_gke,
    "auto-provisioning": _on_provisioned_gke,
}
"""What a label may be on each kind's nodes. The kinds that are not listed may have any label."""


def _suits_fargate(gap: Doubt, workload: Workload) -> bool:
    pod = workload.pod
    if workload.is_daemon or pod.host_network or pod.host_ports or pod.annotations.get(_COMPUTE_TYPE) == "ec2":
        return False
    if any("/" in name or amount > _LARGEST_FARGATE_POD.get(name, amount) for name, amount in pod.requests.items()):
        return False
    return gap.selectors is None or any(may_select(selector, workload) for selector in gap.selectors)


def may_select(selector: FargateSelector, workload: Workload) -> bool:
    """A workload that states no namespace may go to any, and a chart adds labels that its values do not show."""
    namespace, labels = workload.meta.namespace, workload.pod.labels
    return (namespace is None or _may_match(namespace, selector.namespace)) and (
        workload.fragment
        or all(
            any(_may_match(key, wanted_key) and _may_match(value, wanted) for key, value in labels.items())
            for wanted_key, wanted in selector.labels.items()
        )
    )


def _may_match(text: Text, pattern: Text) -> bool:
    return isinstance(text, Unknown) or isinstance(pattern, Unknown) or "$" in text or fnmatchcase(text, pattern)
