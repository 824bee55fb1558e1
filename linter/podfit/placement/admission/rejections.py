"""Why admission would refuse a pod, so that it never reaches the scheduler. Quotas are sums, and are a rule's work."""

from collections.abc import Iterator
from dataclasses import replace

from podfit.model.cluster import POD_NODE_SELECTOR, POD_TOLERATION_RESTRICTION
from podfit.model.labels.selectors import Requirement
from podfit.model.labels.taints import NO_EXECUTE, Toleration
from podfit.model.location import NOWHERE, Ref
from podfit.model.objects import Limit, RuntimeClass
from podfit.model.quantity import UNIT, Resources, format_quantity
from podfit.model.verdict import YES, Unknown
from podfit.model.workloads import Workload
from podfit.placement.admission.mutation import Admission
from podfit.placement.admission.pod_security import pod_security_rejections
from podfit.placement.admission.rejection import Rejection
from podfit.placement.links import Directory


def rejections(directory: Directory, admission: Admission, workload: Workload) -> Iterator[Rejection]:
    """`workload` is as admission leaves it."""
    meta, pod = workload.meta, workload.pod
    if pod.has_gap("placement"):
        return
    if pod.node_selector:
        yield from _conflicts(POD_NODE_SELECTOR, "its Namespace", workload, admission.imposed_selector(meta))
    if pod.runtime_class and (runtime := directory.cluster_wide(RuntimeClass, pod.runtime_class, meta)):
        yield from _conflicts("RuntimeClass", str(runtime.meta), workload, runtime.node_selector)
    if directory.cluster.admission(POD_TOLERATION_RESTRICTION) and (namespace := directory.namespace(meta)):
        yield from _not_allowed(workload, namespace.allowed_tolerations)
    if not workload.fragment and not any(container.unresolved for container in pod.containers):
        for limit_range, applies in directory.limit_ranges(meta):
            for limit in limit_range.limits:
                if applies is YES and limit.resolved:
                    yield from (replace(found, rests_on=(limit_range,)) for found in _out_of_range(workload, limit))
    yield from (found for found in pod_security_rejections(directory, workload) if not found.doubt)


def _conflicts(plugin: str, imposer: str, workload: Workload, imposed: tuple[Requirement, ...]) -> Iterator[Rejection]:
    for theirs in imposed:
        for own in workload.pod.node_selector:
            differs = own.key == theirs.key and own.resolved and theirs.resolved and own.values != theirs.values
            if differs and not any(own is other for other in imposed):
                yield Rejection(plugin, f"it selects {own}, but {imposer} imposes {theirs}", own.ref, theirs.ref)


def _not_allowed(workload: Workload, allowed: tuple[Toleration, ...]) -> Iterator[Rejection]:
    for toleration in workload.pod.tolerations if allowed else ():
        if not any(_covers(entry, toleration) for entry in allowed):
            added = toleration.ref is NOWHERE
            reason = (
                f"the toleration {toleration}{', which Kubernetes adds,' * added} is not on its Namespace's whitelist"
            )
            yield Rejection(
                POD_TOLERATION_RESTRICTION, reason, workload.meta.name_ref if added else toleration.ref, allowed[0].ref
            )


def _covers(wide: Toleration, narrow: Toleration) -> bool:
    parts = [part for item in (wide, narrow) for part in (item.key, item.operator, item.value, item.effect)]
    if any(isinstance(part, Unknown) for part in parts):
        return True
    if wide.key != narrow.key and (wide.key or wide.operator != "Exists"):
        return False
    if wide.effect not in ("", narrow.effect):
        return False
    if (
        wide.effect == NO_EXECUTE
        and wide.seconds is not None
        and (narrow.seconds is None or narrow.seconds > wide.seconds)
    ):
        return False
    return wide.operator == "Exists" or (narrow.operator == "Equal" and wide.value == narrow.value)


def _out_of_range(workload: Workload, limit: Limit) -> Iterator[Rejection]:
    pod = workload.pod
    if limit.type == "Pod":
        requests = {**pod.pod_limits, **pod.container_total("requests"), **pod.pod_requests}
        limits = {**pod.container_total("limits"), **pod.pod_limits}
        yield from _violations("the pod", requests, limits, workload.meta.name_ref, limit)
    if limit.type == "Container":
        yield from _over_pod_level(workload, limit)
    for container in pod.containers if limit.type == "Container" else ():
        who, at = f"container {container.name}", container.ref.child("resources")
        yield from _violations(who, container.requests, container.limits, at, limit)
        for name, default in limit.default_limits.items():
            if container.requests.get(name, 0) > default == container.limits.get(name):
                amounts = (format_quantity(name, amount) for amount in (container.requests[name], default))
                reason = "{} requests {} {}, above the default limit of {} that it is given".format(who, name, *amounts)
                yield Rejection("LimitRange", reason, at.child("requests", name), limit.ref.child("default", name))


def _over_pod_level(workload: Workload, limit: Limit) -> Iterator[Rejection]:
    """The defaults must stay within the pod's own `resources`, or the pod is no longer valid."""
    pod = workload.pod
    for name, amount in pod.pod_requests.items():
        if name in limit.default_requests and (summed := pod.container_total("requests").get(name, 0)) > amount:
            amounts = format_quantity(name, summed), name, format_quantity(name, amount)
            reason = "with their defaults its containers request {} {}, above the pod's {}".format(*amounts)
            yield Rejection("LimitRange", reason, pod.ref.child("resources"), limit.ref.child("defaultRequest", name))
    for name, amount in pod.pod_limits.items():
        default = limit.default_limits.get(name, 0)
        if default > amount and any(
            item.role == "main" and item.limits.get(name) == default for item in pod.containers
        ):
            amounts = name, format_quantity(name, default), format_quantity(name, amount)
            reason = "a container is given a {} limit of {}, above the pod's {}".format(*amounts)
            at = pod.ref.child("resources", "limits", name)
            yield Rejection("LimitRange", reason, at, limit.ref.child("default", name))


def _violations(who: str, requests: Resources, limits: Resources, at: Ref, limit: Limit) -> Iterator[Rejection]:
    def rejection(section: str, name: str, field: str, bound: str) -> Rejection:
        amount = (requests if section == "requests" else limits).get(name)
        has = (
            f"no {name} {section[:-1]}"
            if amount is None
            else f"a {name} {section[:-1]} of {format_quantity(name, amount)}"
        )
        return Rejection(
            "LimitRange", f"{who} has {has}, but {bound}", at.child(section, name), limit.ref.child(field, name)
        )

    for name, least in limit.minimum.items():
        bound = f"the minimum is {format_quantity(name, least)}"
        if requests.get(name, -1) < least:
            yield rejection("requests", name, "min", bound)
        elif limits.get(name, least) < least:
            yield rejection("limits", name, "min", bound)
    for name, most in limit.maximum.items():
        bound = f"the maximum is {format_quantity(name, most)}"
        if limits.get(name, most + 1) > most:
            yield rejection("limits", name, "max", bound)
        elif requests.get(name, 0) > most:
            yield rejection("requests", name, "max", bound)
    for name, ratio in limit.max_ratio.items():
        bound = f"the limit may be at most {ratio / UNIT:g} times the request"
        if not requests.get(name):
            yield rejection("requests", name, "maxLimitRequestRatio", bound)
        elif not limits.get(name) or limits[name] * UNIT > requests[name] * ratio:
            yield rejection("limits", name, "maxLimitRequestRatio", bound)
