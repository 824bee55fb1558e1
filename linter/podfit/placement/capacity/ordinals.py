"""Counts the replicas of a StatefulSet whose pods are each tied to a volume of their own, and so are not alike."""

from collections.abc import Iterator
from dataclasses import replace

from podfit.model.workloads import Workload
from podfit.placement.capacity.count import Capacity, Count
from podfit.placement.capacity.orders import Explorer, Move, TooManyOrdersError
from podfit.placement.disruption.rollout import tells_revisions_apart
from podfit.placement.filters.node_affinity import clauses_of, match_any
from podfit.placement.filters.reach import Reach
from podfit.placement.filters.snapshot import PodRevision
from podfit.placement.filters.volumes import Attachment
from podfit.placement.node_sets import NodeSet

_MOST_REPLICAS = 7


def node_sets_for(workload: Workload, reach: Reach, volumes: list[Attachment]) -> set[NodeSet]:
    """Where the replica that has these volumes can land."""
    own = tuple(volume.topology for volume in volumes if volume.topology is not None)
    clauses = clauses_of(replace(workload.pod, volume_affinity=workload.pod.volume_affinity + own))
    return {fit.node_set for fit in reach if match_any(clauses, fit.node_set.shape).possible & fit.at_best}


def count_ordinals(capacity: Capacity, workload: Workload, alike: Count, node_sets: dict[int, set[NodeSet]]) -> Count:
    """`alike` is the count without the volumes, and `node_sets` where each replica that has some can land."""
    stuck = [ordinal for ordinal, found in sorted(node_sets.items()) if not found and ordinal < alike.wanted]
    bound = stuck[0] if stuck and workload.starts_in_order else alike.wanted - len(stuck)
    ends = None if alike.placed is None else _ends(capacity, workload, alike.wanted, node_sets)
    if ends:
        return Count(
            alike.wanted,
            max(ends),
            min(alike.at_best, bound) if alike.at_best > alike.most else max(ends),
            max(ends),
            min(ends),
        )
    return Count(
        alike.wanted, min(alike.most, bound), min(alike.at_best, bound), None if bound else 0, None if bound else 0
    )


def _ends(capacity: Capacity, workload: Workload, replicas: int, node_sets: dict[int, set[NodeSet]]) -> set[int] | None:
    if tells_revisions_apart(workload) or replicas > _MOST_REPLICAS or not capacity.is_small([workload]):
        return None
    revisions = [PodRevision(workload, ordinal) for ordinal in range(replicas)]
    snapshot = capacity.snapshot(revisions)
    if snapshot is None:
        return None
    explorer = Explorer(
        snapshot, revisions, replicas, lambda node: tuple(node.node_set in found for found in node_sets.values())
    )

    def moves() -> Iterator[Move]:
        waiting = [revision for revision in revisions if not explorer.totals[revision]]
        for revision in waiting[:1] if workload.starts_in_order else waiting:
            yield from (
                move
                for move in explorer.additions(revision)
                if move[1].node_set in node_sets.get(revision.revision, (move[1].node_set,))
            )

    try:
        return set(map(sum, explorer.ends(moves))) if explorer.is_small else None
    except TooManyOrdersError:
        return None
