"""Whether a rolling update can get through, given that all replicas land."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

from podfit.model.pods import PodTerm
from podfit.model.workloads import Workload
from podfit.placement.capacity.count import Capacity
from podfit.placement.capacity.orders import Explorer, Move, TooManyOrdersError
from podfit.placement.filters.pod_affinity import REVISION_KEYS
from podfit.placement.filters.snapshot import PodRevision


@dataclass(frozen=True)
class Stall:
    replicas: int
    surge: int
    unavailable: int
    when: Literal["at the start", "midway"]
    always: bool = True
    """False if some order of scheduling gets through."""
    estimated: bool = False
    """It gets through if the machines are larger than estimated."""


def stall(capacity: Capacity, workload: Workload, replicas: int) -> Stall | None:
    if workload.update is None or not replicas:
        return None
    surge, unavailable = workload.update.resolve(replicas)
    if unavailable == 0:
        needed = replicas + (surge if workload.update.all_at_once else 1)
        room = capacity.count(workload, needed, across_revisions=True)
        if room.most < needed:
            return Stall(replicas, surge, unavailable, "at the start", estimated=room.at_best >= needed)
    order_matters = capacity.constraints(workload).order_matters or tells_revisions_apart(workload)
    if workload.update.all_at_once or not order_matters:
        return None
    sizes = (replicas, surge, unavailable)
    ends = capacity.searched(workload, 2 * replicas, sizes, lambda: _ends(capacity, workload, *sizes)) or set()
    stuck = ends - {replicas}
    if not stuck:
        return None
    return Stall(replicas, surge, unavailable, "midway" if any(stuck) else "at the start", always=replicas not in ends)


def tells_revisions_apart(workload: Workload) -> bool:
    pod = workload.pod
    return any(
        not REVISION_KEYS.isdisjoint(
            term.match_label_keys + (term.mismatch_label_keys if isinstance(term, PodTerm) else ())
        )
        for term in pod.anti_affinity + pod.keyed_terms
    )


def _ends(capacity: Capacity, workload: Workload, replicas: int, surge: int, unavailable: int) -> set[int]:
    """How many new pods run when the Deployment controller and the scheduler have nothing left to do."""
    old, new = PodRevision(workload, 0), PodRevision(workload, 1)
    snapshot = capacity.snapshot([old, new])
    if snapshot is None:
        return set()
    explorer = Explorer(snapshot, [old, new], 2 * replicas)

    def moves() -> Iterator[Move]:
        running = explorer.totals[old] + explorer.totals[new]
        if explorer.totals[new] < replicas and running < replicas + surge:
            yield from explorer.additions(new)
        if running > replicas - unavailable:
            yield from explorer.removals(old)

    seen: set[Hashable] = set()
    starts = (before for before, _ in explorer.ends(explorer.filling({old: replicas})) if before == replicas)
    try:
        return {updated for _ in starts for _, updated in explorer.ends(moves, seen)}
    except TooManyOrdersError:
        return set()
