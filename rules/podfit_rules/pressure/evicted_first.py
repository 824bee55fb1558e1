from collections.abc import Iterator

from podfit.api import (
    MEMORY,
    SYSTEM_CRITICAL,
    WARNING,
    Finding,
    Graph,
    PriorityClass,
    Related,
    Rule,
    Unknown,
    describe,
    is_placeholder,
)
from podfit_rules.helpers.defaults import may_get_default
from podfit_rules.helpers.examples import budget, documents, node, workload

TEXT = describe(
    "evicted-first",
    WARNING,
    "A workload that is marked as important requests no memory.",
    """
    Under memory pressure the kubelet first takes the pods that use more than they request, and only then looks at
    priority. A pod that requests nothing is always in that group, so it goes before any pod that is within its request,
    whatever its priority class, and no disruption budget is asked.

    Important means a priority class above the default, or a budget. System-critical pods are exempt.
    """,
    documents(
        node("node-1"),
        workload("web", container="resources: {}", spec="replicas: 2"),
        budget("web", "maxUnavailable: 1"),
    ),
    ("resources: {}", "resources: {requests: {memory: 256Mi}}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    usual = min((item.value or 0 for item in graph.cluster.all(PriorityClass) if item.global_default), default=0)
    for item in graph.workloads:
        pod = item.pod
        if MEMORY in pod.requests or not pod.containers or item.floor == 0 or pod.has_gap("resources"):
            continue
        # Only the built-in classes are system-critical, so only a name that does not resolve may be one.
        exempt = (pod.priority or 0) >= SYSTEM_CRITICAL or isinstance(pod.priority_class, Unknown)
        if exempt or is_placeholder(item) or may_get_default(graph, item, "requests", MEMORY):
            continue
        if pod.priority_class and pod.priority is not None and pod.priority > usual:
            mark = Related(pod.ref.child("priorityClassName"), f"the priority class {pod.priority_class}")
        elif budgets := graph.budgets_of.get(item):
            mark = Related(budgets[0].meta.name_ref, str(budgets[0].meta))
        else:
            continue
        main = next((container for container in pod.containers if container.role == "main"), pod.containers[0])
        yield Finding(
            f"{item} requests no memory, so it is among the first evicted under "
            f"memory pressure, despite {mark.message}",
            main.resources_ref,
            item.meta,
            label="no memory request",
            related=(Related(mark.ref, "marks it as important"),),
            advice="Set resources.requests.memory to what it normally uses.",
        )


RULE = Rule(TEXT, check)
