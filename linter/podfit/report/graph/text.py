"""`graph --format text`."""

from collections.abc import Iterator

from podfit.engine.coverage import coverage_of
from podfit.engine.project import Project
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO, UNKNOWN, YES
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.report.escaping import terminal_text
from podfit.report.explain import replica_summary

_MOST_NAMES = 12


def render(project: Project) -> str:
    lines = [line for graph in project.graphs for line in _cluster(graph)]
    if skipped := coverage_of(project).skipped:
        lines.append(f"{counted(len(skipped), 'input')} could not be read; `podfit check` lists them.")
    lines.append("`podfit explain NAME` gives the reasons.")
    return terminal_text(lines)


def _cluster(graph: Graph) -> Iterator[str]:
    sizes = f"{counted(len(graph.workloads), 'workload')}, {counted(len(graph.pools), 'pool')}"
    yield f"cluster {graph.name}: {sizes}, inventory {graph.cluster.inventory.completeness}"
    for workload in sorted(graph.workloads, key=lambda workload: workload.meta.id.sort_key):
        yield from _workload(graph, workload)
    yield ""


def _workload(graph: Graph, workload: Workload) -> Iterator[str]:
    yield ""
    yield f"{workload}: {replica_summary(graph, workload)}"
    pools = graph.pools_seen_by(workload)
    for verdict in (YES, UNKNOWN, NO):
        if names := [pool.name for pool in pools if graph.verdict(workload, pool) is verdict]:
            yield f"  {verdict!s:<8} {listed(names, _MOST_NAMES)}"
