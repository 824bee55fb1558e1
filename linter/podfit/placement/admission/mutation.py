"""What happens to a pod between its template and the scheduler."""

from dataclasses import replace
from functools import cached_property

from podfit.model.cluster import EXTENDED_RESOURCE_TOLERATION, POD_NODE_SELECTOR, POD_TOLERATION_RESTRICTION
from podfit.model.labels.keys import ARCH, OS
from podfit.model.labels.selectors import Requirement
from podfit.model.labels.taints import CORDON_KEY, NO_EXECUTE, NO_SCHEDULE, Toleration
from podfit.model.meta import Meta
from podfit.model.objects import Autoscaler, PriorityClass, RuntimeClass
from podfit.model.pods import Container, Gap, Pod
from podfit.model.quantity import CPU, MEMORY, Resources, is_extended
from podfit.model.settings import Webhook
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.filters.volumes import volume_affinity
from podfit.placement.links import Directory

BUILT_IN_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

_CONDITION = "node.kubernetes.io/"
_LOST_NODE = (f"{_CONDITION}not-ready", f"{_CONDITION}unreachable")
_DAEMON_TOLERATIONS = (
    *(Toleration(key, "Exists", effect=NO_EXECUTE) for key in _LOST_NODE),
    *(Toleration(f"{_CONDITION}{name}-pressure", "Exists", effect=NO_SCHEDULE) for name in ("disk", "memory", "pid")),
    Toleration(CORDON_KEY, "Exists", effect=NO_SCHEDULE),
)
_GVISOR = "sandbox.gke.io/runtime"
COMPUTE_CLASS = "cloud.google.com/compute-class"
_DEFAULT_CLASS = "cloud.google.com/default-compute-class"
_GKE_TAINT_KEYS = {(ARCH, "arm64"): ARCH, (OS, "windows"): "node.kubernetes.io/os", (_GVISOR, "gvisor"): _GVISOR}


class Admission:
    def __init__(self, directory: Directory) -> None:
        self._directory, self._cluster = directory, directory.cluster

    def admit(self, workload: Workload) -> Workload:
        """The workload with its autoscaler, and with its pod as the scheduler would get it."""
        meta, pod = workload.meta, workload.pod
        if workload.is_daemon:
            network = Toleration(f"{_CONDITION}network-unavailable", "Exists", effect=NO_SCHEDULE)
            pod = _tolerating(pod, *_DAEMON_TOLERATIONS, *[network] * pod.host_network)
        for webhook in self._cluster.settings.webhooks:
            pod = self._apply_webhook(webhook, meta, pod)
        for step in (self._limit_ranges, self._namespace, self._priority, self._runtime_class, self._platform):
            pod = step(meta, pod)
        if (pod.claims or workload.claim_templates) and (volumes := volume_affinity(self._directory, workload)):
            pod = replace(pod, volume_affinity=volumes)
        autoscaler = self._autoscaler(workload)
        return workload if pod is workload.pod and not autoscaler else replace(workload, pod=pod, autoscaler=autoscaler)

    def imposed_selector(self, meta: Meta) -> tuple[Requirement, ...]:
        """What its Namespace adds to a pod's node selector."""
        namespace = self._directory.namespace(meta)
        if namespace is None:
            return ()
        if namespace.node_selector is not None:
            return namespace.node_selector if self._cluster.admission(POD_NODE_SELECTOR) else ()
        return (namespace.openshift_selector or ()) if self._cluster.inventory.platform == "openshift" else ()

    def _autoscaler(self, workload: Workload) -> Autoscaler | None:
        found = self._directory.autoscalers.get(workload)
        if not found:
            return None
        certain = self._directory.overlays.visible(
            workload.meta, (scaler for scaler, verdict in found if verdict is YES)
        )
        if len({(scaler.minimum, scaler.maximum) for scaler in certain}) == 1:
            return certain[0]
        return replace(found[0][0], minimum=None, maximum=None)

    def _apply_webhook(self, webhook: Webhook, meta: Meta, pod: Pod) -> Pod:
        applies = self._selects(webhook, meta, pod)
        if applies is NO:
            return pod
        if applies is UNKNOWN:
            return _with_gap(pod, Gap("placement", f"the webhook {webhook.name} may or may not change it", webhook.ref))
        sidecar = Container(webhook.name, webhook.sidecar_requests, {}, injected=True, ref=webhook.ref)
        return replace(
            _tolerating(pod, *webhook.tolerations),
            node_selector=pod.node_selector + webhook.node_selector,
            containers=(*pod.containers, sidecar) if webhook.sidecar_requests else pod.containers,
        )

    def _selects(self, webhook: Webhook, meta: Meta, pod: Pod) -> Verdict:
        verdict = webhook.selector.matches(pod.labels) if webhook.selector else YES
        if webhook.namespaces and meta.namespace not in webhook.namespaces:
            verdict = min(verdict, UNKNOWN if meta.namespace is None else NO)
        if webhook.namespace_selector:
            verdict = min(verdict, webhook.namespace_selector.matches(self._directory.namespace_labels(meta)))
        return verdict

    def _limit_ranges(self, meta: Meta, pod: Pod) -> Pod:
        for limit_range, applies in self._directory.limit_ranges(meta):
            requests: dict[str, int] = {}
            limits: dict[str, int] = {}
            entries = [limit for limit in limit_range.limits if limit.type == "Container"]
            for limit in entries:
                requests |= limit.default_requests
                limits |= limit.default_limits
            if applies is YES:
                containers = tuple(_defaulted(item, requests, limits) for item in pod.containers)
                pod = replace(pod, containers=containers, pod_requests=_pod_requests(pod))
            if applies is YES and not all(limit.resolved for limit in entries):
                pod = _with_gap(
                    pod, Gap("resources", f"{limit_range.meta} does not resolve", limit_range.meta.name_ref)
                )
        return pod

    def _namespace(self, meta: Meta, pod: Pod) -> Pod:
        namespace = self._directory.namespace(meta)
        if namespace is None:
            return pod
        if imposed := self.imposed_selector(meta):
            pod = replace(pod, node_selector=pod.node_selector + imposed)
        if self._cluster.admission(POD_TOLERATION_RESTRICTION):
            pod = _tolerating(pod, *_usual_tolerations(pod), *namespace.default_tolerations)
        return pod

    @cached_property
    def _default_classes(self) -> list[PriorityClass]:
        return [item for item in self._cluster.all(PriorityClass) if item.global_default]

    def _priority(self, meta: Meta, pod: Pod) -> Pod:
        if pod.priority_class in BUILT_IN_PRIORITIES:
            return replace(pod, priority=BUILT_IN_PRIORITIES[str(pod.priority_class)])
        if pod.priority_class:
            found = self._directory.cluster_wide(PriorityClass, pod.priority_class, meta)
        elif self._default_classes and (defaults := self._directory.overlays.visible(meta, self._default_classes)):
            found = min(defaults, key=lambda item: item.value or 0)
        else:
            return pod
        return replace(pod, priority=found.value, preempts=found.preempts) if found else replace(pod, priority=None)

    def _runtime_class(self, meta: Meta, pod: Pod) -> Pod:
        if not pod.runtime_class:
            return pod
        found = self._directory.cluster_wide(RuntimeClass, pod.runtime_class, meta)
        ref = pod.ref.child("runtimeClassName")
        if found is not None:
            selector = pod.node_selector + found.node_selector
            return replace(_tolerating(pod, *found.tolerations), node_selector=selector, overhead=found.overhead)
        if pod.runtime_class == "gvisor" and self._cluster.inventory.platform == "gke":
            return replace(pod, node_selector=(*pod.node_selector, Requirement(_GVISOR, "In", ("gvisor",), ref, True)))
        reason = f"RuntimeClass {pod.runtime_class}, which may add tolerations, was not found"
        return _with_gap(pod, Gap("tolerations", reason, ref))

    def _platform(self, meta: Meta, pod: Pod) -> Pod:
        if self._cluster.admission(EXTENDED_RESOURCE_TOLERATION):
            pod = _tolerating(pod, *device_tolerations(pod))
        if self._cluster.inventory.platform == "gke":
            pod = self._default_compute_class(meta, pod)
            selected = [
                (str(item.key), str(value))
                for item in pod.requirements
                if item.operator == "In"
                for value in item.values
            ]
            for key, value in selected:
                if key == COMPUTE_CLASS or (key, value) in _GKE_TAINT_KEYS:
                    pod = _tolerating(
                        pod, Toleration(_GKE_TAINT_KEYS.get((key, value), key), "Equal", value, NO_SCHEDULE)
                    )
        return pod

    def _default_compute_class(self, meta: Meta, pod: Pod) -> Pod:
        """A label on a Namespace makes its pods select a class, unless they name one themselves."""
        namespace = self._directory.namespace(meta)
        if namespace is None or any(item.key == COMPUTE_CLASS for item in pod.requirements):
            return pod
        for key in (
            (_DEFAULT_CLASS,) if meta.kind == "DaemonSet" else (_DEFAULT_CLASS, f"{_DEFAULT_CLASS}-non-daemonset")
        ):
            if name := namespace.meta.labels.get(key):
                ref = namespace.meta.ref.child("metadata", "labels", key)
                selected = Requirement(COMPUTE_CLASS, "In", (name,), ref, inline=True)
                return replace(pod, node_selector=(*pod.node_selector, selected))
        return pod


