"""Drains a node, and replaces a pool's nodes in turn as its owner would."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from podfit.model.labels.keys import HOSTNAME
from podfit.model.labels.taints import CORDON_KEY, Taint
from podfit.model.pools import Pool
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.results.outcome import Stall
from podfit.simulation.scheduling.scheduler import Scheduler

CORDON = (Taint(CORDON_KEY),)
_DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
_RELAX = "Let the budget allow a disruption, or run one more replica."
_MAKE_ROOM = "Give the evicted pods somewhere to go: a surge node, a higher maximum, or a looser constraint."


class _Owner(NamedTuple):
    gives_up: str
    """What it does when a node does not drain."""
    forces: bool = False
    cordons_all: bool = False
    """It starts with a new node in each zone, and cordons every old one."""


_OWNERS = {
    "eks": _Owner("EKS fails the update after 15 minutes", cordons_all=True),
    "gke": _Owner("GKE deletes the node after an hour, and these pods with it", forces=True),
    "aks": _Owner("AKS fails the upgrade when the drain times out, by default after 30 minutes"),
}
_ANY_OWNER = _Owner("The upgrade waits for ever")
_FORCED_EKS = _Owner("EKS forces the update, and these pods are stopped", forces=True, cordons_all=True)
_KARPENTER = _Owner("Karpenter never replaces the node")
_FORCED_KARPENTER = _Owner("Karpenter deletes these pods when terminationGracePeriod ends", forces=True)


def drain(scheduler: Scheduler, node: SimulatedNode) -> list[Stall]:
    """As `kubectl drain --ignore-daemonsets --force`: it evicts what the budgets allow, waits, and tries again."""
    cluster, budgets = scheduler.cluster, scheduler.budgets
    left = {workload: count for workload, count in cluster.pods_on(node) if not workload.is_daemon}
    while True:
        left = {item: min(count, cluster.where[item].get(node, 0)) for item, count in left.items()}
        before = sum(left.values())
        for workload in left:
            while left[workload] and budgets.refusal(workload) is None:
                scheduler.evict(workload, node)
                left[workload] -= 1
        if sum(left.values()) == before:
            break
        scheduler.settle()
    return [
        Stall(node.name, workload, count, tuple(budgets.of(workload)), budgets.refusal(workload) or "")
        for workload, count in left.items()
        if count
    ]


def upgrade(scheduler: Scheduler, pools: Sequence[Pool]) -> list[Stall]:
    """It ends at the first node that sticks, unless the owner forces the drain."""
    cluster, owner = scheduler.cluster, _owner_of(pools[0])
    old = [node for pool in pools for node in cluster.by_pool[pool]]
    surge, at_once = _amounts(pools[0], len(old))
    replaced: set[SimulatedNode] = set()

    def add_successors(nodes: Sequence[SimulatedNode]) -> None:
        for node in (each for each in nodes if each not in replaced and not each.pool.karpenter):
            replaced.add(node)
            scheduler.add(_successor(scheduler, node))
        scheduler.settle()

    if owner.cordons_all and surge:
        add_successors(list({node.zone: node for node in reversed(old)}.values()))
        old.sort(key=lambda node: node not in replaced)
        for node in old:
            cluster.taint(node, CORDON)
    stalls: list[Stall] = []
    for start in range(0, len(old), at_once):
        batch = old[start : start + at_once]
        add_successors(batch if owner.cordons_all and surge else batch[:surge])
        for node in batch if not (owner.cordons_all and surge) else ():
            cluster.taint(node, CORDON)
        for node in batch:
            stuck, is_forced = _empty(scheduler, node, owner)
            stalls += stuck
            if stuck and not is_forced:
                return stalls
            for workload, count in cluster.pods_on(node):
                for _ in range(count):
                    scheduler.evict(workload, node)
            cluster.remove(node)
            add_successors([node])
    return stalls


def _owner_of(pool: Pool) -> _Owner:
    if pool.karpenter:
        return _FORCED_KARPENTER if pool.karpenter.has_termination_grace_period else _KARPENTER
    return _FORCED_EKS if pool.upgrade.is_forced else _OWNERS.get(pool.platform or "", _ANY_OWNER)


def _amounts(pool: Pool, nodes: int) -> tuple[int, int]:
    """The extra nodes, and how many are drained at once."""

    def amount(text: str, default: int) -> int:
        return ceil(nodes * int(text[:-1]) / 100) if text.endswith("%") else int(text or default)

    surge, unavailable = amount(pool.upgrade.surge, 1), amount(pool.upgrade.unavailable, 0)
    return surge, max(unavailable if pool.platform == "eks" else surge + unavailable, 1)


def _successor(scheduler: Scheduler, node: SimulatedNode) -> SimulatedNode:
    name, taints = f"{node.name}-new", scheduler.events.taints_on(node.pool)
    new = scheduler.cluster.factory.build(name, node.variant, node.bit.bit_length() - 1, taints)
    new.labels = {**new.labels, HOSTNAME: name}
    return new


def _empty(scheduler: Scheduler, node: SimulatedNode, owner: _Owner) -> tuple[list[Stall], bool]:
    """What holds the node, and whether the owner overrides that."""
    pods = [(each, count) for each, count in scheduler.cluster.pods_on(node) if not each.is_daemon]
    karpenter = node.pool.karpenter
    for budget in karpenter.budgets if karpenter and pods else ():
        if budget.nodes in ("0", "0%") and not budget.scheduled and "Drifted" in (budget.reasons or ("Drifted",)):
            why = f"a disruption budget of {node.pool} allows no node to drift"
            return [
                Stall(node.name, *pods[0], (), why, _KARPENTER.gives_up, "Give it a schedule, or allow one node.")
            ], False
    held = [
        Stall(
            node.name,
            each,
            count,
            (),
            f"it has the annotation {_DO_NOT_DISRUPT}",
            owner.gives_up,
            "Use a budget instead.",
        )
        for each, count in pods
        if karpenter and not each.is_batch and each.pod.annotations.get(_DO_NOT_DISRUPT) == "true"
    ]
    waiting = {each: scheduler.waiting(each) for each, _ in pods}
    stuck = held or [
        replace(each, then=owner.gives_up, advice=_MAKE_ROOM if scheduler.waiting(each.workload) else _RELAX)
        for each in drain(scheduler, node)
    ]
    if karpenter and not stuck:
        # Karpenter leaves a node alone unless all its pods have somewhere to go.
        homeless = [each for each, _ in pods if scheduler.waiting(each) > waiting[each]]
        why = "no node and no pool has room for it"
        return [Stall(node.name, each, 1, (), why, _KARPENTER.gives_up, _MAKE_ROOM) for each in homeless], False
    return stuck, owner.forces
