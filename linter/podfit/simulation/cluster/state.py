"""The nodes of a simulated cluster and the pods on them, with a way back to an earlier moment."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from podfit.model.labels.taints import Taint
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY
from podfit.model.settings import UsageError
from podfit.model.verdict import NO, YES
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import match_any
from podfit.placement.filters.snapshot import ClusterSnapshot, PodRevision
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_sets import NodeSet
from podfit.simulation.cluster.inputs import SimulationInput, priority
from podfit.simulation.cluster.nodes import NO_PODS, Factory, SimulatedNode

MOST_NODES = 5_000
MOST_PODS = 150_000
"""Both are what Kubernetes itself supports."""


class TooLargeError(UsageError):
    def __init__(self, limit: str, cause: object) -> None:
        super().__init__(
            f"too large to simulate: {cause} would take the cluster past {limit}, the most that Kubernetes supports"
        )


@dataclass(frozen=True)
class Checkpoint:
    nodes: dict[SimulatedNode, tuple[NodeSet, dict[PodRevision, int]]]
    where: dict[Workload, dict[SimulatedNode, int]]
    serials: Counter[str]


class SimulatedCluster:
    def __init__(self, inputs: SimulationInput) -> None:
        self.inputs = inputs
        self.revisions = {workload: PodRevision(workload) for workload in inputs.turn}
        self.snapshot = ClusterSnapshot(inputs.filters, inputs.graph.peers, self.revisions.values())
        self.factory = Factory(inputs, dict.fromkeys((CPU, MEMORY, *self.snapshot.resources)))
        self.nodes: list[SimulatedNode] = []
        self.by_pool: dict[Pool, list[SimulatedNode]] = {pool: [] for pool in inputs.pools}
        self.by_zone: Counter[tuple[Pool, str | None]] = Counter()
        self.capacity: dict[Pool, Counter[str]] = {pool: Counter() for pool in inputs.pools}
        """Summed over each pool's nodes, as Karpenter's limits are."""
        self.where: dict[Workload, dict[SimulatedNode, int]] = {workload: {} for workload in inputs.turn}
        self.running = dict.fromkeys(inputs.turn, 0)
        self.pods = 0
        self._numbered = 0
        self._serials: Counter[str] = Counter()
        self._taken = {node_set.shape.name for node_set in inputs.node_sets if node_set.is_node}
        self._eligible: dict[Workload, tuple[list[SimulatedNode], int]] = {}
        self.daemons_on = cache(self._daemons_on)

    def next_name(self, pool: Pool) -> str:
        stem = pool.meta.name
        while (name := f"{stem}-{self._serials[stem] + 1}") in self._taken:
            self._serials[stem] += 1
        return name

    def add(self, node: SimulatedNode, needed_by: Workload | None = None) -> bool:
        """With its DaemonSets. With `needed_by`, only if it then takes a pod of that workload."""
        if len(self.nodes) >= MOST_NODES:
            raise TooLargeError(f"{MOST_NODES:,} nodes", needed_by or node.pool)
        self.snapshot.add_node(node)
        for daemon in self.daemons_on(node.node_set):
            if self.snapshot.accepts(self.revisions[daemon], node):
                self.place(daemon, node)
        if needed_by and not self.snapshot.accepts(self.revisions[needed_by], node):
            self._empty(node)
            self.snapshot.remove_node(node)
            return False
        self._numbered += 1
        self._serials[node.pool.meta.name] += not node.node_set.is_node
        node.number = self._numbered
        self._register(node, 1)
        return True

    def remove(self, node: SimulatedNode) -> None:
        self._empty(node)
        self.snapshot.remove_node(node)
        self._register(node, -1)
        self._eligible.clear()

    def taint(self, node: SimulatedNode, taints: tuple[Taint, ...]) -> None:
        self._move_to(node, self.factory.tainted(node.node_set, taints))

    def place(self, workload: Workload, node: SimulatedNode, count: int = 1) -> None:
        """A negative count removes pods."""
        self.snapshot.place(self.revisions[workload], node, count)
        self.running[workload] += count
        self.pods += count
        where = self.where[workload]
        where[node] = where.get(node, 0) + count
        if where[node]:
            node.lowest = min(node.lowest, priority(workload))
        else:
            del where[node]
            node.lowest = min((priority(revision.workload) for revision in node.pods), default=NO_PODS)
        offered = node.machine.allocatable
        node.load = -sum(node.free[name] / offered[name] for name in (CPU, MEMORY) if offered.get(name))

    def pods_on(self, node: SimulatedNode) -> list[tuple[Workload, int]]:
        """DaemonSets first, then by falling priority."""
        pods = ((revision.workload, count) for revision, count in node.pods.items())
        return sorted(pods, key=lambda item: self.inputs.turn[item[0]])

    def eligible_nodes(self, workload: Workload) -> list[SimulatedNode]:
        """The nodes whose labels and taints let it in."""
        representative, filters = self.snapshot.representative(workload), self.inputs.filters
        nodes, seen = self._eligible.get(representative, ([], 0))
        if seen < len(self.nodes):
            sources = filters.tolerance(representative.pod, filters.selection(representative))
            likely = (node for node in self.nodes[seen:] if sources.get(node.variant.source, NO) is not NO)
            nodes.extend(node for node in likely if self.snapshot.suits(representative, node.node_set))
            self._eligible[representative] = nodes, len(self.nodes)
        return nodes

    def _daemons_on(self, node_set: NodeSet) -> list[Workload]:
        """Those that surely want a pod on such a node, as for `check`."""
        return [
            daemon
            for daemon in self.inputs.daemons
            if tolerates_all(daemon.pod, node_set.barriers) is YES
            and match_any(self.inputs.filters.selection(daemon).clauses, node_set.shape).sure
        ]

    def checkpoint(self) -> Checkpoint:
        nodes = {node: (node.node_set, dict(node.pods)) for node in self.nodes}
        return Checkpoint(nodes, {item: dict(where) for item, where in self.where.items()}, self._serials.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        present = set(self.nodes)
        for node in [node for node in self.nodes if node not in checkpoint.nodes]:
            self.remove(node)
        for node, (node_set, pods) in checkpoint.nodes.items():
            if node not in present:
                self.snapshot.add_node(node)
                self._register(node, 1)
            if node.node_set is not node_set:
                self._move_to(node, node_set)
            if dict(node.pods) != pods:
                self._empty(node)
                for revision, count in pods.items():
                    self.place(revision.workload, node, count)
        for nodes in (self.nodes, *self.by_pool.values()):
            nodes.sort(key=lambda node: node.number)
        self._serials = checkpoint.serials.copy()
        self._eligible.clear()

    def _move_to(self, node: SimulatedNode, node_set: NodeSet) -> None:
        self.snapshot.remove_node(node)
        node.node_set = node_set
        self.snapshot.add_node(node)
        self._eligible.clear()

    def _empty(self, node: SimulatedNode) -> None:
        for revision, count in list(node.pods.items()):
            self.place(revision.workload, node, -count)

    def _register(self, node: SimulatedNode, sign: int) -> None:
        for nodes in (self.nodes, self.by_pool[node.pool]):
            (nodes.append if sign > 0 else nodes.remove)(node)
        self.by_zone[node.pool, node.zone] += sign
        for name, amount in node.machine.capacity.items():
            self.capacity[node.pool][name] += sign * amount
