"""The scheduler's DefaultPreemption: on which node a pod makes room, and who leaves."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from podfit.model.objects import PodDisruptionBudget
from podfit.model.workloads import Workload
from podfit.simulation.cluster.budgets import Budgets
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.cluster.state import SimulatedCluster

_ENOUGH_CANDIDATES = 16
"""The scheduler too stops at a sample, once one in it breaks no budget."""


class Candidate(NamedTuple):
    cost: tuple[int, ...]
    """Budgets broken, the highest priority, the sum of priorities and the number of victims."""
    host: SimulatedNode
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
        self, fleet: SimulatedCluster, budgets: Budgets, workload: Workload, hosts: Iterable[SimulatedNode]
    ) -> None:
        self._fleet, self._budgets, self._kind = fleet, budgets, fleet.kinds[workload]
        self._priority, self._requests = priority(workload), workload.pod.requests
        self._constrained = fleet.board.is_constrained(self._kind)
        lower = (host for host in hosts if host.lowest < self._priority)
        self._hosts = {host: host.lowest for host in sorted(lower, key=lambda host: (host.lowest, host.number))}
        """Each with its lowest priority at the start, which can only rise."""

    def choose(self) -> Candidate | None:
        best: Candidate | None = None
        hopeless, seen = [], 0
        allowed: dict[PodDisruptionBudget, int] = {}
        for host, lowest in self._hosts.items():
            if best and not best.cost[0] and (seen >= _ENOUGH_CANDIDATES or _is_unbeatable(best, lowest, 1)):
                break
            lower = [(item, count) for item, count in self._fleet.pods_on(host) if priority(item) < self._priority]
            spare = {
                name: host.free[name] - amount + sum(item.pod.requests.get(name, 0) * count for item, count in lower)
                for name, amount in self._requests.items()
                if name in host.free
            }
            if not lower or min(spare.values(), default=0) < 0:
                hopeless.append(host)
            elif best and _is_unbeatable(best, lowest, self._fewest_victims(host, lower)):
                seen += 1
            elif candidate := self._dry_run(host, lower, spare, allowed):
                best = best if best and best.cost <= candidate.cost else candidate
                seen += 1
        for host in hopeless:
            del self._hosts[host]
        return best

    def _fewest_victims(self, host: SimulatedNode, lower: list[tuple[Workload, int]]) -> int:
        """At least this many must go, were each as large as the largest."""
        lacking = ((name, amount - host.free.get(name, amount)) for name, amount in self._requests.items())
        needed = (
            -(-gap // max(item.pod.requests.get(name, 0) for item, _ in lower)) for name, gap in lacking if gap > 0
        )
        return max(needed, default=1)

    def _dry_run(
        self,
        host: SimulatedNode,
        lower: list[tuple[Workload, int]],
        spare: dict[str, int],
        allowed: dict[PodDisruptionBudget, int],
    ) -> Candidate | None:
        """Takes all pods of lower priority off, then gives back as many as it can, the protected ones first."""
        board, kinds = self._fleet.board, self._fleet.kinds
        entangled = {
            item: count for item, count in lower if self._constrained and board.bears_on(kinds[item], self._kind)
        }
        for item, count in entangled.items():
            board.place(kinds[item], host, -count)
        if self._has_conflict(host):
            for item, count in entangled.items():
                board.place(kinds[item], host, count)
            return None
        victims, broken = [], 0
        for protected, item in self._in_order_of_reprieve(lower, allowed):
            requests = item.pod.requests
            stays = all(requests.get(name, 0) <= left for name, left in spare.items())
            if stays and item in entangled:
                board.place(kinds[item], host)
                if self._has_conflict(host):
                    board.place(kinds[item], host, -1)
                    stays = False
            if stays:
                spare = {name: left - requests.get(name, 0) for name, left in spare.items()}
            else:
                victims.append(item)
                broken += protected
        for item in victims:
            if item in entangled:
                board.place(kinds[item], host)
        priorities = [priority(item) for item in victims]
        # The offset makes each victim count, though its priority be negative.
        summed = sum(priorities) + len(victims) * 2**31
        return Candidate((broken, max(priorities), summed, len(victims)), host, victims) if victims else None

    def _has_conflict(self, host: SimulatedNode) -> bool:
        return self._constrained and next(self._fleet.board.conflicts(self._kind, host), None) is not None

    def _in_order_of_reprieve(
        self, lower: list[tuple[Workload, int]], allowed: dict[PodDisruptionBudget, int]
    ) -> list[tuple[bool, Workload]]:
        """Each pod, with whether its going would break a budget."""
        used: Counter[PodDisruptionBudget] = Counter()
        pods = []
        for item, count in sorted(lower, key=lambda entry: -priority(entry[0])):
            unprotected = count
            for budget in self._budgets.of(item):
                if budget not in allowed:
                    allowed[budget] = self._budgets.allows(budget)
                unprotected = max(0, min(unprotected, allowed[budget] - used[budget]))
                used[budget] += count
            pods += [(False, item)] * unprotected + [(True, item)] * (count - unprotected)
        return sorted(pods, key=lambda pod: not pod[0])
