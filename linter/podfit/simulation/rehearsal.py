"""Applies events to a packed cluster."""

from collections.abc import Callable, Mapping

from podfit.model.labels.keys import SPOT
from podfit.model.labels.taints import CORDON_KEY, NO_EXECUTE, Taint
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.filters.taint_toleration import tolerates
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster
from podfit.simulation.events import Events
from podfit.simulation.results.outcome import Stall
from podfit.simulation.scheduling.scheduler import Scheduler

_CORDON = (Taint(CORDON_KEY),)


def replicas_of(workload: Workload, events: Events) -> int:
    """A count that does not resolve is taken to be the nearest that does, or 1."""
    if workload in events.scale:
        return events.scale[workload]
    floor = next(count for count in (workload.floor, workload.replicas, 1) if count is not None)
    return max(floor, workload.ceiling or 0) if events.peak else floor


def rehearse(fleet: SimulatedCluster, events: Events, tick: Callable[[], None]) -> tuple[Scheduler, list[Stall]]:
    """All but the drains happen at one moment. Then all the nodes to drain are cordoned, and drained in turn."""
    wanted = {workload: replicas_of(workload, events) for workload in fleet.cast.queue}
    scheduler = Scheduler(fleet, events, wanted, tick)
    _scale(scheduler, wanted)
    drained = {host.name: host for host in fleet.hosts if host.name in events.drain_nodes}
    for host in list(fleet.hosts):
        if _is_lost(host, events):
            _evict(scheduler, host, lambda _: True)
            fleet.remove(host)
            drained.pop(host.name, None)
        elif taints := events.taints_on(host.pool):
            fleet.taint(host, taints)
            _evict(scheduler, host, _intolerant_of(taints))
    scheduler.settle()
    for host in drained.values():
        fleet.taint(host, _CORDON)
    return scheduler, [
        stall for name in events.drain_nodes if name in drained for stall in _drain(scheduler, drained[name])
    ]


def _scale(scheduler: Scheduler, wanted: Mapping[Workload, int]) -> None:
    fleet = scheduler.fleet
    for workload, replicas in wanted.items():
        if replicas > fleet.running[workload]:
            scheduler.ask_for(workload)
        elif replicas < fleet.running[workload]:
            # The ReplicaSet controller thins out the nodes that have most of its pods.
            pods = [(-nth, -host.number, host) for host, count in fleet.where[workload].items() for nth in range(count)]
            for *_, host in sorted(pods)[: len(pods) - replicas]:
                fleet.place(workload, host, -1)


def _is_lost(host: SimulatedNode, events: Events) -> bool:
    """What is out of stock is taken back from those who have it as spot. On-demand nodes stay."""
    reclaimed = host.capacity_type == SPOT and not {SPOT, host.machine.name}.isdisjoint(events.stockouts)
    return reclaimed or host.pool in events.lose_pools or host.zone in events.lose_zones


def _intolerant_of(taints: tuple[Taint, ...]) -> Callable[[Workload], bool]:
    def must_go(workload: Workload, taint: Taint) -> bool:
        """With `tolerationSeconds` it only goes later."""
        first = next((item for item in workload.pod.tolerations if item.tolerates(taint) is not NO), None)
        return tolerates(workload.pod, taint) is NO or (first is not None and first.seconds is not None)

    return lambda workload: any(must_go(workload, taint) for taint in taints if taint.effect == NO_EXECUTE)


def _evict(scheduler: Scheduler, host: SimulatedNode, chosen: Callable[[Workload], bool]) -> None:
    for workload, count in scheduler.fleet.pods_on(host):
        for _ in range(count if chosen(workload) else 0):
            scheduler.evict(workload, host)


def _drain(scheduler: Scheduler, host: SimulatedNode) -> list[Stall]:
    """As `kubectl drain --ignore-daemonsets --force`: it evicts what the budgets allow, waits, and tries again."""
    fleet, budgets = scheduler.fleet, scheduler.budgets
    left = {workload: count for workload, count in fleet.pods_on(host) if not workload.is_daemon}
    while True:
        left = {item: min(count, fleet.where[item].get(host, 0)) for item, count in left.items()}
        before = sum(left.values())
        for workload in left:
            while left[workload] and budgets.refusal(workload) is None:
                scheduler.evict(workload, host)
                left[workload] -= 1
        if sum(left.values()) == before:
            break
        scheduler.settle()
    return [
        Stall(host.name, workload, count, tuple(budgets.of(workload)), budgets.refusal(workload) or "")
        for workload, count in left.items()
        if count
    ]
