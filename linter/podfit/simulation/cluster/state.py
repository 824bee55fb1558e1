"""The nodes of a simulated cluster and the pods on them, with a way back to an earlier moment."""

from collections import Counter
from dataclasses import dataclass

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
class Snapshot:
    hosts: dict[SimulatedNode, tuple[NodeSet, dict[PodRevision, int]]]
    where: dict[Workload, dict[SimulatedNode, int]]
    serials: Counter[str]


class SimulatedCluster:
    def __init__(self, cast: SimulationInput) -> None:
        self.cast = cast
        self.kinds = {workload: PodRevision(workload) for workload in cast.turn}
        self.board = ClusterSnapshot(cast.filters, cast.graph.peers, self.kinds.values())
        self.factory = Factory(cast, dict.fromkeys((CPU, MEMORY, *self.board.resources)))
        self.hosts: list[SimulatedNode] = []
        self.by_pool: dict[Pool, list[SimulatedNode]] = {pool: [] for pool in cast.pools}
        self.by_zone: Counter[tuple[Pool, str | None]] = Counter()
        self.capacity: dict[Pool, Counter[str]] = {pool: Counter() for pool in cast.pools}
        """Summed over each pool's nodes, as Karpenter's limits are."""
        self.where: dict[Workload, dict[SimulatedNode, int]] = {workload: {} for workload in cast.turn}
        self.running = dict.fromkeys(cast.turn, 0)
        self.pods = 0
        self._numbered = 0
        self._serials: Counter[str] = Counter()
        self._taken = {node_set.shape.name for node_set in cast.node_sets if node_set.is_node}
        self._suiting: dict[Workload, tuple[list[SimulatedNode], int]] = {}
        self._daemons: dict[NodeSet, list[Workload]] = {}

    def next_name(self, pool: Pool) -> str:
        stem = pool.meta.name
        while (name := f"{stem}-{self._serials[stem] + 1}") in self._taken:
            self._serials[stem] += 1
        return name

    def add(self, host: SimulatedNode, needed_by: Workload | None = None) -> bool:
        """With its DaemonSets. With `needed_by`, only if it then takes a pod of that workload."""
        if len(self.hosts) >= MOST_NODES:
            raise TooLargeError(f"{MOST_NODES:,} nodes", needed_by or host.pool)
        self.board.add_node(host)
        for daemon in self.daemons_of(host):
            if self.board.accepts(self.kinds[daemon], host):
                self.place(daemon, host)
        if needed_by and not self.board.accepts(self.kinds[needed_by], host):
            self._empty(host)
            self.board.remove_node(host)
            return False
        self._numbered += 1
        self._serials[host.pool.meta.name] += not host.node_set.is_node
        host.number = self._numbered
        self._enrol(host, 1)
        return True

    def remove(self, host: SimulatedNode) -> None:
        self._empty(host)
        self.board.remove_node(host)
        self._enrol(host, -1)
        self._suiting.clear()

    def taint(self, host: SimulatedNode, taints: tuple[Taint, ...]) -> None:
        self._move_to(host, self.factory.tainted(host.node_set, taints))

    def place(self, workload: Workload, host: SimulatedNode, count: int = 1) -> None:
        """A negative count removes pods."""
        self.board.place(self.kinds[workload], host, count)
        self.running[workload] += count
        self.pods += count
        where = self.where[workload]
        where[host] = where.get(host, 0) + count
        if where[host]:
            host.lowest = min(host.lowest, priority(workload))
        else:
            del where[host]
            host.lowest = min((priority(kind.workload) for kind in host.pods), default=NO_PODS)
        offered = host.machine.allocatable
        host.load = -sum(host.free[name] / offered[name] for name in (CPU, MEMORY) if offered.get(name))

    def pods_on(self, host: SimulatedNode) -> list[tuple[Workload, int]]:
        """DaemonSets first, then by falling priority."""
        return sorted(
            ((kind.workload, count) for kind, count in host.pods.items()), key=lambda item: self.cast.turn[item[0]]
        )

    def suiting(self, workload: Workload) -> list[SimulatedNode]:
        """The nodes whose labels and taints let it in."""
        twin, filters = self.board.twin(workload), self.cast.filters
        hosts, seen = self._suiting.get(twin, ([], 0))
        if seen < len(self.hosts):
            sources = filters.tolerance(twin.pod, filters.selection(twin))
            likely = (host for host in self.hosts[seen:] if sources.get(host.variant.source, NO) is not NO)
            hosts.extend(host for host in likely if self.board.suits(twin, host.node_set))
            self._suiting[twin] = hosts, len(self.hosts)
        return hosts

    def daemons_of(self, host: SimulatedNode) -> list[Workload]:
        """Those that surely want a pod on it, as for `check`."""
        node_set = host.node_set
        if node_set not in self._daemons:
            self._daemons[node_set] = [
                daemon
                for daemon in self.cast.daemons
                if tolerates_all(daemon.pod, node_set.barriers) is YES
                and match_any(self.cast.filters.selection(daemon).clauses, node_set.shape).sure
            ]
        return self._daemons[node_set]

    def snapshot(self) -> Snapshot:
        hosts = {host: (host.node_set, dict(host.pods)) for host in self.hosts}
        return Snapshot(hosts, {item: dict(where) for item, where in self.where.items()}, self._serials.copy())

    def restore(self, snapshot: Snapshot) -> None:
        present = set(self.hosts)
        for host in [host for host in self.hosts if host not in snapshot.hosts]:
            self.remove(host)
        for host, (node_set, pods) in snapshot.hosts.items():
            if host not in present:
                self.board.add_node(host)
                self._enrol(host, 1)
            if host.node_set is not node_set:
                self._move_to(host, node_set)
            if dict(host.pods) != pods:
                self._empty(host)
                for kind, count in pods.items():
                    self.place(kind.workload, host, count)
        for hosts in (self.hosts, *self.by_pool.values()):
            hosts.sort(key=lambda host: host.number)
        self._serials = snapshot.serials.copy()
        self._suiting.clear()

    def _move_to(self, host: SimulatedNode, node_set: NodeSet) -> None:
        self.board.remove_node(host)
        host.node_set = node_set
        self.board.add_node(host)
        self._suiting.clear()

    def _empty(self, host: SimulatedNode) -> None:
        for kind, count in list(host.pods.items()):
            self.place(kind.workload, host, -count)

    def _enrol(self, host: SimulatedNode, sign: int) -> None:
        for hosts in (self.hosts, self.by_pool[host.pool]):
            (hosts.append if sign > 0 else hosts.remove)(host)
        self.by_zone[host.pool, host.zone] += sign
        for name, amount in host.machine.capacity.items():
            self.capacity[host.pool][name] += sign * amount
