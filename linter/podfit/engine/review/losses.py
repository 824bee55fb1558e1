"""Harm that no rule can see in one revision: only the base shows what a workload had."""

from collections.abc import Iterator
from typing import NamedTuple

from podfit.engine.review.lifting import Lifter
from podfit.engine.review.pairing import pair_objects
from podfit.engine.review.references import lost_references
from podfit.engine.review.sides import Sides, known_pools
from podfit.model.doubts import Doubt
from podfit.model.labels.keys import ARCH, BETA_KEYS, INSTANCE_TYPE
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding, Related
from podfit.model.reporting.wording import listed
from podfit.model.verdict import NO, YES
from podfit.model.workloads import Workload
from podfit.placement.explain.blockers import label_ref
from podfit.placement.filters.pinning import names_a_pool
from podfit.placement.filters.taint_toleration import untolerated
from podfit.placement.graph import Graph

_ELSEWHERE = Doubt("inventory", "If the pools moved, add their new place to the paths, or pass a Node list.")
_LOOSE = Doubt("inventory", "Its file is still there, and something else may apply it.")


class Loss(NamedTuple):
    rule: str
    finding: Finding
    removed: Pool | None = None
    """The pool of the base that the change takes away."""


def losses(sides: Sides, lifter: Lifter) -> Iterator[Loss]:
    unlisted = {new: old for old, new in sides.successors.items() if _is_unlisted(old, new)}
    for workload in sides.predecessors:
        if not workload.is_switched_off:
            yield from _lost_pools(sides, lifter, workload, unlisted)
            yield from _left_with_unknown_labels(sides, workload) or _new_architecture(sides, workload)
        if workload.is_daemon:
            yield from _shut_out_daemon(sides, workload)
    yield from _lost_members(sides)
    yield from (Loss("unknown-reference", finding) for finding in lost_references(sides))


def _lost_pools(sides: Sides, lifter: Lifter, workload: Workload, unlisted: dict[Pool, Pool]) -> Iterator[Loss]:
    """With no pool left in sight, nothing is judged. A file that a kustomization stops listing is still read."""
    now = sides.now
    if workload.is_daemon or workload in now.rejections or workload.pod.has_gap("placement"):
        return
    if not now.is_judged(workload):
        # A pool file that no longer reads is reported as such.
        if (had := sides.former_pools(workload)) and not any(gap.cause == "unread-file" for gap in lifter.new_gaps):
            doubts = () if now.cluster.settings.inventory == "complete" else (_ELSEWHERE,)
            yield _loss(workload, f"loses {listed(had, 3)}, and no node pool is left in sight", doubts, had[0])
    elif unlisted and workload.meta.unit.rendered:
        left = [placement.pool for placement in now.placements(workload)]
        if left and all(pool in unlisted for pool in left) and sides.former_pools(workload):
            words = f"can land only on {listed(left, 3)}, which {unlisted[left[0]].meta.unit.name} no longer includes"
            yield _loss(workload, words, (_LOOSE,), unlisted[left[0]])


def _left_with_unknown_labels(sides: Sides, workload: Workload) -> list[Loss]:
    """It is not stranded only because some pool's labels are unknown, and might be the ones that it needs."""
    now, was = sides.now, sides.predecessors[workload]
    placements, wanted = now.placements(workload), list(filter(names_a_pool, workload.pod.requirements))
    if not (wanted and placements) or workload.is_daemon or not all(part.resolved for part in wanted):
        return []
    if any(each.verdict is YES for each in placements) or known_pools(now, workload):
        return []
    if not (had := sides.former_pools(workload)):
        return []
    left = [placement.pool for placement in placements]
    was_unsure = {sides.successors.get(each.pool) for each in sides.then.placements(was) if each.pool not in had}
    was_right = was.pod.requirements == workload.pod.requirements or now.known_labels.is_misspelt(workload.pod)
    doubt = Doubt(
        "inventory" if was_right and was_unsure.issuperset(left) else "unresolved",
        f"No file says whether {listed(left, 3)} has the label. A Node list, or `amends:` under `pools:`, would.",
    )
    words = f"loses {listed(had, 3)}: it needs {listed(wanted)}, and no pool that would take it is known to have that"
    removed = next((pool for pool in had if pool not in sides.successors), None)
    return [_loss(workload, words, (doubt,), removed)]


