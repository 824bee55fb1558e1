"""The former names of what has been renamed. Released rule packs use them, so they stay."""

from collections.abc import Callable
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, TypeVar

import networkx

from podfit.model.objects import PodDisruptionBudget, UnknownResource
from podfit.placement.capacity import affinity_groups
from podfit.placement.capacity.fragmentation import Displacement, Fragmentation
from podfit.placement.disruption.drain import Drain
from podfit.placement.explain import evidence
from podfit.placement.filters.reach import Fit, Reach
from podfit.placement.graph import Graph
from podfit.placement.links import Directory
from podfit.placement.node_sets import NodeSet
from podfit.placement.overlays import Overlays
from podfit.placement.relations import Edge, frozen_graph
from podfit.simulation.autoscaling.spill import SpillChoice

T = TypeVar("T")

Budget = PodDisruptionBudget
Foreign = UnknownResource
Leftovers = Fragmentation
Site = NodeSet
company = affinity_groups

_PRESENT_NAME = {
    "site": "node_set",
    "sites": "node_sets",
    "sites_by_pool": "node_sets_by_pool",
    "ordinal_sites": "ordinal_node_sets",
    "scope": "overlays",
    "sight": "excluded_variants",
    "meets": "coexist",
    "squeeze": "displacement",
    "hosts_of": "affinity_targets",
    "hosts_itself": "meets_own_affinity",
    "crowding": "joint_outcome",
    "Crowding": "JointOutcome",
}
_FORMER_MEMBERS: dict[type, tuple[str, ...]] = {
    Directory: ("scope",),
    Displacement: ("sites",),
    Drain: ("site",),
    Fit: ("site",),
    Fragmentation: ("squeeze",),
    Graph: ("sites", "sites_by_pool", "ordinal_sites"),
    Overlays: ("sight", "meets"),
    Reach: ("sites",),
    SpillChoice: ("site",),
}
_METHODS_WITH_FORMER_KEYWORDS: dict[type, tuple[str, ...]] = {
    Drain: ("__init__",),
    Fit: ("__new__",),
    Graph: ("blockers", "shut_by_taints"),
    Reach: ("on", "repellers", "rooms"),
    SpillChoice: ("__init__",),
}


def _accept_former_keywords(function: Callable[..., T]) -> Callable[..., T]:
    @wraps(function)
    def call(*arguments: object, **keywords: object) -> T:
        if not keywords:
            return function(*arguments)
        return function(*arguments, **{_PRESENT_NAME.get(name, name): value for name, value in keywords.items()})

    return call


def _network(graph: Graph) -> "networkx.DiGraph[Any]":
    """`relations` with an edge from each workload straight to each of its pools."""
    reaches: list[Edge] = [
        (item, "reaches", pool, verdict) for item in graph.judged for pool, verdict in graph.pools_of(item).items()
    ]
    links = graph.relations.in_edges(graph.workloads, data=True)
    others = [(source, edge["relation"], target, edge["verdict"]) for source, target, edge in links]
    return frozen_graph((*graph.pools, *graph.workloads, *graph.budgets), (*reaches, *others))


_cached_network = cached_property(_network)
_cached_network.__set_name__(Graph, "network")
Graph.network = _cached_network  # type: ignore[attr-defined]
for _name in ("hosts_of", "hosts_itself", "crowding", "Crowding"):
    setattr(affinity_groups, _name, getattr(affinity_groups, _PRESENT_NAME[_name]))
refusals = _accept_former_keywords(evidence.refusals)
for _class, _names in _FORMER_MEMBERS.items():
    for _name in _names:
        _method = vars(_class).get(_PRESENT_NAME[_name])
        setattr(_class, _name, _method if callable(_method) else property(attrgetter(_PRESENT_NAME[_name])))
for _class, _names in _METHODS_WITH_FORMER_KEYWORDS.items():
    for _name in _names:
        setattr(_class, _name, _accept_former_keywords(getattr(_class, _name)))
