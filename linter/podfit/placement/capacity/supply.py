"""How many pods of one workload a node set holds, within its size and its limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, lru_cache
from math import gcd

from podfit.model.labels.keys import ZONE
from podfit.model.quantity import Resources
from podfit.placement.filters.node_resources import Room
from podfit.placement.filters.reach import Fit
from podfit.placement.node_sets import NodeSet

_KNAPSACK_STEPS = 1024


class Assumption(Enum):
    WORST = "what is unknown goes against the pod"
    ESTIMATE = "what is unknown goes its way, and estimates hold"
    BEST = "estimates go its way too"

    def machines(self, fit: Fit) -> int:
        return fit.sure if self is Assumption.WORST else fit.possible if self is Assumption.ESTIMATE else fit.at_best


@dataclass(frozen=True, eq=False)
class Supply:
    """Every figure stops at `wanted`, so that no cost depends on a pool's maximum."""

    node_set: NodeSet
    rooms: tuple[Room, ...]
    machines: int
    requests: Resources
    wanted: int
    assumption: Assumption
    cordoned: bool = False
    """One node counts toward the node set's size but takes no pod."""
    zones: int | None = None
    """How many of the node set's zones the pods may use, if not all."""

    @cached_property
    def _most_nodes(self) -> int:
        node_set = self.node_set
        unsure = self.assumption is Assumption.WORST and not node_set.is_node and not node_set.pool.size.known
        maximum = max(node_set.minimum, 1) if unsure else node_set.maximum
        # A group usually keeps its zones even, but only a maximum for each zone forces it to.
        even = self.assumption is not Assumption.BEST or (node_set.pool.size.per_zone and not node_set.pool.nodes)
        if maximum is not None and self.zones is not None and even:
            rounds, rest = divmod(maximum, node_set.balanced_over)
            maximum = rounds * self.zones + min(rest, self.zones)
        return self.wanted if maximum is None else max(0, min(maximum - self.cordoned, self.wanted))

    @cached_property
    def _shapes(self) -> set[tuple[int, tuple[int, ...]]]:
        """For each machine: the pods that it holds, and what it takes from each of Karpenter's limits."""
        at_best = self.assumption is Assumption.BEST
        return {
            (pods, tuple(machine.capacity.get(name, 0) for name in self.node_set.limits))
            for room in self.rooms
            for machine in room.machines.pick(room.mask & self.machines)
            if (pods := room.pods_on(machine, self.requests, self.wanted, at_best))
        }

    @property
    def per_node(self) -> int:
        return max((pods for pods, _ in self._shapes), default=0)

    @property
    def nodes(self) -> int:
        return self.holds(1)

    @cached_property
    def is_boundless(self) -> bool:
        """Whether it can give each pod a node of its own."""
        return self._most_nodes == self.wanted and bool(self.machines & self.node_set.affordable(max(self.wanted, 1)))

    def within_one(self, key: str) -> "Supply":
        """The part of it that one topology domain can get."""
        by_zone = self.node_set.balanced_over > 1 and self.node_set.shape.canonical(key) == ZONE
        return replace(self, zones=1) if by_zone else self

    def of_one_type(self, per_node: int, domains: int) -> tuple[int, int]:
        """Nodes that it can surely run at once, if possible one for each domain, and the pods on each."""
        options = (
            (_affordable(costs, self.node_set.limits.values(), self._most_nodes), min(pods, per_node))
            for pods, costs in self._shapes
        )
        return max(options, key=lambda item: (min(item[0], domains), item[0] * item[1], item), default=(0, 0))

    def holds(self, per_node: int) -> int:
        """With at most `per_node` on each node."""
        if self.is_boundless:
            return self.wanted
        by_size = min(self.wanted, self._most_nodes * min(per_node, self.per_node))
        if not self.node_set.limits or not by_size:
            return by_size
        shapes = [(min(pods, per_node), costs) for pods, costs in self._shapes]
        limits = list(self.node_set.limits.values())
        if self.assumption is Assumption.WORST and (len(limits) > 1 or self.node_set.maximum is not None):
            return min(by_size, _greedy(shapes, limits, self._most_nodes))
        within = (
            _knapsack(frozenset((pods, costs[index]) for pods, costs in shapes), limit)
            for index, limit in enumerate(limits)
        )
        return min([by_size, *(pods for pods in within if pods is not None)])


def _affordable(costs: Iterable[int], limits: Iterable[int], nodes: int) -> int:
    return min([nodes, *(left // cost for left, cost in zip(limits, costs, strict=True) if cost)])


@lru_cache(maxsize=1024)
def _knapsack(shapes: frozenset[tuple[int, int]], limit: int) -> int | None:
    """The most pods whose nodes cost no more than `limit`; None if some node costs nothing."""
    best_for: dict[int, int] = {}
    for pods, cost in shapes:
        best_for[cost] = max(best_for.get(cost, 0), pods)
    if 0 in best_for:
        return None
    step = gcd(*best_for)
    if limit // step > _KNAPSACK_STEPS:
        if len(best_for) == 1:
            return limit // step * best_for[step]
        return max(pods * limit // cost for cost, pods in best_for.items())
    items = [(cost // step, pods) for cost, pods in best_for.items()]
    most = [0]
    for budget in range(1, limit // step + 1):
        most.append(max([most[-1], *(most[budget - cost] + pods for cost, pods in items if cost <= budget)]))
    return most[-1]


def _greedy(shapes: list[tuple[int, tuple[int, ...]]], limits: list[int], nodes: int) -> int:
    """Pods that surely fit: the best single type, then the best for what it leaves, and so on."""

    def option(pods: int, costs: tuple[int, ...]) -> tuple[int, int, tuple[int, ...]]:
        count = _affordable(costs, limits, nodes)
        return pods * count, count, costs

    placed = 0
    while (best := max(option(*shape) for shape in shapes))[0]:
        pods, count, costs = best
        placed, nodes = placed + pods, nodes - count
        limits = [left - count * cost for left, cost in zip(limits, costs, strict=True)]
    return placed
