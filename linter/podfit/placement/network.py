"""The placement graph as networkx, for algorithms and for export."""

from typing import TYPE_CHECKING

import networkx

from podfit.model.objects import PriorityClass
from podfit.model.verdict import YES

if TYPE_CHECKING:
    from podfit.placement.graph import Graph


def build_network(graph: "Graph") -> "networkx.DiGraph[object]":
    """Each edge has a `relation` (`reaches`, `protects`, `scales`, `ranks` or `holds`) and a `verdict`."""
    network: networkx.DiGraph[object] = networkx.DiGraph()
    network.add_nodes_from((*graph.pools, *graph.workloads, *graph.budgets))
    for workload in graph.judged:
        for pool, verdict in graph.reach(workload).pools.items():
            network.add_edge(workload, pool, relation="reaches", verdict=verdict)
    for budget, members in graph.budgets.items():
        for workload, verdict in members.items():
            network.add_edge(budget, workload, relation="protects", verdict=verdict)
    for workload in graph.workloads:
        linked = {
            "scales": workload.autoscaler,
            "ranks": graph.directory.cluster_wide(PriorityClass, workload.pod.priority_class, workload.meta),
            "holds": graph.directory.namespace(workload.meta),
        }
        for relation, item in linked.items():
            if item is not None:
                network.add_edge(item, workload, relation=relation, verdict=YES)
    networkx.freeze(network)
    return network
