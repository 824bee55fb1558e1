"""Every workload against every pool, with the reasons.

Thousands of workloads mostly differ in their requests alone, and a pool that has room for the largest of them has
room for each. So the reasons are worked out once for all whose requests play no part in them.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from podfit.model.grouping import grouped
from podfit.model.location import Ref
from podfit.model.pools import Pool
from podfit.model.quantity import PODS, peak
from podfit.model.verdict import YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.explain.blockers import Blocker, blockers_on
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet


class Reason(NamedTuple):
    text: str
    node_set: NodeSet
    blocker: Blocker
    """Its `at` may be another workload's field: see `own_fields`."""


@dataclass(frozen=True, eq=False)
class Cell:
    verdict: Verdict
    reasons: tuple[Reason, ...] = ()


Row = tuple[Cell, ...]
"""In the order of the graph's pools."""

_LANDS = Cell(YES)


def matrix_of(graph: Graph) -> dict[Workload, Row]:
    """Sorted by namespace and name."""
    families = grouped(graph.workloads, lambda workload: _constraints(graph, workload))
    rows = {workload: row for members in families.values() for workload, row in _Family(graph, members).rows().items()}
    return {workload: rows[workload] for workload in sorted(graph.workloads, key=lambda item: item.meta.id.sort_key)}


def own_fields(graph: Graph, workload: Workload, row: Row) -> dict[Ref, Ref]:
    """The workload's own field for each `at` in its row, in the order of their first mention."""
    fields: dict[Ref, Ref] = {}
    for cell in row:
        for _, node_set, shared in cell.reasons:
            if shared.at not in fields:
                own = graph.blockers(workload, node_set)
                fields[shared.at] = next(blocker.at for blocker in own if blocker.message == shared.message)
    return fields


def _constraints(graph: Graph, workload: Workload) -> Hashable:
    """All that blockers depend on, but for the amounts requested."""
    if workload.is_daemon or not graph.is_judged(workload):
        return workload
    pod, reach = workload.pod, graph.reach(workload)
    return (
        (reach.selection, tuple(requirement.ref.path for requirement in pod.requirements), pod.tolerations),
        (tuple(term.topology_key for term in pod.keyed_terms), pod.host_ports, reach.hostile, pod.gaps),
        (tuple(pod.requests), graph.overlays.excluded_variants(workload.meta)),
    )


class _Family:
    """Workloads with the same `_constraints`."""

    def __init__(self, graph: Graph, members: Sequence[Workload]) -> None:
        self._graph, self._first = graph, members[0]
        self._members = tuple(sorted(members, key=lambda member: tuple(member.pod.requests.values())))
        self._largest = cache(self._stand_in)

    def rows(self) -> dict[Workload, Row]:
        graph, first = self._graph, self._first
        cells = {member: [_LANDS] * len(graph.pools) for member in self._members}
        alone = len(self._members) == 1
        reached = {} if alone else {member: graph.pools_of(member) for member in self._members}
        for index, pool in enumerate(graph.pools):
            if alone or pool in graph.filters.hidden_from(first):
                if (verdict := graph.verdict(first, pool)) is not YES:
                    node_sets = graph.node_sets_by_pool[pool]
                    cell = Cell(
                        verdict, _reasons({node_set: graph.blockers(first, node_set) for node_set in node_sets})
                    )
                    for row in cells.values():
                        row[index] = cell
                continue
            verdicts = {member: pools.get(pool, Verdict.NO) for member, pools in reached.items()}
            by_verdict = grouped(verdicts, verdicts.__getitem__)
            by_verdict.pop(YES, None)
            for verdict, members in by_verdict.items():
                for alike, reasons in self._explain(tuple(members), pool):
                    cell = Cell(verdict, reasons)
                    for member in alike:
                        cells[member][index] = cell
        return {member: tuple(row) for member, row in cells.items()}

    def _explain(
        self, members: tuple[Workload, ...], pool: Pool
    ) -> list[tuple[tuple[Workload, ...], tuple[Reason, ...]]]:
        """Halves the members until their requests play no part, or are the same."""
        largest, reach = self._largest(members), self._graph.reach(self._first)
        found = {
            node_set: list(blockers_on(node_set, largest, reach)) for node_set in self._graph.node_sets_by_pool[pool]
        }
        by_size = any(blocker.kind in ("room", "size") for blockers in found.values() for blocker in blockers)
        if not by_size or members[0].pod.requests == members[-1].pod.requests:
            return [(members, _reasons(found))]
        middle = len(members) // 2
        return self._explain(members[:middle], pool) + self._explain(members[middle:], pool)

    def _stand_in(self, members: tuple[Workload, ...]) -> Workload:
        """The first workload, asking for the most that any of these does."""
        most = peak(member.pod.requests for member in members)
        del most[PODS]
        pod = replace(self._first.pod, pod_requests=most, pod_limits={}, overhead={}, containers=())
        return replace(self._first, pod=pod)


def _reasons(blockers: dict[NodeSet, list[Blocker]]) -> tuple[Reason, ...]:
    """One that holds for only some of a pool's nodes names them."""
    places: dict[str, dict[NodeSet, Blocker]] = {}
    for node_set, on_node_set in blockers.items():
        for blocker in on_node_set:
            places.setdefault(blocker.message, {}).setdefault(node_set, blocker)
    reasons = []
    for message, where in places.items():
        if len(where) == len(blockers):
            reasons.append(Reason(message, *next(iter(where.items()))))
        else:
            reasons += [
                Reason(f"{node_set if node_set.is_node else 'a new node'}: {message}", node_set, blocker)
                for node_set, blocker in where.items()
            ]
    return tuple(reasons)
