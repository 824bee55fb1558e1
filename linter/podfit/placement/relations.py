"""The frozen networkx graph that holds a cluster's relations, and the steps along its edges.

    Workload ──needs──▶ Reach ──reaches──▶ Pool
       ▲
       └── protects: PodDisruptionBudget, scales: Autoscaler, ranks: PriorityClass, holds: Namespace

Workloads with the same constraints share one `Reach`, so the edges do not grow as workloads times pools.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal

import networkx

from podfit.model.frozen import FrozenDict
from podfit.model.verdict import Verdict

Relation = Literal["needs", "reaches", "protects", "scales", "ranks", "holds"]
Edge = tuple[object, Relation, object, Verdict]


def frozen_graph(nodes: Iterable[object], edges: Iterable[Edge]) -> "networkx.DiGraph[Any]":
    """Each edge has a `relation` and a `verdict`."""
    graph: Any = networkx.DiGraph()
    graph.add_nodes_from(nodes)
    # `freeze` leaves attributes writable, so each edge and node is given a read-only dict directly.
    for source, relation, target, verdict in edges:
        if source not in graph or target not in graph:
            graph.add_nodes_from((source, target))
        graph._succ[source][target] = graph._pred[target][source] = _attributes(relation, verdict)
    graph._node.update(dict.fromkeys(graph, FrozenDict({})))
    frozen: networkx.DiGraph[Any] = networkx.freeze(graph)
    return frozen


@cache
def _attributes(relation: Relation, verdict: Verdict) -> dict[str, object]:
    return FrozenDict({"relation": relation, "verdict": verdict})


def targets(graph: "networkx.DiGraph[Any]", source: object) -> dict[Any, Verdict]:
    """Where its edges lead. All the edges that leave one node have the same relation."""
    return {target: edge["verdict"] for target, edge in graph.succ.get(source, {}).items()}


def sources(graph: "networkx.DiGraph[Any]", target: object, relation: Relation) -> dict[Any, Verdict]:
    """Where its edges of one relation come from."""
    edges = graph.pred.get(target, {}).items()
    return {source: edge["verdict"] for source, edge in edges if edge["relation"] == relation}
