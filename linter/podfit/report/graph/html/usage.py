"""A pool's capacity, and what reservations, DaemonSets and requests take of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from podfit.model.machines import Machine
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, Resources, is_extended, total
from podfit.model.reporting.wording import counted
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import clauses_of
from podfit.placement.filters.node_resources import Room, rooms_of
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet


class Bar(NamedTuple):
    resource: str
    capacity: int
    reserved: int
    daemons: int
    pinned: int
    """Requested by the workloads that can land on no other pool."""
    shared: int
    """Requested by those that can also land elsewhere, or may."""


@dataclass(frozen=True)
class Usage:
    basis: str
    """Which nodes the bars add up, or why there are none."""
    bars: tuple[Bar, ...] = ()


class _Nodes(NamedTuple):
    number: int
    machine: Machine
    room: Room

    def free(self, resource: str) -> int:
        return self.number * max(0, self.machine.allocatable.get(resource, 0) - self.room.used().get(resource, 0))


def usages_of(graph: Graph) -> dict[Pool, Usage]:
    visitors: dict[Pool, dict[object, Workload]] = {pool: {} for pool in graph.pools}
    for workload in graph.judged:
        if not workload.is_daemon:
            for pool, verdict in graph.pools_of(workload).items():
                if verdict is YES:
                    # Overlays that define the same workload are alternatives: it counts once.
                    visitors[pool].setdefault(workload.meta.id, workload)
    requests = {
        workload: {name: amount * (workload.floor or 0) for name, amount in workload.pod.requests.items()}
        for workload in graph.judged
    }
    return {pool: _usage(graph, pool, list(visitors[pool].values()), requests) for pool in graph.pools}


def _usage(graph: Graph, pool: Pool, visitors: Sequence[Workload], requests: Mapping[Workload, Resources]) -> Usage:
    pinned = total(requests[item] for item in visitors if len(graph.pools_of(item)) == 1)
    shared = total(requests[item] for item in visitors if len(graph.pools_of(item)) > 1)
    asked = total((pinned, shared))
    names = [CPU, MEMORY, *sorted(filter(is_extended, asked))]
    wanted = {name: asked.get(name, 0) for name in names}
    chosen: list[_Nodes] = []
    phrases = []
    for node_set in graph.node_sets_by_pool[pool]:
        options = list(_options(node_set, _rooms(graph, node_set, visitors), wanted))
        if not options:
            continue
        nodes = max(options, key=lambda option: _merit(node_set, option, wanted))
        wanted = {name: max(0, amount - nodes.free(name)) for name, amount in wanted.items()}
        chosen.append(nodes)
        if not node_set.is_node:
            phrases.append(_phrase(node_set, nodes))
    if not chosen:
        sized = any(_is_sized(machine) for machine in pool.machines.types)
        return Usage("It can run no node." if sized or not pool.machines.types else "Its machine size is unknown.")
    if known := len(chosen) - len(phrases):
        phrases.insert(0, counted(known, "known node"))
    estimate = "" if all(nodes.machine.measured for nodes in chosen) else " Reservations are an estimate."
    bars = (_bar(name, chosen, pinned, shared) for name in names)
    return Usage(f"{' and '.join(phrases)}.{estimate}", tuple(bar for bar in bars if bar.capacity))


def _rooms(graph: Graph, node_set: NodeSet, visitors: Sequence[Workload]) -> tuple[Room, ...]:
    if visitors:
        return graph.filters.rooms(node_set, visitors[0])
    daemons = {item.meta.id: item for item in graph.judged if item.is_daemon and node_set.pool in graph.pools_of(item)}
    return rooms_of(node_set, ((daemon, clauses_of(daemon.pod)) for daemon in daemons.values()))


def _is_sized(machine: Machine) -> bool:
    return bool(machine.allocatable.get(CPU) or machine.allocatable.get(MEMORY))


def _is_bounded(node_set: NodeSet) -> bool:
    return node_set.maximum is not None or CPU in node_set.limits or MEMORY in node_set.limits


def _options(node_set: NodeSet, rooms: Sequence[Room], wanted: Resources) -> Iterator[_Nodes]:
    """Of each machine type, as many as the node set allows; without a bound, as many as the requests add up to."""
    for room in rooms:
        for machine in filter(_is_sized, room.machines.pick(room.mask & node_set.launchable)):
            bounds = [limit // size for name, limit in node_set.limits.items() if (size := machine.capacity.get(name))]
            if node_set.maximum is not None:
                bounds.append(node_set.maximum)
            if not bounds or not _is_bounded(node_set):
                one = _Nodes(1, machine, room)
                needed = (-(-amount // free) for name, amount in wanted.items() if (free := one.free(name)))
                bounds.append(max(1, node_set.minimum, *needed))
            yield _Nodes(min(bounds), machine, room)


def _merit(node_set: NodeSet, nodes: _Nodes, wanted: Resources) -> tuple[float, ...]:
    """First that they hold the requests; then the most room under a bound, and the least without one."""
    held = min((nodes.free(name) / amount for name, amount in wanted.items() if amount), default=1)
    # A pool that admits every type is seldom meant for the ones with accelerators.
    unasked = sum(is_extended(name) and name not in wanted for name in nodes.machine.allocatable)
    if _is_bounded(node_set):
        return min(held, 1), -unasked, nodes.free(CPU), nodes.free(MEMORY)
    return min(held, 1), -unasked, -nodes.number, -nodes.free(CPU), -nodes.free(MEMORY)


def _phrase(node_set: NodeSet, nodes: _Nodes) -> str:
    what = counted(nodes.number, f"{nodes.machine.name} node".lstrip())
    if _is_bounded(node_set):
        return f"{what}, the most that its {'limits allow' if node_set.limits else 'size allows'}"
    return f"{what}, as an example: {'it has no maximum' if node_set.pool.size.known else 'its maximum is unknown'}"


def _bar(name: str, chosen: Sequence[_Nodes], pinned: Resources, shared: Resources) -> Bar:
    capacity = allocatable = free = 0
    for nodes in chosen:
        offered = nodes.machine.allocatable.get(name, 0)
        capacity += nodes.number * max(offered, nodes.machine.capacity.get(name, 0))
        allocatable += nodes.number * offered
        free += nodes.free(name)
    return Bar(name, capacity, capacity - allocatable, allocatable - free, pinned.get(name, 0), shared.get(name, 0))
