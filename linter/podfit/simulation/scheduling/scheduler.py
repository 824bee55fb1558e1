"""Finds nodes for Pending pods: free room first, then by preemption, then on new nodes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from podfit.model.labels.keys import BETA_KEYS, ZONE
from podfit.model.workloads import Workload
from podfit.simulation.autoscaling.growth import Demand, Growth
from podfit.simulation.autoscaling.spill import SpillChoice
from podfit.simulation.cluster.budgets import Budgets
from podfit.simulation.cluster.disks import Tie, tying_key
from podfit.simulation.cluster.inputs import is_bare
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import MOST_PODS, SimulatedCluster, TooLargeError
from podfit.simulation.events import Events
from podfit.simulation.scheduling.preemption import Candidate, Preemptor, may_preempt
from podfit.simulation.scheduling.scoring import Picker, Tiers

How = Literal["free-room", "placeholder", "preemption", "new-node"]
Origins = Counter[SimulatedNode | None]
"""Pending pods by the node that they come from. A new replica comes from None."""


@dataclass(frozen=True)
class Arrival:
    origin: SimulatedNode | None
    how: How


class Scheduler:
    def __init__(
        self, fleet: SimulatedCluster, events: Events, wanted: Mapping[Workload, int], tick: Callable[[], None]
    ) -> None:
        self.fleet, self.cast, self.events, self._tick = fleet, fleet.cast, events, tick
        self.wanted = wanted
        self.growth, self.budgets = Growth(fleet, events), Budgets(fleet, wanted)
        self.pending: dict[Workload, dict[Tie, Origins]] = defaultdict(lambda: defaultdict(Counter))
        self.arrivals: dict[Workload, dict[SimulatedNode, list[Arrival]]] = defaultdict(lambda: defaultdict(list))
        self.displaced: Counter[Workload] = Counter()
        self.preempted: dict[Workload, Counter[Workload]] = defaultdict(Counter)
        """For each victim, how many of its pods each other workload took."""
        self.added: set[SimulatedNode] = set()
        self._lacking = [gap for host in fleet.hosts for gap in self._gaps(host)]
        self._lent: dict[SimulatedNode, Counter[str]] = defaultdict(Counter)
        self._tiers: dict[Hashable, Tiers] = {}
        self._moves = 0

    def waiting(self, workload: Workload) -> int:
        if workload.is_daemon:
            return sum(daemon is workload for daemon, _ in self._still_lacking())
        return sum(origins.total() for origins in self.pending[workload].values()) if workload in self.pending else 0

    def ask_for(self, workload: Workload) -> None:
        """Makes the pods that it lacks. Those of a StatefulSet's replicas that have a volume are tied to it."""
        lacking = self.wanted[workload] - self.fleet.running[workload]
        ties = Counter(tie for nth, tie in self.cast.ties.get(workload, {}).items() if nth < self.wanted[workload])
        for tie in filter(None, ties):
            there = sum(pods for host, pods in self.fleet.where[workload].items() if _holds(host, tie))
            if (pods := min(lacking, ties[tie] - there)) > 0:
                self.pending[workload][tie][None] += pods
                lacking -= pods
        if lacking > 0:
            self.pending[workload][None][None] += lacking

    def ties(self, workload: Workload) -> list[Tie]:
        """Those of its Pending pods. Pods that have a volume come before new replicas."""
        ties = (tie for tie, origins in self.pending.get(workload, {}).items() if origins)
        return sorted(ties, key=lambda tie: tie is None)

    def evict(self, workload: Workload, host: SimulatedNode, by: Workload | None = None) -> None:
        """Takes one pod off. Its controller makes another."""
        self.fleet.place(workload, host, -1)
        arrived = self.arrivals[workload][host]
        origin = arrived.pop().origin if arrived else host
        if by is not None:
            self.preempted[workload][by] += 1
        if workload.is_daemon:
            self._lacking.append((workload, host))
            return
        self.displaced[workload] += origin is host
        if not is_bare(workload):
            self.pending[workload][self._tie_to(workload, host)][origin] += 1

    def _tie_to(self, workload: Workload, host: SimulatedNode) -> Tie:
        key = tying_key(self.cast.graph.directory, workload)
        own = (tie for tie in self.cast.ties.get(workload, {}).values() if tie and _holds(host, tie))
        return next(own, (key, host.domain(key)) if key else None)

    def settle(self, *, preempting: bool = True) -> None:
        """Until nothing more can be done. The scheduler acts in seconds and a node takes minutes, so it goes first."""
        moves = -1
        while moves != self._moves:
            moves = self._moves
            self._restore_daemons(preempting)
            for workload, tie, origins in self._queue():
                self._use_room(workload, tie, origins, preempting)
            if moves == self._moves:
                self._grow()

    def picker(self, workload: Workload, hosts: list[SimulatedNode]) -> Picker:
        key = (workload.pod.preferences, workload.pod.tolerations)
        if key not in self._tiers:
            self._tiers[key] = Tiers(workload.pod)
        return Picker(self.fleet, workload, self._tiers[key], hosts)

    def hosts_for(self, workload: Workload, tie: Tie) -> list[SimulatedNode]:
        hosts = self.fleet.suiting(workload)
        return hosts if tie is None else [host for host in hosts if _holds(host, tie)]

    def _queue(self) -> Iterator[tuple[Workload, Tie, Origins]]:
        for workload in self.cast.queue:
            for tie in self.ties(workload) if workload in self.pending else ():
                self._tick()
                yield workload, tie, self.pending[workload][tie]
                if workload.starts_in_order and self.pending[workload][tie]:
                    break

    def _use_room(self, workload: Workload, tie: Tie, origins: Origins, preempting: bool) -> None:
        hosts = self.hosts_for(workload, tie)
        picker, preemptor = self.picker(workload, hosts), None
        while origins:
            host, victims = picker.take(), []
            if host is None:
                if not (preempting and may_preempt(workload)):
                    return
                preemptor = preemptor or Preemptor(self.fleet, self.budgets, workload, hosts)
                if (candidate := preemptor.choose()) is None:
                    return
                host, victims = candidate.host, self._preempt(workload, candidate)
            self._land(workload, host, origins, victims)
            picker.placed(host)

    def _grow(self) -> None:
        batches = _Batches(self)
        for workload, tie, origins in self._queue():
            self._use_new_nodes(workload, tie, origins, batches)

    def _use_new_nodes(self, workload: Workload, tie: Tie, origins: Origins, batches: "_Batches") -> None:
        hosts = self.hosts_for(workload, tie)
        picker = self.picker(workload, hosts)

        def demand(zone_ok: Callable[[str | None], bool]) -> Demand:
            return Demand(workload, origins.total(), picker.in_zone, zone_ok, batches.after(workload))

        if tie is None and spreads_over_zones(workload):
            # Karpenter spreads over every zone that it could use, not only over those that have nodes.
            used = {host.zone for host in hosts}
            while origins and (host := self._launch(demand(lambda zone: zone not in used), karpenter_only=True)):
                used.add(host.zone)
                self._land(workload, host, origins, [])
                picker.placed(host)
        while origins and (host := picker.take() or self._launch(demand(lambda zone: tie in (None, (ZONE, zone))))):
            self._land(workload, host, origins, [])
            picker.placed(host)

    def _launch(self, demand: Demand, *, karpenter_only: bool = False) -> SimulatedNode | None:
        host = self.growth.launch(demand, karpenter_only=karpenter_only)
        if host is not None:
            self.added.add(host)
            self._lacking += self._gaps(host)
            self._tick()
        return host

    def _preempt(self, workload: Workload, candidate: Candidate) -> list[Workload]:
        for victim in candidate.victims:
            self.evict(victim, candidate.host, workload)
            if victim in self.cast.placeholders:
                self._lent[candidate.host].update(victim.pod.requests)
        return candidate.victims

    def _land(self, workload: Workload, host: SimulatedNode, origins: Origins, victims: list[Workload]) -> None:
        if self.fleet.pods >= MOST_PODS:
            raise TooLargeError(f"{MOST_PODS:,} pods", workload)
        origin = next(iter(origins))
        origins[origin] -= 1
        if not origins[origin]:
            del origins[origin]
        self.fleet.place(workload, host)
        self.arrivals[workload][host].append(Arrival(origin, self._how(workload, host, victims)))
        self._moves += 1

    def _how(self, workload: Workload, host: SimulatedNode, victims: list[Workload]) -> How:
        if host in self.added:
            return "new-node"
        if not self.cast.placeholders.issuperset(victims):
            return "preemption"
        # One large placeholder makes room for several pods.
        lent = self._lent.get(host, Counter()) if workload not in self.cast.placeholders else Counter()
        borrows = any(host.free.get(name, amount) < amount for name, amount in lent.items())
        return "placeholder" if victims or borrows else "free-room"

    def _gaps(self, host: SimulatedNode) -> list[tuple[Workload, SimulatedNode]]:
        return [(daemon, host) for daemon in self.fleet.daemons_of(host) if host not in self.fleet.where[daemon]]

    def _still_lacking(self) -> list[tuple[Workload, SimulatedNode]]:
        present = set(self.fleet.hosts) if self._lacking else ()
        return [gap for gap in dict.fromkeys(self._lacking) if gap[1] in present and gap in self._gaps(gap[1])]

    def _restore_daemons(self, preempting: bool) -> None:
        self._lacking = self._still_lacking()
        for daemon, host in list(self._lacking):
            fits = self.fleet.board.accepts(self.fleet.kinds[daemon], host)
            may = preempting and may_preempt(daemon) and not fits
            candidate = Preemptor(self.fleet, self.budgets, daemon, [host]).choose() if may else None
            if candidate:
                self._preempt(daemon, candidate)
            if fits or candidate:
                self.fleet.place(daemon, host)
                self._moves += 1


