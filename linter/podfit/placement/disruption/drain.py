"""What is left of a workload once one node is cordoned and emptied."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from podfit.model.grouping import grouped
from podfit.model.labels.keys import HOSTNAME
from podfit.model.labels.taints import CORDON_KEY, Taint
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.capacity.bounds import Bound, Constraints
from podfit.placement.capacity.supply import Assumption, Supply
from podfit.placement.filters.taint_toleration import tolerates
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet

_MOST_NODE_SETS_TRIED = 12


@dataclass(frozen=True)
class Drain:
    node_set: NodeSet
    evicted: int
    """The most of its pods that one node there may hold."""
    homeless: int
    """How many of those find no other place."""
    anchored: bool = False
    """Pod affinity keeps the evicted pods in the domain of those that remain, whatever room there is elsewhere."""


def worst_drain(graph: Graph, workload: Workload, replicas: int) -> Drain | None:
    """The node whose drain leaves most pods Pending, given that all replicas land; None if none does."""
    if tolerates(workload.pod, Taint(CORDON_KEY)) is YES:
        return None
    return graph.capacity.shared(workload, ("drain", replicas), lambda: _worst_drain(graph, workload, replicas))


def _worst_drain(graph: Graph, workload: Workload, replicas: int) -> Drain | None:
    constraints = graph.capacity.constraints(workload)
    if constraints.together and replicas > 1:
        return _worst_of(_anchored_drains(graph.capacity.bound(workload, replicas, Assumption.ESTIMATE), constraints))
    across_nodes = bool(constraints.spreads) or any(term.topology_key != HOSTNAME for term in constraints.apart)
    if _fits_twice(graph.capacity.bound(workload, replicas, Assumption.WORST), constraints):
        return None
    if not across_nodes and any(fit.node_set.maximum is None for fit in graph.fits(workload)):
        return None
    bound = graph.capacity.bound(workload, replicas, Assumption.ESTIMATE)
    caps = bound.caps(constraints)
    nodes = sum(supply.nodes for supply in caps)
    return _worst_of(
        _drain(bound, constraints, each, caps[each], nodes) for each in _likeliest(bound, constraints, caps)
    )


def _worst_of(drains: Iterable[Drain]) -> Drain | None:
    return max((drain for drain in drains if drain.homeless > 0), key=lambda drain: drain.homeless, default=None)


def _drain(bound: Bound, constraints: Constraints, supply: Supply, cap: int, nodes: int) -> Drain:
    evicted = min(cap, supply.per_node, _most_on_a_node(constraints, bound.wanted, nodes))
    left = replace(bound, cordoned=supply.node_set).most(constraints)
    return Drain(supply.node_set, evicted, min(evicted, bound.wanted - left))


def _anchored_drains(bound: Bound, constraints: Constraints) -> Iterator[Drain]:
    """Pods with affinity to each other share a domain, and an evicted one must join those that remain."""
    keys, replicas = {term.topology_key for term in constraints.together}, bound.wanted
    caps = bound.caps(constraints)
    if HOSTNAME in keys:
        yield from (
            Drain(each.node_set, replicas, replicas, anchored=True) for each in caps if each.per_node >= replicas
        )
        return
    domains = {supply: [bound.domains(supply, key) for key in sorted(keys)] for supply in caps}
    for supply in _likeliest(bound, constraints, caps):
        near = replace(
            bound, node_sets=[other.node_set for other in caps if _may_share(domains[supply], domains[other])]
        )
        if near.most(constraints) == replicas:
            yield replace(_drain(near, constraints, supply, caps[supply], len(near.node_sets)), anchored=True)


def _may_share(these: Sequence[frozenset[str] | None], those: Sequence[frozenset[str] | None]) -> bool:
    return all(mine is None or theirs is None or mine & theirs for mine, theirs in zip(these, those, strict=True))


def _fits_twice(bound: Bound, constraints: Constraints) -> bool:
    """Whether two disjoint samples of node sets each hold all its pods, so that no single drain matters."""
    sparse = replace(bound, sparse=True)
    return any(
        all(half.most_on_its_node_sets(constraints) == bound.wanted for half in halves)
        for halves in zip(sparse.samples(0), sparse.samples(1), strict=True)
    )


def _likeliest(bound: Bound, constraints: Constraints, caps: dict[Supply, int]) -> list[Supply]:
    """The bounded node sets whose loss would hurt most: the largest in each domain, then the largest overall."""
    terms = constraints.apart + constraints.together + constraints.spreads
    keys = sorted({term.topology_key for term in terms} - {HOSTNAME})
    largest = sorted(
        (supply for supply in caps if supply.node_set.maximum is not None), key=lambda supply: -caps[supply]
    )
    alike = grouped(largest, lambda supply: tuple(bound.domains(supply, key) for key in keys))
    firsts = [supplies[0] for supplies in sorted(alike.values(), key=len)]
    tried = set(list(dict.fromkeys(firsts + largest))[:_MOST_NODE_SETS_TRIED])
    return [supply for supply in largest if supply in tried]


def _most_on_a_node(constraints: Constraints, replicas: int, nodes: int) -> int:
    if constraints.ports or constraints.apart:
        return 1
    skews = [spread.max_skew for spread in constraints.spreads if spread.topology_key == HOSTNAME]
    return min([replicas, *((replicas + skew * (nodes - 1)) // max(nodes, 1) for skew in skews)])
