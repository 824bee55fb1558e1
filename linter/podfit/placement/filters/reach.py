"""Runs the filters for one pod on an empty node of each node set. Pods with the same constraints share each stage."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

from podfit.model.frozen import FrozenDict, SetOnce
from podfit.model.labels.keys import HOSTNAME
from podfit.model.labels.values import PRESENT
from podfit.model.pods import Pod
from podfit.model.pools import Pool
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause, Match, clauses_of
from podfit.placement.filters.node_resources import Room, SizeClasses, rooms_beside, wanted_by
from podfit.placement.filters.pod_affinity import Peers
from podfit.placement.node_set_index import NodeSetIndex
from podfit.placement.node_sets import NodeSet
from podfit.placement.overlays import Overlays


@dataclass(frozen=True, eq=False)
class Selection:
    """The node sets that a pod's constraints on labels accept, or may."""

    clauses: tuple[Clause, ...]
    matches: dict[NodeSet, Match]


class Fit(NamedTuple):
    """One pod on one node set that it selects. The masks are over the node set's machines."""

    node_set: NodeSet
    tolerated: Verdict
    sure: int
    possible: int
    at_best: int
    """`possible`, if every estimate were as wrong as it can be."""

    @property
    def verdict(self) -> Verdict:
        return YES if self.sure else UNKNOWN if self.possible else NO


RepellingDaemons = frozenset[tuple[Workload, str]]
"""The DaemonSets that anti-affinity keeps a pod apart from, each with the term's topology key."""
_Judged = dict[tuple[NodeSet, Match, Verdict], Fit]
"""Shared by the pods that ask the same of a node, whichever nodes they select."""


def topology_keys(pod: Pod) -> tuple[str, ...]:
    """The labels that a node must have for the pod's spread constraints and pod affinity."""
    if not (pod.spreads or pod.affinity):
        return ()
    return tuple(sorted({term.topology_key for term in pod.keyed_terms}))


class Reach(SetOnce):
    """One set of constraints, and the filters run for it. Pods whose requests fit on the same machines share one."""

    def __init__(
        self, filters: "Filters", workload: Workload, selection: Selection, hostile: RepellingDaemons, judged: _Judged
    ) -> None:
        self.selection, self.hostile = selection, hostile
        self._filters, self._workload, self._pod = filters, workload, workload.pod
        self._tolerance = filters.tolerance(workload.pod, selection)
        self._fits: dict[NodeSet, Fit] = {}
        self._judged = judged

    def __iter__(self) -> Iterator[Fit]:
        """The node sets that it selects and whose taints do not stop it."""
        return map(self.on, self.node_sets)

    @cached_property
    def node_sets(self) -> tuple[NodeSet, ...]:
        """The node sets of `__iter__`, without running the other filters on them."""
        return tuple(node_set for node_set, tolerated in self._tolerance.items() if tolerated is not NO)

    def on(self, node_set: NodeSet) -> Fit:
        fit = self._fits.get(node_set)
        if fit is None:
            tolerated = self._tolerance.get(node_set, NO)
            if tolerated is NO:
                return Fit(node_set, NO, 0, 0, 0)
            case = (node_set, self.selection.matches[node_set], tolerated)
            fit = self._fits[node_set] = self._judged.get(case) or self._judged.setdefault(case, self._judge(*case))
        return fit

    def repellers(self, node_set: NodeSet, room: Room) -> list[tuple[Workload, str]]:
        """Those of `hostile` that run on such a node or in its domain. A node that lacks the key is in no domain."""
        return [
            (daemon, key)
            for daemon, key in self.hostile
            if (values := node_set.shape.label(key).values) <= PRESENT
            if daemon in room.daemons or (key != HOSTNAME and values.single in self._taken[daemon, key])
        ]

    @cached_property
    def _taken(self) -> dict[tuple[Workload, str], set[str]]:
        hidden = self._filters.hidden_from(self._workload)
        standing = [
            node_set for node_set in self._filters.index.node_sets if node_set.minimum and node_set.pool not in hidden
        ]
        return {
            (daemon, key): {
                domain
                for node_set in standing
                if (domain := node_set.shape.label(key).values.single) is not None
                if (rooms := self.rooms(node_set)) and all(daemon in room.daemons for room in rooms)
            }
            for daemon, key in self.hostile
        }

    def rooms(self, node_set: NodeSet) -> tuple[Room, ...]:
        return self._filters.rooms(node_set, self._workload)

    @property
    def is_ever_refused_by_taints(self) -> bool:
        return NO in self._tolerance.values()

    def _judge(self, node_set: NodeSet, match: Match, tolerated: Verdict) -> Fit:
        pod = self._pod
        sure, possible, at_best = self._room_on(node_set)
        certainty = tolerated
        for key in topology_keys(pod):
            certainty = min(certainty, node_set.shape.label(key).admits(PRESENT))
        allowed = match.possible & node_set.launchable if certainty is not NO else 0
        if certainty is not YES or (pod.gaps and pod.has_gap("resources")):
            sure = 0
        if node_set.shape.karpenter and too_few_types(node_set.shape, possible & allowed):
            possible = 0
        return Fit(node_set, tolerated, sure & match.sure & possible & allowed, possible & allowed, at_best & allowed)

    def _room_on(self, node_set: NodeSet) -> tuple[int, int, int]:
        sure = possible = at_best = 0
        for room in self.rooms(node_set):
            if not self.repellers(node_set, room) and not room.port_clashes(self._pod.host_ports):
                holding = room.holding(self._pod.requests)
                sure, possible = sure | holding.sure, possible | holding.possible
                at_best |= room.holding(self._pod.requests, at_best=True).possible
        return sure, possible, at_best


