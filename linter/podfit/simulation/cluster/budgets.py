"""What the disruption budgets allow at one moment."""

from collections.abc import Mapping

from podfit.model.objects import PodDisruptionBudget
from podfit.model.wording import counted, listed
from podfit.model.workloads import Workload
from podfit.simulation.cluster.inputs import is_bare
from podfit.simulation.cluster.state import SimulatedCluster

_UNSCALABLE = ("DaemonSet", "Job", "CronJob")


class Budgets:
    def __init__(self, cluster: SimulatedCluster, wanted: Mapping[Workload, int]) -> None:
        self._inputs, self._running, self._wanted = cluster.inputs, cluster.running, wanted

    def of(self, workload: Workload) -> list[PodDisruptionBudget]:
        """One that does not resolve stops nothing."""
        return [budget for budget in self._inputs.budgets.get(workload, ()) if budget.resolved]

    def allows(self, budget: PodDisruptionBudget) -> int:
        return 0 if self._unscalable(budget) else budget.allows(*self._sums(budget))

    def refusal(self, workload: Workload) -> str | None:
        """Why the API server would refuse to evict one of its pods now."""
        budgets = self.of(workload)
        if len(budgets) > 1:
            return f"{listed(budget.meta for budget in budgets)} all select it, and a pod with two cannot be evicted"
        if not budgets or self.allows(budgets[0]):
            return None
        (budget,) = budgets
        if unscalable := self._unscalable(budget):
            return f"{budget.meta} allows no eviction, since it cannot tell how many pods {unscalable[0]} wants"
        expected, healthy = self._sums(budget)
        needs = f"it needs {counted(budget.must_stay(expected), 'pod')}, and {healthy} of {expected} run"
        return f"{budget.meta} allows no eviction: {needs}"

    def _sums(self, budget: PodDisruptionBudget) -> tuple[int, int]:
        members = self._inputs.members[budget]
        # A bare pod has no scale, and one that is gone is not expected back.
        counted_on = (
            item for item in members if not (is_bare(item) and (budget.needs_scale or not self._running[item]))
        )
        expected = sum(self._wanted.get(item, self._running[item]) for item in counted_on)
        return expected, sum(self._running[item] for item in members)

    def _unscalable(self, budget: PodDisruptionBudget) -> list[Workload]:
        members = self._inputs.members[budget] if budget.needs_scale else ()
        return [
            item for item in members if item.meta.kind in _UNSCALABLE and self._wanted.get(item, self._running[item])
        ]
