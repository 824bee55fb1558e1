"""Runs events, a survival table or one of the configuration's drills on each cluster that has their names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from podfit.model.location import NOWHERE
from podfit.model.pools import Pool
from podfit.model.settings import UsageError
from podfit.model.verdict import Verdict, all_of
from podfit.placement.graph import Graph
from podfit.simulation.cluster.state import TooLargeError
from podfit.simulation.drills import DrillResult, read_drill, run_drill
from podfit.simulation.events import BadNameError, Name, Script
from podfit.simulation.names import look_up, one_of
from podfit.simulation.results.outcome import Outcome
from podfit.simulation.simulator import Progress, Simulator, silent

Each = Literal["zone", "pool"]


@dataclass(frozen=True)
class Loss:
    """One row of a survival table."""

    kind: Each
    name: str
    outcome: Outcome


@dataclass(frozen=True)
class Rehearsal:
    simulator: Simulator
    outcome: Outcome
    losses: tuple[Loss, ...] = ()
    drill: DrillResult | None = None

    @property
    def holds(self) -> Verdict:
        if self.drill:
            return self.drill.holds
        return all_of(loss.outcome.holds for loss in self.losses) if self.losses else self.outcome.holds


@dataclass(frozen=True)
class Rehearsals:
    done: tuple[Rehearsal, ...]
    passed_over: dict[str, str]
    """The clusters that lack one of the names, or have no pools, each with the reason."""

    @property
    def hold(self) -> Verdict:
        return all_of(rehearsal.holds for rehearsal in self.done)


def rehearse_events(
    graphs: Sequence[Graph], script: Script, each: Sequence[Each] = (), progress: Progress = silent
) -> Rehearsals:
    def rehearse(graph: Graph) -> Rehearsal:
        simulator = Simulator(graph, progress)
        events = look_up(simulator, script)
        places = list(_places(simulator, each))
        losses = []
        for done, (kind, name, place) in enumerate(places):
            progress(f"Losing each {' and '.join(each)}", done, len(places))
            losses.append(Loss(kind, name, simulator.run(events.losing(place), explain=None)))
        return Rehearsal(simulator, simulator.run(events, progress=progress), tuple(losses))

    return _on_each(graphs, rehearse)


def rehearse_drill(graphs: Sequence[Graph], name: str, progress: Progress = silent) -> Rehearsals:
    drills = {
        graph: {drill.name: drill for drill in map(read_drill, graph.cluster.settings.drills)} for graph in graphs
    }
    one_of(Name(name), "drill", {known for named in drills.values() for known in named})

    def rehearse(graph: Graph) -> Rehearsal:
        simulator = Simulator(graph, progress)
        try:
            result = run_drill(simulator, drills[graph][name])
        except BadNameError as error:
            where = "" if error.name.ref is NOWHERE else f"{error.name.ref.span().position}: "
            raise UsageError(f"{where}{error}") from None
        return Rehearsal(simulator, result.outcome, drill=result)

    return Rehearsals(tuple(rehearse(graph) for graph in graphs if name in drills[graph]), {})


def _places(simulator: Simulator, each: Sequence[Each]) -> Iterator[tuple[Each, str, Pool | str]]:
    if "zone" in each:
        if not simulator.zones:
            raise UsageError(f"no node or pool of the cluster {simulator.graph.name} has a zone")
        yield from (("zone", zone, zone) for zone in simulator.zones)
    if "pool" in each:
        yield from (("pool", pool.name, pool) for pool in sorted(simulator.inputs.pools, key=lambda pool: pool.name))


def _on_each(graphs: Sequence[Graph], rehearse: Callable[[Graph], Rehearsal]) -> Rehearsals:
    done, errors = [], {}
    for graph in graphs:
        try:
            done.append(rehearse(graph))
        except TooLargeError:
            raise
        except UsageError as error:
            errors[graph.name] = str(error)
    if not done:
        raise UsageError("\n".join(f"{name}: {why}" if len(graphs) > 1 else why for name, why in errors.items()))
    return Rehearsals(tuple(done), errors)
