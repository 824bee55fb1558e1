"""What a pod takes from a ResourceQuota."""

from podfit.model.labels.selectors import Requirement
from podfit.model.objects import Quota
from podfit.model.pods import Container, Pod
from podfit.model.quantity import CPU, MEMORY, PODS, STORAGE, UNIT
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict, all_of


def in_scope(quota: Quota, pod: Pod) -> Verdict:
    return all_of(_meets(scope, pod) for scope in quota.scopes)


def _meets(scope: Requirement, pod: Pod) -> Verdict:
    if scope.key == "PriorityClass":
        # The default class's name is filled in at admission.
        unnamed = not pod.priority_class and pod.priority != 0
        return UNKNOWN if unnamed else scope.matches({scope.key: pod.priority_class} if pod.priority_class else {})
    best_effort = pod.qos == "BestEffort"
    holds = {
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "Terminating": pod.has_deadline,
        "NotTerminating": not pod.has_deadline,
        "CrossNamespacePodAffinity": any(
            term.namespaces or term.namespace_selector for term in pod.affinity + pod.anti_affinity
        )
        or None,
    }.get(str(scope.key))
    return UNKNOWN if holds is None or pod.has_gap("resources") else YES if holds else NO


def usage(pod: Pod, name: str) -> int:
    """What one pod takes of an entry of `spec.hard`."""
    if name in (PODS, "count/pods"):
        return UNIT
    section, resource = _split(name)
    return (pod.requests if section == "requests" else pod.limits).get(resource, 0) if section else 0


def unstated(pod: Pod, name: str) -> list[Container]:
    """The containers that lack a request or limit which the quota's entry makes compulsory."""
    section, resource = _split(name)
    if resource not in (CPU, MEMORY) or pod.pod_requests or pod.pod_limits:
        return []
    own = (container for container in pod.containers if not container.injected)
    return [
        container
        for container in own
        if not container.states("limits" if section == "limits" else "requests", resource)
    ]


def _split(name: str) -> tuple[str, str]:
    if name in (CPU, MEMORY, STORAGE) or name.startswith("hugepages-"):
        return "requests", name
    section, _, resource = name.partition(".")
    return (
        (section, resource)
        if section == "requests" or (section == "limits" and resource in (CPU, MEMORY, STORAGE))
        else ("", "")
    )
