"""Karpenter decides from the NodePool alone, by rules that differ from the scheduler's."""

from collections.abc import Iterable, Sequence

from podfit.model.labels.keys import HOSTNAME, NODE_NAME
from podfit.model.labels.selectors import Requirement
from podfit.model.machines import FRACTIONAL_GPU_TYPES
from podfit.model.pods import Pod
from podfit.model.pools import Karpenter, Pool
from podfit.model.reporting.wording import listed
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.autoscaling.limit import LaunchLimit
from podfit.placement.filters.node_affinity import Clause, clauses_of, match_any, remaining
from podfit.placement.filters.node_resources import Room, rooms_beside
from podfit.placement.filters.reach import Filters
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_sets import NodeSet

_GPU = "nvidia.com/gpu"
_RESTRICTED_KEYS = (HOSTNAME, NODE_NAME, "karpenter.sh/initialized", "karpenter.sh/registered")


def restricted_label(pod: Pod, pool: Pool) -> LaunchLimit | None:
    """One such key is enough, in any term and with any operator."""
    for item in pod.requirements:
        key = str(item.key)
        if key in _RESTRICTED_KEYS or (key.startswith("karpenter.sh/") and key not in pool.labels):
            named = "has matchFields" if key == NODE_NAME else f"names the restricted label {key}"
            return LaunchLimit(f"Karpenter ignores a pod that {named}", item.ref, pool.ref, "Remove the requirement.")
    return None


def undeclared_label(pod: Pod, pool: Pool, karpenter: Karpenter) -> LaunchLimit | None:
    matching = [clause for clause in clauses_of(pod, volumes=False) if clause.match(pool).possible]
    undeclared = [_undeclared(clause, pool, karpenter) for clause in matching]
    if not undeclared or not all(undeclared):
        return None
    item = undeclared[0][0]
    reason = f"the NodePool does not declare the label {item.key}, so Karpenter takes its nodes to lack it"
    return LaunchLimit(reason, item.ref, pool.ref, f"Add {item.key} to the NodePool's labels or requirements.")


def _undeclared(clause: Clause, pool: Pool, karpenter: Karpenter) -> list[Requirement]:
    """Those that need a label which only software on a running node could add."""
    return [
        item
        for item in clause.requirements
        if isinstance(item.key, str) and not item.allowed.absent
        if (key := pool.canonical(item.key)) not in pool.labels and key not in pool.machines.keys
        if not key.startswith((*karpenter.well_known_keys, "node.kubernetes.io/windows-build"))
    ]


def uncounted_resource(pod: Pod, pool: Pool, karpenter: Karpenter, machines: int) -> LaunchLimit | None:
    if karpenter.well_known_resources is None:
        return None
    for name in sorted(pod.requests.keys() - karpenter.overlaid_resources):
        fractional = name == _GPU and all(
            machine.name.startswith(FRACTIONAL_GPU_TYPES) for machine in pool.machines.pick(machines)
        )
        if fractional or name not in karpenter.well_known_resources:
            reason = f"Karpenter counts no {name} on {'a type with part of a GPU' if fractional else 'any type'}"
            advice = f"Add a NodeOverlay that gives the types a capacity of {name}."
            return LaunchLimit(reason, pod.request_ref(name), pool.machines_ref, advice)
    return None


def charged_rooms(node_set: NodeSet, karpenter: Karpenter, daemons: Iterable[Workload]) -> tuple[Room, ...]:
    """It charges a DaemonSet to every new node of a type, if any node of that type in the pool could run it."""

    def charged_on(daemon: Workload) -> int:
        if daemon.pod.has_gap("placement") or tolerates_all(daemon.pod, node_set.barriers) is not YES:
            return 0
        clauses = (item for item in clauses_of(daemon.pod) if not _undeclared(item, node_set.shape, karpenter))
        return match_any(clauses, node_set.shape).sure

    return rooms_beside(node_set, ((daemon, charged_on(daemon)) for daemon in daemons))


def daemon_overhead(pod: Pod, machines: int, charged: Sequence[Room], running: Sequence[Room]) -> LaunchLimit | None:
    if any(room.holding(pod.requests).possible & machines for room in charged):
        return None
    everywhere = {daemon for room in running if room.mask & machines for daemon in room.daemons}
    extra = [daemon for room in charged if room.mask & machines for daemon in room.daemons if daemon not in everywhere]
    if not extra:
        return None
    reason = f"Karpenter also keeps room for {listed(dict.fromkeys(extra), 2)}, and then no type holds the pod"
    advice = "Request less, allow larger types, or split the NodePool so that the DaemonSet matches only one part."
    return LaunchLimit(reason, pod.request_ref("memory"), extra[0].meta.name_ref, advice)


def foreign_domain(filters: Filters, workload: Workload) -> LaunchLimit | None:
    """It counts the domains of every NodePool in a spread. One that the pod cannot use stays empty for good."""
    pod, reach = workload.pod, filters.reach(workload)
    for spread in pod.hard_spreads:
        key = spread.topology_key
        if key == HOSTNAME or not spread.selector or spread.selector.matches(pod.labels) is not YES:
            continue
        clauses = reach.selection.clauses
        own = [remaining(clauses, fit.node_set.shape, key, fit.possible) for fit in reach if fit.possible]
        if not own or not all(known for _, known in own):
            continue
        usable = frozenset[str]().union(*(values.values for values, _ in own))
        for other in filters.index.node_sets:
            pool, label = other.shape, other.shape.label(key)
            if not pool.karpenter or not label.known or label.values.complement:
                continue
            if other.pool in filters.hidden_from(workload):
                continue
            if spread.honours_taints and tolerates_all(pod, other.barriers) is not YES:
                continue
            allowed = [clause.allowed(pool, pool.canonical(key)) for clause in clauses]
            if empty := sorted(value for value in label.values.values - usable if all(value in it for it in allowed)):
                reason = f"Karpenter also counts {listed(empty, 3)} of {other.pool} in the pod's spread over {key}"
                advice = f"Require {key} In [{', '.join(sorted(usable))}] in the pod's node affinity."
                return LaunchLimit(reason, spread.ref, label.ref, advice, spread.max_skew * len(usable))
    return None
