"""One cluster on both sides of a change."""

from collections.abc import Iterator
from functools import cached_property

from podfit.engine.project import Project
from podfit.engine.review.pairing import pair_objects
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.filters.pinning import names_a_pool
from podfit.placement.filters.reach import Fit
from podfit.placement.graph import Graph


class Sides:
    def __init__(self, then: Graph, now: Graph) -> None:
        self.then, self.now = then, now

    @cached_property
    def predecessors(self) -> dict[Workload, Workload]:
        """Each workload of today that the base has too, with what it was there."""
        pairs = pair_objects(self.then.workloads, self.now.workloads)
        return {self.now.workloads[new]: self.then.workloads[old] for new, old in sorted(pairs.items())}

    @cached_property
    def successors(self) -> dict[Pool, Pool]:
        """Each pool of the base that is still there, with what it is today."""
        pairs = pair_objects(self.then.pools, self.now.pools)
        return {self.then.pools[old]: self.now.pools[new] for new, old in pairs.items()}

    def workload(self, meta: Meta | None) -> Workload | None:
        """Today's."""
        return self._workloads.get(meta)

    def former_pools(self, workload: Workload) -> list[Pool]:
        """The known pools that took it at the base. Room is no obstacle where only an estimate denies it."""
        was = self.predecessors.get(workload)
        if was is None or not self.then.is_judged(was):
            return []
        reach = self.then.reach(was)
        fits = (fit for fit in reach if (fit.at_best or was.fragment) and self._was_selected(was, fit))
        return list(dict.fromkeys(fit.node_set.pool for fit in fits))

    def _was_selected(self, was: Workload, fit: Fit) -> bool:
        """A pool that surely had the label that names it counts, even if its zones, say, were unknown."""
        selection = self.then.reach(was).selection
        named = ([part for part in clause.requirements if names_a_pool(part)] for clause in selection.clauses)
        return bool(selection.matches[fit.node_set].sure) or any(
            parts and Clause(parts).match(fit.node_set.shape).sure for parts in named
        )

    @cached_property
    def _workloads(self) -> dict[Meta | None, Workload]:
        return {workload.meta: workload for workload in self.now.workloads}


def sides_of(then: Project, now: Project) -> Iterator[Sides]:
    by_name = {graph.name: graph for graph in then.graphs}
    return (Sides(by_name[graph.name], graph) for graph in now.graphs if graph.name in by_name)