def device_tolerations(pod: Pod) -> list[Toleration]:
    """What ExtendedResourceToleration adds."""
    names = {name for container in pod.containers for name in container.requests if is_extended(name)}
    names |= {
        name for item in pod.containers for entry in item.unresolved if is_extended(name := entry.partition(".")[2])
    }
    return [Toleration(name, "Exists", effect=NO_SCHEDULE) for name in sorted(names)]


def _usual_tolerations(pod: Pod) -> list[Toleration]:
    """What DefaultTolerationSeconds and PodTolerationRestriction add. They matter only against a whitelist."""
    stated = {item.key for item in pod.tolerations if item.effect in ("", NO_EXECUTE)}
    added = [Toleration(key, "Exists", "", NO_EXECUTE, 300) for key in _LOST_NODE if not stated & {key, ""}]
    if pod.qos != "BestEffort":
        added.append(Toleration(f"{_CONDITION}memory-pressure", "Exists", effect=NO_SCHEDULE))
    return added


def _tolerating(pod: Pod, *tolerations: Toleration) -> Pod:
    return replace(pod, tolerations=pod.tolerations + tolerations) if tolerations else pod


def _with_gap(pod: Pod, gap: Gap) -> Pod:
    return replace(pod, gaps=(*pod.gaps, gap))


def _pod_requests(pod: Pod) -> Resources:
    """With a pod-level limit, the API server fills in the pod's requests before a LimitRange gives its defaults."""
    if not pod.pod_limits:
        return pod.pod_requests
    summed = {name: amount for name, amount in pod.container_total("requests").items() if name in (CPU, MEMORY)}
    return {**pod.pod_limits, **summed, **pod.pod_requests}


def _defaulted(container: Container, requests: dict[str, int], limits: dict[str, int]) -> Container:
    return replace(
        container,
        requests={**container.requests, **{k: v for k, v in requests.items() if not container.states("requests", k)}},
        limits={**container.limits, **{k: v for k, v in limits.items() if not container.states("limits", k)}},
    )
