"""The pools that a change adds, removes or edits."""

from collections.abc import Iterator, Sequence

from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, Resources
from podfit.model.reporting.results import PoolChange
from podfit.placement.change import Change
from podfit.placement.disruption.replacement import replacement
from podfit.placement.graph import Graph


def pool_changes(clusters: Sequence[Change]) -> tuple[PoolChange, ...]:
    return tuple(each for change in clusters for each in _in_cluster(change))


def _in_cluster(change: Change) -> Iterator[PoolChange]:
    successors = change.successors
    kept = set(successors.values())
    added = [(None, pool) for pool in change.now.pools if pool not in kept]
    for old, new in (*((pool, successors.get(pool)) for pool in change.then.pools), *added):
        if not (old and new) or _gist(old) != _gist(new):
            rooms = _room(change.then, old), _room(change.now, new)
            yield PoolChange(change.now.name, old, new, *rooms, replacement(old, new) if old and new else "")


def _gist(pool: Pool) -> object:
    size, limits = pool.size, pool.karpenter and pool.karpenter.limits
    types = [machine.name for machine in pool.machines.types]
    return (
        pool.labels,
        pool.taints,
        size.minimum,
        size.maximum,
        limits,
        pool.capacity_types,
        pool.kubernetes_version,
        pool.upgrade.image,
        types,
    )


def _room(graph: Graph, pool: Pool | None) -> Resources:
    if pool is None:
        return {}
    confined = [each for each in graph.judged if [placement.pool for placement in graph.placements(each)] == [pool]]
    room = {}
    for resource in (CPU, MEMORY) if any(not each.is_daemon for each in confined) else ():
        sizes = [machine.offers(resource) for machine in pool.machines.types]
        bounds = [pool.karpenter.limits[resource]] if pool.karpenter and resource in pool.karpenter.limits else []
        if pool.size.maximum is not None and sizes and all(sizes):
            bounds.append(pool.size.maximum * max(filter(None, sizes)))
        if bounds:
            room[resource] = min(bounds) - sum(
                (each.floor or 0) * each.pod.requests.get(resource, 0) for each in confined
            )
    return room
