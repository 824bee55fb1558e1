"""What a simulation had to assume: for the cluster as a whole, and for each workload."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from podfit.model.labels.keys import BETA_KEYS, SPOT, ZONE
from podfit.model.objects import Quota
from podfit.model.quantity import CPU
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import UNKNOWN
from podfit.model.workloads import Workload
from podfit.placement.explain.blockers import blockers_on
from podfit.placement.node_sets import NodeSet
from podfit.simulation.cluster.disks import may_be_zonal
from podfit.simulation.cluster.inputs import SimulationInput
from podfit.simulation.cluster.nodes import SimulatedNode, selects_zones
from podfit.simulation.cluster.state import Checkpoint, SimulatedCluster
from podfit.simulation.scheduling.scheduler import Scheduler


def assumptions(cluster: SimulatedCluster) -> list[str]:
    inputs = cluster.inputs
    files = inputs.graph.cluster
    sources = [node_set for node_set in inputs.node_sets if not node_set.is_node]
    machines = [
        (node_set.pool.name, machine) for node_set in inputs.node_sets for machine in node_set.shape.machines.types[:1]
    ]
    zones = listed(cluster.factory.guessed_zones)
    ranked = any(
        inputs.autoscaler.priority(node_set.pool) is not None for node_set in sources if not node_set.pool.karpenter
    )
    named = {
        "the cluster autoscaler is taken to manage {}": [
            node_set.pool.name
            for node_set in sources
            if not (node_set.pool.karpenter or node_set.pool.spill_steps or node_set.pool.size.is_fixed)
        ],
        f"no file states the zones of {{}}; they are taken to be {zones}": [each.pool.name for each in inputs.unzoned],
        "the node size of {} is unknown, so room never runs out there": [
            name for name, machine in machines if CPU not in machine.allocatable
        ],
        "allocatable is an estimate for {}": [
            name for name, machine in machines if CPU in machine.allocatable and not machine.measured
        ],
        "the maximum size of {} is unknown, and taken to be no bound": [
            pool.name for pool in inputs.pools if not pool.size.known
        ],
        "the requests of {} are not all known, so others may have less room than is shown": [
            item.meta.name for item in inputs.turn if item.pod.has_gap("resources")
        ],
        "the priority of {} is unknown, and taken to be 0": [
            item.meta.name for item in inputs.turn if item.pod.priority is None
        ],
        "Jobs are taken to run all at once: {}": [item.meta.name for item in inputs.queue if item.is_batch],
        "alternative overlays are packed once, so these are left out: {}": inputs.alternatives,
        "quotas are not applied: {}": [quota.meta.name for quota in files.all(Quota)],
        "there may be more pools: {}": files.inventory.gaps[:1],
        "what seem to be several clusters are packed as one: {}": files.inventory.several_clusters[:1],
        "what could not be read may hold more workloads: {}": [
            item.file for item in files.skipped if item.hides_objects
        ],
    }
    found = [text.replace("{}", listed(dict.fromkeys(names), 3), 1) for text, names in named.items() if names]
    if inputs.autoscaler.expander and not ranked:
        found.append("the priority expander is invalid or matches no pool's name, so it decides nothing")
    return found


class Doubts:
    """Says where the simulator resolved an unknown in the pod's favour, so that no guess looks certain."""

    def __init__(self, inputs: SimulationInput) -> None:
        self._inputs = inputs
        self._unsure = cache(self._why_unsure)

    def of(self, scheduler: Scheduler, before: Checkpoint, workload: Workload) -> tuple[str, ...]:
        nodes = scheduler.cluster.where[workload]
        found = {*self._own(scheduler, workload), *self._moves(scheduler, workload)}
        found.update(self._nodes(scheduler, workload, nodes))
        found.update(self._events(scheduler, [*nodes, *before.where[workload]]))
        return tuple(sorted(found))

    def _own(self, scheduler: Scheduler, workload: Workload) -> Iterator[str]:
        events = scheduler.events
        count = workload.ceiling if events.peak else workload.floor
        if count is None and not workload.is_daemon and workload not in events.scale:
            yield f"its replica count does not resolve, and is taken to be {scheduler.wanted[workload]}"
        if workload.meta.unit.doubt:
            yield "it is rendered without the values of its release"
        if workload.pod.priority is None and (workload in scheduler.preempted or scheduler.waiting(workload)):
            yield f"its PriorityClass {workload.pod.priority_class} is not defined in any file"
        if events.drain_nodes and scheduler.displaced[workload]:
            unresolved = (budget for budget in self._inputs.budgets.get(workload, ()) if not budget.resolved)
            yield from (f"{budget.meta} does not resolve, and may stall the drain" for budget in unresolved)
        if None in self._inputs.ties.get(workload, {}).values():
            yield "a replica's volume is in no one zone or node, and is taken to follow its pod"
        if scheduler.waiting(workload) and not workload.is_daemon:
            yield from self._shortage(scheduler, workload)

    def _shortage(self, scheduler: Scheduler, workload: Workload) -> Iterator[str]:
        reach = self._inputs.filters.reach(workload)
        if selects_zones(self._inputs, workload) or any(tie and tie[0] == ZONE for tie in scheduler.ties(workload)):
            unstated = [fit.node_set.pool for fit in reach if fit.possible and not fit.node_set.shape.label(ZONE).known]
            yield from (f"no file says which zones {pool} is in" for pool in unstated[:1])
        elif max((fit.verdict for fit in reach), default=None) is UNKNOWN:
            yield "no pool is known to take it"

    def _nodes(self, scheduler: Scheduler, workload: Workload, nodes: dict[SimulatedNode, int]) -> Iterator[str]:
        pod, reach = workload.pod, self._inputs.filters.reach(workload)
        keys = {BETA_KEYS.get(term.topology_key, term.topology_key) for term in (*pod.keyed_terms, *pod.anti_affinity)}
        for node in nodes:
            source, pool = node.variant.source, node.pool
            if not reach.on(source).sure & node.bit:
                yield self._unsure(workload, source)
            yield from (f"no file states the {key} of {pool}" for key in keys & node.variant.guessed)
            grown = not source.is_node and not workload.is_daemon and not pool.size.known
            if grown and len(scheduler.cluster.by_pool[pool]) > max(pool.size.minimum, pool.size.desired or 0):
                yield f"the maximum size of {pool} is unknown"

    def _why_unsure(self, workload: Workload, node_set: NodeSet) -> str:
        blockers = blockers_on(node_set, workload, self._inputs.filters.reach(workload))
        why = next((item.message for item in blockers if item.verdict is UNKNOWN), "its machine is not known to suit")
        return f"{node_set} may not take it: {why}"

    def _events(self, scheduler: Scheduler, nodes: list[SimulatedNode]) -> Iterator[str]:
        events = scheduler.events
        for node in nodes if events.lose_zones or events.stockouts else ():
            pool = node.pool
            if events.lose_zones and (ZONE in node.variant.guessed or node.zone is None):
                yield f"no file says which zones {pool} is in"
            if SPOT in events.stockouts and node.capacity_type is None:
                yield f"no file says whether {pool} is spot"
            if SPOT in events.stockouts and len(pool.capacity_types) > 1 and not (pool.karpenter or pool.spill_steps):
                yield f"{pool} mixes spot and on-demand nodes, and may not fall back"
            if set(events.stockouts) - {SPOT} and node in scheduler.added and not node.machine.name:
                yield f"no file says which machine type {pool} uses"

    def _moves(self, scheduler: Scheduler, workload: Workload) -> Iterator[str]:
        arrivals = scheduler.arrivals.get(workload, {})
        moves = [(item.origin, node) for node, items in arrivals.items() for item in items if item.origin]
        if any(origin.zone != node.zone for origin, node in moves) and may_be_zonal(self._inputs.graph, workload):
            yield "a pod changes zone, and no file says whether its volume can follow"
        if held_by_lost_zone(scheduler, workload) and any(
            node.pool.karpenter and node in scheduler.added for _, node in moves
        ):
            yield "Karpenter may go on counting the lost zone for its topology spread, and add no node"


def held_by_lost_zone(scheduler: Scheduler, workload: Workload) -> str | None:
    """The lost Nodes are taken to be deleted. Until they are, their zone is an empty domain."""
    lost = scheduler.events.lose_zones
    origins = (item.origin for items in scheduler.arrivals.get(workload, {}).values() for item in items)
    if not lost or not any(origin and origin.zone in lost for origin in origins):
        return None
    in_zone: Counter[str | None] = Counter()
    for node, count in scheduler.cluster.where[workload].items():
        in_zone[node.zone] += count
    for spread in workload.pod.hard_spreads:
        over_zones = BETA_KEYS.get(spread.topology_key, spread.topology_key) == ZONE
        if over_zones and not spread.honours_taints and max(in_zone.values()) > spread.max_skew:
            held = sum(max(0, count - spread.max_skew) for count in in_zone.values())
            pods = counted(min(held, scheduler.displaced[workload]), "pod")
            return f"without nodeTaintsPolicy: Honor, its spread keeps {pods} Pending until the lost Nodes are deleted"
    return None
