"""Makes each pod belong to one workload, so that none is counted twice, and applies what other objects set on it."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Meta, ObjectId
from podfit.model.objects import Autoscaler
from podfit.model.pods import Container, Gap
from podfit.model.workloads import Workload
from podfit.readers.objects.scaling import MinimumRequests
from podfit.readers.workloads.assembled import AssembledOrigin

_GRANDPARENTS = {"ReplicaSet": ("Deployment", "Rollout"), "Job": ("CronJob",)}
_BUILT_IN_OWNERS = frozenset(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "CronJob", "Job", "Node"))


def settle_ownership(objects: Sequence[object]) -> tuple[object, ...]:
    """Drops what a listed controller owns, and gives a Rollout its borrowed template and a pod its VPA's minimum."""
    workloads = _Workloads([item for item in objects if isinstance(item, Workload)])
    borrowed = {each: workloads.named(each.meta, each.borrows) for each in workloads.all if each.borrows}
    scaled_down = {
        lender
        for rollout, lenders in borrowed.items()
        for lender in lenders
        if rollout.replaces_borrowed or lender.replicas == 0
    }
    vpas = [item for item in objects if isinstance(item, MinimumRequests)]
    minimums = {target: vpa for vpa in vpas for target in workloads.named(vpa.meta, vpa.target)}
    scaled = {item.meta.name for item in objects if isinstance(item, Autoscaler) and item.meta.kind == "ScaledObject"}
    kept: list[object] = []
    for item in objects:
        if isinstance(item, Workload):
            if item not in scaled_down and not workloads.is_owned(item):
                whole = _with_borrowed(item, borrowed[item]) if item in borrowed else item
                kept.append(_with_minimum(whole, minimums[item]) if item in minimums else whole)
        elif not (isinstance(item, MinimumRequests) or (isinstance(item, Autoscaler) and _is_kedas(item, scaled))):
            kept.append(item)
    return tuple(kept)


class _Workloads:
    def __init__(self, workloads: list[Workload]) -> None:
        self.all = workloads
        self._by_id: dict[ObjectId, list[Workload]] = {}
        self._custom_resources: dict[str | None, set[ObjectId]] = {}
        for workload in workloads:
            self._by_id.setdefault(workload.meta.id, []).append(workload)
            if workload.custom_resource:
                self._custom_resources.setdefault(workload.meta.namespace, set()).add(workload.custom_resource)

    def named(self, viewer: Meta, reference: tuple[str, str]) -> list[Workload]:
        """Of several definitions, those that deploy with the viewer."""
        found = self._by_id.get(ObjectId(reference[0], viewer.namespace, reference[1]), [])
        return [each for each in found if each.meta.unit.name == viewer.unit.name] or found

    def is_owned(self, workload: Workload) -> bool:
        for kind, name in workload.owners:
            # A dump may leave out the object in between, whose name is made from its owner's.
            chain = [(kind, name), *((above, name.rpartition("-")[0]) for above in _GRANDPARENTS.get(kind, ()))]
            if any(owner is not workload for link in chain for owner in self.named(workload.meta, link)):
                return True
            if kind not in _BUILT_IN_OWNERS and any(
                f"-{resource.name}-" in f"-{name}-" and resource != workload.custom_resource
                for resource in self._custom_resources.get(workload.meta.namespace, ())
            ):
                return True
        return False


def _is_kedas(autoscaler: Autoscaler, scaled_objects: set[str]) -> bool:
    name = autoscaler.meta.name
    return name.startswith("keda-hpa-") and name.removeprefix("keda-hpa-") in scaled_objects


def _with_borrowed(rollout: Workload, lenders: list[Workload]) -> Workload:
    if lenders:
        return replace(rollout, pod=lenders[-1].pod)
    reason = f"its template is that of {' '.join(rollout.borrows or ())}, which is not in these files"
    return replace(rollout, pod=replace(rollout.pod, gaps=(Gap("placement", reason, rollout.meta.name_ref),)))


def _with_minimum(workload: Workload, vpa: MinimumRequests) -> Workload:
    containers = tuple(_raised(each, vpa) if each.role == "main" else each for each in workload.pod.containers)
    return replace(workload, pod=replace(workload.pod, containers=containers))


def _raised(container: Container, vpa: MinimumRequests) -> Container:
    """A limit grows in proportion with its request. A finding about a raised request points at the VPA."""
    policy = container.name if container.name in vpa.by_container else "*"
    requests, limits = dict(container.requests), dict(container.limits)
    sources: dict[KeyPath, Ref] = {(): container.ref}
    for name, field in vpa.by_container.get(policy, {}).items():
        least, stated = field.quantity() or 0, requests.get(name, 0)
        if policy in vpa.keeps_limits:
            least = min(least, limits.get(name, least))
        if least > stated and not container.unresolved:
            requests[name] = least
            if name in limits and policy not in vpa.keeps_limits:
                limits[name] = limits[name] * least // stated if stated else least
            sources |= {("resources", section, name): field.ref for section in ("requests", "limits")}
    if requests == container.requests:
        return container
    return replace(container, requests=requests, limits=limits, ref=Ref(AssembledOrigin(container.ref, sources)))
