"""Applies events to a packed cluster."""

from collections.abc import Callable, Mapping

from podfit.model.labels.keys import SPOT
from podfit.model.labels.taints import NO_EXECUTE, Taint
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.filters.taint_toleration import tolerates
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster
from podfit.simulation.drains import CORDON, drain, upgrade
from podfit.simulation.events import Events
from podfit.simulation.results.outcome import Stall
from podfit.simulation.scheduling.scheduler import Scheduler


def replicas_of(workload: Workload, events: Events) -> int:
    """A count that does not resolve is taken to be the nearest that does, or 1."""
    if workload in events.scale:
        return events.scale[workload]
    floor = next(count for count in (workload.floor, workload.replicas, 1) if count is not None)
    return max(floor, workload.ceiling or 0) if events.peak else floor


def rehearse(cluster: SimulatedCluster, events: Events, tick: Callable[[], None]) -> tuple[Scheduler, list[Stall]]:
    """All but the drains happen at one moment. Then all the nodes to drain are cordoned, and drained in turn."""
    wanted = {workload: replicas_of(workload, events) for workload in cluster.inputs.queue}
    scheduler = Scheduler(cluster, events, wanted, tick)
    _scale(scheduler, wanted)
    drained = {node.name: node for node in cluster.nodes if node.name in events.drain_nodes}
    for node in list(cluster.nodes):
        if _is_lost(node, events):
            _evict(scheduler, node)
            cluster.remove(node)
            drained.pop(node.name, None)
        elif taints := events.taints_on(node.pool):
            cluster.taint(node, taints)
            _evict(scheduler, node, taints)
    scheduler.settle()
    for node in drained.values():
        cluster.taint(node, CORDON)
    stalls = [stall for name in events.drain_nodes if name in drained for stall in drain(scheduler, drained[name])]
    return scheduler, stalls + [stall for pools in events.upgrades.values() for stall in upgrade(scheduler, pools)]


def _scale(scheduler: Scheduler, wanted: Mapping[Workload, int]) -> None:
    cluster = scheduler.cluster
    for workload, replicas in wanted.items():
        if replicas > cluster.running[workload]:
            scheduler.ask_for(workload)
        elif replicas < cluster.running[workload]:
            # The ReplicaSet controller thins out the nodes that have most of its pods.
            pods = [
                (-nth, -node.number, node) for node, count in cluster.where[workload].items() for nth in range(count)
            ]
            for *_, node in sorted(pods)[: len(pods) - replicas]:
                cluster.place(workload, node, -1)


def _is_lost(node: SimulatedNode, events: Events) -> bool:
    """A stockout reclaims the spot nodes of that type. On-demand nodes stay."""
    reclaimed = node.capacity_type == SPOT and not {SPOT, node.machine.name}.isdisjoint(events.stockouts)
    return reclaimed or node.pool in events.lose_pools or node.zone in events.lose_zones


def _must_go(workload: Workload, taint: Taint) -> bool:
    """With `tolerationSeconds` it only goes later."""
    first = next((item for item in workload.pod.tolerations if item.tolerates(taint) is not NO), None)
    return tolerates(workload.pod, taint) is NO or (first is not None and first.seconds is not None)


def _evict(scheduler: Scheduler, node: SimulatedNode, taints: tuple[Taint, ...] | None = None) -> None:
    """Every pod, or those that these taints drive out."""
    for workload, count in scheduler.cluster.pods_on(node):
        if taints is None or any(_must_go(workload, taint) for taint in taints if taint.effect == NO_EXECUTE):
            for _ in range(count):
                scheduler.evict(workload, node)
