"""Reads each workload's outcome from a cluster in which scheduling has finished."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from functools import cache
from typing import NamedTuple

from podfit.model.labels.keys import SPOT
from podfit.model.workloads import Workload
from podfit.simulation.cluster.nodes import SimulatedNode, Variant
from podfit.simulation.cluster.state import Checkpoint
from podfit.simulation.events import Events
from podfit.simulation.rehearsal import replicas_of
from podfit.simulation.results.outcome import Landing, Place, Status, WorkloadOutcome
from podfit.simulation.results.reasons import reasons_for
from podfit.simulation.results.unknowns import Doubts, held_by_lost_zone
from podfit.simulation.scheduling.scheduler import How, Scheduler
from podfit.simulation.scheduling.scoring import preferred


class _Move(NamedTuple):
    place: Place
    how: How
    onto_spot: bool
    other_zone: bool
    other_region: bool


class OutcomeReader:
    def __init__(self, packer: Scheduler, before: Checkpoint) -> None:
        """`packer` has just packed the cluster."""
        cluster = packer.cluster
        self._cluster, self._inputs, self._before = cluster, cluster.inputs, before
        self._missing = {item: packer.wanted[item] - cluster.running[item] for item in packer.wanted}
        self._missing |= {item: packer.waiting(item) for item in cluster.inputs.daemons}
        self._doubts = Doubts(cluster.inputs)
        self._doubts_before = {item: set(self._doubts.of(packer, before, item)) for item in cluster.inputs.turn}
        self._workloads = sorted(cluster.inputs.turn, key=lambda workload: workload.meta.id.sort_key)
        self._place = cache(self._place_of)
        self._best: dict[Hashable, int] = {}
        self._shares_before = {item: self._shares(item, before.where[item]) for item in self._workloads}

    def read(self, scheduler: Scheduler, explain: Collection[Workload] | None) -> tuple[WorkloadOutcome, ...]:
        """Reasons are worked out for those that lack pods and those in `explain`; with None, for none."""
        return tuple(self._outcome(scheduler, workload, explain) for workload in self._workloads)

    def _outcome(
        self, scheduler: Scheduler, workload: Workload, explain: Collection[Workload] | None
    ) -> WorkloadOutcome:
        events, where = scheduler.events, self._cluster.where[workload]
        running, pending = self._cluster.running[workload], scheduler.waiting(workload)
        wanted = running + pending if workload.is_daemon else scheduler.wanted[workload]
        placeholder = workload in self._inputs.placeholders
        floor = (
            0 if placeholder else wanted if workload.is_daemon else replicas_of(workload, Events(scale=events.scale))
        )
        doubts = self._doubts.of(scheduler, self._before, workload)
        status: Status = "degraded" if running < wanted else "unknown" if doubts else "survives"
        if running < floor:
            status = "short" if self._is_worse(scheduler, workload, floor - running) else "already-short"
        explained = explain is not None and (running < wanted or workload in explain)
        before = self._shares_before[workload]
        return WorkloadOutcome(
            workload,
            status,
            placeholder,
            floor,
            wanted,
            pending,
            before,
            before if where == self._before.where[workload] else self._shares(workload, where),
            scheduler.displaced[workload],
            dict(scheduler.preempted.get(workload, {})),
            self._landings(scheduler, workload),
            () if workload.is_daemon or explain is None else tuple(self._inputs.spill.growing(workload)),
            reasons_for(scheduler, workload) if explained else (),
            doubts,
            self._doubts_before[workload].issuperset(doubts),
            tuple(filter(None, [held_by_lost_zone(scheduler, workload)])),
        )

    def _is_worse(self, scheduler: Scheduler, workload: Workload, missing: int) -> bool:
        """With no events, the packing itself is what is asked about."""
        if not scheduler.events or not self._missing[workload]:
            return True
        return workload in scheduler.preempted if workload.is_daemon else missing > self._missing[workload]

    def _shares(self, workload: Workload, where: Mapping[SimulatedNode, int]) -> dict[Place, int]:
        shares: Counter[Place] = Counter()
        for node, count in where.items():
            shares[self._place(workload, node.variant)] += count
        return dict(sorted(shares.items(), key=lambda item: _order(item[0])))

    def _place_of(self, workload: Workload, variant: Variant) -> Place:
        first = workload.is_daemon or self._is_first_choice(workload, variant)
        return Place(variant.node_set.pool, variant.capacity_type, variant.zone, first)

    def _is_first_choice(self, workload: Workload, variant: Variant) -> bool:
        """Where it prefers to be, or else where its first new node would be."""
        pod, reach = workload.pod, self._inputs.filters.reach(workload)
        if pod.preferences:
            key = (reach, pod.preferences)
            if key not in self._best:
                self._best[key] = max((preferred(pod, fit.node_set.shape) for fit in reach if fit.possible), default=0)
            if self._best[key]:
                return self._best[key] <= preferred(pod, variant.node_set.shape)
        ranks = [
            choice.rank
            for choice in self._inputs.spill.order(workload)
            if choice.pool is variant.node_set.pool and variant.capacity_type in (None, choice.capacity_type)
        ]
        return min(ranks, default=1) == 1

    def _landings(self, scheduler: Scheduler, workload: Workload) -> tuple[Landing, ...]:
        moves: dict[_Move, list[SimulatedNode]] = defaultdict(list)
        for node, arrivals in scheduler.arrivals.get(workload, {}).items():
            place = self._place(workload, node.variant)
            was_on_spot = any(item.capacity_type == SPOT for item in self._shares_before[workload])
            for arrival in arrivals:
                origin = arrival.origin
                onto_spot = node.capacity_type == SPOT and not (origin.capacity_type == SPOT if origin else was_on_spot)
                zones, regions = ((origin.zone, node.zone), (origin.region, node.region)) if origin else ((), ())
                crossings = (all(pair) and len(set(pair)) > 1 for pair in (zones, regions))
                moves[_Move(place, arrival.how, onto_spot, *crossings)].append(node)
        return tuple(
            Landing(*move, len(nodes), tuple(node.name for node in sorted(set(nodes), key=lambda node: node.number)))
            for move, nodes in sorted(
                moves.items(), key=lambda item: (item[0].how == "new-node", _order(item[0].place), item[0][1:])
            )
        )


def _order(place: Place) -> tuple[bool, str, str, str]:
    return not place.first_choice, place.pool.name, place.capacity_type or "", place.zone or ""