def _holds(host: SimulatedNode, tie: tuple[str, str | None]) -> bool:
    return (host.zone if tie[0] == ZONE else host.domain(tie[0])) == tie[1]


def spreads_over_zones(workload: Workload) -> bool:
    return any(BETA_KEYS.get(item.topology_key, item.topology_key) == ZONE for item in workload.pod.spreads)


class _Batches:
    """The Pending pods, by the kind of node that each would ask for first."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._by_choice: dict[Hashable, list[Workload]] | None = None

    def after(self, workload: Workload) -> Callable[[SpillChoice], Iterator[tuple[Workload, int]]]:
        def batch(choice: SpillChoice) -> Iterator[tuple[Workload, int]]:
            turn = self._scheduler.cast.turn
            later = (
                item
                for item in self._grouped().get((choice.node_set, choice.capacity_type), ())
                if turn[item] > turn[workload]
            )
            return ((item, pods) for item in later if (pods := self._scheduler.waiting(item)))

        return batch

    def _grouped(self) -> dict[Hashable, list[Workload]]:
        if self._by_choice is None:
            self._by_choice = {}
            for item in self._scheduler.cast.queue:
                if self._scheduler.waiting(item) and (choice := self._scheduler.growth.first_choice(item)):
                    self._by_choice.setdefault((choice.node_set, choice.capacity_type), []).append(item)
        return self._by_choice
