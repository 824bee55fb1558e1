"""The NodeResourcesFit and NodePorts filters: what DaemonSets leave of a node, and whether a pod fits in that."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from podfit.model.machines import Machine, Machines
from podfit.model.pods import HostPort
from podfit.model.quantity import PODS, Resources, total
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause, Match, match_any
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_sets import NodeSet


@dataclass(frozen=True)
class Room:
    """Those machines of a node set that run the same DaemonSets."""

    machines: Machines
    mask: int
    daemons: tuple[Workload, ...] = ()
    _used: tuple[Resources, Resources] = field(default=({}, {}), compare=False)

    def joined_by(self, daemon: Workload, mask: int) -> "Room":
        used, certain = self._used
        certain = certain if daemon.meta.unit.doubt else total((certain, daemon.pod.requests))
        return Room(self.machines, mask, (*self.daemons, daemon), (total((used, daemon.pod.requests)), certain))

    def less(self, requests: Resources) -> "Room":
        used, certain = self._used
        return replace(self, _used=(total((used, requests)), total((certain, requests))))

    def used(self, at_best: bool = False) -> Resources:
        """`at_best` leaves out the DaemonSets whose values are not the real ones."""
        return self._used[at_best]

    def holding(self, requests: Resources, at_best: bool = False) -> Match:
        """The machines that have room for one pod."""
        sure = possible = self.mask
        used = self.used(at_best)
        for resource, amount in requests.items():
            enough, unknown = self.machines.offering(resource, amount + used.get(resource, 0), at_best)
            # No node is so small that it runs no pod.
            sure &= enough | unknown if resource == PODS else enough
            possible &= enough | unknown
        return Match(sure, possible)

    def pods_on(self, machine: Machine, requests: Resources, most: int, at_best: bool = False) -> int:
        """How many such pods one node holds, up to `most`. A resource that is unknown does not bind."""
        used = self.used(at_best)
        for resource, amount in requests.items():
            offered = machine.offers(resource, at_best)
            if offered is not None:
                most = min(most, (offered - used.get(resource, 0)) // amount)
        return max(most, 0)

    def port_clashes(self, ports: Iterable[HostPort]) -> list[tuple[HostPort, Workload, HostPort]]:
        return [
            (port, daemon, theirs)
            for port in ports
            for daemon in self.daemons
            for theirs in daemon.pod.host_ports
            if port.collides(theirs)
        ]


class SizeClasses:
    """Sorts pods by their requests, so that those of one class fit on the same machines of these rooms."""

    def __init__(self, rooms: Iterable[Room]) -> None:
        self._rooms = tuple(rooms)
        self._steps: dict[str, list[int]] = {}

    def of(self, requests: Resources) -> tuple[tuple[str, int], ...]:
        return tuple((name, bisect_left(self._free_amounts(name), amount)) for name, amount in requests.items())

    def _free_amounts(self, resource: str) -> list[int]:
        if resource not in self._steps:
            views = {
                (room.machines, at_best, room.used(at_best).get(resource, 0))
                for room in self._rooms
                for at_best in (False, True)
            }
            self._steps[resource] = sorted(
                {
                    offered - used
                    for machines, at_best, used in views
                    for machine in machines.types
                    if (offered := machine.offers(resource, at_best)) is not None
                }
            )
        return self._steps[resource]


def wanted_by(daemon: Workload, clauses: Sequence[Clause], node_set: NodeSet) -> int:
    """The machines on whose every node a DaemonSet surely wants to run. Only there is it counted."""
    if daemon.pod.has_gap("placement") or tolerates_all(daemon.pod, node_set.barriers) is not YES:
        return 0
    return match_any(clauses, node_set.shape, every_node=True).sure


def rooms_of(node_set: NodeSet, daemons: Iterable[tuple[Workload, Sequence[Clause]]]) -> tuple[Room, ...]:
    return rooms_beside(node_set, ((daemon, wanted_by(daemon, clauses, node_set)) for daemon, clauses in daemons))


def rooms_beside(node_set: NodeSet, daemons: Iterable[tuple[Workload, int]]) -> tuple[Room, ...]:
    """Each DaemonSet comes with the machines on which it wants to run."""
    machines = node_set.shape.machines
    rooms = [Room(machines, machines.all)]
    for daemon, selected in daemons:
        if selected:
            rooms = [part for room in rooms for part in _divide(room, daemon, selected, bool(node_set.shape.karpenter))]
    return tuple(rooms)


def _divide(room: Room, daemon: Workload, selected: int, always_counts: bool) -> list[Room]:
    # A DaemonSet pod that does not fit stays Pending and takes nothing, but Karpenter sizes nodes for it all the same.
    runs = selected & (room.mask if always_counts else room.holding(daemon.pod.requests).possible)
    if room.port_clashes(daemon.pod.host_ports):
        runs = 0
    if not runs:
        return [room]
    return [room.joined_by(daemon, runs), *([replace(room, mask=rest)] if (rest := room.mask & ~runs) else [])]
