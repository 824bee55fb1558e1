"""The NodeResourcesFit and NodePorts filters: what DaemonSets leave of a node, and whether a pod fits in that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from podfit.model.machines import Machine, Machines
from podfit.model.pods import HostPort
from podfit.model.quantity import PODS, Resources, total
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.node_affinity import Clause, Match, match_any
from podfit.placement.sites import Site
from podfit.placement.taint_toleration import tolerates_all


@dataclass(frozen=True)
class Room:
    """Those machines of a site that run the same DaemonSets."""

    machines: Machines
    mask: int
    daemons: tuple[Workload, ...] = ()

    @cached_property
    def _used(self) -> tuple[Resources, Resources]:
        certain = (daemon for daemon in self.daemons if not daemon.meta.unit.provisional)
        return total(daemon.pod.requests for daemon in self.daemons), total(daemon.pod.requests for daemon in certain)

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


def rooms_of(site: Site, daemons: Iterable[tuple[Workload, Sequence[Clause]]]) -> tuple[Room, ...]:
    """Only a DaemonSet that surely runs on every such node is counted."""
    machines = site.shape.machines
    rooms = [Room(machines, machines.all)]
    for daemon, clauses in daemons:
        if daemon.pod.has_gap("placement") or tolerates_all(daemon.pod, site.barriers) is not YES:
            continue
        selected = match_any(clauses, site.shape, every_node=True).sure
        if selected:
            rooms = [part for room in rooms for part in _divide(room, daemon, selected, bool(site.shape.karpenter))]
    return tuple(rooms)


def _divide(room: Room, daemon: Workload, selected: int, always_counts: bool) -> list[Room]:
    # A DaemonSet pod that does not fit stays Pending and takes nothing, but Karpenter sizes nodes for it all the same.
    runs = selected & (room.mask if always_counts else room.holding(daemon.pod.requests).possible)
    if room.port_clashes(daemon.pod.host_ports):
        runs = 0
    parts = Room(room.machines, runs, (*room.daemons, daemon)), Room(room.machines, room.mask & ~runs, room.daemons)
    return [part for part in parts if part.mask]
