"""The order in which pools and capacity types are tried when a pod needs a new node."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Literal
from weakref import WeakKeyDictionary

from podfit.model.labels.keys import KARPENTER_CAPACITY_TYPE, ON_DEMAND, RESERVED, SPOT, SPOT_VALUES
from podfit.model.labels.taints import PREFER_NO_SCHEDULE
from podfit.model.labels.values import ValueSet
from podfit.model.location import Ref
from podfit.model.pods import Pod
from podfit.model.pools import Pool, SpillStep
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause, match_any
from podfit.placement.filters.reach import Filters, Fit
from podfit.placement.filters.taint_toleration import tolerates
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
from podfit.simulation.autoscaling.autoscaler import ClusterAutoscaler

Basis = Literal["compute-class", "preference", "weight", "expander", "least-waste"]
CAPACITY_ORDER = (RESERVED, SPOT, ON_DEMAND)
"""As Karpenter buys them."""
_COMPUTE_CLASS = "cloud.google.com/compute-class"


@dataclass(frozen=True)
class SpillChoice:
    node_set: NodeSet
    capacity_type: str | None
    """None if unknown."""
    basis: Basis
    value: int | None
    """The step's number, the preference's or the pool's weight, or the expander's priority."""
    ref: Ref
    """Where that is set, or would be."""
    machines: int
    """A mask over the node set's machines."""
    clauses: tuple[Clause, ...]
    """What the new node's labels are chosen to meet, best first."""
    rank: int = 0
    """From 1. Choices of one rank are tied: the cluster autoscaler takes the one that wastes least."""

    @property
    def pool(self) -> Pool:
        return self.node_set.pool

    @property
    def why(self) -> str:
        return {
            "compute-class": f"ComputeClass priority {self.value}",
            "preference": f"preferred affinity of weight {self.value}",
            "weight": f"weight {self.value}",
            "expander": "no expander priority" if self.value is None else f"expander priority {self.value}",
            "least-waste": "least waste",
        }[self.basis]

    def __str__(self) -> str:
        return f"{self.pool.name} ({self.capacity_type})" if self.capacity_type else self.pool.name


_Keyed = tuple[tuple[int, ...], SpillChoice]


class Spill:
    """Workloads with the same constraints share one answer."""

    def __init__(self, filters: Filters, pools: Sequence[Pool], autoscaler: ClusterAutoscaler) -> None:
        self._filters, self._autoscaler = filters, autoscaler
        self._by_name = {pool: index for index, pool in enumerate(sorted(pools, key=lambda pool: pool.meta.name))}
        self._orders: dict[Hashable, list[SpillChoice]] = {}
        self.shape = cache(_bought_as)

    def order(self, workload: Workload) -> list[SpillChoice]:
        """With the pools of a fixed size too."""
        reach, pod = self._filters.reach(workload), workload.pod
        key = (reach, workload if pod.preferences else None)
        if key not in self._orders:
            fits = [fit for fit in reach if fit.possible and not fit.node_set.is_node]
            keyed = sorted(self._choices(pod, reach.selection.clauses, fits), key=lambda item: item[0])
            ties = enumerate(groupby(keyed, key=lambda item: item[0]), 1)
            self._orders[key] = [replace(choice, rank=rank) for rank, (_, tied) in ties for _, choice in tied]
        return self._orders[key]

    def growing(self, workload: Workload) -> list[SpillChoice]:
        return [choice for choice in self.order(workload) if not choice.pool.size.is_fixed]

    def _choices(self, pod: Pod, clauses: tuple[Clause, ...], fits: Sequence[Fit]) -> Iterator[_Keyed]:
        offers = [
            SpillChoice(fit.node_set, capacity_type, "least-waste", None, fit.node_set.pool.ref, machines, clauses)
            for fit in fits
            for capacity_type in capacity_types(fit.node_set.pool)
            if (machines := fit.possible & match_any(clauses, self.shape(fit.node_set, capacity_type)).possible)
        ]
        stepped: set[Pool] = set()
        for owner in dict.fromkeys(offer.pool for offer in offers if offer.pool.spill_steps):
            for number, step in enumerate(owner.spill_steps, 1):
                for offer in _for_step(owner, step, offers):
                    stepped.add(offer.pool)
                    # GKE grows the pools that there are before it creates one.
                    key = (0, number, offer.pool is owner)
                    yield key, replace(offer, basis="compute-class", value=number, ref=step.ref)
        for offer in offers:
            if offer.pool.karpenter:
                yield self._for_karpenter(pod, offer, offer.pool.karpenter.weight)
            elif offer.pool not in stepped and not offer.pool.spill_steps:
                yield self._for_autoscaler(offer)

    def _for_karpenter(self, pod: Pod, offer: SpillChoice, weight: int) -> _Keyed:
        """Karpenter tries a pod's first term and heaviest preference first, and relaxes PreferNoSchedule last."""
        pool, shape = offer.pool, self.shape(offer.node_set, offer.capacity_type)
        offer = replace(offer, basis="weight", value=weight, ref=pool.meta.ref.child("spec", "weight"))
        term = next(index for index, item in enumerate(offer.clauses) if item.match(shape).possible & offer.machines)
        preferred = 0
        for preference in sorted(pod.preferences, key=lambda item: -item.weight):
            both = Clause(offer.clauses[term].requirements + preference.term.requirements)
            if preference.term.requirements and both.match(shape).possible & offer.machines:
                preferred, clauses = preference.weight, (both, *offer.clauses)
                offer = replace(offer, basis="preference", value=preferred, ref=preference.term.ref, clauses=clauses)
                break
        bought = CAPACITY_ORDER.index(offer.capacity_type) if offer.capacity_type else 0
        # Of two pools with one weight, it takes the later name.
        return (1, soft_taints(pod, shape) > 0, -preferred, term, -weight, -self._by_name[pool], bought), offer

    def _for_autoscaler(self, offer: SpillChoice) -> _Keyed:
        if self._autoscaler.expander is None:
            return (2, 0), offer
        priority = self._autoscaler.priority(offer.pool)
        choice = replace(offer, basis="expander", value=priority, ref=self._autoscaler.expander_ref)
        return (2, 1 if priority is None else -priority), choice


