"""One plausible packing of a cluster, and what failures do to it."""

from collections.abc import Iterator

from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Undecided
from podfit.placement.graph import Graph


def failed_drills(graph: Graph) -> Iterator[Finding | Undecided]:
    """Runs the cluster's drills. With none, the simulator is not even loaded."""
    if graph.cluster.settings.drills:
        from podfit.simulation.drills import run_drills

        yield from run_drills(graph)
