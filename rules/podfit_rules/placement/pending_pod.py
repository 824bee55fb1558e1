from collections.abc import Iterator

from podfit.api import NOTE, WARNING, Finding, Graph, PendingPod, Rule, counted, describe, pending_pods
from podfit_rules.helpers.examples import documents, node

_POD = """
apiVersion: v1
kind: Pod
metadata: {{name: {}, namespace: shop}}
spec:
  {}
  containers: [{{name: main, image: shop:1, resources: {{requests: {{cpu: {}}}}}}}]
status: {{phase: {}}}
"""
TEXT = describe(
    "pending-pod",
    WARNING,
    "A pod in a dump of a live cluster waits for a node.",
    """
    The pods that are bound take their room, their host ports and their places in anti-affinity and spread. The finding
    gives every obstacle on each set of nodes, the smallest change that opens one, and whether a pool can add a node.
    There is one for each owner. If the owner's manifest is checked too, the finding points at it.

    It is a note if some node would take the pod now: the dump caught it on its way, or it waits for something that a
    dump does not show.
    """,
    documents(
        node("node-1"),
        _POD.format("web", "nodeName: node-1", "2", "Running"),
        _POD.format("report", "restartPolicy: Always", "2500m", "Pending"),
    ),
    ("status: {phase: Pending}", "status: {phase: Succeeded}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    by_owner: dict[object, list[PendingPod]] = {}
    for each in pending_pods(graph):
        by_owner.setdefault(each.owner or each.pods[0].owners or each.pods[0], []).append(each)
    for first, *rest in by_owner.values():
        pod, nearest = first.pods[0], first.nearest
        subject, count = first.owner or pod, sum(len(each.pods) for each in (first, *rest))
        obstacles = first.obstacles[nearest] if nearest else ()
        is_room = obstacles and obstacles[0].kind in pod.pod.requests
        who = (
            f"{subject} has {counted(count, 'Pending pod')}, such as {pod.meta.name}"
            if first.owner
            else f"{pod} is Pending"
        )
        why = f"on the nearest node, {obstacles[0].text}" if obstacles else "a node would take it now"
        yield Finding(
            f"{who}: {why if nearest else 'no Node was found'}",
            subject.pod.request_ref(obstacles[0].kind) if is_room else subject.meta.name_ref,
            subject.meta,
            evidence=tuple(first.lines),
            advice=first.remedy,
            level=None if obstacles else NOTE,
        )


RULE = Rule(TEXT, check)
