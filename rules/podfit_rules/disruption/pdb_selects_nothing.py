from collections.abc import Iterator

from podfit.api import (
    NO,
    WARNING,
    YES,
    Budget,
    Edit,
    Finding,
    Fix,
    Graph,
    Related,
    Requirement,
    Rule,
    Workload,
    describe,
    is_slip,
    listed,
    nearest,
    same_namespace,
)
from podfit_rules.examples import budget, documents, node, workload
from podfit_rules.operators import may_make_pods

TEXT = describe(
    "pdb-selects-nothing",
    WARNING,
    "A disruption budget selects no pod.",
    """
    It protects nothing, and a drain may take every replica at once. The finding names the workload that comes nearest
    and the label that is off. A budget matches the pod template's labels, not the workload's own.

    It is withheld when something that podfit could not read, or an object of a kind that it does not know, could supply
    pods in that namespace.
    """,
    documents(node("node-1"), workload("web", spec="replicas: 2"), budget("web", "maxUnavailable: 1", "wbe")),
    ("wbe", "web"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item, members in graph.budgets.items():
        meta = item.meta
        if (
            members
            or not item.resolved
            or graph.cluster.may_hide_objects(meta.namespace)
            or any(may_make_pods(graph, meta))
        ):
            continue
        at = meta.ref.child("spec", "selector")
        if item.selector is None:
            yield Finding(f"{meta} has no selector, so it selects no pod", at, meta, advice="Select the pods' labels.")
        elif elsewhere := list(graph.pod_index.matching(item.selector))[:1]:
            message = f"{meta} selects no pod: {elsewhere[0]} has its labels, but is not deployed in its namespace"
            related = (Related(elsewhere[0].meta.name_ref, "this one has the labels"),)
            yield Finding(
                message,
                meta.ref.child("metadata", "namespace"),
                meta,
                related=related,
                advice="Put both in one namespace.",
            )
        else:
            yield _off_by_a_label(graph, item, item.selector.requirements)


def _off_by_a_label(graph: Graph, item: Budget, requirements: tuple[Requirement, ...]) -> Finding:
    meta = item.meta

    def failing(candidate: Workload) -> list[Requirement]:
        return [part for part in requirements if part.matches(candidate.pod.labels) is NO]

    def distance(candidate: Workload) -> tuple[int, bool, bool]:
        off = failing(candidate)
        alike = any(
            nearest(str(value), [str(candidate.pod.labels.get(part.key, ""))], 0.6)
            for part in off
            for value in part.values
        )
        return len(off), candidate.meta.name != meta.name, not alike

    nearby = [other for other in graph.workloads if same_namespace(meta, other.meta) is YES and not other.fragment]
    closest = min(nearby, key=distance, default=None)
    if closest is None or distance(closest) == (len(requirements), True, True):
        return Finding(
            f"{meta} selects no pod: none has {listed(requirements)}",
            meta.ref.child("spec", "selector"),
            meta,
            advice="Mend the selector, or remove the budget.",
        )
    off = failing(closest)[0]
    actual = closest.pod.labels.get(off.key)
    has = f"no label {off.key}" if actual is None else f"{off.key}={actual}"
    edit = (
        Edit("set", off.value_ref(), actual)
        if isinstance(actual, str) and off.operator == "In" and len(off.values) == 1
        else None
    )
    return Finding(
        f"{meta} selects no pod: it needs {off}, and the pods of {closest} have {has}",
        off.ref,
        meta,
        label="no pod has this",
        related=(Related(closest.pod.ref.parent.child("metadata", "labels", str(off.key)), f"{closest} has {has}"),),
        advice="Select the labels of the pod template.",
        fix=Fix(f"select {has}", (edit,), safe=is_slip(str(off.values[0]), str(actual))) if edit else None,
    )


RULE = Rule(TEXT, check)
