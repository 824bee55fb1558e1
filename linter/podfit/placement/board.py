"""Pods on concrete nodes, with the scheduler's filters between pods kept up to date as they come and go."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from podfit.model.pods import HostPort, PodTerm, Spread
from podfit.model.verdict import NO, YES
from podfit.model.workloads import Workload
from podfit.placement.bounds import counts_toward
from podfit.placement.node_affinity import match_any
from podfit.placement.pod_affinity import Constraint, Peers
from podfit.placement.reach import Filters, topology_keys
from podfit.placement.sites import Site
from podfit.placement.taint_toleration import tolerates_all


class Kind(NamedTuple):
    """Pods that are all alike: one revision of one workload."""

    workload: Workload
    revision: int = 0


@dataclass(eq=False)
class Node:
    """`site.shape` has one machine, and one value for each label that is known."""

    name: str
    site: Site
    free: dict[str, int]
    """A resource that is not listed is unknown, and does not bind."""
    pods: Counter[Kind] = field(default_factory=Counter)
    ports: list[HostPort] = field(default_factory=list)

    @staticmethod
    def empty(name: str, site: Site, resources: Iterable[str]) -> "Node":
        machine = site.shape.machines.types[0]
        return Node(name, site, {item: offered for item in resources if (offered := machine.offers(item)) is not None})

    def domain(self, key: str) -> str | None:
        shape = self.site.shape
        key = shape.canonical(key)
        return shape.machines.types[0].labels.get(key) if key in shape.machines.keys else shape.label(key).values.single


class Tally:
    """The pods that one term picks, by topology domain."""

    def __init__(self, term: Constraint, owner: Kind) -> None:
        self.term, self.owner = term, owner
        self.pods: Counter[str] = Counter()
        self.total = 0
        self.nodes: dict[Node, str] = {}
        """The nodes that count, each with its domain."""
        self._emptiest: int | None = None

    def add(self, node: Node, count: int) -> None:
        self._emptiest = None
        if node in self.nodes:
            self.pods[self.nodes[node]] += count
            self.total += count

    def at(self, node: Node) -> int:
        return self.pods[self.nodes[node]] if node in self.nodes else 0

    def emptiest(self, spread: Spread) -> int:
        if self._emptiest is None:
            domains = set(self.nodes.values())
            self._emptiest = min(map(self.pods.__getitem__, domains)) if len(domains) >= spread.min_domains else 0
        return self._emptiest


@dataclass
class _Checks:
    watchers: list[Tally] = field(default_factory=list)
    """The tallies that count this kind's pods."""
    repellers: list[Tally] = field(default_factory=list)
    attractors: list[Tally] = field(default_factory=list)
    may_be_first: bool = False
    """It meets its own affinity terms, so its first pod needs no other."""
    spreads: list[tuple[Spread, Tally, int]] = field(default_factory=list)


