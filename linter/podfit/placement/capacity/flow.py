"""Whether workloads that share nodes fit in sum: a flow of one resource, whose minimum cut is the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import networkx

from podfit.model.quantity import CPU, MEMORY
from podfit.model.workloads import Workload
from podfit.placement.filters.reach import Reach
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet

Taker = TypeVar("Taker")
Holder = TypeVar("Holder")


@dataclass(frozen=True)
class Cut:
    """Workloads that need more of a resource than all the node sets that they can reach may ever hold."""

    resource: str
    demands: dict[Workload, int]
    supplies: dict[NodeSet, int]
    estimated: bool = False
    """They fit if the machines are as large as advertised."""

    @cached_property
    def demand(self) -> int:
        return sum(self.demands.values())

    @cached_property
    def supply(self) -> int:
        return sum(self.supplies.values())


def contenders(graph: Graph) -> Iterator[list[Workload]]:
    """The long-running workloads that each fit alone, in sets that can deploy together."""
    lasting = [
        workload
        for workload in graph.judged
        if not (workload.is_daemon or workload.is_batch) and workload.floor
        if (count := graph.count(workload)) and count.most == count.wanted
    ]
    return graph.overlays.deployable_sets(lasting)


def cuts(graph: Graph, replicas: Mapping[Workload, int]) -> Iterator[Cut]:
    resources = {name for workload in replicas for name in workload.pod.requests}
    for resource in sorted(resources, key=lambda name: (name not in (CPU, MEMORY), name)):
        demands = {item: count * each for item, count in replicas.items() if (each := item.pod.requests.get(resource))}
        for cut in _Network(graph, resource, at_best=False).cuts(demands):
            yield replace(cut, estimated=not any(_Network(graph, resource, at_best=True).cuts(cut.demands)))


class _Network:
    """With `at_best`, every estimate is as wrong as it can be."""

    def __init__(self, graph: Graph, resource: str, *, at_best: bool) -> None:
        self._graph, self._resource, self._at_best = graph, resource, at_best
        self._supplies: dict[NodeSet, int | None] = {}

    def cuts(self, demands: Mapping[Workload, int]) -> Iterator[Cut]:
        groups: dict[Reach, dict[Workload, int]] = {}
        for workload, amount in demands.items():
            groups.setdefault(self._graph.reach(workload), {})[workload] = amount
        needs = {next(iter(members)): sum(members.values()) for members in groups.values()}
        if self._fit_in_turn(needs):
            return
        alike: dict[tuple[NodeSet, ...], dict[Workload, int]] = {}
        for members in groups.values():
            node_sets = tuple(self._node_sets(next(iter(members))))
            if all(self._supplies[node_set] is not None for node_set in node_sets):
                alike.setdefault(node_sets, {}).update(members)
        supplies = {node_set: supply or 0 for node_set, supply in self._supplies.items()}
        totals = {node_sets: sum(members.values()) for node_sets, members in alike.items()}
        for short in minimum_cuts(totals, {node_sets: node_sets for node_sets in alike}, supplies):
            reached = sorted(
                {node_set for node_sets in short for node_set in node_sets}, key=lambda node_set: node_set.index
            )
            members = {workload: amount for node_sets in short for workload, amount in alike[node_sets].items()}
            yield Cut(self._resource, members, {node_set: supplies[node_set] for node_set in reached})

    def _node_sets(self, workload: Workload) -> Iterator[NodeSet]:
        for fit in self._graph.fits(workload, at_best=self._at_best):
            if fit.node_set not in self._supplies:
                self._supplies[fit.node_set] = self._supply(self._graph.reach(workload), fit.node_set)
            yield fit.node_set

    def _supply(self, reach: Reach, node_set: NodeSet) -> int | None:
        """The most that the node set's nodes can ever have free; None if that has no known bound."""
        resource, at_best = self._resource, self._at_best
        bounds = [node_set.limits[resource]] if resource in node_set.limits else []
        if node_set.maximum is not None:
            free = [
                None
                if (offered := machine.offers(resource, at_best)) is None
                else offered - room.used(at_best).get(resource, 0)
                for room in reach.rooms(node_set)
                for machine in room.machines.pick(room.mask)
            ]
            if None not in free:
                bounds.append(node_set.maximum * max([0, *(amount or 0 for amount in free)]))
        return min(bounds, default=None)

    def _fit_in_turn(self, needs: Mapping[Workload, int]) -> bool:
        """A greedy pass, which spares most clusters the maximum flow."""
        used: dict[NodeSet, int] = {}
        for workload, need in sorted(needs.items(), key=lambda item: len(self._graph.reach(item[0]).selection.matches)):
            for node_set in self._node_sets(workload):
                supply = self._supplies[node_set]
                taken = need if supply is None else min(need, supply - used.get(node_set, 0))
                used[node_set] = used.get(node_set, 0) + taken
                if not (need := need - taken):
                    break
            if need:
                return False
        return True


def minimum_cuts(
    demands: Mapping[Taker, int], links: Mapping[Taker, Sequence[Holder]], supplies: Mapping[Holder, int]
) -> list[list[Taker]]:
    """The smallest set of takers with the largest shortfall, split into groups that share no holder."""
    takers = list(demands)
    source, sink = -1, -2
    numbers = {holder: number for number, holder in enumerate(supplies, len(takers))}
    # networkx gives the largest side of the source, so let supply flow to demand to get the smallest.
    network: networkx.DiGraph[int] = networkx.DiGraph()
    network.add_nodes_from((source, sink))
    network.add_edges_from((source, numbers[holder], {"capacity": supply}) for holder, supply in supplies.items())
    for number, taker in enumerate(takers):
        network.add_edges_from((numbers[holder], number) for holder in links[taker])
        network.add_edge(number, sink, capacity=demands[taker])
    _, (_, short) = networkx.minimum_cut(network, source, sink)
    parts = networkx.weakly_connected_components(network.subgraph(set(short) - {sink}))
    return [[takers[number] for number in part if number < len(takers)] for part in sorted(map(sorted, parts))]
