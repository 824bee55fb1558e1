"""The scheduler's DefaultPreemption: on which node a pod makes room, and who leaves."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from podfit.model.objects import PodDisruptionBudget
from podfit.model.workloads import Workload
from podfit.simulation.cluster.budgets import Budgets
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster

_ENOUGH_CANDIDATES = 16
"""The scheduler too stops at a sample, once one in it breaks no budget."""

_Pods = list[tuple[Workload, int]]
_Allows = Callable[[PodDisruptionBudget], int]


class Candidate(NamedTuple):
    cost: tuple[int, ...]
    """Budgets broken, the highest priority, the sum of priorities and the number of victims."""
    node: SimulatedNode
    victims: list[Workload]


def may_preempt(workload: Workload) -> bool:
    return workload.pod.preempts and not workload.pod.node_name


def _is_unbeatable(candidate: Candidate, lowest: int, fewest: int) -> bool:
    """By a node that has no pod below the `lowest` priority, and needs at least the `fewest` victims."""
    broken, highest, _, victims = candidate.cost
    return not broken and (highest < lowest or (highest == lowest and victims <= fewest))


class Preemptor:
    """For one workload's pods, one after another."""

    def __init__(
        self, cluster: SimulatedCluster, budgets: Budgets, workload: Workload, nodes: Iterable[SimulatedNode]
    ) -> None:
        self._cluster, self._budgets, self._revision = cluster, budgets, cluster.revisions[workload]
        self._priority, self._requests = priority(workload), workload.pod.requests
        self._constrained = cluster.snapshot.is_constrained(self._revision)
        lower = (node for node in nodes if node.lowest < self._priority)
        self._nodes = {node: node.lowest for node in sorted(lower, key=lambda node: (node.lowest, node.number))}
        """Each with its lowest priority at the start, which can only rise."""

    def choose(self) -> Candidate | None:
        best: Candidate | None = None
        hopeless, seen = [], 0
        allows = cache(self._budgets.allows)
        for node, lowest in self._nodes.items():
            if best and not best.cost[0] and (seen >= _ENOUGH_CANDIDATES or _is_unbeatable(best, lowest, 1)):
                break
            lower = [(item, count) for item, count in self._cluster.pods_on(node) if priority(item) < self._priority]
            spare = {
                name: node.free[name] - amount + sum(item.pod.requests.get(name, 0) * count for item, count in lower)
                for name, amount in self._requests.items()
                if name in node.free
            }
            if not lower or min(spare.values(), default=0) < 0:
                hopeless.append(node)
            elif best and _is_unbeatable(best, lowest, self._fewest_victims(node, lower)):
                seen += 1
            elif candidate := self._dry_run(node, lower, spare, allows):
                best = best if best and best.cost <= candidate.cost else candidate
                seen += 1
        for node in hopeless:
            del self._nodes[node]
        return best

    def _fewest_victims(self, node: SimulatedNode, lower: _Pods) -> int:
        """At least this many must go, were each as large as the largest."""
        lacking = ((name, amount - node.free.get(name, amount)) for name, amount in self._requests.items())
        needed = (
            -(-gap // max(item.pod.requests.get(name, 0) for item, _ in lower)) for name, gap in lacking if gap > 0
        )
        return max(needed, default=1)

    def _dry_run(self, node: SimulatedNode, lower: _Pods, spare: dict[str, int], allows: _Allows) -> Candidate | None:
        """Takes all pods of lower priority off, then gives back as many as it can, the protected ones first."""
        snapshot, revisions = self._cluster.snapshot, self._cluster.revisions
        interacting = {
            item: count
            for item, count in lower
            if self._constrained and snapshot.affects(revisions[item], self._revision)
        }
        for item, count in interacting.items():
            snapshot.place(revisions[item], node, -count)
        if self._has_conflict(node):
            for item, count in interacting.items():
                snapshot.place(revisions[item], node, count)
            return None
        victims, broken = [], 0
        for protected, item in self._in_order_of_reprieve(lower, allows):
            requests = item.pod.requests
            stays = all(requests.get(name, 0) <= left for name, left in spare.items())
            if stays and item in interacting:
                snapshot.place(revisions[item], node)
                if self._has_conflict(node):
                    snapshot.place(revisions[item], node, -1)
                    stays = False
            if stays:
                spare = {name: left - requests.get(name, 0) for name, left in spare.items()}
            else:
                victims.append(item)
                broken += protected
        for item in victims:
            if item in interacting:
                snapshot.place(revisions[item], node)
        priorities = [priority(item) for item in victims]
        # The offset makes each victim count, though its priority be negative.
        summed = sum(priorities) + len(victims) * 2**31
        return Candidate((broken, max(priorities), summed, len(victims)), node, victims) if victims else None

    def _has_conflict(self, node: SimulatedNode) -> bool:
        return self._constrained and next(self._cluster.snapshot.conflicts(self._revision, node), None) is not None

    def _in_order_of_reprieve(self, lower: _Pods, allows: _Allows) -> list[tuple[bool, Workload]]:
        """Each pod, with whether its going would break a budget."""
        used: Counter[PodDisruptionBudget] = Counter()
        pods = []
        for item, count in sorted(lower, key=lambda entry: -priority(entry[0])):
            unprotected = count
            for budget in self._budgets.of(item):
                unprotected = max(0, min(unprotected, allows(budget) - used[budget]))
                used[budget] += count
            pods += [(False, item)] * unprotected + [(True, item)] * (count - unprotected)
        return sorted(pods, key=lambda pod: not pod[0])
