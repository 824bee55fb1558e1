"""Which of the nodes that accept a pod the scheduler takes."""

from collections import Counter
from collections.abc import Iterable
from heapq import heapify, heappop, heappush

from podfit.model.pods import Pod, Spread
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.node_sets import NodeSet
from podfit.simulation.autoscaling.spill import soft_taints
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster

_Entry = tuple[tuple[int, int], int, float, int, SimulatedNode]


def preferred(pod: Pod, shape: Pool) -> int:
    """The summed weights of the pod's preferences that such a node can meet."""
    terms = ((item.weight, item.term.requirements) for item in pod.preferences)
    return sum(weight for weight, requirements in terms if requirements and Clause(requirements).match(shape).sure)


class Tiers(dict[NodeSet, tuple[int, int]]):
    """How little a pod likes each node set: first by PreferNoSchedule taints, then by preferred affinity."""

    def __init__(self, pod: Pod) -> None:
        self._pod = pod

    def __missing__(self, node_set: NodeSet) -> tuple[int, int]:
        tier = self[node_set] = soft_taints(self._pod, node_set.shape), -preferred(self._pod, node_set.shape)
        return tier


class Picker:
    """Hands out nodes for one workload's pods: by tier, then away from its other pods, then the least allocated."""

    def __init__(
        self, fleet: SimulatedCluster, workload: Workload, tiers: Tiers, hosts: Iterable[SimulatedNode]
    ) -> None:
        self._board, self._kind, self._tiers = fleet.board, fleet.kinds[workload], tiers
        self._own = fleet.where[workload]
        self.in_zone: Counter[str | None] = Counter()
        for host, count in self._own.items():
            self.in_zone[host.zone] += count
        cpu, memory = (workload.pod.requests.get(name, 0) for name in (CPU, MEMORY))
        self._by_zone: dict[str | None, list[_Entry]] = {}
        for host in hosts:
            # Most nodes are full, so this spares most of the work.
            if (not cpu or host.free.get(CPU, cpu) >= cpu) and (not memory or host.free.get(MEMORY, memory) >= memory):
                self._by_zone.setdefault(host.zone, []).append(self._entry(host))
        for heap in self._by_zone.values():
            heapify(heap)
        self._skewed: list[SimulatedNode] = []
        self._levels = self._board.levels(self._kind)

    def take(self) -> SimulatedNode | None:
        """Call `placed` once the pod is on it."""
        if (levels := self._board.levels(self._kind)) != self._levels:
            self._levels = levels
            while self._skewed:
                self._offer(self._skewed.pop())
        while heaps := [heap for heap in self._by_zone.values() if heap]:
            host = heappop(min(heaps, key=self._rank))[-1]
            objection = next(self._board.objections(self._kind, host), None)
            if objection is None:
                return host
            if isinstance(objection, Spread):
                self._skewed.append(host)
        return None

    def placed(self, host: SimulatedNode) -> None:
        self.in_zone[host.zone] += 1
        self._offer(host)

    def _offer(self, host: SimulatedNode) -> None:
        heappush(self._by_zone.setdefault(host.zone, []), self._entry(host))

    def _entry(self, host: SimulatedNode) -> _Entry:
        return self._tiers[host.node_set], self._own.get(host, 0), host.load, host.number, host

    def _rank(self, heap: list[_Entry]) -> tuple[object, ...]:
        tier, own, load, number, host = heap[0]
        return tier, own, self.in_zone[host.zone], load, number
