"""Makes each pod belong to one workload, so that none is counted twice."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.meta import ObjectId
from podfit.model.objects import Autoscaler
from podfit.model.pods import Gap
from podfit.model.workloads import Workload


def settle_ownership(objects: Sequence[object]) -> tuple[object, ...]:
    """Drops what a listed controller owns, and gives an Argo Rollout the template that it borrows."""
    by_id = {item.meta.id: item for item in objects if isinstance(item, Workload)}
    lent = {_sibling(workload, workload.borrows) for workload in by_id.values() if workload.borrows}
    scaled = {item.meta.name for item in objects if isinstance(item, Autoscaler) and item.meta.kind == "ScaledObject"}
    kept: list[object] = []
    for item in objects:
        if isinstance(item, Workload):
            if item.meta.id not in lent and not _is_owned(item, by_id):
                kept.append(_with_borrowed(item, item.borrows, by_id) if item.borrows else item)
        elif not (isinstance(item, Autoscaler) and _is_kedas(item, scaled)):
            kept.append(item)
    return tuple(kept)


def _sibling(workload: Workload, reference: tuple[str, str]) -> ObjectId:
    return ObjectId(reference[0], workload.meta.namespace, reference[1])


def _is_owned(workload: Workload, by_id: dict[ObjectId, Workload]) -> bool:
    for kind, name in workload.owners:
        # A dump may leave out the ReplicaSet or Job in between, whose name is its owner's plus a suffix.
        grandparents = {"ReplicaSet": ("Deployment", "Rollout"), "Job": ("CronJob",)}.get(kind, ())
        chain = [(kind, name), *((above, name.rpartition("-")[0]) for above in grandparents)]
        if any(by_id.get(_sibling(workload, owner)) not in (None, workload) for owner in chain):
            return True
    return False


def _is_kedas(autoscaler: Autoscaler, scaled_objects: set[str]) -> bool:
    name = autoscaler.meta.name
    return name.startswith("keda-hpa-") and name.removeprefix("keda-hpa-") in scaled_objects


def _with_borrowed(rollout: Workload, reference: tuple[str, str], by_id: dict[ObjectId, Workload]) -> Workload:
    lender = by_id.get(_sibling(rollout, reference))
    if lender is not None:
        return replace(rollout, pod=lender.pod)
    gap = Gap(
        "placement", f"its template is that of {' '.join(reference)}, which is not at hand", rollout.meta.name_ref
    )
    return replace(rollout, pod=replace(rollout.pod, gaps=(gap,)))
