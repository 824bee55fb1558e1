"""The nodes and domains that a topology spread compares, whether or not the pod can use them."""

from collections.abc import Hashable, Mapping

from podfit.model.labels.values import PRESENT
from podfit.model.pods import Pod, Spread
from podfit.model.verdict import NO, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.capacity.supply import Assumption
from podfit.placement.filters.node_affinity import match_any
from podfit.placement.filters.reach import Filters, Selection
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_set_index import Twins
from podfit.placement.node_sets import NodeSet


def counts_toward(spread: Spread, pod: Pod, selection: Selection, node_set: NodeSet) -> Verdict:
    """Whether the node set's nodes are among the spread's domains. `selection` is without the pod's volumes."""
    verdict = min(node_set.shape.label(other.topology_key).admits(PRESENT) for other in pod.hard_spreads)
    if spread.honours_affinity:
        verdict = min(verdict, match_any(selection.clauses, node_set.shape, every_node=True).verdict)
    if spread.honours_taints:
        verdict = min(verdict, tolerates_all(pod, node_set.stated_barriers))
    return verdict


class Topology:
    """The node sets that count toward a spread, or may."""

    def __init__(self, spread: Spread, counting: Mapping[NodeSet, Verdict], twins: Twins) -> None:
        self._spread, self._counting, self._twins = spread, counting, twins
        self._standing: dict[Hashable, list[NodeSet]] = {}
        self._domains: dict[Hashable, frozenset[str]] = {}

    def standing(self, assumption: Assumption, cordoned: NodeSet | None) -> list[NodeSet]:
        """Those that have nodes, and so domains, whether or not the pod lands there."""
        if (assumption, cordoned) not in self._standing:
            worst = assumption is Assumption.WORST
            lifted = cordoned if cordoned and cordoned.is_node and self._spread.honours_taints else None
            self._standing[assumption, cordoned] = [
                node_set
                for node_set, verdict in self._counting.items()
                if node_set.minimum
                or node_set is cordoned
                or (worst and node_set.maximum != 0 and not node_set.pool.karpenter)
                if node_set is not lifted and (worst or verdict is YES)
            ]
        return self._standing[assumption, cordoned]

    def domains(self, assumption: Assumption, cordoned: NodeSet | None) -> frozenset[str]:
        """The domains of the standing node sets."""
        if (assumption, cordoned) not in self._domains:
            domains: set[str] = set()
            for twin, minimum in {
                (self._twins[node_set.index], node_set.minimum) for node_set in self.standing(assumption, cordoned)
            }:
                label = twin.shape.label(self._spread.topology_key)
                values = label.values.values
                # A group spreads its nodes over its zones as a rule, but is not forced to.
                balanced = assumption is Assumption.WORST or (
                    assumption is Assumption.ESTIMATE and minimum >= len(values)
                )
                if label.values.single is not None or (label.known and not label.values.complement and balanced):
                    domains |= values
            self._domains[assumption, cordoned] = frozenset(domains)
        return self._domains[assumption, cordoned]


class Topologies:
    """`counts_toward` for all of a cluster's node sets. Spreads that count the same node sets share one answer."""

    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._found: dict[Hashable, Topology] = {}

    def of(self, spread: Spread, workload: Workload) -> Topology:
        filters, pod = self._filters, workload.pod
        key = (
            (spread.topology_key, frozenset(other.topology_key for other in pod.hard_spreads)),
            filters.selection(workload, volumes=False) if spread.honours_affinity else filters.hidden_from(workload),
            spread.honours_taints and (filters.index.tolerations_of(pod), pod.has_gap("tolerations")),
        )
        if key not in self._found:
            twins = filters.index.alike_in((spread.topology_key,))
            self._found[key] = Topology(spread, self._counting(spread, workload), twins)
        return self._found[key]

    def _counting(self, spread: Spread, workload: Workload) -> dict[NodeSet, Verdict]:
        index, pod, hidden = self._filters.index, workload.pod, self._filters.hidden_from(workload)
        if spread.honours_affinity:
            matches = index.matches(self._filters.selection(workload, volumes=False).clauses, every_node=True)
            verdicts = {node_set: match.verdict for node_set, match in matches.items() if node_set.pool not in hidden}
        else:
            verdicts = {node_set: YES for node_set in index.node_sets if node_set.pool not in hidden}
        keyed = index.having([other.topology_key for other in pod.hard_spreads], verdicts)
        tolerated = index.tolerated(pod, verdicts, stated_only=True) if spread.honours_taints else keyed
        return {
            node_set: least
            for node_set, verdict in verdicts.items()
            if (least := min(verdict, keyed[node_set], tolerated[node_set])) is not NO
        }
