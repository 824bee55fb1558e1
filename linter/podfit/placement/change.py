"""One cluster on both sides of a change."""

from functools import cached_property

from podfit.model.doubts import Doubt
from podfit.model.labels.keys import INSTANCE_TYPE
from podfit.model.labels.selectors import Requirement
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.filters.pinning import names_a_pool
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
from podfit.placement.pairing import objects_of, pair_objects


class Change:
    def __init__(self, then: Graph, now: Graph, new_doubts: frozenset[Doubt], *, is_borrowed: bool = False) -> None:
        self.then, self.now = then, now
        self.is_borrowed = is_borrowed
        """The workloads are unassigned, and the pools those of every cluster. Only findings with a `guess` count."""
        self.new_doubts = new_doubts
        """Those of today's inventory that the change itself brings."""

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

    @cached_property
    def former_metas(self) -> dict[Meta, Meta]:
        """The same for objects of every kind."""
        olds, news = objects_of(self.then), objects_of(self.now)
        return {news[new].meta: olds[old].meta for new, old in pair_objects(olds, news).items()}

    def workload(self, meta: Meta | None) -> Workload | None:
        """Today's."""
        return self._workloads.get(meta)

    def former_pools(self, workload: Workload) -> list[Pool]:
        """The known pools that took it at the base."""
        was = self.predecessors.get(workload)
        return known_pools(self.then, was) if was else []

    @cached_property
    def _workloads(self) -> dict[Meta | None, Workload]:
        return {workload.meta: workload for workload in self.now.workloads}


def known_pools(graph: Graph, workload: Workload) -> list[Pool]:
    """The pools that it surely selects and that take it. Room is no obstacle where only an estimate denies it."""
    if not graph.is_judged(workload):
        return []
    reach = graph.reach(workload)
    named = [Clause(filter(_singles_out_pools, clause.requirements)) for clause in reach.selection.clauses]

    def is_selected(node_set: NodeSet) -> bool:
        # One that surely has the label that names it counts, even if its zones, say, are unknown.
        by_name = (clause.requirements and clause.match(node_set.shape).sure for clause in named)
        return bool(reach.selection.matches[node_set].sure) or any(by_name)

    fits = (fit for fit in reach if (fit.at_best or workload.fragment) and is_selected(fit.node_set))
    return list(dict.fromkeys(fit.node_set.pool for fit in fits))


def _singles_out_pools(requirement: Requirement) -> bool:
    by_machine = requirement.key == INSTANCE_TYPE and requirement.operator == "In"
    return by_machine or names_a_pool(requirement)
