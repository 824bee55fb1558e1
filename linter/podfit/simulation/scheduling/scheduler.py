"""Finds nodes for Pending pods: free room first, then by preemption, then on new nodes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from podfit.model.labels.keys import BETA_KEYS, ZONE
from podfit.model.workloads import Workload
from podfit.placement.disruption.budgets import is_bare
from podfit.simulation.autoscaling.growth import Demand, Growth
from podfit.simulation.autoscaling.spill import SpillChoice
from podfit.simulation.cluster.budgets import Budgets
from podfit.simulation.cluster.disks import VolumeTie, tying_key
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import MOST_PODS, SimulatedCluster, TooLargeError
from podfit.simulation.events import Events
from podfit.simulation.scheduling.preemption import Candidate, Preemptor, may_preempt
from podfit.simulation.scheduling.scoring import NodePicker, NodeScores, dislike

How = Literal["free-room", "placeholder", "preemption", "new-node"]
Origins = Counter[SimulatedNode | None]
"""Pending pods by the node that they come from. A new replica comes from None."""
_Batches = dict[Hashable, list[Workload]]


@dataclass(frozen=True)
class Arrival:
    origin: SimulatedNode | None
    how: How


class Scheduler:
    def __init__(
        self, cluster: SimulatedCluster, events: Events, wanted: Mapping[Workload, int], tick: Callable[[], None]
    ) -> None:
        self.cluster, self.inputs, self.events, self._tick = cluster, cluster.inputs, events, tick
        self.wanted = wanted
        self.growth, self.budgets = Growth(cluster, events), Budgets(cluster, wanted)
        self.pending: dict[Workload, dict[VolumeTie, Origins]] = defaultdict(lambda: defaultdict(Counter))
        self.arrivals: dict[Workload, dict[SimulatedNode, list[Arrival]]] = defaultdict(lambda: defaultdict(list))
        self.displaced: Counter[Workload] = Counter()
        self.preempted: dict[Workload, Counter[Workload]] = defaultdict(Counter)
        """For each victim, how many of its pods each other workload took."""
        self.added: set[SimulatedNode] = set()
        self._missing_daemons = [gap for node in cluster.nodes for gap in self._daemons_missing_on(node)]
        self._freed_by_placeholders: dict[SimulatedNode, Counter[str]] = defaultdict(Counter)
        self._scores: dict[Hashable, NodeScores] = {}
        self._moves = 0

    def waiting(self, workload: Workload) -> int:
        if workload.is_daemon:
            return sum(daemon is workload for daemon, _ in self._still_missing())
        return sum(origins.total() for origins in self.pending[workload].values()) if workload in self.pending else 0

    def ask_for(self, workload: Workload) -> None:
        """Makes the pods that it lacks. Those of a StatefulSet's replicas that have a volume are tied to it."""
        lacking = self.wanted[workload] - self.cluster.running[workload]
        ties = Counter(tie for nth, tie in self.inputs.ties.get(workload, {}).items() if nth < self.wanted[workload])
        for tie in filter(None, ties):
            there = sum(pods for node, pods in self.cluster.where[workload].items() if _holds(node, tie))
            if (pods := min(lacking, ties[tie] - there)) > 0:
                self.pending[workload][tie][None] += pods
                lacking -= pods
        if lacking > 0:
            self.pending[workload][None][None] += lacking

    def ties(self, workload: Workload) -> list[VolumeTie]:
        """Those of its Pending pods. Pods that have a volume come before new replicas."""
        ties = (tie for tie, origins in self.pending.get(workload, {}).items() if origins)
        return sorted(ties, key=lambda tie: tie is None)

    def evict(self, workload: Workload, node: SimulatedNode, by: Workload | None = None) -> None:
        """Takes one pod off. Its controller makes another."""
        self.cluster.place(workload, node, -1)
        arrived = self.arrivals[workload][node]
        origin = arrived.pop().origin if arrived else node
        if by is not None:
            self.preempted[workload][by] += 1
        if workload.is_daemon:
            self._missing_daemons.append((workload, node))
            return
        self.displaced[workload] += origin is node
        if not is_bare(workload):
            self.pending[workload][self._tie_to(workload, node)][origin] += 1

    def add(self, node: SimulatedNode) -> None:
        """A node that no Pending pod asked for."""
        self.cluster.add(node)
        self.added.add(node)
        self._missing_daemons += self._daemons_missing_on(node)

    def _tie_to(self, workload: Workload, node: SimulatedNode) -> VolumeTie:
        key = tying_key(self.inputs.graph, workload)
        own = (tie for tie in self.inputs.ties.get(workload, {}).values() if tie and _holds(node, tie))
        return next(own, (key, node.domain(key)) if key else None)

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

    def picker(self, workload: Workload, nodes: list[SimulatedNode]) -> NodePicker:
        key = (workload.pod.preferences, workload.pod.tolerations)
        if key not in self._scores:
            self._scores[key] = cache(partial(dislike, workload.pod))
        return NodePicker(self.cluster, workload, self._scores[key], nodes)

    def nodes_for(self, workload: Workload, tie: VolumeTie) -> list[SimulatedNode]:
        nodes = self.cluster.eligible_nodes(workload)
        return nodes if tie is None else [node for node in nodes if _holds(node, tie)]

    def _queue(self) -> Iterator[tuple[Workload, VolumeTie, Origins]]:
        for workload in self.inputs.queue:
            for tie in self.ties(workload) if workload in self.pending else ():
                self._tick()
                yield workload, tie, self.pending[workload][tie]
                if workload.starts_in_order and self.pending[workload][tie]:
                    break

    def _use_room(self, workload: Workload, tie: VolumeTie, origins: Origins, preempting: bool) -> None:
        nodes = self.nodes_for(workload, tie)
        picker, preemptor = self.picker(workload, nodes), None
        while origins:
            node, victims = picker.take(), []
            if node is None:
                if not (preempting and may_preempt(workload)):
                    return
                preemptor = preemptor or Preemptor(self.cluster, self.budgets, workload, nodes)
                if (candidate := preemptor.choose()) is None:
                    return
                node, victims = candidate.node, self._preempt(workload, candidate)
            self._land(workload, node, origins, victims)
            picker.placed(node)

    def _grow(self) -> None:
        batches = cache(self._batches)
        for workload, tie, origins in self._queue():
            self._use_new_nodes(workload, tie, origins, batches)

    def _batches(self) -> _Batches:
        """The Pending pods, by the kind of node that each would ask for first."""
        batches: _Batches = {}
        for item in self.inputs.queue:
            if self.waiting(item) and (choice := self.growth.first_choice(item)):
                batches.setdefault((choice.node_set, choice.capacity_type), []).append(item)
        return batches

    def _use_new_nodes(
        self, workload: Workload, tie: VolumeTie, origins: Origins, batches: Callable[[], _Batches]
    ) -> None:
        nodes = self.nodes_for(workload, tie)
        picker = self.picker(workload, nodes)

        def later(choice: SpillChoice) -> Iterator[tuple[Workload, int]]:
            for item in batches().get((choice.node_set, choice.capacity_type), ()):
                if self.inputs.turn[item] > self.inputs.turn[workload] and (pods := self.waiting(item)):
                    yield item, pods

        def demand(zone_ok: Callable[[str | None], bool]) -> Demand:
            return Demand(workload, origins.total(), picker.in_zone, zone_ok, later)

        if tie is None and spreads_over_zones(workload):
            # Karpenter spreads over every zone that it could use, not only over those that have nodes.
            used = {node.zone for node in nodes}
            while origins and (node := self._launch(demand(lambda zone: zone not in used), karpenter_only=True)):
                used.add(node.zone)
                self._land(workload, node, origins, [])
                picker.placed(node)
        while origins and (node := picker.take() or self._launch(demand(lambda zone: tie in (None, (ZONE, zone))))):
            self._land(workload, node, origins, [])
            picker.placed(node)

    def _launch(self, demand: Demand, *, karpenter_only: bool = False) -> SimulatedNode | None:
        node = self.growth.launch(demand, karpenter_only=karpenter_only)
        if node is not None:
            self.added.add(node)
            self._missing_daemons += self._daemons_missing_on(node)
            self._tick()
        return node

    def _preempt(self, workload: Workload, candidate: Candidate) -> list[Workload]:
        for victim in candidate.victims:
            self.evict(victim, candidate.node, workload)
            if victim in self.inputs.placeholders:
                self._freed_by_placeholders[candidate.node].update(victim.pod.requests)
        return candidate.victims

    def _land(self, workload: Workload, node: SimulatedNode, origins: Origins, victims: list[Workload]) -> None:
        if self.cluster.pods >= MOST_PODS:
            raise TooLargeError(f"{MOST_PODS:,} pods", workload)
        origin = next(iter(origins))
        origins[origin] -= 1
        if not origins[origin]:
            del origins[origin]
        self.cluster.place(workload, node)
        self.arrivals[workload][node].append(Arrival(origin, self._how(workload, node, victims)))
        self._moves += 1

    def _how(self, workload: Workload, node: SimulatedNode, victims: list[Workload]) -> How:
        if node in self.added:
            return "new-node"
        if not self.inputs.placeholders.issuperset(victims):
            return "preemption"
        # One large placeholder makes room for several pods.
        freed = Counter[str]() if workload in self.inputs.placeholders else self._freed_by_placeholders[node]
        uses_freed_room = any(node.free.get(name, amount) < amount for name, amount in freed.items())
        return "placeholder" if victims or uses_freed_room else "free-room"

    def _daemons_missing_on(self, node: SimulatedNode) -> list[tuple[Workload, SimulatedNode]]:
        daemons = self.cluster.daemons_on(node.node_set)
        return [(daemon, node) for daemon in daemons if node not in self.cluster.where[daemon]]

    def _still_missing(self) -> list[tuple[Workload, SimulatedNode]]:
        present = set(self.cluster.nodes) if self._missing_daemons else ()
        return [
            gap
            for gap in dict.fromkeys(self._missing_daemons)
            if gap[1] in present and gap in self._daemons_missing_on(gap[1])
        ]

    def _restore_daemons(self, preempting: bool) -> None:
        self._missing_daemons = self._still_missing()
        for daemon, node in list(self._missing_daemons):
            fits = self.cluster.snapshot.accepts(self.cluster.revisions[daemon], node)
            may = preempting and may_preempt(daemon) and not fits
            candidate = Preemptor(self.cluster, self.budgets, daemon, [node]).choose() if may else None
            if candidate:
                self._preempt(daemon, candidate)
            if fits or candidate:
                self.cluster.place(daemon, node)
                self._moves += 1


def _holds(node: SimulatedNode, tie: tuple[str, str | None]) -> bool:
    return (node.zone if tie[0] == ZONE else node.domain(tie[0])) == tie[1]


def spreads_over_zones(workload: Workload) -> bool:
    return any(BETA_KEYS.get(item.topology_key, item.topology_key) == ZONE for item in workload.pod.spreads)
