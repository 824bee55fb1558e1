"""One plausible packing of a cluster, and what failures do to it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Undecided
from podfit.model.settings import UsageError
from podfit.placement.graph import Graph

if TYPE_CHECKING:
    from podfit.simulation.results.outcome import Stall


def failed_drills(graph: Graph) -> Iterator[Finding | Undecided]:
    """Runs the cluster's drills. With none, the simulator is not even loaded."""
    if graph.cluster.settings.drills:
        from podfit.simulation.drills import run_drills

        yield from run_drills(graph)


def stalled_upgrade(graph: Graph, pool: Pool) -> "Stall | None":
    """The first thing that would hold up replacing the pool's nodes. None also if that cannot be simulated."""
    from podfit.simulation.events import Events
    from podfit.simulation.simulator import Simulator

    with suppress(UsageError):
        simulator = Simulator(graph)
        if pool in simulator.inputs.pools:
            return next(iter(simulator.run(Events(upgrades={pool.name: [pool]}), explain=None).stalls), None)
    return None
