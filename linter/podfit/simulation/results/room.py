"""The room that is left: in each pool, and under the placeholder pods."""

from collections.abc import Iterable, Iterator, Sequence

from podfit.model.grouping import grouped
from podfit.model.quantity import CPU, MEMORY, Resources
from podfit.model.workloads import Workload
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import Checkpoint, SimulatedCluster
from podfit.simulation.results.outcome import NodeOutcome, NodeState, PoolOutcome, Stall
from podfit.simulation.scheduling.preemption import may_preempt
from podfit.simulation.scheduling.scheduler import Scheduler

MOST_HEADROOM = 1_000


def pool_outcomes(scheduler: Scheduler, before: Checkpoint, stalls: Sequence[Stall]) -> Iterator[PoolOutcome]:
    cluster = scheduler.cluster
    states: dict[SimulatedNode, NodeState] = dict.fromkeys(before.nodes, "lost")
    for node in cluster.nodes:
        states[node] = "added" if node in scheduler.added else "running"
        if node.name in scheduler.events.drain_nodes:
            states[node] = "stalled" if any(stall.node == node.name for stall in stalls) else "drained"
    by_pool = grouped(states, lambda node: node.pool)
    waiting = sorted(filter(scheduler.waiting, cluster.inputs.queue), key=_size)
    for pool in sorted(cluster.inputs.pools, key=lambda pool: pool.name):
        nodes = [node for node in cluster.by_pool[pool] if not any(taint.is_cordon for taint in node.node_set.barriers)]
        node_sets = {node.node_set for node in nodes}
        suited = (item for item in waiting if any(cluster.snapshot.suits(item, node_set) for node_set in node_sets))
        yardstick = next(suited, None) or _median(cluster, nodes)
        requests = yardstick.pod.requests if yardstick else {}
        cramped = [
            node for node in nodes if any(node.free.get(name, amount) < amount for name, amount in requests.items())
        ]
        free = _free(nodes)
        outcomes = tuple(_node_outcome(cluster, node, states[node]) for node in by_pool.get(pool, ()))
        yield PoolOutcome(pool, outcomes, free, {name: _free(cramped)[name] for name in free}, yardstick)


def _node_outcome(cluster: SimulatedCluster, node: SimulatedNode, state: NodeState) -> NodeOutcome:
    known, pods, free = node.node_set.is_node, tuple(cluster.pods_on(node)), {} if state == "lost" else _free([node])
    return NodeOutcome(node.name, state, known, node.machine.name, node.capacity_type, node.zone, pods, free)


def _free(nodes: Sequence[SimulatedNode]) -> Resources:
    known = (name for name in (CPU, MEMORY) if all(name in node.free for node in nodes))
    return {name: sum(max(0, node.free[name]) for node in nodes) for name in known}


def _size(workload: Workload) -> tuple[object, ...]:
    return workload.pod.requests.get(CPU, 0), workload.pod.requests.get(MEMORY, 0), workload.meta.id.sort_key


def _median(cluster: SimulatedCluster, nodes: Iterable[SimulatedNode]) -> Workload | None:
    pods = [item for node in nodes for item, count in cluster.pods_on(node) if not item.is_daemon for _ in range(count)]
    return sorted(pods, key=_size)[len(pods) // 2] if pods else None


def headroom(cluster: SimulatedCluster) -> dict[Workload, int]:
    """How many more replicas of each autoscaled workload, taken alone, the placeholder pods make room for."""
    inputs = cluster.inputs
    held = [
        (item, node, count)
        for item in inputs.queue
        if item in inputs.placeholders
        for node, count in cluster.where[item].items()
    ]
    nodes = {node for _, node, _ in held}
    highest = max((priority(item) for item, _, _ in held), default=0)
    growing = {
        item: [node for node in cluster.eligible_nodes(item) if node in nodes]
        for item in (inputs.queue if held else ())
        if item.autoscaler and may_preempt(item) and priority(item) > highest
    }
    beside = {item: _capacity(cluster, item, where) for item, where in growing.items()}
    for item, node, count in held:
        cluster.place(item, node, -count)
    instead = {item: _capacity(cluster, item, where) for item, where in growing.items()}
    for item, node, count in held:
        cluster.place(item, node, count)
    return {
        item: instead[item] - beside[item]
        for item in sorted(growing, key=lambda item: item.meta.id.sort_key)
        if instead[item] > beside[item]
    }


def _capacity(cluster: SimulatedCluster, workload: Workload, nodes: list[SimulatedNode]) -> int:
    """How many more of its pods these nodes take, short of its ceiling."""
    revision, snapshot = cluster.revisions[workload], cluster.snapshot
    most = min(MOST_HEADROOM, (workload.ceiling or MOST_HEADROOM) - cluster.running[workload])
    placed: list[SimulatedNode] = []
    count = -1
    while count < len(placed):
        count = len(placed)
        for node in nodes:
            if len(placed) < most and snapshot.accepts(revision, node):
                snapshot.place(revision, node)
                placed.append(node)
    for node in placed:
        snapshot.place(revision, node, -1)
    return len(placed)
