"""The room that is left: in each pool, and under the placeholder pods."""

from collections.abc import Iterable, Iterator, Sequence

from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, Resources
from podfit.model.workloads import Workload
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster, Snapshot
from podfit.simulation.results.outcome import NodeFate, NodeState, PoolFate, Stall
from podfit.simulation.scheduling.preemption import may_preempt
from podfit.simulation.scheduling.scheduler import Scheduler

MOST_HEADROOM = 1_000


def pool_fates(scheduler: Scheduler, before: Snapshot, stalls: Sequence[Stall]) -> Iterator[PoolFate]:
    fleet = scheduler.fleet
    states: dict[SimulatedNode, NodeState] = dict.fromkeys(before.hosts, "lost")
    for host in fleet.hosts:
        states[host] = "added" if host in scheduler.added else "running"
        if host.name in scheduler.events.drain_nodes:
            states[host] = "stalled" if any(stall.node == host.name for stall in stalls) else "drained"
    nodes: dict[Pool, list[NodeFate]] = {pool: [] for pool in fleet.cast.pools}
    for host, state in states.items():
        free = {} if state == "lost" else _free([host])
        fate = NodeFate(
            host.name,
            state,
            host.node_set.is_node,
            host.machine.name,
            host.capacity_type,
            host.zone,
            tuple(fleet.pods_on(host)),
            free,
        )
        nodes[host.pool].append(fate)
    waiting = sorted(filter(scheduler.waiting, fleet.cast.queue), key=_size)
    for pool in sorted(nodes, key=lambda pool: pool.name):
        hosts = [host for host in fleet.by_pool[pool] if not any(taint.is_cordon for taint in host.node_set.barriers)]
        node_sets = {host.node_set for host in hosts}
        suited = (item for item in waiting if any(fleet.board.suits(item, node_set) for node_set in node_sets))
        yardstick = next(suited, None) or _median(fleet, hosts)
        requests = yardstick.pod.requests if yardstick else {}
        cramped = [
            host for host in hosts if any(host.free.get(name, amount) < amount for name, amount in requests.items())
        ]
        free = _free(hosts)
        yield PoolFate(pool, tuple(nodes[pool]), free, {name: _free(cramped)[name] for name in free}, yardstick)


def _free(hosts: Sequence[SimulatedNode]) -> Resources:
    known = (name for name in (CPU, MEMORY) if all(name in host.free for host in hosts))
    return {name: sum(max(0, host.free[name]) for host in hosts) for name in known}


def _size(workload: Workload) -> tuple[object, ...]:
    return workload.pod.requests.get(CPU, 0), workload.pod.requests.get(MEMORY, 0), workload.meta.id.sort_key


def _median(fleet: SimulatedCluster, hosts: Iterable[SimulatedNode]) -> Workload | None:
    pods = [item for host in hosts for item, count in fleet.pods_on(host) if not item.is_daemon for _ in range(count)]
    return sorted(pods, key=_size)[len(pods) // 2] if pods else None


def headroom(fleet: SimulatedCluster) -> dict[Workload, int]:
    """How many more replicas of each autoscaled workload, taken alone, the placeholder pods make room for."""
    cast = fleet.cast
    held = [
        (item, host, count)
        for item in cast.queue
        if item in cast.placeholders
        for host, count in fleet.where[item].items()
    ]
    hosts = {host for _, host, _ in held}
    highest = max((priority(item) for item, _, _ in held), default=0)
    growing = {
        item: [host for host in fleet.suiting(item) if host in hosts]
        for item in (cast.queue if held else ())
        if item.autoscaler and may_preempt(item) and priority(item) > highest
    }
    beside = {item: _capacity(fleet, item, where) for item, where in growing.items()}
    for item, host, count in held:
        fleet.place(item, host, -count)
    instead = {item: _capacity(fleet, item, where) for item, where in growing.items()}
    for item, host, count in held:
        fleet.place(item, host, count)
    return {
        item: instead[item] - beside[item]
        for item in sorted(growing, key=lambda item: item.meta.id.sort_key)
        if instead[item] > beside[item]
    }


def _capacity(fleet: SimulatedCluster, workload: Workload, hosts: list[SimulatedNode]) -> int:
    """How many more of its pods these nodes take, short of its ceiling."""
    kind, board = fleet.kinds[workload], fleet.board
    most = min(MOST_HEADROOM, (workload.ceiling or MOST_HEADROOM) - fleet.running[workload])
    placed: list[SimulatedNode] = []
    count = -1
    while count < len(placed):
        count = len(placed)
        for host in hosts:
            if len(placed) < most and board.accepts(kind, host):
                board.place(kind, host)
                placed.append(host)
    for host in placed:
        board.place(kind, host, -1)
    return len(placed)
