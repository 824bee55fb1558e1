"""Whether the whole pods of workloads that share nodes fit together, and whether a surge pod then fits too."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import networkx

from podfit.model.grouping import grouped
from podfit.model.labels.keys import HOSTNAME
from podfit.model.quantity import UNIT, peak
from podfit.model.workloads import Workload
from podfit.placement.capacity.packing_bounds import HOST_PORT, Proof, disprove
from podfit.placement.capacity.packing_search import Layout, Nodes, PodGroup, attempts, share_of_a_node
from podfit.placement.disruption.pressure import may_preempt
from podfit.placement.filters.node_resources import Room
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet

_MOST_GROUPS = 60


@dataclass(frozen=True)
class Overflow:
    """Pods for which no packing was found."""

    replicas: Mapping[Workload, int]
    room: Mapping[NodeSet, Nodes]
    """Their nodes, with only DaemonSets on them."""
    proof: Proof | None
    """None if only the search failed, so that a packing may exist."""
    estimated: bool = False
    """The proof fails if the machines are as large as advertised."""


class Packing:
    """Leaves out the workloads that can reach a pool with no bound. They never lack room."""

    def __init__(self, graph: Graph, replicas: Mapping[Workload, int], *, at_best: bool = False) -> None:
        """With `at_best`, every estimate is as wrong as it can be."""
        self._graph, self._replicas, self._at_best = graph, replicas, at_best
        reaches = {graph.reach(item): item for item in replicas}
        self._reached = {reach: found for reach, item in reaches.items() if (found := self._bounded_node_sets(item))}
        self._addressed = {port for item in replicas for port in item.pod.host_ports if port.address != "0.0.0.0"}
        self._empty = self._empty_nodes()
        self._packed = cache(self._pack)
        self._surges: dict[Hashable, Overflow | None] = {}
        self._contests = list(self._split(self._groups()))
        self._contests_of: dict[Workload, list[tuple[PodGroup, tuple[PodGroup, ...]]]] = {}
        for contest in self._contests:
            for pods in contest:
                for workload in pods.replicas:
                    self._contests_of.setdefault(workload, []).append((pods, contest))

    def overflows(self) -> list[Overflow]:
        """Those with a proof first. Several may share nodes."""
        found = [answer for answer in map(self._packed, self._contests) if isinstance(answer, Overflow)]
        if not self._at_best and any(item.proof for item in found):
            proven = {workload for item in self._optimistic.overflows() if item.proof for workload in item.replicas}
            found = [replace(item, estimated=bool(item.proof) and proven.isdisjoint(item.replicas)) for item in found]
        return sorted(found, key=lambda item: (item.proof is None, item.estimated))

    def surge(self, workload: Workload, extra: int) -> Overflow | None:
        """Where the replicas fit, but `extra` pods of a new revision do not. Those that they may preempt make way."""
        found = [self._surge(workload, extra, *entry) for entry in self._contests_of.get(workload, ())]
        overflow = min(filter(None, found), key=lambda item: item.proof is None, default=None)
        if overflow is None or overflow.proof is None or self._at_best:
            return overflow
        at_best = self._optimistic.surge(workload, extra)
        return replace(overflow, estimated=not (at_best and at_best.proof))

    @cached_property
    def _optimistic(self) -> "Packing":
        return Packing(self._graph, self._replicas, at_best=True)

    def _ports(self, workload: Workload) -> dict[str, int]:
        """Each as a resource of which a node has one. A port on every address also takes it on each single one."""
        own = workload.pod.host_ports
        names = [str(port) for port in own if port not in self._addressed]
        names += (f"{port} on {port.address}" for port in self._addressed if any(map(port.collides, own)))
        return dict.fromkeys((HOST_PORT + name for name in sorted(names)), UNIT)

    def _surge(self, workload: Workload, extra: int, own: PodGroup, contest: Sequence[PodGroup]) -> Overflow | None:
        # Anti-affinity with matchLabelKeys keeps only the pods of one revision apart.
        joins_old_pods = own.one_per_node == self._one_per_node(workload, across_revisions=True)
        key = (own, id(contest), extra, joins_old_pods)
        if key not in self._surges:
            staying = tuple(pods for pods in contest if not may_preempt(workload.pod, next(iter(pods.replicas)).pod))
            layout, new = self._packed(staying), replace(own, count=extra)
            self._surges[key] = None
            if not isinstance(layout, Overflow) and not _has_room(layout, own if joins_old_pods else new, extra):
                both = (replace(own, count=own.count + extra),) if joins_old_pods else (own, new)
                answer = self._packed((*both, *(pods for pods in staying if pods is not own)))
                self._surges[key] = answer if isinstance(answer, Overflow) else None
        return self._surges[key]

    def _pack(self, groups: tuple[PodGroup, ...]) -> Layout | Overflow:
        layouts = attempts(groups, self._empty)
        return next(layouts) or self._proven(groups) or next(filter(None, layouts), None) or self._overflow(groups)

    def _proven(self, groups: Sequence[PodGroup]) -> Overflow | None:
        if (found := disprove(groups, self._empty)) is None:
            return None
        proof, members, node_sets = found
        return replace(self._overflow(members), room={item: self._empty[item] for item in node_sets}, proof=proof)

    def _overflow(self, groups: Collection[PodGroup]) -> Overflow:
        replicas = {workload: count for pods in groups for workload, count in pods.replicas.items()}
        return Overflow(replicas, {item: self._empty[item] for pods in groups for item in pods.node_sets}, None)

    def _groups(self) -> list[PodGroup]:
        alike: dict[Hashable, tuple[PodGroup, dict[Workload, int]]] = {}
        for workload, count in self._replicas.items():
            pod, node_sets = workload.pod, self._reached.get(self._graph.reach(workload), ())
            pooled = (nodes for node_set in node_sets if (nodes := self._empty[node_set]).pooled)
            if not node_sets or any(nodes.free.keys().isdisjoint(pod.requests) for nodes in pooled):
                continue
            pods = PodGroup({}, 0, {**pod.requests, **self._ports(workload)}, node_sets, self._one_per_node(workload))
            rank = (pod.priority, pod.priority_class, pod.preempts)
            key = workload if pods.one_per_node else (node_sets, frozenset(pods.requests.items()), rank)
            alike.setdefault(key, (pods, {}))[1][workload] = count
        return [replace(pods, replicas=replicas, count=sum(replicas.values())) for pods, replicas in alike.values()]

    def _one_per_node(self, workload: Workload, *, across_revisions: bool = False) -> bool:
        constraints = self._graph.capacity.constraints(workload, across_revisions=across_revisions)
        return bool(constraints.ports) or any(term.topology_key == HOSTNAME for term in constraints.apart)

    def _bounded_node_sets(self, workload: Workload) -> tuple[NodeSet, ...]:
        """Where the pods can land; empty if some pool there has no bound."""
        node_sets = tuple(fit.node_set for fit in self._graph.fits(workload, at_best=self._at_best))
        return node_sets if all(item.maximum is not None or item.limits for item in node_sets) else ()

    def _empty_nodes(self) -> dict[NodeSet, Nodes]:
        """A pool with several machine types is taken to offer, of each resource, the most that any of them does."""
        resources = {name for workload in self._replicas for name in workload.pod.requests}
        ports = peak(map(self._ports, self._replicas))
        rooms: dict[NodeSet, dict[int, Sequence[Room]]] = {}
        counts = {node_set: _most_nodes(node_set) for node_set in set().union(*self._reached.values())}
        for reach, node_sets in self._reached.items():
            for node_set in node_sets:
                found = reach.rooms(node_set) if counts[node_set] else ()
                rooms.setdefault(node_set, {})[id(found)] = found
        empty = {}
        for node_set, views in rooms.items():
            free = [amounts for view in views.values() for room in view for amounts in self._free(room, resources)]
            most = {name: amount for name, amount in peak(free).items() if all(name in each for each in free)}
            by_limits = Nodes(1, node_set.limits, pooled=True)
            empty[node_set] = Nodes(counts[node_set], most | ports) if counts[node_set] else by_limits
        return empty

    def _free(self, room: Room, resources: set[str]) -> Iterator[dict[str, int]]:
        """On each machine type, without what is unknown."""
        used = room.used(self._at_best)
        for machine in room.machines.pick(room.mask):
            offers = ((name, machine.offers(name, self._at_best)) for name in resources)
            yield {name: max(0, offered - used.get(name, 0)) for name, offered in offers if offered is not None}

    def _split(self, groups: Sequence[PodGroup]) -> Iterator[tuple[PodGroup, ...]]:
        """The sets of pods that compete for nodes. Too large a set is judged by its largest pods, and in parts."""
        by_reach = grouped(groups, lambda pods: pods.node_sets)
        sharing = list(by_reach.values())
        links: networkx.Graph[object] = networkx.Graph(
            [(index, node_set) for index, node_sets in enumerate(by_reach) for node_set in node_sets]
        )
        for component in networkx.connected_components(links):
            indexes = sorted(node for node in component if isinstance(node, int))
            contest = [pods for index in indexes for pods in sharing[index]]
            if len(contest) > _MOST_GROUPS:
                widest = max(len(pods.node_sets) for pods in contest)
                yield from self._split([pods for pods in contest if len(pods.node_sets) < widest])
                contest = sorted(contest, key=lambda pods: -share_of_a_node(pods, self._empty))[:_MOST_GROUPS]
            if len(contest) > 1 or len(contest[0].replicas) > 1:
                yield tuple(contest)


def _most_nodes(node_set: NodeSet) -> int:
    """0 if only limits bound it, and its machines differ in what they take of those."""
    bounds = [node_set.maximum] if node_set.maximum else []
    for resource, limit in node_set.limits.items():
        sizes = {machine.capacity.get(resource) for machine in node_set.shape.machines.types}
        bounds += [limit // size for size in sizes if size and len(sizes) == 1]
    return min(filter(None, bounds), default=0)


def _has_room(layout: Layout, pods: PodGroup, count: int) -> bool:
    for node_set in pods.node_sets:
        count -= sum(nodes.number * nodes.each_takes(pods, count) for nodes in layout[node_set])
        if count <= 0:
            return True
    return False