def _is_unlisted(old: Pool, new: Pool) -> bool:
    return old.meta.unit.rendered and not new.meta.unit.rendered and old.ref.span().file == new.ref.span().file


def _loss(workload: Workload, words: str, doubts: tuple[Doubt, ...], pool: Pool | None) -> Loss:
    finding = Finding(
        f"{workload} {words}",
        next((requirement.ref for requirement in workload.pod.requirements), workload.meta.name_ref),
        workload.meta,
        label="it loses its pool",
        advice="Bring the pool back, or give the workload another.",
        doubts=doubts,
        key="(vanished)",
    )
    return Loss("unsatisfiable-affinity", finding, pool)


def _shut_out_daemon(sides: Sides, daemon: Workload) -> Iterator[Loss]:
    """In one revision this is only a note, since a DaemonSet may never have been meant for the pool."""
    now = sides.now
    if not now.is_judged(daemon) or daemon in now.stranded:
        return
    left = {
        pool: taint
        for old in sides.former_pools(daemon)
        if (pool := sides.successors.get(old)) and now.verdict(daemon, pool) is NO
        for node_set in now.node_sets_by_pool.get(pool, ())
        for taint, verdict in untolerated(daemon.pod, node_set.barriers)
        if verdict is NO
    }
    if left:
        finding = Finding(
            f"{daemon} ran on {listed(left, 3)}, and a taint now keeps it off",
            daemon.pod.ref.child("tolerations"),
            daemon.meta,
            label="has no toleration for it",
            related=tuple(Related(taint.ref, f"{pool} has the taint {taint}") for pool, taint in left.items())[:3],
            advice="Tolerate the taint, if the pods on those nodes need its volumes, network, logs or metrics.",
            key="(shut out)",
        )
        yield Loss("daemonset-misses-pool", finding)


def _lost_members(sides: Sides) -> Iterator[Loss]:
    """In one revision, a budget that selects nothing is excused by any pods that may be out of sight."""
    olds, news = list(sides.then.budgets), list(sides.now.budgets)
    present = {was: workload for workload, was in sides.predecessors.items()}
    for new, old in pair_objects(olds, news).items():
        budget, members = news[new], sides.then.budgets[olds[old]].items()
        left = [present[was] for was, verdict in members if verdict is YES and was in present]
        if left and budget.resolved and not sides.now.budgets[budget]:
            finding = Finding(
                f"{budget.meta} no longer selects the pods of {listed(left, 3)}, nor any other pod in sight",
                budget.meta.ref.child("spec", "selector"),
                budget.meta,
                related=(Related(left[0].pod.ref.parent.child("metadata", "labels"), "the pods have these labels"),),
                advice="Select the labels of the pod template.",
            )
            yield Loss("pdb-selects-nothing", finding)


def _new_architecture(sides: Sides, workload: Workload) -> Iterator[Loss]:
    before, after = _architectures(sides.then, sides.predecessors[workload]), _architectures(sides.now, workload)
    if not before or not after or before & after or _states_architecture(workload):
        return
    pools = [placement.pool for placement in sides.now.placements(workload)]
    old, new = listed(sorted(before)), listed(sorted(after))
    finding = Finding(
        f"{workload} ran on {old} and can now land only on {new}, but does not say that it runs there",
        workload.meta.name_ref,
        workload.meta,
        label="it states no architecture",
        related=tuple(Related(label_ref(pool, ARCH), f"{pool} is {new}") for pool in pools[:3]),
        advice=f"If its images are built for {new}, say so in its pod spec:\nnodeSelector:\n  {ARCH}: {min(after)}",
    )
    yield Loss("architecture-changed", finding)


def _architectures(graph: Graph, workload: Workload) -> set[str]:
    """Empty if any is unknown."""
    found = [placement.architectures for placement in graph.placements(workload)]
    return {name for names in found for name in names or ()} if all(found) else set()


def _states_architecture(workload: Workload) -> bool:
    pod = workload.pod
    preferred = (part for preference in pod.preferences for part in preference.term.requirements)
    keys = {str(part.key) for part in (*pod.requirements, *preferred)} | {str(each.key) for each in pod.tolerations}
    return any(BETA_KEYS.get(key, key) in (ARCH, INSTANCE_TYPE) for key in keys)
