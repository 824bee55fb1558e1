"""Workloads that lose their pools, where no rule can see that in one revision."""

from collections.abc import Iterator

from podfit.api import YES, Change, Doubt, Finding, Pool, Workload, cluster_of, known_pools, listed, names_a_pool

_ELSEWHERE = Doubt("inventory", "If the pools moved, add their new place to the paths, or pass a Node list.")
_LOOSE = Doubt("inventory", "Its file is still there, and something else may apply it.")


def lost_pools(change: Change) -> Iterator[Finding]:
    unlisted = {new: old for old, new in change.successors.items() if _is_unlisted(old, new)}
    for workload in change.predecessors:
        if not workload.is_switched_off:
            yield from _lost_pools(change, workload, unlisted)
            yield from _left_with_unknown_labels(change, workload)
            yield from _lost_in_some_clusters(change, workload) if change.is_borrowed else ()


def _lost_in_some_clusters(change: Change, workload: Workload) -> Iterator[Finding]:
    """A selector that is edited to another cluster's label says which cluster is meant."""
    left = {cluster_of(pool) for pool in change.now.pools_of(workload)}
    lost = [pool for pool in change.former_pools(workload) if cluster_of(pool) not in left]
    is_moved = workload.pod.requirements != change.predecessors[workload].pod.requirements
    if left and lost and not (is_moved and any(map(names_a_pool, workload.pod.requirements))):
        names = listed(dict.fromkeys(map(cluster_of, lost)), 3, "or")
        doubt = Doubt("guess", "It is unassigned. Move its path to its cluster in .podfit.yaml.")
        removed = next((pool for pool in lost if pool not in change.successors), None)
        yield _loss(workload, f"can no longer land if it is deployed to {names}", (doubt,), removed)


def _lost_pools(change: Change, workload: Workload, unlisted: dict[Pool, Pool]) -> Iterator[Finding]:
    """With no pool left, nothing is judged. A file that a kustomization stops listing is still read."""
    now = change.now
    if workload.is_daemon or workload in now.rejections or workload.pod.has_gap("placement"):
        return
    if not now.is_judged(workload):
        # A pool file that no longer reads is reported as such.
        if (had := change.former_pools(workload)) and not any(gap.cause == "unread-file" for gap in change.new_doubts):
            doubts = () if now.cluster.settings.inventory == "complete" else (_ELSEWHERE,)
            yield _loss(workload, f"loses {listed(had, 3)}, and no node pool is left", doubts, had[0])
    elif unlisted and workload.meta.unit.rendered:
        left = [placement.pool for placement in now.placements(workload)]
        if left and all(pool in unlisted for pool in left) and change.former_pools(workload):
            words = f"can land only on {listed(left, 3)}, which {unlisted[left[0]].meta.unit.name} no longer includes"
            yield _loss(workload, words, (_LOOSE,), unlisted[left[0]])


def _left_with_unknown_labels(change: Change, workload: Workload) -> list[Finding]:
    """It is not stranded only because some pool's labels are unknown, and might be the ones that it needs."""
    now, was = change.now, change.predecessors[workload]
    placements, wanted = now.placements(workload), list(filter(names_a_pool, workload.pod.requirements))
    if not (wanted and placements) or workload.is_daemon or not all(part.resolved for part in wanted):
        return []
    if any(each.verdict is YES for each in placements) or known_pools(now, workload):
        return []
    if not (had := change.former_pools(workload)):
        return []
    left = [placement.pool for placement in placements]
    was_unsure = {change.successors.get(each.pool) for each in change.then.placements(was) if each.pool not in had}
    was_right = was.pod.requirements == workload.pod.requirements or now.known_labels.is_misspelt(workload.pod)
    doubt = Doubt(
        "inventory" if was_right and was_unsure.issuperset(left) else "unresolved",
        f"No file says whether {listed(left, 3)} has the label. A Node list, or `amends:` under `pools:`, would.",
    )
    words = f"loses {listed(had, 3)}: it needs {listed(wanted)}, and no pool that would take it is known to have that"
    removed = next((pool for pool in had if pool not in change.successors), None)
    return [_loss(workload, words, (doubt,), removed)]


def _is_unlisted(old: Pool, new: Pool) -> bool:
    return old.meta.unit.rendered and not new.meta.unit.rendered and old.ref.span().file == new.ref.span().file


def _loss(workload: Workload, words: str, doubts: tuple[Doubt, ...], pool: Pool | None) -> Finding:
    return Finding(
        f"{workload} {words}",
        next((requirement.ref for requirement in workload.pod.requirements), workload.meta.name_ref),
        workload.meta,
        label="it loses its pool",
        advice="Bring the pool back, or give the workload another.",
        doubts=doubts,
        key="(vanished)",
        lost_pool=pool,
    )
