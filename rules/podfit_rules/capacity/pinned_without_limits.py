import re
from collections.abc import Iterator

from podfit.api import (
    CPU,
    MEMORY,
    NOTE,
    WARNING,
    Finding,
    Graph,
    Related,
    Requirement,
    Rule,
    Workload,
    describe,
    format_quantity,
    keys,
    likely,
    pin,
    values_doubts,
)
from podfit_rules.helpers.defaults import may_get_default
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "pinned-without-limits",
    WARNING,
    "A container of a pinned workload has no memory limit.",
    """
    A pinned workload has nowhere else to go, so a container that grows without bound takes its node down and then
    waits for that same node. Pinned means `nodeName`, or a required selector on anything but the OS, architecture,
    zone, region or capacity type. Only keeping off some nodes, with `NotIn` or `DoesNotExist`, does not pin.

    LimitRange defaults and pod-level limits count. Init containers, which end before the pod starts, and the pause
    image, which cannot grow, are left out. Unless you set the rule's level, it is a note for a pod that can run on more
    than two nodes, and for a Pod, Job or DaemonSet. It is always a note if only the CPU limit is missing, if the
    workload is scaled to 0, or if its chart was rendered without the release's values.
    """,
    documents(
        node("node-1", "tier: edge"),
        workload("web", "nodeSelector: {tier: edge}", "resources: {requests: {memory: 128Mi}}"),
    ),
    ("{requests: {memory: 128Mi}}", "{limits: {cpu: 500m, memory: 128Mi}}"),
    repetitive=True,
)

_FEW_NODES = 2
_PAUSE = re.compile(r"(^|/)pause(-amd64|-arm64)?([:@]|$)")


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.workloads:
        pod = item.pod
        unlimited = [
            (container, resource)
            for container in pod.containers
            if container.role != "init" and not container.injected and not _PAUSE.search(container.image)
            for resource in (MEMORY, CPU)
            if not container.states("limits", resource) and resource not in pod.pod_limits
        ]
        if not unlimited or pod.has_gap("placement") or (pinned_by := pin(pod)) is None:
            continue
        where = f"to the node {pinned_by.values[0]}" if pinned_by is pod.node_name else f"by {pinned_by}"
        reported = set()
        for container, resource in unlimited:
            if container.name not in reported and not may_get_default(graph, item, "limits", resource):
                reported.add(container.name)
                requested = container.requests.get(resource)
                amount = format_quantity(resource, requested) if requested else None
                yield Finding(
                    f"Container {container.name} of {item} has no {resource} limit, and is pinned {where}",
                    container.resources_ref,
                    item.meta,
                    label=f"no {resource} limit",
                    related=(Related(pinned_by.ref, "pinned here"),),
                    advice=f"Set a limit, or a LimitRange default:\nresources:\n  limits:\n    {resource}: {amount}"
                    if amount
                    else f"Set resources.limits.{resource}, here or as a LimitRange default.",
                    doubts=likely(values_doubts([item])),
                    level=None if resource == MEMORY and item.floor != 0 else NOTE,
                    level_if_unset=None if _is_cornered(graph, item, pinned_by) else NOTE,
                    key=container.name,
                )


def _is_cornered(graph: Graph, item: Workload, pinned_by: Requirement) -> bool:
    if item.is_daemon or item.is_batch or item.meta.kind == "Pod":
        return False
    if pinned_by is item.pod.node_name or pinned_by.key == keys.HOSTNAME:
        return 0 < len(pinned_by.values) <= _FEW_NODES
    sizes = [fit.node_set.maximum for fit in graph.reach(item) if fit.possible] if graph.is_judged(item) else []
    return bool(sizes) and None not in sizes and sum(filter(None, sizes)) <= _FEW_NODES


RULE = Rule(TEXT, check)
