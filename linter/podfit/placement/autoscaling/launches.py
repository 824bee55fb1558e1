"""Asks a pool's own autoscaler whether it would launch a node for a pod."""

from collections.abc import Iterator

from podfit.model.labels.keys import HOSTNAME, NODE_NAME
from podfit.model.pools import Pool
from podfit.model.reporting.wording import counted
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.autoscaling import cluster_autoscaler, karpenter
from podfit.placement.autoscaling.limit import LaunchLimit
from podfit.placement.filters.node_resources import Room
from podfit.placement.filters.reach import Filters
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet


class Launches:
    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._charged: dict[tuple[NodeSet, str], tuple[Room, ...]] = {}
        self._limits: dict[tuple[Workload, NodeSet], LaunchLimit | None] = {}

    def limit(self, workload: Workload, node_set: NodeSet) -> LaunchLimit | None:
        """For a node set whose nodes could take the pod."""
        if (workload, node_set) not in self._limits:
            self._limits[workload, node_set] = next(filter(None, self._each_limit(workload, node_set)), None)
        return self._limits[workload, node_set]

    def _each_limit(self, workload: Workload, node_set: NodeSet) -> Iterator[LaunchLimit | None]:
        pod, pool, reach = workload.pod, node_set.shape, self._filters.reach(workload)
        machines, settings = reach.on(node_set).possible, pool.karpenter
        if settings is None:
            yield cluster_autoscaler.missing_template_tag(pod, pool)
            yield cluster_autoscaler.first_type_too_small(pod, pool, machines)
        elif not pool.size.minimum:  # A pool with fixed replicas has its nodes whatever the pods ask.
            yield karpenter.restricted_label(pod, pool)
            yield karpenter.undeclared_label(pod, pool, settings)
            yield karpenter.uncounted_resource(pod, pool, settings, machines)
            key = node_set, workload.meta.unit.name
            if key not in self._charged:
                self._charged[key] = karpenter.charged_rooms(node_set, settings, self._filters.daemons_beside(workload))
            yield karpenter.daemon_overhead(pod, machines, self._charged[key], reach.rooms(node_set))
            yield karpenter.foreign_domain(self._filters, workload)


def launch_limits(graph: Graph) -> Iterator[tuple[Workload, dict[Pool, LaunchLimit]]]:
    """The workloads that have pools enough, but get too few nodes from each of them."""
    launches = Launches(graph.filters)
    for workload in graph.judged:
        if workload.is_daemon or workload.floor == 0 or _names_its_node(workload):
            continue
        wanted = workload.ceiling or workload.floor or 1
        limits: dict[Pool, LaunchLimit] = {}
        for fit in graph.fits(workload):
            limit = launches.limit(workload, fit.node_set) or _cluster_limit(graph, workload, fit.node_set.pool, wanted)
            if limit is None or limit.pods >= wanted:
                break
            limits[fit.node_set.pool] = limit
        else:
            if limits:
                yield workload, limits


def _names_its_node(workload: Workload) -> bool:
    """It waits for a node that exists, so no autoscaler is meant to help."""
    return any(item.key in (HOSTNAME, NODE_NAME) and item.operator == "In" for item in workload.pod.requirements)


def _cluster_limit(graph: Graph, workload: Workload, pool: Pool, wanted: int) -> LaunchLimit | None:
    """Each pool's maximum is already within `--max-nodes-total`. This is for what they pass together."""
    stated = pool.max_nodes_total
    count = graph.count(workload, wanted) if stated else None
    if stated is None or count is None or count.most < wanted:
        return None
    (total, flag), reach, constraints = stated, graph.reach(workload), graph.capacity.constraints(workload)
    on_each_node = (
        room.pods_on(machine, workload.pod.requests, wanted)
        for fit in graph.fits(workload)
        for room in reach.rooms(fit.node_set)
        for machine in room.machines.pick(room.mask & fit.possible)
    )
    per_node = 1 if constraints.ports or constraints.apart else max(on_each_node, default=wanted)
    standing = {other: max(other.size.minimum, len(other.nodes)) for other in graph.pools_seen_by(workload)}
    elsewhere = sum(nodes for other, nodes in standing.items() if graph.verdict(workload, other) is NO)
    nodes = max(total, sum(standing.values())) - elsewhere
    reason = f"the cluster autoscaler stops at {counted(total, 'node')} in the whole cluster"
    return LaunchLimit(reason, workload.floor_ref, flag, "Raise --max-nodes-total.", nodes * per_node)
