"""`graph --format json`."""

from podfit.engine.project import Project
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.report.escaping import to_json


def render(project: Project) -> str:
    return to_json({"version": 1, "clusters": [_cluster(graph) for graph in project.graphs]})


def _cluster(graph: Graph) -> dict[str, object]:
    workloads = sorted(graph.workloads, key=lambda workload: workload.meta.id.sort_key)
    return {
        "name": graph.name,
        "inventory": "complete" if graph.cluster.inventory.complete else "partial",
        "pools": [{"name": pool.name, "kind": pool.meta.kind} for pool in graph.pools],
        "workloads": [_workload(graph, workload) for workload in workloads],
    }


def _workload(graph: Graph, workload: Workload) -> dict[str, object]:
    count = graph.count(workload)
    return {
        **workload.meta.id._asdict(),
        "unit": workload.meta.unit.name,
        "replicas": None if workload.fragment else workload.floor,
        "placed": count.placed if count else None,
        "placedAtLeast": count.at_least if count else None,
        "pools": {
            pool.name: {"verdict": str(graph.verdict(workload, pool)), "reasons": graph.reasons(workload, pool)}
            for pool in graph.pools
        },
    }
