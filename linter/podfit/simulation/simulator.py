"""Packs a cluster once, and then rehearses any events on that packing."""

from collections.abc import Callable, Collection
from functools import cached_property

from podfit.model.settings import UsageError
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.simulation.autoscaling import growth
from podfit.simulation.cluster.inputs import SimulationInput
from podfit.simulation.cluster.state import SimulatedCluster
from podfit.simulation.events import Events
from podfit.simulation.rehearsal import rehearse, replicas_of
from podfit.simulation.results import room, unknowns
from podfit.simulation.results.outcome import Outcome
from podfit.simulation.results.reader import OutcomeReader
from podfit.simulation.scheduling.scheduler import Scheduler

Progress = Callable[[str, int, int], None]
"""Called with the task's name, the steps done and the steps in all."""


def silent(task: str, done: int, total: int) -> None:
    """Reports no progress."""


class Simulator:
    def __init__(self, graph: Graph, progress: Progress = silent) -> None:
        """Raises `UsageError` if the cluster has no pools, or is too large."""
        if not graph.pools:
            raise UsageError(f"nothing to simulate: the cluster {graph.name} has no node pool and no Node")
        self.graph, self.inputs = graph, SimulationInput(graph)
        self.cluster = cluster = SimulatedCluster(self.inputs)
        growth.start(cluster)
        wanted = {workload: replicas_of(workload, Events()) for workload in self.inputs.queue}
        scheduler = Scheduler(cluster, Events(), wanted, self._ticker(progress, "Packing", Events()))
        for workload in wanted:
            scheduler.ask_for(workload)
        # A cluster at rest has grown for its pods. Only those that are still Pending then push others out.
        scheduler.settle(preempting=False)
        scheduler.settle()
        self._packed = cluster.checkpoint()
        self._reader = OutcomeReader(scheduler, self._packed)

    def run(self, events: Events, explain: Collection[Workload] | None = (), progress: Progress = silent) -> Outcome:
        """Has reasons for each workload that lacks pods or is in `explain`. None is quicker: no reasons, no pools."""
        try:
            scheduler, stalls = rehearse(self.cluster, events, self._ticker(progress, "Rescheduling", events))
            pools = () if explain is None else tuple(room.pool_outcomes(scheduler, self._packed, stalls))
            return Outcome(
                events, self._reader.read(scheduler, explain), tuple(stalls), pools, bool(self.inputs.left_out)
            )
        finally:
            self.cluster.restore(self._packed)

    def _ticker(self, progress: Progress, task: str, events: Events) -> Callable[[], None]:
        total = sum(replicas_of(workload, events) for workload in self.inputs.queue)
        running, daemons = self.cluster.running, self.inputs.daemons
        return lambda: progress(task, self.cluster.pods - sum(running[daemon] for daemon in daemons), total)

    @cached_property
    def zones(self) -> list[str]:
        """Those that a file states, and those that a node was taken to be in."""
        return sorted({*self.cluster.factory.stated_zones, *filter(None, (node.zone for node in self.cluster.nodes))})

    @cached_property
    def assumptions(self) -> list[str]:
        return unknowns.assumptions(self.cluster)

    @cached_property
    def headroom(self) -> dict[Workload, int]:
        return room.headroom(self.cluster)
