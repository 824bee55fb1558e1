"""Which of the nodes that accept a pod the scheduler takes."""

from collections import Counter
from collections.abc import Callable, Iterable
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

NodeScores = Callable[[NodeSet], tuple[int, int]]
_Entry = tuple[tuple[int, int], int, float, int, SimulatedNode]


def preferred(pod: Pod, shape: Pool) -> int:
    """The summed weights of the pod's preferences that such a node can meet."""
    terms = ((item.weight, item.term.requirements) for item in pod.preferences)
    return sum(weight for weight, requirements in terms if requirements and Clause(requirements).match(shape).sure)


def dislike(pod: Pod, node_set: NodeSet) -> tuple[int, int]:
    """How little a pod likes a node set: first by PreferNoSchedule taints, then by preferred affinity."""
    return soft_taints(pod, node_set.shape), -preferred(pod, node_set.shape)


class NodePicker:
    """Hands out nodes for one workload's pods: by score, then away from its other pods, then the least allocated."""

    def __init__(
        self, cluster: SimulatedCluster, workload: Workload, scores: NodeScores, nodes: Iterable[SimulatedNode]
    ) -> None:
        self._snapshot, self._revision, self._scores = cluster.snapshot, cluster.revisions[workload], scores
        self._own = cluster.where[workload]
        self.in_zone: Counter[str | None] = Counter()
        for node, count in self._own.items():
            self.in_zone[node.zone] += count
        cpu, memory = (workload.pod.requests.get(name, 0) for name in (CPU, MEMORY))
        self._by_zone: dict[str | None, list[_Entry]] = {}
        for node in nodes:
            # Most nodes are full, so this spares most of the work.
            if (not cpu or node.free.get(CPU, cpu) >= cpu) and (not memory or node.free.get(MEMORY, memory) >= memory):
                self._by_zone.setdefault(node.zone, []).append(self._entry(node))
        for heap in self._by_zone.values():
            heapify(heap)
        self._skewed: list[SimulatedNode] = []
        self._levels = self._snapshot.levels(self._revision)

    def take(self) -> SimulatedNode | None:
        """Call `placed` once the pod is on it."""
        if (levels := self._snapshot.levels(self._revision)) != self._levels:
            self._levels = levels
            while self._skewed:
                self._offer(self._skewed.pop())
        while heaps := [heap for heap in self._by_zone.values() if heap]:
            node = heappop(min(heaps, key=self._rank))[-1]
            objection = next(self._snapshot.objections(self._revision, node), None)
            if objection is None:
                return node
            if isinstance(objection, Spread):
                self._skewed.append(node)
        return None

    def placed(self, node: SimulatedNode) -> None:
        self.in_zone[node.zone] += 1
        self._offer(node)

    def _offer(self, node: SimulatedNode) -> None:
        heappush(self._by_zone.setdefault(node.zone, []), self._entry(node))

    def _entry(self, node: SimulatedNode) -> _Entry:
        return self._scores(node.node_set), self._own.get(node, 0), node.load, node.number, node

    def _rank(self, heap: list[_Entry]) -> tuple[object, ...]:
        score, own, load, number, node = heap[0]
        return score, own, self.in_zone[node.zone], load, number
