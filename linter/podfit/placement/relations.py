"""The frozen networkx graph that holds a cluster's relations, and the steps along its edges.

    Workload ──needs──▶ Reach ──reaches──▶ Pool
    Workload ──attracts, repels──▶ PodSet ──selects──▶ Workload
    Workload ──mounts──▶ VolumeClaim
    Workload ◀── protects: PodDisruptionBudget, scales: Autoscaler, ranks: PriorityClass, holds: Namespace

Workloads share a `Reach` or a `PodSet`, so the edges do not grow as workloads times pools, or times workloads.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import Any, Literal, TypeAlias

import networkx

from podfit.model.frozen import Draft
from podfit.model.verdict import Verdict

Relation = Literal[
    "needs", "reaches", "attracts", "repels", "selects", "mounts", "protects", "scales", "ranks", "holds"
]
Relations: TypeAlias = "networkx.DiGraph[Any]"
Edge = tuple[object, Relation, object, Verdict] | tuple[object, Relation, object, Verdict, Mapping[str, object]]
"""With further attributes last, if it has any."""


def frozen_graph(nodes: Iterable[object], edges: Iterable[Edge]) -> Relations:
    graph: Any = networkx.DiGraph()
    # `networkx.freeze` leaves attributes writable.
    graph.node_attr_dict_factory = graph.edge_attr_dict_factory = Draft
    graph.add_nodes_from(nodes)
    graph.add_edges_from(
        (source, target, dict(*more, relation=relation, verdict=verdict))
        for source, relation, target, verdict, *more in edges
    )
    for *_, attributes in (*graph.nodes(data=True), *graph.edges(data=True)):
        attributes.freeze()
    frozen: Relations = networkx.freeze(graph)
    return frozen


def edges_from(graph: Relations, source: object, relation: Relation) -> Iterator[tuple[Any, Mapping[str, Any]]]:
    """Where its edges of one relation lead, each with the edge's attributes."""
    for target in graph.successors(source):
        if (edge := graph.get_edge_data(source, target))["relation"] == relation:
            yield target, edge


def sources(graph: Relations, target: object, relation: Relation) -> dict[Any, Verdict]:
    """Where its edges of one relation come from."""
    edges = graph.pred.get(target, {}).items()
    return {source: edge["verdict"] for source, edge in edges if edge["relation"] == relation}


class Targets(Mapping[Any, Verdict]):
    """A view of where a node's edges lead, for a node whose edges all have one relation."""

    def __init__(self, graph: Relations, source: object, without: Iterable[object] = ()) -> None:
        self._edges = graph.succ[source]
        self._without = {target for target in without if target in self._edges}

    def __getitem__(self, target: object) -> Verdict:
        if target in self._without:
            raise KeyError(target)
        verdict: Verdict = self._edges[target]["verdict"]
        return verdict

    def __iter__(self) -> Iterator[Any]:
        return filterfalse(self._without.__contains__, self._edges)

    def __len__(self) -> int:
        return len(self._edges) - len(self._without)
