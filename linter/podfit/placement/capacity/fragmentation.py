"""The room that whole pods leave on each node. Sums over nodes miss that some of it is too small for any pod."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from podfit.model.machines import Machine
from podfit.model.quantity import total
from podfit.model.workloads import Workload
from podfit.placement.disruption.pressure import can_preempt
from podfit.placement.filters.node_resources import Room
from podfit.placement.filters.reach import Fit
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet


@dataclass(frozen=True)
class Displacement:
    """A workload that does not fit beside others, however their pods are arranged."""

    fitting: int
    """The most of its pods that do."""
    others: tuple[Workload, ...]
    node_sets: tuple[NodeSet, ...]


class Fragmentation:
    """A workload that nearly fills its nodes must have some pods on each of them."""

    def __init__(self, graph: Graph, replicas: Mapping[Workload, int]) -> None:
        self._graph = graph
        self._forced: dict[NodeSet, dict[Workload, dict[Machine, int]]] = {}
        for workload, pods in replicas.items():
            for node_set, least in self._least_on_each(workload, pods).items():
                self._forced.setdefault(node_set, {})[workload] = least

    def displacement(self, workload: Workload, replicas: int) -> Displacement | None:
        """How few of its pods fit beside the workloads that can preempt it; None if all may."""
        if not self._forced:
            return None
        fitting, node_sets, others = 0, [], dict[Workload, None]()
        for fit in self._graph.fits(workload):
            if fit.node_set.maximum is None:
                return None
            there = self._forced.get(fit.node_set, {})
            forced = {other: least for other, least in there.items() if can_preempt(other.pod, workload.pod)}
            each = (
                _beside(room, machine, forced).pods_on(machine, workload.pod.requests, replicas)
                for room, machine in self._machines(workload, fit)
            )
            if (fitting := fitting + fit.node_set.maximum * max(each, default=0)) >= replicas:
                return None
            node_sets.append(fit.node_set)
            others |= dict.fromkeys(forced)
        return Displacement(fitting, tuple(others), tuple(node_sets)) if others else None

    def _least_on_each(self, workload: Workload, pods: int) -> dict[NodeSet, dict[Machine, int]]:
        """The fewest of its pods that each node must hold, even if all the other nodes are full."""
        holds: dict[NodeSet, dict[Machine, int]] = {}
        places = largest = 0
        for fit in self._graph.fits(workload):
            if fit.node_set.maximum == 0:
                continue
            if fit.node_set.maximum is None:
                return {}
            holds[fit.node_set] = {
                machine: room.pods_on(machine, workload.pod.requests, pods)
                for room, machine in self._machines(workload, fit)
            }
            most = max(holds[fit.node_set].values(), default=0)
            places, largest = places + most * fit.node_set.maximum, max(largest, most)
            if places - largest >= pods:
                return {}
        spare = max(places - pods, 0)
        least = {
            node_set: {machine: most - spare for machine, most in machines.items() if most > spare}
            for node_set, machines in holds.items()
        }
        return {node_set: machines for node_set, machines in least.items() if machines}

    def _machines(self, workload: Workload, fit: Fit) -> Iterator[tuple[Room, Machine]]:
        for room in self._graph.reach(workload).rooms(fit.node_set):
            yield from ((room, machine) for machine in room.machines.pick(room.mask & fit.possible))


def _beside(room: Room, machine: Machine, forced: Mapping[Workload, Mapping[Machine, int]]) -> Room:
    return room.less(
        total(
            {name: amount * least.get(machine, 0) for name, amount in other.pod.requests.items()}
            for other, least in forced.items()
        )
    )
