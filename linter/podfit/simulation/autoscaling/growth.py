"""Adds nodes as the autoscalers would, within each pool's bounds and what the events leave."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from podfit.model.labels.keys import BETA_KEYS, SPOT
from podfit.model.labels.taints import PREFER_NO_SCHEDULE
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import bits
from podfit.model.pools import Pool
from podfit.model.quantity import format_resources
from podfit.model.reporting.wording import counted
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.autoscaling.launches import Launches
from podfit.placement.filters.reach import topology_keys
from podfit.placement.filters.taint_toleration import tolerates
from podfit.placement.node_sets import NodeSet
from podfit.simulation.autoscaling.sizing import cheapest, sized_for, waste
from podfit.simulation.autoscaling.spill import SpillChoice, capacity_types, soft_taints
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode, Variant, own_name
from podfit.simulation.cluster.state import SimulatedCluster
from podfit.simulation.events import Events


@dataclass(frozen=True)
class Closed:
    """Why a pool adds no node."""

    why: str
    ref: Ref = NOWHERE


@dataclass(frozen=True)
class Demand:
    workload: Workload
    pods: int
    in_zone: Mapping[str | None, int]
    """Its pods that already run."""
    zone_ok: Callable[[str | None], bool]
    others: Callable[[SpillChoice], Iterable[tuple[Workload, int]]]
    """The other Pending pods that would ask for the same kind of node."""


def start(cluster: SimulatedCluster) -> None:
    """Adds the known Nodes, and fills each pool to its minimum. A pool with no known Node gets its desired size."""
    for node_set in cluster.inputs.node_sets:
        if node_set.is_node:
            cluster.add(cluster.factory.known(node_set))
            continue
        pool, machines = node_set.pool, node_set.shape.machines
        size, offered = pool.size, capacity_types(pool)
        wanted = size.minimum if pool.nodes else max(size.minimum, size.desired or 0)
        wanted = wanted if size.maximum is None else min(wanted, size.maximum)
        for turn in range(len(pool.nodes), wanted if machines.all else 0):
            variant = cluster.factory.nth(node_set, offered[turn % len(offered)], turn)
            index = cheapest(machines, machines.all) if pool.karpenter else 0
            name = own_name(variant)
            taken = name is None or any(node.name == name for node in cluster.by_pool[pool])
            cluster.add(cluster.factory.build(cluster.next_name(pool) if taken else str(name), variant, index))


class Growth:
    def __init__(self, cluster: SimulatedCluster, events: Events) -> None:
        self._cluster, self._inputs, self._events = cluster, cluster.inputs, events
        self._stocked = cache(self._in_stock)
        self._launches = Launches(cluster.inputs.filters)

    def launch(self, demand: Demand, *, karpenter_only: bool = False) -> SimulatedNode | None:
        """A new node that takes one of the pods."""
        workload, cluster = demand.workload, self._cluster
        for choice, mask in self._open_choices(workload, demand.pods):
            if karpenter_only and not choice.pool.karpenter:
                return None
            for variant, machines in self.variants(workload, choice, mask, demand.in_zone):
                if demand.zone_ok(variant.zone):
                    index = self._machine(demand, choice, variant, machines)
                    node = cluster.factory.build(
                        cluster.next_name(choice.pool), variant, index, self._events.taints_on(choice.pool)
                    )
                    if cluster.add(node, workload):
                        return node
        return None

    def first_choice(self, workload: Workload) -> SpillChoice | None:
        return next((choice for choice, _ in self._open_choices(workload, 1)), None)

    def supply(self, workload: Workload, choice: SpillChoice) -> int | Closed:
        """The machines that can be had."""
        pool, cluster = choice.pool, self._cluster
        if pool in self._events.lose_pools:
            return Closed("it is lost")
        for taint in self._events.taints_on(pool):
            if taint.effect != PREFER_NO_SCHEDULE and tolerates(workload.pod, taint) is NO:
                return Closed(f"the pod does not tolerate its new taint {taint}", taint.ref)
        if closed := self._at_its_size(pool) or self._refused_by_autoscaler(workload, choice):
            return closed
        if choice.capacity_type == SPOT and SPOT in self._events.stockouts:
            return Closed("spot is out of stock")
        mask = choice.machines & self._stocked(choice.node_set)
        if not mask:
            return Closed("each machine type that holds the pod is out of stock", pool.machines_ref)
        if pool.karpenter and pool.karpenter.limits:
            limits = pool.karpenter.limits_left({})
            left = {name: limit - cluster.capacity[pool][name] for name, limit in limits.items()}
            mask &= replace(choice.node_set, limits=left).affordable(1)
            why = "its limits ({}) leave room for no more such nodes"
            return mask or Closed(why.format(format_resources(pool.karpenter.limits)), pool.karpenter.limits_ref)
        return mask

    def _at_its_size(self, pool: Pool) -> Closed | None:
        size, nodes = pool.size, len(self._cluster.by_pool[pool])
        maximum = size.maximum
        if maximum and size.per_zone and (zones := pool.zones):
            # The other zones cannot use a lost zone's share.
            maximum = maximum * len(set(zones).difference(self._events.lose_zones)) // len(zones)
        if maximum is not None and nodes >= maximum:
            return Closed(f"it is at its maximum of {counted(maximum, 'node')}", size.ref)
        if size.is_fixed and not (pool.auto_scaling_group or pool.karpenter):
            return Closed("its size is fixed, and nothing replaces a node", size.ref)
        if (total := pool.max_nodes_total) and nodes >= size.minimum and len(self._cluster.nodes) >= total[0]:
            return Closed(f"the cluster autoscaler stops at {counted(total[0], 'node')} in the whole cluster", total[1])
        return None

    def _is_zone_full(self, pool: Pool, zone: str | None) -> bool:
        maximum, zones = pool.size.maximum, pool.zones
        if not (pool.size.per_zone and maximum and zones):
            return False
        return self._cluster.by_zone[pool, zone] >= maximum // len(zones)

    def _refused_by_autoscaler(self, workload: Workload, choice: SpillChoice) -> Closed | None:
        pool, cutoff = choice.pool, self._inputs.autoscaler.cutoff
        if not pool.karpenter and not pool.size.is_fixed and priority(workload) < cutoff:
            why = f"the cluster autoscaler adds no node for priority {priority(workload)}, below its cutoff of {cutoff}"
            return Closed(why, workload.pod.ref.child("priorityClassName"))
        limit = self._launches.limit(workload, choice.node_set)
        return Closed(limit.reason, limit.other) if limit and self._cluster.running[workload] >= limit.pods else None

    def variants(
        self, workload: Workload, choice: SpillChoice, mask: int, in_zone: Mapping[str | None, int]
    ) -> Iterator[tuple[Variant, int]]:
        """Each with the machines that suit. The zone with fewest of its pods comes first, then with fewest nodes."""
        cluster, pool = self._cluster, choice.pool
        varied = tuple(BETA_KEYS.get(key, key) for key in topology_keys(workload.pod))
        for clause in choice.clauses:
            variants = cluster.factory.variants(choice.node_set, choice.capacity_type, clause, varied)
            for variant in sorted(
                variants, key=lambda item: (in_zone.get(item.zone, 0), cluster.by_zone[pool, item.zone])
            ):
                if variant.zone not in self._events.lose_zones and not self._is_zone_full(pool, variant.zone):
                    rooms = self._inputs.filters.rooms(variant.node_set, workload)
                    holding = sum(room.holding(workload.pod.requests).possible for room in rooms)
                    if machines := mask & holding & clause.match(variant.node_set.shape).possible:
                        yield variant, machines

    def _open_choices(self, workload: Workload, pods: int) -> Iterator[tuple[SpillChoice, int]]:
        def by_waste(item: tuple[SpillChoice, int]) -> tuple[float, int]:
            choice, mask = item
            machine = next(choice.node_set.shape.machines.pick(mask))
            return round(waste(machine, workload.pod.requests, pods), 6), len(self._cluster.by_pool[choice.pool])

        order = self._inputs.spill.order(workload)
        if self._events.taints:
            order = sorted(order, key=lambda choice: self._is_shunned(workload, choice))
        for _, tied in groupby(order, key=lambda choice: choice.rank):
            supplies = [(choice, mask) for choice in tied if isinstance(mask := self.supply(workload, choice), int)]
            yield from sorted(supplies, key=by_waste) if len(supplies) > 1 else supplies

    def _is_shunned(self, workload: Workload, choice: SpillChoice) -> bool:
        """Karpenter tries a pool with a PreferNoSchedule taint last."""
        node_set = self._cluster.factory.tainted(choice.node_set, self._events.taints_on(choice.pool))
        return bool(choice.pool.karpenter and soft_taints(workload.pod, node_set.shape))

    def _machine(self, demand: Demand, choice: SpillChoice, variant: Variant, mask: int) -> int:
        """A node group makes the first of its types. Karpenter and GKE size a node for the pods that wait."""
        if not (choice.pool.karpenter or choice.pool.spill_steps) or mask.bit_count() == 1:
            return next(bits(mask))
        batch = (item for part in ([(demand.workload, demand.pods)], demand.others(choice)) for item in part)
        return cheapest(variant.node_set.shape.machines, sized_for(self._cluster, variant, mask, batch))

    def _in_stock(self, node_set: NodeSet) -> int:
        types, gone = node_set.shape.machines.types, self._events.stockouts
        return ~sum(1 << index for index, machine in enumerate(types) if machine.name in gone)
