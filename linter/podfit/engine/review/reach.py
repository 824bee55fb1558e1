"""Where a change lets workloads land, or no longer, without breaking them."""

from collections.abc import Iterator, Sequence

from podfit.model.labels.keys import SPOT
from podfit.model.labels.taints import NO_EXECUTE, Taint
from podfit.model.pools import Pool
from podfit.model.reporting.results import ReachChange
from podfit.model.reporting.wording import listed
from podfit.model.verdict import NO, YES
from podfit.model.workloads import Workload
from podfit.placement.change import Change
from podfit.placement.filters.placements import Placement
from podfit.placement.filters.taint_toleration import tolerates
from podfit.placement.pairing import pair_objects


def reach_changes(clusters: Sequence[Change]) -> tuple[ReachChange, ...]:
    found = {each for change in clusters for each in _in_cluster(change)}
    return tuple(sorted(found, key=lambda each: (each.cluster, each.object.sort_key, each.kind, each.message)))


def _in_cluster(change: Change) -> Iterator[ReachChange]:
    then, now, successors = change.then, change.now, change.successors
    evicting = {old: taints for old, new in successors.items() if (taints := _new_evicting_taints(old, new))}
    shifts: dict[tuple[int, int], list[tuple[str, str]]] = {}
    for workload, was in change.predecessors.items():
        before, after = then.placements(was), now.placements(workload)
        if not (before and now.is_judged(workload)):
            continue
        # Workloads with the same constraints share their placements.
        if (id(before), id(after)) not in shifts:
            shifts[id(before), id(after)] = list(_shifts(before, after, successors)) if after else []
        evictions = (
            ("evicted", words)
            for placement in before
            for holder, taint in evicting.get(placement.pool, ())
            if was.ceiling != 0 and (words := _eviction(workload, placement, holder, taint))
        )
        for kind, words in (*shifts[id(before), id(after)], *evictions):
            yield ReachChange(now.name, workload.meta.id, kind, f"{workload} {words}")


def _shifts(
    before: Sequence[Placement], after: Sequence[Placement], successors: dict[Pool, Pool]
) -> Iterator[tuple[str, str]]:
    """What is unknown on either side is no change."""
    kept = {placement.pool for placement in after}
    if lost := [each.pool for each in before if each.verdict is YES and successors.get(each.pool) not in kept]:
        yield "lost-pool", f"can no longer land on {listed(lost, 3)}; it keeps {listed((p.pool for p in after), 3)}"
    sure = [placement for placement in after if placement.verdict is YES]
    had = {successors.get(placement.pool) for placement in before}
    if gained := [placement.pool for placement in sure if placement.pool not in had]:
        yield "gained-pool", f"can now land on {listed(gained, 3)}"
    spot = [placement.pool for placement in sure if SPOT in (placement.capacity_types or ())]
    if spot and not any(SPOT in (placement.capacity_types or (SPOT,)) for placement in before):
        yield "gained-spot", f"can now land on spot capacity, on {listed(spot, 3)}"
    if all(placement.zones for placement in before) and (zones := sorted(_zones(sure) - _zones(before))):
        yield "gained-zone", f"can now land in {'zone' if len(zones) == 1 else 'zones'} {listed(zones)}"


def _zones(placements: Sequence[Placement]) -> set[str]:
    return {zone for placement in placements for zone in placement.zones or ()}


def _new_evicting_taints(old: Pool, new: Pool) -> list[tuple[Pool, Taint]]:
    """Each with the pool, or the Node of it, that has it."""
    nodes = [(old.nodes[was], new.nodes[index]) for index, was in pair_objects(old.nodes, new.nodes).items()]
    return [
        (holder, taint)
        for was, holder in ((old, new), *nodes)
        for taint in holder.taints
        if taint.effect == NO_EXECUTE and taint not in was.taints
    ]


def _eviction(workload: Workload, placement: Placement, holder: Pool, taint: Taint) -> str | None:
    if holder.is_node and all(fit.node_set.shape.name != holder.name for fit in placement.fits):
        return None
    # Karpenter leaves its nodes' taints alone, and replaces the nodes as drifted.
    if tolerates(workload.pod, taint) is NO:
        when = "as Karpenter replaces its nodes" if holder.karpenter else "at once"
    else:
        # The controller goes by the first toleration that matches.
        first = next((each for each in workload.pod.tolerations if each.tolerates(taint) is YES), None)
        if first is None or first.seconds is None:
            return None
        when = f"after {first.seconds} s" if first.seconds > 0 else "at once"
    return f"is evicted from {holder} {when}, by the new taint {taint}"
