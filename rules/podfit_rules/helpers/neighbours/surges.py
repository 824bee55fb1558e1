"""Why the first new pods of an update have no place."""

from collections.abc import Iterator
from typing import NamedTuple

from podfit.api import (
    ORDER,
    Doubt,
    Graph,
    Overflow,
    Packing,
    Related,
    Repulsions,
    RollingUpdate,
    Workload,
    affinity_groups,
    contenders,
    count_doubts,
    keys,
    listed,
    pool_doubts,
    shortage,
    size_ref,
    stall,
)
from podfit_rules.helpers.neighbours import overflows
from podfit_rules.helpers.neighbours.affinity_faults import left_pending
from podfit_rules.helpers.refusing import shortage_places

_MAY_MOVE = Doubt("order", "It gets through if a pod that another must run beside moves to another node.")


class Cause(NamedTuple):
    """Why the update stops."""

    words: str
    related: tuple[Related, ...]
    evidence: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    midway: bool = False
    """The words are then the whole predicate, and no one edit is sure to help."""


class Surges:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._pending = graph, left_pending(graph)
        scaling_to_zero = {item for item in graph.workloads if not overflows.keeps_running(item)}
        absent = self._pending | scaling_to_zero
        self._repulsions = Repulsions(graph, absent)
        self._groups = {
            item: group for group in affinity_groups.groups(graph) if absent.isdisjoint(group) for item in group
        }
        self._packings: dict[Workload, list[Packing]] = {}
        for together in contenders(graph):
            floors = {item: item.floor or 0 for item in together if item not in absent}
            # Workloads in doubt must not lower what the others prove by themselves.
            sure = {item: pods for item, pods in floors.items() if overflows.is_certain(graph, item)}
            for replicas in (floors, sure) if len(sure) < len(floors) else (floors,):
                packing = Packing(graph, replicas)
                for item in replicas:
                    self._packings.setdefault(item, []).append(packing)

    def cause(self, item: Workload, update: RollingUpdate) -> Cause | None:
        """The first that is certain, or else the first. None too if its replicas do not all land."""
        count = self._graph.count(item)
        if count is None or not count.most == count.wanted > 0 or (item in self._pending and item.pod.affinity):
            return None
        doubtful = None
        for cause in filter(None, self._causes(item, update, count.wanted)):
            if not cause.doubts:
                return cause
            doubtful = doubtful or cause
        return doubtful

    def _causes(self, item: Workload, update: RollingUpdate, replicas: int) -> Iterator[Cause | None]:
        surge, unavailable = update.resolve(replicas)
        extra = surge if update.all_at_once else 1
        yield self._by_itself(item, replicas, extra)
        if unavailable == 0 and item not in self._pending:
            for packing in self._packings.get(item, ()):
                if (overflow := packing.surge(item, extra)) and overflow.replicas.keys() != {item}:
                    yield self._no_room(item, overflow, extra)
            yield self._no_domain(item, replicas, extra) or self._no_order(item, extra)

    def _by_itself(self, item: Workload, replicas: int, extra: int) -> Cause | None:
        graph, needed = self._graph, replicas + extra
        if (found := stall(graph.capacity, item, replicas)) is None:
            return None
        count = graph.capacity.count(item, needed, across_revisions=True)
        no_room = found.unavailable == 0 and count.most < needed
        why = shortage(graph, item, needed, across_revisions=no_room)
        if no_room:
            lack = f"{why.cause} leaves no place" if why.binding else "there is no room"
            doubts = count_doubts(graph, item, count, needed)
            return Cause(f"{lack} for {_new(extra)}", shortage_places(why), why.lines, doubts)
        words = f"{'stalls' if found.always else 'can stall'} {found.when}: old pods hold the places that new ones need"
        doubts = pool_doubts(graph, item) + (() if found.always else (ORDER,))
        return Cause(words, shortage_places(why), why.lines, doubts, midway=True)

    def _no_domain(self, item: Workload, replicas: int, extra: int) -> Cause | None:
        apart = {term.topology_key for term in self._graph.capacity.constraints(item, across_revisions=True).apart}
        found = self._repulsions.domains_taken(item, replicas, extra) if apart else None
        if found is None or (key := found.term.topology_key) not in apart:
            return None
        return Cause(
            f"anti-affinity with {listed(found.taken, 2)} leaves no {'node' if key == keys.HOSTNAME else key} "
            f"for {_new(extra)}",
            (Related(found.term.ref, "keeps them apart"),),
            (f"it takes {replicas} of the {found.domains} that they reach", *overflows.domain_lines(found)),
            overflows.joint_doubts(self._graph, [item, *found.taken]),
        )

    def _no_order(self, item: Workload, extra: int) -> Cause | None:
        group = self._groups.get(item)
        if group is None or not affinity_groups.blocks_surge(self._graph, group, item, extra):
            return None
        others = [other for other in group if other is not item]
        terms = [term for member in (item, *others) for term in member.pod.affinity + member.pod.anti_affinity]
        follows = any(member.pod.affinity for member in group)
        return Cause(
            f"the affinity rules between it and {listed(others, 2)} leave no place for {_new(extra)}",
            tuple(Related(term.ref, "one of those rules") for term in terms[:3]),
            (),
            overflows.joint_doubts(self._graph, group) + (_MAY_MOVE,) * follows,
        )

    def _no_room(self, item: Workload, overflow: Overflow, extra: int) -> Cause:
        others, pools = [other for other in overflow.replicas if other is not item], overflows.pools_of(overflow.room)
        return Cause(
            f"there {'is' if overflow.proof else 'may be'} no room for {_new(extra)} on {listed(pools, 2)} "
            f"beside {listed(others, 2)}",
            (
                *(Related(size_ref(pool), f"{pool} is full") for pool in pools[:2]),
                *(Related(other.floor_ref, f"{other} runs {overflow.replicas[other]} there") for other in others[:2]),
            ),
            (f"with the update, {overflows.reason(overflow)}", *overflows.sums(overflow)),
            overflows.overflow_doubts(self._graph, overflow),
        )


def _new(pods: int) -> str:
    return "a new one" if pods == 1 else "the new ones"
