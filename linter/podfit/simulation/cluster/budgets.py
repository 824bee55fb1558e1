"""What the disruption budgets allow at one moment."""

from collections.abc import Mapping

from podfit.model.objects import PodDisruptionBudget
from podfit.model.reporting.wording import counted, listed
from podfit.model.workloads import Workload
from podfit.placement.disruption.budgets import BudgetStatus, is_bare
from podfit.simulation.cluster.state import SimulatedCluster


class Budgets:
    def __init__(self, cluster: SimulatedCluster, wanted: Mapping[Workload, int]) -> None:
        self._inputs, self._running, self._wanted = cluster.inputs, cluster.running, wanted

    def of(self, workload: Workload) -> list[PodDisruptionBudget]:
        """Without those that do not resolve, which are taken to block nothing."""
        return [budget for budget in self._inputs.budgets.get(workload, ()) if budget.resolved]

    def allows(self, budget: PodDisruptionBudget) -> int:
        return self._status(budget).allows(self._healthy(budget))

    def refusal(self, workload: Workload) -> str | None:
        """Why the API server would refuse to evict one of its pods now."""
        budgets = self.of(workload)
        if len(budgets) > 1:
            return f"{listed(budget.meta for budget in budgets)} all select it, and a pod with two cannot be evicted"
        if not budgets or self.allows(budgets[0]):
            return None
        (budget,) = budgets
        status = self._status(budget)
        if status.unscalable:
            return f"{budget.meta} allows no eviction, since it cannot tell how many pods {status.unscalable[0]} wants"
        needs = f"it needs {counted(status.must_stay, 'pod')}, and {self._healthy(budget)} of {status.expected} run"
        return f"{budget.meta} allows no eviction: {needs}"

    def _healthy(self, budget: PodDisruptionBudget) -> int:
        return sum(self._running[item] for item in self._inputs.members[budget])

    def _status(self, budget: PodDisruptionBudget) -> BudgetStatus:
        # A bare pod that is gone is not expected back.
        wanted = (
            (item, self._running[item] if item.is_daemon or is_bare(item) else self._wanted[item])
            for item in self._inputs.members[budget]
        )
        return BudgetStatus(budget, {item: pods for item, pods in wanted if pods})
