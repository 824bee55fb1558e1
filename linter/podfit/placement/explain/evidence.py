"""The lines and places that show why pods do not land, for findings and for `explain`."""

from collections.abc import Iterable
from dataclasses import dataclass

from podfit.model.labels.keys import HOSTNAME
from podfit.model.location import NOWHERE, Ref
from podfit.model.pods import HostPort, PodTerm, Spread
from podfit.model.pools import Pool
from podfit.model.quantity import format_resources
from podfit.model.reporting.findings import Related
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.capacity.bounds import Bound, Constraints
from podfit.placement.capacity.supply import Assumption, Supply
from podfit.placement.explain.blockers import Blocker
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet

MOST_LINES = 8
MOST_PLACES = 4


def refusals(graph: Graph, workload: Workload, node_sets: Iterable[NodeSet]) -> dict[NodeSet, list[Blocker]]:
    """Of these node sets, those that surely refuse the pod, each with every reason."""
    found = {
        node_set: [item for item in graph.blockers(workload, node_set) if item.verdict is NO] for node_set in node_sets
    }
    return {node_set: blockers for node_set, blockers in found.items() if blockers}


def refusal_lines(refused: dict[NodeSet, list[Blocker]]) -> tuple[str, ...]:
    """Empty if a single taint is the only reason, since `refusal_places` already points at it."""
    blockers = [blocker for found in refused.values() for blocker in found]
    return () if len(blockers) == 1 and blockers[0].taint and blockers[0].other is not NOWHERE else _lines(refused)


def _lines(refused: dict[NodeSet, list[Blocker]]) -> tuple[str, ...]:
    by_message: dict[str, list[NodeSet]] = {}
    for node_set, blockers in refused.items():
        for blocker in blockers:
            by_message.setdefault(blocker.message, []).append(node_set)
    return shortened([f"{listed(node_sets, 3)}: {message}" for message, node_sets in by_message.items()])


def refusal_places(refused: dict[NodeSet, list[Blocker]]) -> tuple[Related, ...]:
    places: dict[Ref, Related] = {}
    for node_set, blockers in refused.items():
        for blocker in blockers:
            if blocker.other is not NOWHERE:
                places.setdefault(blocker.other, Related(blocker.other, _caption(node_set, blocker)))
    return tuple(places.values())[:MOST_PLACES]


def _caption(node_set: NodeSet, blocker: Blocker) -> str:
    if blocker.kind == "cordon":
        return f"{node_set} is cordoned"
    if blocker.taint is not None:
        return f"{node_set.pool if blocker.taint in node_set.pool.taints else node_set} has the taint {blocker.taint}"
    if blocker.shortfall is not None:
        return f"{node_set} has {format_resources({blocker.shortfall.resource: blocker.shortfall.free})} free on a node"
    return f"{node_set}: {blocker.message}"


def shortened(lines: list[str]) -> tuple[str, ...]:
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [f"and {len(lines) - MOST_LINES + 1} more; `podfit explain` lists them all"]
    return tuple(lines)


@dataclass(frozen=True)
class Shortage:
    """Why no more than so many replicas land."""

    binding: tuple[HostPort | PodTerm | Spread, ...]
    """The pod's own constraints that limit it. Empty if the limit is only the pools' room and size."""
    cause: str
    """In a few words."""
    lost: dict[NodeSet, list[Blocker]]
    """The node sets that it selects but cannot use."""
    lines: tuple[str, ...]
    places: tuple[Related, ...]


def shortage(graph: Graph, workload: Workload, wanted: int, *, across_revisions: bool = False) -> Shortage:
    constraints = graph.capacity.constraints(workload, across_revisions=across_revisions)
    bound = graph.capacity.bound(workload, wanted, Assumption.ESTIMATE)
    most = bound.most(constraints)
    binding = tuple(item for item in constraints if bound.most(constraints.without(item)) > most)
    if not binding and (most == wanted or bound.most(Constraints()) > most):
        binding = tuple(constraints)
    caps = bound.caps(constraints)
    lost = refusals(graph, workload, graph.reach(workload).selection.matches)
    lines = [_constraint_line(item, constraints, bound, caps) for item in binding]
    lines += shortened([_supply_line(supply, cap) for supply, cap in caps.items()])
    places = [*refusal_places(lost), *filter(None, (_size_place(supply.node_set) for supply in caps))]
    words = [_name(item, constraints) for item in binding] or ["room"]
    return Shortage(
        binding,
        listed(dict.fromkeys(words)),
        lost,
        (*lines, *_lines(lost)),
        tuple(dict.fromkeys(places))[:MOST_PLACES],
    )


