from collections.abc import Container, Iterator

from podfit.api import (
    NO,
    WARNING,
    YES,
    Change,
    Edit,
    Finding,
    Fix,
    Graph,
    Meta,
    PodDisruptionBudget,
    Related,
    Requirement,
    Rule,
    Workload,
    describe,
    is_slip,
    listed,
    same_namespace,
)
from podfit_rules.helpers.examples import budget, documents, node, workload
from podfit_rules.helpers.operators import UnseenPods
from podfit_rules.helpers.spelling import Speller

TEXT = describe(
    "pdb-selects-nothing",
    WARNING,
    "A disruption budget selects no pod.",
    """
    It protects nothing, and a drain may take every replica at once. The finding names the workload that comes nearest
    and the label that is off. A budget matches the pod template's labels, not the workload's own.

    It is withheld when something that podfit could not read, or an object of a kind that it does not know, could supply
    pods in that namespace, unless the selector only just misses a workload that is deployed with the budget.
    """,
    documents(node("node-1"), workload("web", spec="replicas: 2"), budget("web", "maxUnavailable: 1", "wbe")),
    ("wbe", "web"),
)


_MOST_COMPARED = 30


def check(graph: Graph) -> Iterator[Finding]:
    empty = [item for item, members in graph.budgets.items() if item.resolved and not members]
    if not empty:
        return
    unseen, lookalikes = UnseenPods(graph), _Lookalikes(graph)
    keys = {key for each in graph.workloads for key in each.pod.labels}
    for item in empty:
        meta, at = item.meta, item.meta.ref.child("spec", "selector")
        if unseen.beside(meta) or (item.selector and _is_a_controllers(item.selector.requirements, keys)):
            if item.selector and (meant := lookalikes.near_miss(meta, item.selector.requirements)):
                yield _off_by_a_label(item, meant, _failing(item.selector.requirements, meant))
            continue
        if item.selector is None:
            yield Finding(f"{meta} has no selector, so it selects no pod", at, meta, advice="Select the pods' labels.")
            continue
        requirements = item.selector.requirements
        closest = lookalikes.closest(meta, requirements)
        matching = graph.pod_index.matching(item.selector) if requirements else {}
        elsewhere = next((other for other in matching if same_namespace(meta, other.meta) is NO), None)
        if elsewhere and not (closest and closest.meta.name == meta.name):
            yield Finding(
                f"{meta} selects no pod: {elsewhere} has its labels, but is in another namespace",
                meta.ref.child("metadata", "namespace"),
                meta,
                label="a budget sees only its own namespace",
                related=(Related(elsewhere.meta.name_ref, "this one has the labels"),),
                advice="Put both in one namespace.",
            )
        elif closest:
            yield _off_by_a_label(item, closest, _failing(requirements, closest))
        else:
            lack = f"none has {listed(requirements)}" if requirements else "its namespace has none"
            yield Finding(f"{meta} selects no pod: {lack}", at, meta, advice="Mend the selector, or remove the budget.")


def _is_a_controllers(requirements: tuple[Requirement, ...], keys: Container[object]) -> bool:
    """It needs a label in some project's domain that no known pod has, as a gateway's or a database's pods get."""
    foreign = (str(part.key) for part in requirements if part.key not in keys)
    return any("/" in key and not key.startswith("app.kubernetes.io/") for key in foreign)


def _failing(requirements: tuple[Requirement, ...], candidate: Workload) -> list[Requirement]:
    return [part for part in requirements if part.matches(candidate.pod.labels) is NO]


def _meant_key(off: Requirement, candidate: Workload) -> str | None:
    """The pod's label that has the wanted value, under a key that is one letter away."""
    labels = candidate.pod.labels.items()
    return next((str(key) for key, value in labels if value in off.values and is_slip(str(off.key), str(key))), None)


