"""Pods on concrete nodes, with the scheduler's filters between pods kept up to date as they come and go."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from podfit.model.grouping import grouped
from podfit.model.pods import HostPort, PodTerm, Spread
from podfit.model.verdict import NO, YES
from podfit.model.workloads import Workload
from podfit.placement.filters.domains import counts_toward
from podfit.placement.filters.node_affinity import match_any
from podfit.placement.filters.pod_affinity import Constraint, Peers
from podfit.placement.filters.reach import Filters, topology_keys
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_sets import NodeSet


class PodRevision(NamedTuple):
    """Pods that are all alike: one revision of one workload."""

    workload: Workload
    revision: int = 0


@dataclass(eq=False)
class Node:
    """`node_set.shape` has one machine, and one value for each label that is known."""

    name: str
    node_set: NodeSet
    free: dict[str, int]
    """A resource that is not listed is unknown, and does not bind."""
    pods: Counter[PodRevision] = field(default_factory=Counter)
    ports: list[HostPort] = field(default_factory=list)
    labels: Mapping[str, str] = field(default_factory=dict)
    """Its domains for the keys that its node set leaves unknown, such as the hostname of a node yet to be made."""

    @staticmethod
    def empty(name: str, node_set: NodeSet, resources: Iterable[str]) -> "Node":
        machine = node_set.shape.machines.types[0]
        return Node(
            name, node_set, {item: offered for item in resources if (offered := machine.offers(item)) is not None}
        )

    def domain(self, key: str) -> str | None:
        shape = self.node_set.shape
        key = shape.canonical(key)
        if key in self.labels:
            return self.labels[key]
        return shape.machines.types[0].labels.get(key) if key in shape.machines.keys else shape.label(key).values.single


class _Topology:
    """The nodes that count for a term. Terms that count the same nodes share one."""

    def __init__(self, key: str, counts: Callable[[NodeSet], bool]) -> None:
        self.key, self._counts = key, cache(counts)
        self.nodes: dict[Node, str] = {}
        self.sizes: dict[str, int] = {}

    def add(self, node: Node) -> None:
        if self._counts(node.node_set) and (domain := node.domain(self.key)) is not None:
            self.nodes[node] = domain
            _bump(self.sizes, domain, 1)

    def remove(self, node: Node) -> None:
        if node in self.nodes:
            _bump(self.sizes, self.nodes.pop(node), -1)


def _bump(counts: dict[str, int], key: str, by: int) -> None:
    counts[key] = counts.get(key, 0) + by
    if not counts[key]:
        del counts[key]


class TopologyCounts:
    """The pods that one term picks, by topology domain."""

    def __init__(self, term: Constraint, owner: PodRevision, topology: _Topology) -> None:
        self.term, self.owner = term, owner
        self.pods: dict[str, int] = {}
        """Without the domains that have none."""
        self.total = 0
        self.nodes = topology.nodes
        """The nodes that count, each with its domain."""
        self._domains = topology.sizes
        self._fewest: int | None = None

    def add(self, node: Node, count: int) -> None:
        if node in self.nodes:
            _bump(self.pods, self.nodes[node], count)
            self.total += count
            self._fewest = None

    def at(self, node: Node) -> int:
        return self.pods.get(self.nodes[node], 0) if node in self.nodes else 0

    def emptiest(self, spread: Spread) -> int:
        if len(self._domains) < spread.min_domains or len(self.pods) < len(self._domains):
            return 0
        if self._fewest is None:
            self._fewest = min(self.pods.values(), default=0)
        return self._fewest


@dataclass
class _Checks:
    watchers: list[TopologyCounts] = field(default_factory=list)
    """The counts that this revision's pods add to."""
    repellers: list[TopologyCounts] = field(default_factory=list)
    attractors: list[TopologyCounts] = field(default_factory=list)
    may_be_first: bool = False
    """It meets its own affinity terms, so its first pod needs no other."""
    spreads: list[tuple[Spread, TopologyCounts, int]] = field(default_factory=list)


