"""`graph --format json`, which `schemas/graph-output.json` describes."""

from podfit.engine.project import Project
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.report.escaping import to_json
from podfit.report.graph.matrix import Row, matrix_of

# No other line of the output can read like this: a line break in a string is escaped.
_POOLS_LINE = '\n          "pools": '
_PLACEHOLDER = f"{_POOLS_LINE}null"


def render(project: Project) -> str:
    """Indented JSON is slow to write and rows repeat, so each row is written once and spliced in."""
    matrices = [(graph, matrix_of(graph)) for graph in project.graphs]
    frame = to_json({"version": 1, "clusters": [_cluster(graph, list(matrix)) for graph, matrix in matrices]})
    rows = []
    for graph, matrix in matrices:
        written = {row: _row(graph, row) for row in set(matrix.values())}
        rows += [written[row] for row in matrix.values()]
    return "".join(part + row for part, row in zip(frame.split(_PLACEHOLDER), [*rows, ""], strict=True))


def _cluster(graph: Graph, workloads: list[Workload]) -> dict[str, object]:
    return {
        "name": graph.name,
        "inventory": graph.cluster.inventory.completeness,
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
        "pools": None,
    }


def _row(graph: Graph, row: Row) -> str:
    cells = {
        pool.name: {"verdict": str(cell.verdict), "reasons": [reason.text for reason in cell.reasons]}
        for pool, cell in zip(graph.pools, row, strict=True)
    }
    return _POOLS_LINE + to_json(cells).rstrip().replace("\n", _POOLS_LINE.partition('"')[0])
