"""Looks for a way to put whole pods on nodes. Alike nodes are filled together, so more replicas cost no more."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from podfit.model.quantity import Resources
from podfit.model.workloads import Workload
from podfit.placement.node_sets import NodeSet

_SHUFFLES = 4


@dataclass(frozen=True, eq=False)
class PodGroup:
    """Pods that ask the same of the same nodes."""

    replicas: Mapping[Workload, int]
    count: int
    requests: Resources
    node_sets: tuple[NodeSet, ...]
    one_per_node: bool


class Nodes(NamedTuple):
    """Nodes with the same free room."""

    number: int
    free: Resources
    """On each. A resource that is not listed does not bind."""
    pooled: bool = False
    """Stands for all the nodes of a pool of mixed machines that only Karpenter's limits bound."""
    holding: frozenset[PodGroup] = frozenset()

    def each_takes(self, pods: PodGroup, most: int) -> int:
        if pods.one_per_node and not self.pooled:
            most = 0 if pods in self.holding else min(most, 1)
        return min([most, *(self.free[name] // amount for name, amount in pods.requests.items() if name in self.free)])

    def after(self, pods: PodGroup, each: int, number: int) -> "Nodes":
        free = {name: amount - each * pods.requests.get(name, 0) for name, amount in self.free.items()}
        return Nodes(number, free, self.pooled, self.holding | {pods})


Layout = dict[NodeSet, list[Nodes]]


def attempts(groups: Sequence[PodGroup], empty: Mapping[NodeSet, Nodes]) -> Iterator[Layout | None]:
    """The result of each of a few greedy packings, the likeliest first. None where some pod is left over."""
    largest = sorted(groups, key=lambda pods: -share_of_a_node(pods, empty))
    dice = Random(0)
    orders = [sorted(largest, key=lambda pods: len(pods.node_sets)), largest]
    orders += [dice.sample(largest, len(largest)) for _ in range(_SHUFFLES)]
    rivals = Counter(node_set for pods in groups for node_set in pods.node_sets)
    for order in orders:
        for evenly in (False, True):
            yield _pack(order, empty, rivals, evenly)


def share_of_a_node(pods: PodGroup, empty: Mapping[NodeSet, Nodes]) -> float:
    """The largest part that one pod takes of any resource."""
    free = empty[pods.node_sets[0]].free
    return max((amount / free[name] for name, amount in pods.requests.items() if free.get(name)), default=0)


def _pack(
    order: Sequence[PodGroup], empty: Mapping[NodeSet, Nodes], rivals: Mapping[NodeSet, int], evenly: bool
) -> Layout | None:
    layout = {node_set: [empty[node_set]] for node_set in rivals}
    for pods in order:
        node_sets = sorted(pods.node_sets, key=rivals.__getitem__)
        even_share = -(-pods.count // sum(empty[node_set].number for node_set in node_sets))
        left = pods.count
        for most in (even_share, left) if evenly else (left,):
            for node_set in node_sets:
                if not left:
                    break
                if evenly:
                    layout[node_set].sort(key=lambda nodes: len(nodes.holding))
                layout[node_set], left = _fill(layout[node_set], pods, left, most)
        if left:
            return None
    return layout


def _fill(before: Sequence[Nodes], pods: PodGroup, left: int, most: int) -> tuple[list[Nodes], int]:
    """Puts up to `most` pods on each node in turn. Returns the nodes afterwards, and the pods that are left."""
    after = []
    for nodes in before:
        each = nodes.each_takes(pods, min(left, most)) if left else 0
        if not each:
            after.append(nodes)
            continue
        full = min(nodes.number, left // each)
        rest = left - full * each if full < nodes.number else 0
        untouched = nodes.number - full - bool(rest)
        parts = nodes.after(pods, each, full), nodes.after(pods, rest, int(rest > 0)), nodes._replace(number=untouched)
        after += [part for part in parts if part.number]
        left -= full * each + rest
    return after, left
