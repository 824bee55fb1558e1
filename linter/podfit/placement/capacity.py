"""How many of a workload's replicas land, when only DaemonSets share the cluster and pools grow to their maximum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from podfit.model.verdict import UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.board import Board, Kind
from podfit.placement.bounds import Bound, Constraints
from podfit.placement.orders import fixed_board, one_outcome, outcomes
from podfit.placement.pod_affinity import Constraint, Peers
from podfit.placement.reach import Filters
from podfit.placement.sites import Site
from podfit.placement.supply import Outlook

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
    def __init__(self, filters: Filters, peers: Peers, sites: Sequence[Site]) -> None:
        self._filters, self._peers, self._sites = filters, peers, sites
        self._counts: dict[object, Count] = {}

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

    def visible_sites(self, workload: Workload) -> Sequence[Site]:
        hidden = self._filters.hidden_from(workload)
        return [site for site in self._sites if site.pool not in hidden] if hidden else self._sites

    def bound(self, workload: Workload, wanted: int, outlook: Outlook, cordoned: Site | None = None) -> Bound:
        reach = self._filters.reach(workload)
        selection = (
            self._filters.selection(workload, volumes=False) if workload.pod.volume_affinity else reach.selection
        )
        return Bound(workload.pod, reach, selection, self.visible_sites(workload), wanted, outlook, cordoned)

    def board(self, kinds: Sequence[Kind]) -> Board | None:
        if any(kind.workload.pod.gaps for kind in kinds):
            return None
        return fixed_board(self._filters, self._peers, self.visible_sites(kinds[0].workload), kinds)

    def count(self, workload: Workload, wanted: int, *, across_revisions: bool = False) -> Count:
        constraints = self.constraints(workload, across_revisions=across_revisions)
        feared = self.constraints(workload, UNKNOWN, across_revisions=across_revisions)
        key = (
            self._filters.reach(workload),
            wanted,
            _shape(constraints),
            _shape(feared),
            workload.pod.hard_spreads and workload,
        )
        if key not in self._counts:
            self._counts[key] = self._bounded(workload, wanted, constraints, feared)
        count = self._counts[key]
        waits_for_others = bool(workload.pod.affinity and not constraints.together and not workload.pod.node_name)
        if count.most and (workload.pod.has_gap("topology") or waits_for_others):
            return replace(count, placed=None, at_least=None)
        if count.most and constraints.order_matters:
            searched = None if across_revisions else self._searched(workload, count)
            return searched or replace(count, at_least=None)
        return count

    def _bounded(self, workload: Workload, wanted: int, constraints: Constraints, feared: Constraints) -> Count:
        surely = self.bound(workload, wanted, Outlook.WORST).most(feared)
        if surely == wanted:
            return Count(wanted, wanted, wanted, wanted, wanted)
        most = self.bound(workload, wanted, Outlook.ESTIMATE).most(constraints)
        at_best = max(most, self.bound(workload, wanted, Outlook.BEST).most(constraints))
        placed = most if surely >= most else None
        return Count(wanted, most, at_best, placed, placed)

    def _searched(self, workload: Workload, count: Count) -> Count | None:
        kind = Kind(workload)
        board = self.board([kind]) if count.placed is not None else None
        if board is None:
            return None
        ends = outcomes(board, {kind: count.most})
        if ends is not None:
            (most,), (least,) = max(ends), min(ends)
            measured = all(node.site.shape.machines.types[0].measured for node in board.nodes)
            return Count(count.wanted, most, most if measured else count.at_best, most, least)
        board = self.board([kind])
        reached = (
            board is not None and count.most <= _MOST_TRIED_PODS and one_outcome(board, kind, count.most) == count.most
        )
        return replace(count, placed=count.most if reached else None, at_least=None)


def _shape(constraints: Constraints) -> tuple[object, ...]:
    """What the bounds depend on, without the selectors that differ from workload to workload."""
    if not (constraints.apart or constraints.together or constraints.spreads):
        return ()
    return (
        tuple(term.topology_key for term in constraints.apart),
        tuple(term.topology_key for term in constraints.together),
        constraints.spreads,
    )
