from collections.abc import Iterator

from podfit.api import (
    NOTE,
    NOWHERE,
    YES,
    Clause,
    Finding,
    Graph,
    NodeSet,
    Related,
    Rule,
    Taint,
    Toleration,
    Workload,
    describe,
    is_extended,
    keys,
    pin,
)
from podfit_rules.helpers.examples import LIMITS, documents, node, workload

TEXT = describe(
    "toleration-without-affinity",
    NOTE,
    "A workload tolerates a dedicated pool's taint, but nothing draws it there.",
    """
    A toleration only permits. Without a selector or a preference the pods land on any other pool just as readily, and
    the dedicated one may stand empty. Taints for spot capacity and the platform's own are left out, and so are pods
    that request a device.
    """,
    documents(
        node("node-1"),
        node("node-2", "tier: batch", "taints: [{key: dedicated, value: batch, effect: NoSchedule}]"),
        workload("batch", "tolerations: [{key: dedicated, value: batch}]\nnodeSelector: {}", LIMITS),
    ),
    ("nodeSelector: {}", "nodeSelector: {tier: batch}"),
)


_NOT_DEDICATION = ("spot", "preemptible", "criticaladdonsonly", "kubernetes.io/")


def check(graph: Graph) -> Iterator[Finding]:
    by_key: dict[object, list[tuple[NodeSet, Taint]]] = {}
    for node_set in graph.node_sets:
        for taint in node_set.barriers:
            by_key.setdefault(taint.key, []).append((node_set, taint))
    untainted = [node_set for node_set in graph.node_sets if not node_set.barriers]
    for item in graph.judged if by_key and untainted else ():
        own = [toleration for toleration in item.pod.tolerations if _dedicates(toleration)]
        if not own or item.is_daemon or item.fragment or item.floor == 0 or _is_drawn(graph, item):
            continue
        reach = graph.reach(item)
        tolerated = (
            (node_set, taint, toleration)
            for toleration in own
            for node_set, taint in by_key.get(toleration.key, ())
            if toleration.tolerates(taint) is YES and reach.on(node_set).possible
        )
        if (found := next(tolerated, None)) is None or _prefers(item, found[0]):
            continue
        node_set, taint, toleration = found
        if other := next((other for other in untainted if reach.on(other).possible), None):
            yield Finding(
                f"{item} tolerates the taint of {node_set.pool}, but nothing draws it there: "
                f"it can also land on {other.pool}",
                toleration.ref,
                item.meta,
                label="permits, but does not attract",
                related=(Related(taint.ref, f"{node_set.pool} has the taint {taint}"),),
                advice="Select or prefer that pool's label, or drop the toleration.",
            )


def _dedicates(toleration: Toleration) -> bool:
    key = str(toleration.key)
    says = f"{key} {toleration.value}".lower()
    own = toleration.ref is not NOWHERE and key and (keys.is_custom(key) or key.endswith("/gpu"))
    return bool(own) and not any(word in says for word in _NOT_DEDICATION)


def _is_drawn(graph: Graph, item: Workload) -> bool:
    """A label that every pool has draws nothing."""
    narrowed = len(graph.reach(item).selection.matches) < len(graph.node_sets)
    return bool(item.pod.affinity or (narrowed and pin(item.pod))) or any(map(is_extended, item.pod.requests))


def _prefers(item: Workload, node_set: NodeSet) -> bool:
    return any(
        Clause(preference.term.requirements).match(node_set.shape).possible for preference in item.pod.preferences
    )


RULE = Rule(TEXT, check)
