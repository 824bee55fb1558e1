from collections.abc import Iterator

from podfit.api import (
    ERROR,
    YES,
    Doubt,
    Finding,
    Graph,
    PodDisruptionBudget,
    Related,
    Rule,
    Workload,
    describe,
    listed,
    mixing_doubts,
    same_namespace,
    values_doubts,
)
from podfit_rules.helpers.examples import budget, documents, node, workload

TEXT = describe(
    "pdb-overlap",
    ERROR,
    "Two disruption budgets select the same pod.",
    """
    The eviction API refuses a pod that more than one budget selects, whatever the budgets allow, so every drain of its
    node fails. Narrow the selectors until each pod has one budget.
    """,
    documents(
        node("node-1"),
        workload("web", spec="replicas: 3"),
        workload("api", spec="replicas: 2"),
        budget("web", "maxUnavailable: 1"),
        budget("api", "minAvailable: 1", "web"),
    ),
    (
        "minAvailable: 1\n  selector: {matchLabels: {app: web}}",
        "minAvailable: 1\n  selector: {matchLabels: {app: api}}",
    ),
)


def check(graph: Graph) -> Iterator[Finding]:
    shared: dict[tuple[PodDisruptionBudget, PodDisruptionBudget], list[Workload]] = {}
    for item, budgets in graph.budgets_of.items():
        # A drain leaves a DaemonSet's pods where they are.
        if len(budgets) > 1 and item.floor != 0 and not item.is_daemon:
            first, *rest = sorted(budgets, key=lambda found: found.meta.id.sort_key)
            for other in rest:
                if graph.overlays.coexist(first.meta, other.meta):
                    shared.setdefault((first, other), []).append(item)
    for (first, second), members in shared.items():
        apart = same_namespace(first.meta, second.meta) is not YES
        yield Finding(
            f"{second.meta} and {first.meta} both select the pods of "
            f"{listed(members, 3)}, so none of them can be evicted",
            second.meta.ref.child("spec", "selector"),
            second.meta,
            label="selects them",
            related=(
                Related(first.meta.ref.child("spec", "selector"), f"so does {first.meta}"),
                Related(members[0].meta.name_ref, "the workload"),
            ),
            advice="Remove one budget, or narrow its selector.",
            doubts=(
                *mixing_doubts(graph, (first.meta, second.meta)),
                *values_doubts((first, *members)),
                *[Doubt("unresolved", "A namespace is unstated: they may deploy to different ones.")] * apart,
            ),
            key=first.meta.name,
        )


RULE = Rule(TEXT, check)
