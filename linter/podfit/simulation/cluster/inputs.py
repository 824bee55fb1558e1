"""What a simulation starts from: one definition of each workload, pool and budget."""

from collections import Counter
from dataclasses import replace

from podfit.model.labels.keys import HOSTNAME, NODE_NAME, ZONE
from podfit.model.labels.values import ValueSet
from podfit.model.objects import PodDisruptionBudget
from podfit.model.pools import Label, Pool, Size
from podfit.model.quantity import CPU, MEMORY
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.disruption.pressure import is_placeholder
from podfit.placement.filters.reach import Filters
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet, node_sets_of
from podfit.placement.overlays import Overlays, deployed
from podfit.simulation.autoscaling.autoscaler import ClusterAutoscaler
from podfit.simulation.autoscaling.spill import Spill
from podfit.simulation.cluster.disks import own_ties


class SimulationInput:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        not_deployed = graph.overlays.left_out(_units_by_size(graph))
        self.alternatives = sorted(not_deployed)
        """The overlays and releases that are left out, because an alternative to each is simulated."""
        self.pools = deployed(graph.pools, not_deployed)
        workloads = deployed(graph.workloads, not_deployed)
        self.left_out = {item: reason for item in workloads if (reason := self._why_left_out(item))}
        simulated = [item for item in workloads if item not in self.left_out]
        self.daemons = sorted((item for item in simulated if item.is_daemon), key=_by_priority)
        self.node_sets = _node_sets(graph, self.pools)
        """Each known Node, and for each pool the nodes that it would make, whatever its bounds."""
        self.unzoned = [each for each in self.node_sets if not each.is_node and not each.shape.label(ZONE).known]
        """The pools' node sets whose zones no file states."""
        self.filters = Filters(self.node_sets, self.daemons, Overlays(), graph.peers)
        self.autoscaler = ClusterAutoscaler(graph.cluster)
        self.spill = Spill(self.filters, self.pools, self.autoscaler)
        self.queue = self._in_order([item for item in simulated if not item.is_daemon])
        """All but the DaemonSets, in the order in which their pods are scheduled."""
        self.turn = {item: turn for turn, item in enumerate((*self.daemons, *self.queue))}
        self.placeholders = {item for item in self.queue if is_placeholder(item)}
        self.ties = {item: ties for item in self.queue if (ties := own_ties(graph, item))}
        self.members = {
            budget: [item for item, verdict in graph.budgets[budget].items() if verdict is YES and item in self.turn]
            for budget in deployed(graph.budgets, not_deployed)
        }
        self.budgets: dict[Workload, list[PodDisruptionBudget]] = {}
        for budget, members in self.members.items():
            for item in members:
                self.budgets.setdefault(item, []).append(budget)

    def _why_left_out(self, workload: Workload) -> str | None:
        if workload in self.graph.rejections:
            return f"admission refuses its pods: {self.graph.rejections[workload][0].reason}"
        gaps = (gap.reason for gap in workload.pod.gaps if gap.aspect == "placement" or workload.fragment)
        return next(gaps, None if self.graph.is_judged(workload) else "no pool is deployed with it")

    def _in_order(self, workloads: list[Workload]) -> list[Workload]:
        """Within a priority, pods with the fewest eligible nodes go first, so that the order leaves none Pending."""
        followed = {
            other for item in workloads for term in item.pod.affinity for other in self.graph.peers.others(term, item)
        }

        def key(item: Workload) -> tuple[object, ...]:
            pod = item.pod
            bound = 0 if item in followed else 1 if pod.affinity else 2
            choice = len(self.filters.selection(item).matches)
            size = (-pod.requests.get(CPU, 0), -pod.requests.get(MEMORY, 0))
            return not pod.node_name, -priority(item), choice, bound, size, item.meta.id.sort_key

        return sorted(workloads, key=key)


def priority(workload: Workload) -> int:
    return workload.pod.priority or 0


def _by_priority(workload: Workload) -> tuple[object, ...]:
    return -priority(workload), workload.meta.id.sort_key


def _units_by_size(graph: Graph) -> list[str]:
    """Of alternative overlays, the one that runs most pods is simulated."""
    pods = Counter(dict.fromkeys((pool.meta.unit.name for pool in graph.pools), 0))
    for workload in graph.workloads:
        pods[workload.meta.unit.name] += workload.floor or 0
    return sorted(pods, key=lambda unit: (-pods[unit], unit))


def _node_sets(graph: Graph, pools: list[Pool]) -> list[NodeSet]:
    nodes = [node_set for pool in pools for node_set in graph.node_sets_by_pool[pool] if node_set.is_node]
    names = {node_set.shape.name for node_set in nodes} | {
        name for node_set in nodes for name in node_set.shape.label(HOSTNAME).values.values
    }
    # A pod that is tied to a known Node cannot follow it to a new one.
    another = Label(ValueSet(frozenset(names), complement=True), known=False)
    node_sets = list(nodes)
    for pool in pools:
        if not pool.is_node:
            shape = node_sets_of([replace(pool, size=Size())])[-1].shape
            unnamed = {key: another for key in (HOSTNAME, NODE_NAME) if not shape.label(key).known}
            node_sets.append(NodeSet(0, pool, replace(shape, labels={**shape.labels, **unnamed}), 0, None))
    return [replace(node_set, index=index) for index, node_set in enumerate(node_sets)]