def _name(item: HostPort | PodTerm | Spread, constraints: Constraints) -> str:
    if isinstance(item, HostPort):
        return f"host port {item}"
    if isinstance(item, Spread):
        return "topology spread"
    return "anti-affinity" if any(item is term for term in constraints.apart) else "pod affinity"


def _constraint_line(
    item: HostPort | PodTerm | Spread, constraints: Constraints, bound: Bound, caps: dict[Supply, int]
) -> str:
    name = _name(item, constraints)
    if isinstance(item, HostPort):
        return f"{name} allows one pod to a node"
    key = item.topology_key
    domain = "node" if key == HOSTNAME else key
    reached = (
        sorted({value for supply in caps for value in bound.domains(supply, key) or ()}) if key != HOSTNAME else []
    )
    where = f", and it reaches {listed(reached)}" if reached else ""
    if isinstance(item, PodTerm):
        return (
            f"{name} allows one pod to a {domain}{where}"
            if name == "anti-affinity"
            else f"{name} keeps all pods in one {domain}"
        )
    usable = {supply.node_set for supply in caps}
    closed = [str(node_set) for node_set in bound.standing(item) if node_set not in usable]
    empty = closed if key == HOSTNAME else sorted(bound.standing_domains(item) - set(reached))
    line = f"{name} keeps each {domain} within {item.max_skew} of the emptiest{where}"
    if empty:
        return f"{line}; {listed(empty, 3)} still {'counts' if len(empty) == 1 else 'count'}, with 0 pods"
    return (
        f"{line}; with fewer than {item.min_domains} domains the emptiest counts as 0" if item.min_domains > 1 else line
    )


def _supply_line(supply: Supply, cap: int) -> str:
    node_set = supply.node_set
    if node_set.is_node:
        return f"{node_set} takes {cap}" + (
            f" (it has room for {supply.per_node})"
            if 0 < supply.per_node < supply.wanted and supply.per_node != cap
            else ""
        )
    bounds = []
    if node_set.maximum is not None:
        nodes = counted(node_set.maximum, "more node" if node_set.pool.nodes else "node")
        bounds.append(f"at most {nodes}{_zone_share(node_set.pool)}")
    bounds += [f"limits of {format_resources(node_set.limits)}"] if node_set.limits else []
    bounds += [f"room for {supply.per_node} on each node"] if supply.per_node < supply.wanted else []
    return f"{node_set} takes {cap if cap < supply.wanted else 'them all'}" + (
        f": {', '.join(bounds)}" if bounds else ""
    )


def _size_place(node_set: NodeSet) -> Related | None:
    pool = node_set.pool
    if pool.karpenter and pool.karpenter.limits:
        return Related(size_ref(pool), f"{pool} is limited to {format_resources(pool.karpenter.limits)}")
    if pool.is_node or pool.size.maximum is None:
        return None
    return Related(size_ref(pool), f"{pool} has at most {counted(pool.size.maximum, 'node')}{_zone_share(pool)}")


def _zone_share(pool: Pool) -> str:
    zones, maximum = len(pool.zones or ()), pool.size.maximum
    return f" ({maximum // zones} in each zone)" if pool.size.per_zone and maximum and zones > 1 else ""


def size_ref(pool: Pool) -> Ref:
    """The field that bounds a pool, or the pool itself."""
    if pool.karpenter and pool.karpenter.limits:
        return pool.karpenter.limits_ref.child(next(iter(pool.karpenter.limits)))
    return pool.ref if pool.size.ref is NOWHERE else pool.size.ref