class _Lookalikes:
    """Workloads by their names and label values, so that a budget is compared with only a few."""

    def __init__(self, graph: Graph) -> None:
        self._by_word: dict[tuple[str | None, str], list[Workload]] = {}
        for item in graph.workloads:
            words = {item.meta.name, *map(str, (*item.pod.labels.values(), *item.meta.labels.values()))}
            for word in words if not item.fragment else ():
                for namespace in {item.meta.namespace, None}:
                    self._by_word.setdefault((namespace, word), []).append(item)
        self._speller = Speller(word for _, word in self._by_word)

    def near_miss(self, meta: Meta, requirements: tuple[Requirement, ...]) -> Workload | None:
        """A workload of the budget's own release or folder that it is plainly meant for."""
        for item in self._nearby(meta, requirements):
            off, *more = _failing(requirements, item)
            if more or item.meta.unit.name != meta.unit.name:
                continue
            actual = item.pod.labels.get(off.key)
            misspelt = _meant_key(off, item) or any(is_slip(str(value), str(actual)) for value in off.values)
            if misspelt or (item.meta.name == meta.name and (actual is not None or len(requirements) > 1)):
                return item
        return None

    def _nearby(self, meta: Meta, requirements: tuple[Requirement, ...]) -> list[Workload]:
        values = [str(value) for part in requirements for value in part.values]
        words = [meta.name, *values, *(guess for value in values for guess in self._speller.near(value, 0.6))]
        return [
            item
            for word in words
            for namespace in dict.fromkeys((meta.namespace, None))
            for item in self._by_word.get((namespace, word), [])[:_MOST_COMPARED]
            if same_namespace(meta, item.meta) is YES and _failing(requirements, item)
        ]

    def closest(self, meta: Meta, requirements: tuple[Requirement, ...]) -> Workload | None:
        def distance(item: Workload) -> tuple[int, bool, bool]:
            off = _failing(requirements, item)
            alike = any(
                is_slip(str(value), str(item.pod.labels.get(part.key))) for part in off for value in part.values
            )
            return len(off), item.meta.name != meta.name, not alike

        return min(self._nearby(meta, requirements), key=distance, default=None)


def _off_by_a_label(item: PodDisruptionBudget, closest: Workload, failing: list[Requirement]) -> Finding:
    off = failing[0]
    actual = closest.pod.labels.get(off.key)
    has = f"no label {off.key}" if actual is None else f"{off.key}={actual}"
    mendable = isinstance(actual, str) and off.operator == "In" and len(off.values) == 1
    evidence = [f"they also lack {part}" for part in failing[1:]]
    if off.matches(closest.meta.labels) is YES:
        evidence.append(f"the {closest.meta.kind} itself has {off}, but a budget looks at the pod template")
    fix = Fix(f"select {has}", (Edit("set", off.value_ref(), actual),)) if mendable else None
    if actual is None and (key := _meant_key(off, closest)):
        has = f"{key}={closest.pod.labels[key]}"
        edit = Edit("rename", off.ref, key) if off.inline else Edit("set", off.ref.child("key"), key)
        fix = Fix(f"select {has}", (edit,))
    return Finding(
        f"{item.meta} selects no pod: it needs {off}, and the pods of {closest} have {has}",
        off.value_ref() if mendable else off.ref,
        item.meta,
        label="no pod has this",
        related=(Related(closest.pod.ref.parent.child("metadata", "labels", str(off.key)), f"{closest} has {has}"),),
        evidence=tuple(evidence),
        advice="Select the labels of the pod template.",
        fix=fix,
    )


def compare(change: Change) -> Iterator[Finding]:
    """In one revision, a budget that selects nothing is excused by any pods that may be defined elsewhere."""
    before = {item.meta: members for item, members in change.then.budgets.items()}
    present = {was: workload for workload, was in change.predecessors.items()}
    for item in change.now.budgets:
        former = change.former_metas.get(item.meta)
        members = before[former].items() if former else ()
        left = [present[was] for was, verdict in members if verdict is YES and was in present]
        if left and item.resolved and not change.now.budgets[item]:
            yield Finding(
                f"{item.meta} no longer selects the pods of {listed(left, 3)}, nor any other known pod",
                item.meta.ref.child("spec", "selector"),
                item.meta,
                related=(Related(left[0].pod.ref.parent.child("metadata", "labels"), "the pods have these labels"),),
                advice="Select the labels of the pod template.",
            )


RULE = Rule(TEXT, check, compare=compare)
