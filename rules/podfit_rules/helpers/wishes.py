"""What a workload says of itself through `podfit/` annotations, and what it asks for."""

import re

from podfit.api import Graph, Ref, Unknown, Workload

_SPOT = re.compile(r"(?<![a-z])(spot(instances?|nodes?)?|preemptible|interruptible)(?![a-z])", re.IGNORECASE)


def stated(graph: Graph, item: Workload, key: str) -> list[tuple[str, Ref]]:
    """The annotation's or label's values on the workload, its pod template and its Namespace, in that order."""
    namespace = graph.namespace_of(item)
    holders = [
        (item.meta.annotations, item.meta.labels, item.meta.ref),
        (item.pod.annotations, item.pod.labels, item.pod.ref.parent),
    ]
    holders += [(namespace.meta.annotations, namespace.meta.labels, namespace.meta.ref)] if namespace else []
    return [
        (str(entries[key]), ref.child("metadata", section, key))
        for annotations, labels, ref in holders
        for section, entries in (("annotations", annotations), ("labels", labels))
        if key in entries and not isinstance(entries[key], Unknown)
    ]


def asks_for_spot(item: Workload) -> bool:
    """Whether a selector, a preference or a toleration names spot capacity."""
    pod = item.pod
    preferred = (part for preference in pod.preferences for part in preference.term.requirements)
    wanted = (part for part in (*pod.requirements, *preferred) if part.operator in ("In", "Exists"))
    words = [f"{part.key} {part.values}" for part in wanted if part.values != ("false",)]
    words += [f"{toleration.key} {toleration.value}" for toleration in pod.tolerations]
    return any(map(_SPOT.search, words))
