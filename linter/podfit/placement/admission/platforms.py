"""What GKE, Autopilot and Fargate refuse. No file shows their settings in full, so each of these has a doubt."""

from collections.abc import Iterator

from podfit.model.doubts import Doubt
from podfit.model.labels.keys import HOSTNAME, is_custom
from podfit.model.location import NOWHERE, Ref
from podfit.model.reporting.wording import listed
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.admission.mutation import BUILT_IN_PRIORITIES, COMPUTE_CLASS
from podfit.placement.admission.pod_security import pod_security_rejections
from podfit.placement.admission.rejection import Rejection
from podfit.placement.explain.unseen_nodes import may_select, may_take
from podfit.placement.graph import Graph

_GKE_NAMESPACES = ("kube-system", "gke-", "gmp-")
_CRITICAL_QUOTA = """Use a priority class of your own, or add this ResourceQuota to the namespace:
spec:
  scopeSelector:
    matchExpressions: [{{scopeName: PriorityClass, operator: In, values: [{}]}}]"""
_GPU, _ACCELERATOR = "nvidia.com/gpu", "cloud.google.com/gke-accelerator"
_NEVER_ON_AUTOPILOT = ("cloud.google.com/gke-nodepool", HOSTNAME, "beta.kubernetes.io/os", "beta.kubernetes.io/arch")
_COMPUTE_TYPE = "eks.amazonaws.com/compute-type"


def likely_rejections(graph: Graph, workload: Workload) -> list[Rejection]:
    """Those that podfit cannot prove, for a workload that is not in `graph.rejections`."""
    if workload in graph.rejections or workload.pod.has_gap("placement") or workload.floor == 0:
        return []
    return [
        *pod_security_rejections(graph.directory, workload),
        *_critical_priority(graph, workload),
        *_autopilot(graph, workload),
        *_fargate(graph, workload),
    ]


def _critical_priority(graph: Graph, workload: Workload) -> Iterator[Rejection]:
    """GKE admits the two built-in classes only where a quota's scope names them."""
    name, namespace = workload.pod.priority_class, workload.meta.namespace
    if name not in BUILT_IN_PRIORITIES or graph.cluster.inventory.platform != "gke":
        return
    if namespace is None or namespace.startswith(_GKE_NAMESPACES) or workload.fragment:
        return
    scopes = (scope for quota, _ in graph.directory.quotas(workload.meta) for scope in quota.scopes)
    if not any(scope.key == "PriorityClass" and scope.matches({scope.key: name}) is not NO for scope in scopes):
        yield Rejection(
            "GKE",
            f"no ResourceQuota in {namespace} allows the priority class {name}",
            workload.pod.ref.child("priorityClassName"),
            NOWHERE,
            _CRITICAL_QUOTA.format(name),
            Doubt("unresolved", "The quota may be made elsewhere."),
        )


def _autopilot(graph: Graph, workload: Workload) -> Iterator[Rejection]:
    gap = next((gap for gap in graph.cluster.inventory.doubts if gap.cause == "autopilot"), None)
    if gap is None or any(pool.meta.kind != "ComputeClass" and not pool.is_node for pool in graph.pools):
        return
    doubt = Doubt("unresolved", "Autopilot's limits change with GKE's releases.")
    for reason, at, advice in _autopilot_limits(graph, workload):
        yield Rejection("Autopilot", reason, at, gap.ref, advice, doubt)


def _autopilot_limits(graph: Graph, workload: Workload) -> Iterator[tuple[str, Ref, str]]:
    pod = workload.pod
    selected = {part.key: part.ref for part in pod.requirements if isinstance(part.key, str)}
    tolerated = {item.key for item in pod.tolerations}
    # A compute class can give its nodes labels and GPUs. One named `default` applies to every pod.
    has_class = COMPUTE_CLASS in selected or any(pool.meta.name == "default" for pool in graph.pools)
    for key, ref in selected.items():
        if key in _NEVER_ON_AUTOPILOT:
            yield f"it selects on {key}, which is not allowed", ref, "Select a compute class or a zone instead."
        elif is_custom(key) and not (has_class or tolerated & {key, ""} or pod.has_gap("tolerations")):
            advice = "Drop the selector, or tolerate a NoSchedule taint of the same key and value to get such nodes."
            yield f"it selects on {key} without a toleration for it", ref, advice
    if pod.requests.get(_GPU) and not (has_class or _ACCELERATOR in selected):
        advice = f"Name the type of GPU:\nnodeSelector:\n  {_ACCELERATOR}: nvidia-l4"
        yield "it requests a GPU without selecting an accelerator or a compute class", pod.request_ref(_GPU), advice
    if not (pod.requests.get(_GPU) or pod.has_gap("resources") or workload.is_daemon):
        for item in pod.tolerations:
            if (item.key, item.operator) == (_GPU, "Exists") and item.ref is not NOWHERE:
                yield f"it tolerates {_GPU} without requesting a GPU", item.ref, "Drop the toleration."


def _fargate(graph: Graph, workload: Workload) -> Iterator[Rejection]:
    """Where Fargate is all that a cluster has. A DaemonSet makes no pod there, so none of its pods waits."""
    gaps = [gap for gap in graph.cluster.inventory.doubts if gap.cause != "no-pools"]
    if graph.pools or not gaps or workload.is_daemon:
        return
    if all(gap.cause == "fargate" and not may_take(graph, gap, workload) for gap in gaps):
        reason, at, advice = _why_not_fargate(gaps, workload)
        doubt = Doubt("inventory", "The cluster may have node groups or profiles that are defined elsewhere.")
        reason += ", and the cluster has no node group"
        yield Rejection("Fargate", reason, at, gaps[0].ref, advice, doubt)


def _why_not_fargate(gaps: list[Doubt], workload: Workload) -> tuple[str, Ref, str]:
    pod, selectors = workload.pod, [selector for gap in gaps for selector in gap.selectors or ()]
    if pod.annotations.get(_COMPUTE_TYPE) == "ec2":
        at = Ref(pod.ref.origin, pod.ref.path[:-1]).child("metadata", "annotations", _COMPUTE_TYPE)
        return "its annotation asks for EC2", at, "Remove the annotation, or add a node group."
    if all(gap.selectors is not None for gap in gaps) and not any(may_select(each, workload) for each in selectors):
        namespaces = listed(dict.fromkeys(str(selector.namespace) for selector in selectors))
        advice = f"Add a profile for its namespace and labels. The known ones are for {namespaces}."
        return "no profile selects it", workload.meta.name_ref, advice
    advice = "Add a node group, or drop what Fargate lacks."
    if pod.host_network or pod.host_ports:
        at = pod.ref.child("hostNetwork") if pod.host_network else pod.host_ports[0].ref
        return "it uses the host's network or ports", at, advice
    at = pod.requirements[0].ref if pod.requirements else workload.meta.name_ref
    return "it needs a label, a device or a size that Fargate's nodes lack", at, advice
