"""The former names of what has been renamed. Released rule packs use them, so they stay."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import TypeVar

from podfit.model.objects import PodDisruptionBudget, UnknownResource
from podfit.placement.capacity import affinity_groups
from podfit.placement.capacity.fragmentation import Fragmentation
from podfit.placement.disruption.drain import Drain
from podfit.placement.explain import evidence
from podfit.placement.filters.reach import Fit, Reach
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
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
}
_FORMER_MEMBERS: dict[type, tuple[str, ...]] = {
    Drain: ("site",),
    Fit: ("site",),
    Graph: ("sites", "sites_by_pool", "ordinal_sites"),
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
        return function(*arguments, **{_PRESENT_NAME.get(name, name): value for name, value in keywords.items()})

    return call


refusals = _accept_former_keywords(evidence.refusals)
for _class, _names in _FORMER_MEMBERS.items():
    for _name in _names:
        setattr(_class, _name, property(attrgetter(_PRESENT_NAME[_name])))
for _class, _names in _METHODS_WITH_FORMER_KEYWORDS.items():
    for _name in _names:
        setattr(_class, _name, _accept_former_keywords(getattr(_class, _name)))
