from collections.abc import Iterator

from podfit.api import ERROR, Finding, Graph, Related, Rule, describe, listed, mixing_doubts, values_doubts
from podfit_rules.helpers.examples import budget, documents, node, workload

TEXT = describe(
    "pdb-selects-unscalable",
    ERROR,
    "A budget with a percentage or `maxUnavailable` selects pods whose owner has no scale.",
    """
    Such a budget asks each pod's owner how many replicas it wants. A Job or a DaemonSet cannot answer, so while one of
    their pods exists the budget fails to sync and allows no eviction of any pod that it selects. With only bare pods it
    expects none, and allows none either. The usual cause is a migration Job that shares the application's labels.
    """,
    documents(
        node("node-1"),
        workload("web", spec="replicas: 3"),
        """
        apiVersion: batch/v1
        kind: Job
        metadata: {name: migrate, namespace: shop}
        spec:
          template:
            metadata: {labels: {app: web, task: migrate}}
            spec:
              restartPolicy: Never
              containers: [{name: migrate, image: web:1}]
        """,
        budget("web", "maxUnavailable: 1"),
    ),
    ("{app: web, task: migrate}", "{app: migrate}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.budgets:
        if members := graph.budget_status(item).unscalable:
            bare = members[0].meta.kind == "Pod" and not members[0].owners
            problem = "selects only bare pods" if bare else f"selects the pods of {listed(members, 3)}"
            yield Finding(
                f"{item.meta} {problem}, which have no replica count to work from, so it allows no eviction"
                + ("" if bare else " while they exist"),
                item.amount_ref,
                item.meta,
                label="needs each owner's replica count",
                related=tuple(
                    Related(member.pod.ref.parent.child("metadata", "labels"), f"{member} has these labels")
                    for member in members[:3]
                ),
                advice="Use a whole number for minAvailable."
                if bare
                else "Narrow the selector, or give those pods other labels.",
                doubts=mixing_doubts(graph, (item.meta, *(member.meta for member in members))) + values_doubts(members),
            )


RULE = Rule(TEXT, check)
