"""The disruption controller's sums, for the rules and the simulator alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from podfit.model.frozen import FrozenDict
from podfit.model.objects import PodDisruptionBudget
from podfit.model.workloads import Workload

_WITHOUT_SCALE = ("DaemonSet", "Job", "CronJob")


def is_bare(workload: Workload) -> bool:
    """Whether it is a Pod that no controller owns, and so none makes again."""
    return workload.meta.kind == "Pod" and not workload.owners


def _lacks_scale(workload: Workload) -> bool:
    return (
        workload.is_daemon
        or workload.is_batch
        or (workload.meta.kind == "Pod" and any(kind in _WITHOUT_SCALE for kind, _ in workload.owners))
    )


@dataclass(frozen=True)
class BudgetStatus:
    budget: PodDisruptionBudget
    selected: Mapping[Workload, int | None]
    """The workloads with pods that it surely selects, each with the number that it wants; None if unknown."""
    possible: tuple[Workload, ...] = ()
    """Those that it may select too."""

    @cached_property
    def members(self) -> Mapping[Workload, int]:
        """Those of `selected` whose number is known."""
        return FrozenDict({item: pods for item, pods in self.selected.items() if pods is not None})

    @property
    def open_ended(self) -> bool:
        """Whether it may select more pods than `wanted`."""
        return bool(self.possible) or len(self.members) < len(self.selected)

    @property
    def wanted(self) -> int:
        return sum(self.members.values())

    @property
    def expected(self) -> int:
        """`status.expectedPods`. A bare pod has no owner to ask for a scale, so it is healthy but not expected."""
        return sum(pods for item, pods in self.members.items() if not (self.budget.needs_scale and is_bare(item)))

    @property
    def must_stay(self) -> int:
        """`status.desiredHealthy`."""
        return self.budget.must_stay(self.expected)

    @property
    def unscalable(self) -> list[Workload]:
        """The workloads that keep the controller from working out how many pods to expect."""
        if not (self.budget.needs_scale and self.budget.resolved):
            return []
        only_bare = not self.possible and all(map(is_bare, self.selected))
        return [item for item in self.selected if only_bare or _lacks_scale(item)]

    def allows(self, healthy: int) -> int:
        """`status.disruptionsAllowed`."""
        return 0 if self.unscalable else self.budget.allows(self.expected, healthy)
