"""How many of a workload's replicas land, when only DaemonSets share the cluster and pools grow to their maximum."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar, cast

from podfit.model.pods import Spread
from podfit.model.verdict import UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.capacity.bounds import Bound, Constraints
from podfit.placement.capacity.orders import MOST_NODES, MOST_PODS, fixed_snapshot, one_outcome, outcomes
from podfit.placement.capacity.supply import Assumption
from podfit.placement.filters.domains import Topologies
from podfit.placement.filters.pod_affinity import Constraint, Peers
from podfit.placement.filters.reach import Filters, Reach
from podfit.placement.filters.snapshot import ClusterSnapshot, PodRevision
from podfit.placement.node_sets import NodeSet

T = TypeVar("T")

_MOST_TRIED_PODS = 500


@dataclass(frozen=True)
class Count:
    wanted: int
    most: int
    """No order of scheduling places more, if estimates hold."""
    at_best: int
    """The same, if every estimate is as wrong as it can be."""
    placed: int | None
    """`most`, where that many are known to be able to land."""
    at_least: int | None
    """What the unluckiest order places; None if unknown."""

    @property
    def fewest(self) -> int:
        """The lowest count that some order is known to end with."""
        return self.most if self.at_least is None else self.at_least


class Capacity:
    def __init__(
        self, filters: Filters, reach: Callable[[Workload], Reach], peers: Peers, node_sets: Sequence[NodeSet]
    ) -> None:
        self._filters, self._reach, self._peers, self._node_sets = filters, reach, peers, node_sets
        self._topologies = Topologies(filters)
        self._like = cache(self._likeness)
        self._answers: dict[Hashable, Any] = {}

    def constraints(self, workload: Workload, least: Verdict = YES, *, across_revisions: bool = False) -> Constraints:
        """With `across_revisions`, only those that also hold between an old pod and a new one."""
        pod = workload.pod
        if pod.node_name or not (pod.anti_affinity or pod.affinity or pod.spreads):
            return Constraints(pod.host_ports)

        def binds(term: Constraint) -> bool:
            revisions = (True, False) if across_revisions else (True,)
            return all(self._peers.picks(term, workload, workload, same_revision=same) >= least for same in revisions)

        alone = all(binds(term) and not self._peers.others(term, workload) for term in pod.affinity)
        return Constraints(
            pod.host_ports,
            tuple(filter(binds, pod.anti_affinity)),
            pod.affinity if alone else (),
            tuple(filter(binds, pod.hard_spreads)),
        )

    def bound(self, workload: Workload, wanted: int, assumption: Assumption) -> Bound:
        reach, topologies = self._reach(workload), self._topologies
        return Bound(
            workload.pod, reach, lambda spread: topologies.of(spread, workload), wanted, assumption, reach.node_sets
        )

    def count(self, workload: Workload, wanted: int, *, across_revisions: bool = False) -> Count:
        count = self.shared(
            workload, ("count", wanted, across_revisions), lambda: self._counted(workload, wanted, across_revisions)
        )
        return replace(count, placed=None, at_least=None) if count.most and self._is_open(workload) else count

    def shared(self, workload: Workload, question: Hashable, answer: Callable[[], T]) -> T:
        """Works out an answer once for workloads that ask the same of nodes and of their own pods."""
        return self._once((self._like(workload), tuple(workload.pod.requests.items()), question), answer)

    def searched(self, workload: Workload, pods: int, question: Hashable, search: Callable[[], T]) -> T | None:
        """As `shared`, for a search of every order, keyed by how many pods each node holds. None if too large."""
        reach, requests = self._reach(workload), workload.pod.requests
        if pods > MOST_PODS or not self.is_small([workload]):
            return None
        room = tuple(
            reach.rooms(node_set)[0].pods_on(node_set.shape.machines.types[0], requests, pods)
            for node_set in reach.node_sets
            if node_set.is_node
        )
        return self._once((self._like(workload), room, question), search)

    def is_small(self, workloads: Sequence[Workload]) -> bool:
        """Whether they reach few enough Nodes for every order to be tried."""
        nodes = set[NodeSet]()
        for workload in workloads:
            for node_set in self._reach(workload).node_sets:
                if node_set.is_node:
                    nodes.add(node_set)
                elif self._reach(workload).on(node_set).at_best:
                    return False
                if len(nodes) > MOST_NODES:
                    return False
        return True

    def snapshot(self, revisions: Sequence[PodRevision]) -> ClusterSnapshot | None:
        if any(revision.workload.pod.gaps for revision in revisions):
            return None
        return fixed_snapshot(
            self._filters, self._peers, self._node_sets_of([revision.workload for revision in revisions]), revisions
        )

    def _node_sets_of(self, workloads: Sequence[Workload]) -> Sequence[NodeSet]:
        """The node sets that they select; or all, if pods on other nodes count toward their terms."""
        hidden = self._filters.hidden_from(workloads[0])
        node_sets = self._node_sets
        if not any(self._minds_daemons(item) or _counts_any_node(item) for item in workloads):
            selected = {
                node_set for item in workloads for node_set in self._filters.selection(item, volumes=False).matches
            }
            node_sets = sorted(selected, key=lambda node_set: node_set.index)
        return [node_set for node_set in node_sets if node_set.pool not in hidden]

    def _minds_daemons(self, workload: Workload) -> bool:
        pod = workload.pod
        return bool(self._reach(workload).hostile) or any(
            self._peers.picks(term, workload, daemon) is YES
            for term in pod.keyed_terms
            for daemon in self._filters.daemons
        )

    def _once(self, key: Hashable, answer: Callable[[], T]) -> T:
        if key not in self._answers:
            self._answers[key] = answer()
        return cast("T", self._answers[key])

    def _likeness(self, workload: Workload) -> Hashable:
        """A key that is equal for workloads with the same reach, whose terms have the same effect on their own pods."""
        pod = workload.pod
        terms = tuple(
            tuple(self._effect(term, workload) for term in terms)
            for terms in (pod.anti_affinity, pod.affinity, pod.hard_spreads)
        )
        return (
            self._reach(workload),
            terms,
            self._is_open(workload),
            bool(pod.volume_affinity) and self._filters.selection(workload, volumes=False),
            any(terms) and self._minds_daemons(workload) and workload,
        )

    def _effect(self, term: Constraint, workload: Workload) -> Hashable:
        picks = tuple(self._peers.picks(term, workload, workload, same_revision=same) for same in (True, False))
        if isinstance(term, Spread):
            return term.topology_key, picks, term.max_skew, term.min_domains, term.honours_affinity, term.honours_taints
        return term.topology_key, picks

    def _is_open(self, workload: Workload) -> bool:
        """Whether its count depends on a term that does not resolve, or on the pods of others."""
        pod = workload.pod
        waits = bool(pod.affinity) and not pod.node_name and not self.constraints(workload).together
        return waits or pod.has_gap("topology")

    def _counted(self, workload: Workload, wanted: int, across_revisions: bool) -> Count:
        constraints = self.constraints(workload, across_revisions=across_revisions)
        possible = self.constraints(workload, UNKNOWN, across_revisions=across_revisions)
        count = self._bounded(workload, wanted, constraints, possible)
        if not count.placed or not possible.order_matters or self._is_open(workload):
            return count
        exact = not across_revisions and constraints == possible
        if exact and (
            ends := self.searched(workload, count.most, count.most, lambda: self._ends(workload, count.most))
        ):
            most = max(ends)
            machines = (
                node_set.shape.machines.types[0] for node_set in self._reach(workload).node_sets if node_set.is_node
            )
            return Count(wanted, most, most if all(m.measured for m in machines) else count.at_best, most, min(ends))
        reached = self.bound(workload, count.most, Assumption.WORST).is_reached(possible) or (
            exact and self._one_order_places(workload, count.most)
        )
        return replace(count, placed=count.most if reached else None, at_least=None)

    def _bounded(self, workload: Workload, wanted: int, constraints: Constraints, possible: Constraints) -> Count:
        surely = self.bound(workload, wanted, Assumption.WORST).most(possible)
        if surely == wanted:
            return Count(wanted, wanted, wanted, wanted, wanted)
        most = self.bound(workload, wanted, Assumption.ESTIMATE).most(constraints)
        at_best = max(most, self.bound(workload, wanted, Assumption.BEST).most(constraints))
        placed = most if surely >= most else None
        return Count(wanted, most, at_best, placed, placed)

    def _ends(self, workload: Workload, pods: int) -> set[int]:
        snapshot = self.snapshot([PodRevision(workload)])
        ends = None if snapshot is None else outcomes(snapshot, {PodRevision(workload): pods})
        return {placed for (placed,) in ends or ()}

    def _one_order_places(self, workload: Workload, pods: int) -> bool:
        snapshot = self.snapshot([PodRevision(workload)]) if pods <= _MOST_TRIED_PODS else None
        return snapshot is not None and one_outcome(snapshot, PodRevision(workload), pods) == pods


def _counts_any_node(workload: Workload) -> bool:
    return not all(spread.honours_affinity for spread in workload.pod.hard_spreads)
