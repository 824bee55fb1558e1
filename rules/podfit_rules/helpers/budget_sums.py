"""What a budget sees of its workloads."""

from dataclasses import dataclass

from podfit.api import YES, Graph, Meta, PodDisruptionBudget, Workload

_UNSCALABLE = ("DaemonSet", "Job", "CronJob")
_CAUSES = {
    "labels": "unsatisfiable-affinity",
    "taints": "missing-toleration",
    "room": "requests-exceed-allocatable",
    "volumes": "volume-conflict",
    "topology": "unsatisfiable-pod-affinity",
}


@dataclass(frozen=True)
class Sums:
    members: dict[Workload, int]
    """The workloads that it surely selects and that run pods, each with its floor."""
    open_ended: bool
    """It may select more pods, or a number that is unknown."""

    @property
    def expected(self) -> int:
        return sum(self.members.values())


def sums_of(graph: Graph, budget: PodDisruptionBudget) -> Sums:
    members: dict[Workload, int] = {}
    open_ended = False
    for item, verdict in graph.budgets[budget].items():
        if item in graph.rejections or item.floor == 0:
            continue
        if verdict is YES and item.floor is not None:
            members[item] = item.floor
        else:
            open_ended = True
    return Sums(members, open_ended)


def shortage_of(graph: Graph, item: Workload) -> tuple[str, Meta]:
    """The finding that says why some of its pods do not land."""
    return _CAUSES.get(graph.stranded.get(item, ""), "replicas-exceed-capacity"), item.meta


def unscalable(graph: Graph, budget: PodDisruptionBudget) -> list[Workload]:
    """The members that keep the disruption controller from working out how many pods the budget expects."""
    members = [item for item, verdict in graph.budgets[budget].items() if verdict is YES and item.floor != 0]
    if not budget.needs_scale or not budget.resolved:
        return []
    bare = [item for item in members if item.meta.kind == "Pod" and not item.owners]
    only_bare = len(bare) == len(graph.budgets[budget])
    return bare if only_bare else [item for item in members if _lacks_scale(item)]


def _lacks_scale(item: Workload) -> bool:
    owners = [kind for kind, _ in item.owners] if item.meta.kind == "Pod" else [item.meta.kind]
    return any(kind in _UNSCALABLE for kind in owners)
