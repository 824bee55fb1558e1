from collections.abc import Iterator

from podfit.api import (
    ERROR,
    EXTENDED_RESOURCE_TOLERATION,
    NOTE,
    NOWHERE,
    WARNING,
    YES,
    Blocker,
    Doubt,
    Finding,
    Graph,
    NodeSet,
    Rule,
    Taint,
    Workload,
    describe,
    device_tolerations,
    is_extended,
    keys,
    listed,
    mixing_doubts,
    names_a_pool,
    pool_doubts,
    refusal_lines,
    refusals,
    untolerated,
)
from podfit_rules.helpers.examples import LIMITS, documents, node, workload
from podfit_rules.helpers.near_tolerations import as_yaml, fix_for, near_miss
from podfit_rules.helpers.refusing import distinct_places

TEXT = describe(
    "missing-toleration",
    ERROR,
    "Every pool that a workload selects has a taint that it does not tolerate.",
    """
    A new `NoSchedule` taint moves no running pod, so nothing breaks until the next rollout or drain, and then the new
    pods stay Pending. The finding points out a toleration that is off by its key, value or effect, and gives the
    toleration to add.

    It is a warning when the selector names several pools by a custom label and taints shut only some of them. A pool
    that is tainted for a device that the pod does not request is meant to be shut, and is left out of that.
    """,
    documents(
        node("node-1", "tier: payments", "taints: [{key: dedicated, value: payments, effect: NoSchedule}]"),
        workload("web", "nodeSelector: {tier: payments}\ntolerations: []", LIMITS),
    ),
    ("tolerations: []", "tolerations: [{key: dedicated, value: payments, effect: NoSchedule}]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        if graph.stranded.get(item) == "taints":
            refused = refusals(graph, item, graph.reach(item).selection.matches)
            pools = list(dict.fromkeys(node_set.pool for node_set in refused))
            where = (
                f"{pools[0]}, the only one that it can select"
                if len(pools) == 1
                else f"{listed(pools, 3)}, which are all that it can select"
            )
            yield _finding(graph, item, refused, where, partly=False)
        elif shut := _shut_pools(graph, item):
            refused = refusals(graph, item, shut)
            closed = listed(dict.fromkeys(node_set.pool for node_set in shut), 3)
            where = f"{closed}, so it reaches only some of the pools that it selects"
            yield _finding(graph, item, refused, where, partly=True)


def _shut_pools(graph: Graph, item: Workload) -> list[NodeSet]:
    """The node sets of the pools that its custom label names but whose taints shut it out."""
    reach = graph.reach(item)
    if item.is_daemon or item in graph.stranded or not reach.is_ever_refused_by_taints:
        return []
    named = [
        any(
            names_a_pool(part) and part.operator == "In" and keys.is_custom(str(part.key))
            for part in clause.requirements
        )
        for clause in reach.selection.clauses
    ]
    count = graph.count(item)
    if not all(named) or (count and count.most < count.wanted):
        return []
    selected = {node_set: match.verdict for node_set, match in reach.selection.matches.items()}
    shut = [node_set for node_set, verdict in selected.items() if verdict is YES and _is_shut(graph, item, node_set)]
    still_open = {node_set.pool for node_set in selected.keys() - shut}
    return [node_set for node_set in shut if node_set.pool not in still_open]


def _is_shut(graph: Graph, item: Workload, node_set: NodeSet) -> bool:
    for_devices = (
        is_extended(str(taint.key)) and "gpu" in str(taint.key) for taint, _ in untolerated(item.pod, node_set.barriers)
    )
    return graph.shut_by_taints(item, node_set) and not any(for_devices)


def _finding(
    graph: Graph, item: Workload, refused: dict[NodeSet, list[Blocker]], where: str, *, partly: bool
) -> Finding:
    pod = item.pod

    def effort(node_set: NodeSet) -> tuple[int, bool, int]:
        taints = _taints(refused[node_set])
        return len(refused[node_set]) - len(taints), not any(near_miss(pod, taint) for taint in taints), len(taints)

    # The advice is for the pool that the smallest change opens.
    refused = {node_set: refused[node_set] for node_set in sorted(refused, key=effort)}
    taints = _taints(next(iter(refused.values())))
    miss = next(filter(None, (near_miss(pod, taint) for taint in taints)), None)
    own = [
        toleration
        for toleration in pod.tolerations
        if toleration.ref is not NOWHERE and toleration.ref.origin is pod.ref.origin
    ]
    selector = next((part.ref for part in pod.requirements if part.ref.origin is pod.ref.origin), pod.ref)
    pool = next(iter(refused)).pool
    # Tolerating a boot-time taint would start pods on nodes that are not ready for them.
    misplaced = pool.karpenter is not None and all(taint.is_transient for taint in taints)
    all_taints = list(dict.fromkeys(taint for blockers in refused.values() for taint in _taints(blockers)))
    doubts = (
        mixing_doubts(graph, (item.meta, *(node_set.pool.meta for node_set in refused)))
        if partly
        else pool_doubts(graph, item)
    )
    return Finding(
        f"{item} does not tolerate {listed(all_taints, 3)} on {where}",
        miss.toleration.ref.child(miss.field) if miss else pod.ref.child("tolerations") if own else selector,
        item.meta,
        label=f"the taint has {miss.meant or 'no value'}" if miss else "no toleration for " + listed(taints, 2),
        related=distinct_places(refused),
        evidence=(*refusal_lines(refused), *([str(miss)] if miss else ())),
        advice=f"Move the taint to the startupTaints of {pool}."
        if misplaced
        else f"If it belongs on {pool}, {'add to' if own else 'give'} its pod spec:\n{as_yaml(taints)}",
        fix=None if misplaced else fix_for(pod, taints, miss),
        doubts=doubts + _plugin_doubts(graph, item, refused),
        level=(NOTE if doubts else WARNING) if partly else None,
        cause=("misplaced-startup-taint", pool.meta) if misplaced else None,
    )


def _taints(blockers: list[Blocker]) -> list[Taint]:
    return [blocker.taint for blocker in blockers if blocker.taint and blocker.kind == "taint"]


def _plugin_doubts(graph: Graph, item: Workload, refused: dict[NodeSet, list[Blocker]]) -> tuple[Doubt, ...]:
    added = device_tolerations(item.pod)
    unknown = graph.cluster.admission(EXTENDED_RESOURCE_TOLERATION) is None and graph.cluster.inventory.platform is None
    opened = (
        all(any(toleration.tolerates(taint) is YES for toleration in added) for taint in _taints(blockers))
        for blockers in refused.values()
    )
    if unknown and added and any(opened):
        return (
            Doubt(
                "unresolved",
                "ExtendedResourceToleration would add this toleration. Set `platform` or `admission` in .podfit.yaml.",
            ),
        )
    return ()


RULE = Rule(TEXT, check)