def too_few_types(pool: Pool, machines: int) -> str | None:
    """The key, if any, of which the machines have fewer values than Karpenter's `minValues` demands."""
    for key, least in pool.karpenter.min_values.items() if pool.karpenter and machines else ():
        too_few = key in pool.machines.keys and len(pool.machines.values(key, machines)) < least
        if too_few and all(machine.described for machine in pool.machines.pick(machines)):
            return key
    return None


class Filters:
    def __init__(
        self, node_sets: Sequence[NodeSet], daemons: Sequence[Workload], overlays: Overlays, peers: Peers
    ) -> None:
        self.index, self.daemons, self._overlays, self._peers = NodeSetIndex(node_sets), daemons, overlays, peers
        self._daemons_repel = any(daemon.pod.anti_affinity for daemon in daemons)
        self._selections: dict[Hashable, Selection] = {}
        self._tolerances: dict[Hashable, dict[NodeSet, Verdict]] = {}
        self._reaches: dict[Hashable, Reach] = {}
        self._reach_of: dict[Workload, Reach] = {}
        self._judged: dict[Hashable, _Judged] = {}
        self._size_classes: dict[frozenset[str], SizeClasses] = {}
        self._rooms: dict[Hashable, tuple[Room, ...]] = {}
        self._daemons_by_viewpoint: dict[Hashable, dict[Workload, tuple[Workload, ...]]] = {}
        self._clauses = {daemon: clauses_of(daemon.pod) for daemon in daemons}
        self._wanted: dict[tuple[Workload, NodeSet], int] = {}

    def hidden_from(self, workload: Workload) -> frozenset[Pool]:
        return self._overlays.hidden_pools(workload.meta)

    def selection(self, workload: Workload, *, volumes: bool = True) -> Selection:
        pod, hidden = workload.pod, self.hidden_from(workload)
        key = (pod.node_name, pod.node_selector, pod.node_affinity, pod.volume_affinity if volumes else (), hidden)
        selection = self._selections.get(key)
        if selection is None:
            selection = self._selections[key] = self.select(clauses_of(pod, volumes=volumes), hidden)
        return selection

    def select(self, clauses: tuple[Clause, ...], hidden: frozenset[Pool]) -> Selection:
        matches = self.index.matches(clauses)
        return Selection(clauses, FrozenDict({item: matches[item] for item in matches if item.pool not in hidden}))

    def tolerance(self, pod: Pod, selection: Selection) -> dict[NodeSet, Verdict]:
        key = (selection, self.index.tolerations_of(pod), pod.has_gap("tolerations"))
        found = self._tolerances.get(key)
        if found is None:
            found = self._tolerances[key] = FrozenDict(self.index.tolerated(pod, selection.matches))
        return found

    def reach(self, workload: Workload) -> Reach:
        if workload not in self._reach_of:
            self._reach_of[workload] = self._shared_reach(workload)
        return self._reach_of[workload]

    def _shared_reach(self, workload: Workload) -> Reach:
        pod, selection, hostile = workload.pod, self.selection(workload), self._hostile(workload)
        demands = (
            self._size(workload),
            pod.host_ports,
            topology_keys(pod),
            hostile,
            pod.gaps,
            self._viewpoint(workload),
        )
        key = (selection, self.index.tolerations_of(pod), demands)
        reach = self._reaches.get(key)
        if reach is None:
            reach = self._reaches[key] = Reach(self, workload, selection, hostile, self._judged.setdefault(demands, {}))
        return reach

    def _size(self, workload: Workload) -> Hashable:
        """The same for pods that the same machines hold."""
        if workload.is_daemon:
            return None
        excluded = self._overlays.excluded_variants(workload.meta)
        if excluded not in self._size_classes:
            node_sets = (node_set for node_set in self.index.node_sets if node_set.pool.meta.unit.name not in excluded)
            self._size_classes[excluded] = SizeClasses(
                room for node_set in node_sets for room in self.rooms(node_set, workload)
            )
        return self._size_classes[excluded].of(workload.pod.requests)

    def rooms(self, node_set: NodeSet, workload: Workload) -> tuple[Room, ...]:
        viewpoint = self._viewpoint(workload)
        if (node_set, viewpoint) not in self._rooms:
            running = (
                (daemon, reduce(and_, (self._wanted_by(version, node_set) for version in versions)))
                for daemon, versions in self.daemons_beside(workload).items()
            )
            self._rooms[node_set, viewpoint] = rooms_beside(node_set, running)
        return self._rooms[node_set, viewpoint]

    def _wanted_by(self, daemon: Workload, node_set: NodeSet) -> int:
        if (daemon, node_set) not in self._wanted:
            self._wanted[daemon, node_set] = wanted_by(daemon, self._clauses[daemon], node_set)
        return self._wanted[daemon, node_set]

    def _viewpoint(self, workload: Workload) -> tuple[frozenset[str], Workload | None]:
        return self._overlays.excluded_variants(workload.meta), workload if workload.is_daemon else None

    def daemons_beside(self, workload: Workload) -> dict[Workload, tuple[Workload, ...]]:
        viewpoint = self._viewpoint(workload)
        if viewpoint not in self._daemons_by_viewpoint:
            self._daemons_by_viewpoint[viewpoint] = FrozenDict(
                self._overlays.daemons_beside(workload.meta, self.daemons)
            )
        return self._daemons_by_viewpoint[viewpoint]

    def _hostile(self, workload: Workload) -> RepellingDaemons:
        pod = workload.pod
        if pod.node_name or not self.daemons or not (pod.anti_affinity or self._daemons_repel):
            return frozenset()
        daemons = self.daemons_beside(workload)
        pairs = [(term, workload, daemon, daemon) for term in pod.anti_affinity for daemon in daemons]
        pairs += [(term, daemon, workload, daemon) for daemon in daemons for term in daemon.pod.anti_affinity]
        return frozenset(
            (daemon, term.topology_key)
            for term, owner, target, daemon in pairs
            if self._peers.picks(term, owner, target) is YES
        )