class Board:
    def __init__(self, filters: Filters, peers: Peers, kinds: Iterable[Kind]) -> None:
        self._filters, self._peers = filters, peers
        self.nodes: list[Node] = []
        self.tallies: list[Tally] = []
        self._checks = {kind: _Checks() for kind in kinds}
        self._kinds_of: dict[Workload, list[Kind]] = {}
        self._suits: dict[tuple[Workload, Site], bool] = {}
        for kind in self._checks:
            self._kinds_of.setdefault(kind.workload, []).append(kind)
        for kind in self._checks:
            self._link(kind)
        self.resources = sorted({name for workload in self._kinds_of for name in workload.pod.requests})

    def add_node(self, node: Node) -> None:
        """It may already hold pods."""
        self.nodes.append(node)
        for tally in self.tallies:
            domain = node.domain(tally.term.topology_key)
            if domain is not None and self._counts(tally, node):
                tally.nodes[node] = domain
                tally.add(node, 0)
        self._tally(node, node.pods.items(), 1)

    def remove_node(self, node: Node) -> None:
        """It keeps its pods, so that it can be given another site, with more taints, and added again."""
        self._tally(node, node.pods.items(), -1)
        for tally in self.tallies:
            tally.nodes.pop(node, None)
            tally.add(node, 0)
        self.nodes.remove(node)

    def place(self, kind: Kind, node: Node, count: int = 1) -> None:
        """Without asking the filters. A negative count removes pods."""
        pod = kind.workload.pod
        node.pods[kind] += count
        if not node.pods[kind]:
            del node.pods[kind]
        for resource, amount in pod.requests.items():
            if resource in node.free:
                node.free[resource] -= amount * count
        if pod.host_ports:
            node.ports = [port for other in node.pods for port in other.workload.pod.host_ports]
        self._tally(node, ((kind, count),), 1)

    def suits(self, workload: Workload, site: Site) -> bool:
        """The filters that do not depend on other pods. What is unknown goes the pod's way."""
        if (workload, site) not in self._suits:
            pod = workload.pod
            self._suits[workload, site] = (
                bool(match_any(self._filters.selection(workload).clauses, site.shape).possible)
                and tolerates_all(pod, site.barriers) is not NO
            )
        return self._suits[workload, site]

    def accepts(self, kind: Kind, node: Node) -> bool:
        return self.suits(kind.workload, node.site) and next(self.objections(kind, node), None) is None

    def objections(self, kind: Kind, node: Node) -> Iterator[str | HostPort | Constraint]:
        """What stands in the way on a node that suits it: a resource's name, a port, a term or a spread."""
        pod, checks = kind.workload.pod, self._checks[kind]
        yield from (name for name, amount in pod.requests.items() if node.free.get(name, amount) < amount)
        yield from (port for port in pod.host_ports if any(map(port.collides, node.ports)))
        if pod.node_name:
            return
        yield from (tally.term for tally in checks.repellers if tally.at(node))
        first = checks.may_be_first and not any(tally.total for tally in checks.attractors)
        yield from (
            tally.term for tally in checks.attractors if node not in tally.nodes or not (first or tally.at(node))
        )
        for spread, tally, itself in checks.spreads:
            if node not in tally.nodes or tally.at(node) + itself - tally.emptiest(spread) > spread.max_skew:
                yield spread

    def _tally(self, node: Node, pods: Iterable[tuple[Kind, int]], sign: int) -> None:
        for kind, count in pods:
            for tally in self._checks[kind].watchers:
                tally.add(node, sign * count)

    def _counts(self, tally: Tally, node: Node) -> bool:
        if not isinstance(tally.term, Spread):
            return True
        workload = tally.owner.workload
        selection = self._filters.selection(workload, volumes=False)
        return counts_toward(tally.term, workload.pod, selection, node.site) is not NO

    def _picked(self, term: Constraint, owner: Kind) -> list[Kind]:
        workload = owner.workload
        picked = [
            kind
            for kind in self._kinds_of[workload]
            if self._peers.picks(term, workload, workload, same_revision=kind == owner) is YES
        ]
        for other, verdict in self._peers.others(term, workload).items():
            picked += self._kinds_of.get(other, ()) if verdict is YES else ()
        return picked

    def _watch(self, term: Constraint, owner: Kind, kinds: Sequence[Kind]) -> Tally:
        tally = Tally(term, owner)
        self.tallies.append(tally)
        for kind in kinds:
            self._checks[kind].watchers.append(tally)
        return tally

    def _link(self, kind: Kind) -> None:
        pod, checks = kind.workload.pod, self._checks[kind]
        for term in pod.anti_affinity:
            picked = self._picked(term, kind)
            checks.repellers.append(self._watch(term, kind, picked))
            # Anti-affinity works both ways: pods that are already there keep out those that their terms pick.
            if others := [other for other in picked if other != kind]:
                holders = self._watch(term, kind, [kind])
                for other in others:
                    self._checks[other].repellers.append(holders)
        if pod.affinity:
            meeting_all = self._meeting_all(pod.affinity, kind)
            checks.attractors = [self._watch(term, kind, meeting_all) for term in pod.affinity]
            checks.may_be_first = kind in meeting_all
        for spread in pod.hard_spreads if topology_keys(pod) else ():
            picked = self._picked(spread, kind)
            checks.spreads.append((spread, self._watch(spread, kind, picked), int(kind in picked)))

    def _meeting_all(self, terms: Sequence[PodTerm], owner: Kind) -> list[Kind]:
        """A pod satisfies required affinity only if it meets every term."""
        first, *rest = (self._picked(term, owner) for term in terms)
        return [kind for kind in first if all(kind in picked for picked in rest)]