_spills: WeakKeyDictionary[Graph, Spill] = WeakKeyDictionary()


def spill_order(graph: Graph, workload: Workload) -> list[SpillChoice]:
    """The pools that can grow for it, first choice first: ComputeClasses, then Karpenter, then node groups."""
    if workload.is_daemon or not graph.is_judged(workload):
        return []
    if graph not in _spills:
        _spills[graph] = Spill(graph.filters, graph.pools, ClusterAutoscaler(graph.cluster))
    return _spills[graph].growing(workload)


def capacity_types(pool: Pool) -> list[str | None]:
    return [name for name in CAPACITY_ORDER if name in pool.capacity_types] or [None]


def soft_taints(pod: Pod, shape: Pool) -> int:
    """How many PreferNoSchedule taints the pod does not tolerate."""
    return sum(taint.effect == PREFER_NO_SCHEDULE and tolerates(pod, taint) is NO for taint in shape.taints)


def _bought_as(node_set: NodeSet, capacity_type: str | None) -> Pool:
    """With the labels that the pool's nodes of this capacity type have."""
    shape = node_set.shape
    if capacity_type is None or len(shape.capacity_types) < 2:
        return shape
    labels = dict(shape.labels)
    for key in SPOT_VALUES.keys() & labels.keys():
        spot = frozenset(SPOT_VALUES[key])
        wanted = ValueSet(spot) if capacity_type == SPOT else ValueSet(spot, complement=True, absent=True)
        if values := labels[key].values & (ValueSet.of(capacity_type) if key == KARPENTER_CAPACITY_TYPE else wanted):
            labels[key] = replace(labels[key], values=values)
    return replace(shape, labels=labels, capacity_types=frozenset((capacity_type,)))


def _for_step(owner: Pool, step: SpillStep, offers: Sequence[SpillChoice]) -> Iterator[SpillChoice]:
    """The pools that a ComputeClass's priority names or describes, and the one that GKE would create for it."""
    if step.pools:
        named = [offer for offer in offers if offer.pool.meta.name in step.pools and offer.pool is not owner]
        own = (replace(offer, machines=offer.machines & step.machines) for offer in offers if offer.pool is owner)
        yield from named or (offer for offer in own if offer.machines)
        return
    names = {machine.name for machine in owner.machines.pick(step.machines)}
    for offer in offers:
        if offer.capacity_type not in (None, step.capacity_type):
            continue
        if offer.pool is owner:
            if offer.machines & step.machines:
                yield replace(offer, machines=offer.machines & step.machines, capacity_type=step.capacity_type)
        elif offer.pool.label(_COMPUTE_CLASS).values.single == owner.meta.name and any(
            machine.name in names for machine in offer.node_set.shape.machines.pick(offer.machines)
        ):
            yield offer