class ClusterSnapshot:
    def __init__(self, filters: Filters, peers: Peers, revisions: Iterable[PodRevision]) -> None:
        self._filters, self._peers = filters, peers
        self.nodes: list[Node] = []
        self.term_counts: list[TopologyCounts] = []
        self._checks = {revision: _Checks() for revision in revisions}
        self._revisions_of = grouped(self._checks, lambda revision: revision.workload)
        self._suits: dict[tuple[Workload, NodeSet], bool] = {}
        self._representatives: dict[Workload, Workload] = {}
        self._first_with: dict[Hashable, Workload] = {}
        self._topologies: dict[Hashable, _Topology] = {}
        for revision in self._checks:
            self._link(revision)
        self.resources = sorted({name for workload in self._revisions_of for name in workload.pod.requests})

    def add_node(self, node: Node) -> None:
        """It may already hold pods."""
        self.nodes.append(node)
        for topology in self._topologies.values():
            topology.add(node)
        self._count_pods(node, node.pods.items(), 1)

    def remove_node(self, node: Node) -> None:
        """It keeps its pods, so that it can be given another node set, with more taints, and added again."""
        self._count_pods(node, node.pods.items(), -1)
        for topology in self._topologies.values():
            topology.remove(node)
        self.nodes.remove(node)

    def place(self, revision: PodRevision, node: Node, count: int = 1) -> None:
        """Without asking the filters. A negative count removes pods."""
        pod = revision.workload.pod
        node.pods[revision] += count
        if not node.pods[revision]:
            del node.pods[revision]
        for resource, amount in pod.requests.items():
            if resource in node.free:
                node.free[resource] -= amount * count
        if pod.host_ports:
            node.ports = [port for other in node.pods for port in other.workload.pod.host_ports]
        self._count_pods(node, ((revision, count),), 1)

    def representative(self, workload: Workload) -> Workload:
        """The first workload with the same selectors and tolerations, whose answers it shares."""
        if workload not in self._representatives:
            pod = workload.pod
            key = (self._filters.selection(workload), pod.tolerations, pod.has_gap("tolerations"))
            self._representatives[workload] = self._first_with.setdefault(key, workload)
        return self._representatives[workload]

    def suits(self, workload: Workload, node_set: NodeSet) -> bool:
        """The filters that do not depend on other pods. What is unknown goes the pod's way."""
        workload = self.representative(workload)
        if (workload, node_set) not in self._suits:
            pod = workload.pod
            self._suits[workload, node_set] = (
                bool(match_any(self._filters.selection(workload).clauses, node_set.shape).possible)
                and tolerates_all(pod, node_set.barriers) is not NO
            )
        return self._suits[workload, node_set]

    def accepts(self, revision: PodRevision, node: Node) -> bool:
        return self.suits(revision.workload, node.node_set) and next(self.objections(revision, node), None) is None

    def objections(self, revision: PodRevision, node: Node) -> Iterator[str | HostPort | Constraint]:
        """What stands in the way on a node that suits it: a resource's name, a port, a term or a spread."""
        requests = revision.workload.pod.requests
        yield from (name for name, amount in requests.items() if node.free.get(name, amount) < amount)
        yield from self.conflicts(revision, node)

    def conflicts(self, revision: PodRevision, node: Node) -> Iterator[HostPort | Constraint]:
        """The objections other than room."""
        pod, checks = revision.workload.pod, self._checks[revision]
        yield from (port for port in pod.host_ports if any(map(port.collides, node.ports)))
        if pod.node_name:
            return
        yield from (counts.term for counts in checks.repellers if counts.at(node))
        first = checks.may_be_first and not any(counts.total for counts in checks.attractors)
        yield from (
            counts.term for counts in checks.attractors if node not in counts.nodes or not (first or counts.at(node))
        )
        for spread, counts, itself in checks.spreads:
            if node not in counts.nodes or counts.at(node) + itself - counts.emptiest(spread) > spread.max_skew:
                yield spread

    def is_constrained(self, revision: PodRevision) -> bool:
        """Whether it can have conflicts at all."""
        checks = self._checks[revision]
        return bool(checks.repellers or checks.attractors or checks.spreads or revision.workload.pod.host_ports)

    def affects(self, other: PodRevision, revision: PodRevision) -> bool:
        """Whether placing a pod of `other` can change the conflicts of `revision`."""
        checks = self._checks[revision]
        asked = (*checks.repellers, *checks.attractors, *(counts for _, counts, _ in checks.spreads))
        ports = revision.workload.pod.host_ports and other.workload.pod.host_ports
        return bool(ports) or any(counts in asked for counts in self._checks[other].watchers)

    def levels(self, revision: PodRevision) -> list[int]:
        """The pods in the emptiest domain of each spread. A node that a spread refused stays so until one changes."""
        return [counts.emptiest(spread) for spread, counts, _ in self._checks[revision].spreads]

    def _count_pods(self, node: Node, pods: Iterable[tuple[PodRevision, int]], sign: int) -> None:
        for revision, count in pods:
            for counts in self._checks[revision].watchers:
                counts.add(node, sign * count)

    def _topology(self, term: Constraint, workload: Workload) -> _Topology:
        pod, selection = workload.pod, self._filters.selection(workload, volumes=False)
        key: Hashable = term.topology_key
        if isinstance(term, Spread):
            tolerance = term.honours_taints and (pod.tolerations, pod.node_name, pod.has_gap("tolerations"))
            others = frozenset(other.topology_key for other in pod.hard_spreads)
            key = (key, others, term.honours_affinity and selection, tolerance)
        if key not in self._topologies:
            self._topologies[key] = _Topology(
                term.topology_key,
                lambda node_set: (
                    not isinstance(term, Spread) or counts_toward(term, pod, selection, node_set) is not NO
                ),
            )
        return self._topologies[key]

    def _picked(self, term: Constraint, owner: PodRevision) -> list[PodRevision]:
        workload = owner.workload
        picked = [
            revision
            for revision in self._revisions_of[workload]
            if self._peers.picks(term, workload, workload, same_revision=revision == owner) is YES
        ]
        others = self._peers.others(term, workload)
        for other in others if len(others) < len(self._revisions_of) else self._revisions_of:
            picked += self._revisions_of.get(other, ()) if others.get(other) is YES else ()
        return picked

    def _watch(self, term: Constraint, owner: PodRevision, revisions: Sequence[PodRevision]) -> TopologyCounts:
        counts = TopologyCounts(term, owner, self._topology(term, owner.workload))
        self.term_counts.append(counts)
        for revision in revisions:
            self._checks[revision].watchers.append(counts)
        return counts

    def _link(self, revision: PodRevision) -> None:
        pod, checks = revision.workload.pod, self._checks[revision]
        for term in pod.anti_affinity:
            picked = self._picked(term, revision)
            checks.repellers.append(self._watch(term, revision, picked))
            # Anti-affinity works both ways: pods that are already there keep out those that their terms pick.
            if others := [other for other in picked if other != revision]:
                holders = self._watch(term, revision, [revision])
                for other in others:
                    self._checks[other].repellers.append(holders)
        if pod.affinity:
            meeting_all = self._meeting_all(pod.affinity, revision)
            checks.attractors = [self._watch(term, revision, meeting_all) for term in pod.affinity]
            checks.may_be_first = revision in meeting_all
        for spread in pod.hard_spreads if topology_keys(pod) else ():
            picked = self._picked(spread, revision)
            checks.spreads.append((spread, self._watch(spread, revision, picked), int(revision in picked)))

    def _meeting_all(self, terms: Sequence[PodTerm], owner: PodRevision) -> list[PodRevision]:
        """A pod satisfies required affinity only if it meets every term."""
        first, *rest = (self._picked(term, owner) for term in terms)
        return [revision for revision in first if all(revision in picked for picked in rest)]
