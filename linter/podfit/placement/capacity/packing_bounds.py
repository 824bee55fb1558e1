"""Proves that whole pods do not fit on their nodes, however they are arranged."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import gcd

from podfit.model.quantity import CPU, MEMORY, PODS
from podfit.placement.capacity.packing_search import Nodes, PodGroup
from podfit.placement.node_sets import NodeSet

HOST_PORT = "host port "
"""A host port is packed as a resource with this prefix, of which each node has one."""
_MOST_SIZES = 8


@dataclass(frozen=True)
class Proof:
    """Some nodes cannot hold the pods that have nowhere else to go and request at least `size` of a resource."""

    resource: str
    size: int
    in_pods: bool
    """Whether `needed` and `available` are numbers of pods. Otherwise they are amounts of the resource."""
    needed: int
    available: int

    @property
    def is_host_port(self) -> bool:
        return self.resource.startswith(HOST_PORT)


def disprove(
    groups: Sequence[PodGroup], empty: Mapping[NodeSet, Nodes]
) -> tuple[Proof, dict[PodGroup, int], tuple[NodeSet, ...]] | None:
    """With the pods and nodes that it is about. Tries the nodes of each group, the fewest first, then all together."""
    everywhere = sorted({node_set for pods in groups for node_set in pods.node_sets}, key=lambda item: item.index)
    for node_sets in dict.fromkeys((*sorted((pods.node_sets for pods in groups), key=len), tuple(everywhere))):
        inside = set(node_sets)
        confined = {pods: count for pods in groups if (count := _confined(pods, inside, empty))}
        for proof, large in _bounds(confined, [empty[node_set] for node_set in node_sets]):
            if proof.needed > proof.available:
                return proof, large, node_sets
    return None


def _confined(pods: PodGroup, inside: set[NodeSet], empty: Mapping[NodeSet, Nodes]) -> int:
    """How many must run on these nodes, even with all its other nodes to itself."""
    left = pods.count
    for node_set in pods.node_sets:
        if node_set not in inside:
            left -= empty[node_set].number * empty[node_set].each_takes(pods, left)
        if left <= 0:
            return 0
    return left


def _bounds(confined: Mapping[PodGroup, int], room: Sequence[Nodes]) -> Iterator[tuple[Proof, dict[PodGroup, int]]]:
    resources = {name for pods in confined for name in pods.requests if all(name in nodes.free for nodes in room)}
    for resource in sorted(resources, key=lambda name: (name == PODS, name in (CPU, MEMORY), name)):
        alike: Counter[tuple[int, bool]] = Counter()
        for nodes in room:
            alike[nodes.free[resource], nodes.pooled] += nodes.number
        asking = sorted(
            (pods for pods in confined if resource in pods.requests), key=lambda pods: pods.requests[resource]
        )
        sizes = sorted({pods.requests[resource] for pods in asking}, reverse=True)
        for size in dict.fromkeys((*sizes[:_MOST_SIZES], sizes[-1])):
            large = {pods: confined[pods] for pods in asking if pods.requests[resource] >= size}
            places = sum(number * _most_pods(large, resource, *node) for node, number in alike.items())
            yield Proof(resource, size, True, sum(large.values()), places), large
            # Whatever these pods take of a node is a multiple of this step.
            step = gcd(*(pods.requests[resource] for pods in large))
            usable = sum(number * (free - free % step) for (free, _), number in alike.items())
            needed = sum(count * pods.requests[resource] for pods, count in large.items())
            yield Proof(resource, size, False, needed, usable), large


def _most_pods(smallest_first: Mapping[PodGroup, int], resource: str, free: int, pooled: bool) -> int:
    """How many of these pods one node can hold."""
    placed = 0
    for pods, count in smallest_first.items():
        size = pods.requests[resource]
        fitting = min(1 if pods.one_per_node and not pooled else count, free // size)
        placed, free = placed + fitting, free - fitting * size
    return placed
