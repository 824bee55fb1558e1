from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from podfit.api import (
    ERROR,
    EXTENDED_RESOURCE_TOLERATION,
    NOWHERE,
    WARNING,
    YES,
    Blocker,
    Change,
    Doubt,
    Finding,
    Graph,
    NodeSet,
    Pool,
    Related,
    Rule,
    Taint,
    Undecided,
    Workload,
    describe,
    device_tolerations,
    is_extended,
    keys,
    likely,
    listed,
    mixing_doubts,
    names_a_pool,
    pool_doubts,
    refusal_lines,
    refusals,
    untolerated,
)
from podfit_rules.helpers.blame import undefined_group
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


@dataclass(frozen=True)
class _Refusal:
    """What is the same for all workloads with the same constraints. In a dump it takes a pass over every Node."""

    pools: tuple[Pool, ...]
    pool: Pool
    """The one that the smallest change opens."""
    taints: list[Taint]
    """Of that pool."""
    taint_sets: frozenset[tuple[Taint, ...]]
    all_taints: str
    names: str
    places: tuple[Related, ...]
    lines: tuple[str, ...]
    depends_on_requests: bool


def check(graph: Graph) -> Iterator[Finding | Undecided]:
    shared: dict[object, _Refusal | None] = {}
    for item in graph.judged:
        stranded = graph.stranded.get(item) == "taints"
        if undefined_group(graph, item) if stranded else not _names_tainted_pools(graph, item):
            continue
        if stranded and _runs_outside_classes(graph, item):
            yield Undecided(graph.name, item.meta.id, "it names no compute class, and the other nodes are not defined")
            continue
        reach = graph.reach(item)
        key: object = (reach, item.pod.tolerations)
        if (known := shared.get(key)) and known.depends_on_requests:
            key = (key, frozenset(item.pod.requests.items()))
        if key not in shared:
            shut = reach.selection.matches if stranded else _shut_pools(graph, item)
            shared[key] = _refusal(graph, item, shut) if shut else None
        if refusal := shared[key]:
            yield _finding(graph, item, refusal, partly=not stranded)


def _runs_outside_classes(graph: Graph, item: Workload) -> bool:
    """GKE taints the nodes of a compute class so that the pods which do not name it run on the cluster's others."""
    if any(pool.meta.kind != "ComputeClass" for pool in graph.pools):
        return False
    return any(doubt.kind == "inventory" for doubt in pool_doubts(graph, item))


def _names_tainted_pools(graph: Graph, item: Workload) -> bool:
    """Whether it selects by a custom label, runs in full, and yet is refused by some taint."""
    reach = graph.reach(item)
    named = (
        any(
            names_a_pool(part) and part.operator == "In" and keys.is_custom(str(part.key))
            for part in clause.requirements
        )
        for clause in reach.selection.clauses
    )
    if item.is_daemon or item in graph.stranded or not all(named) or not reach.is_ever_refused_by_taints:
        return False
    count = graph.count(item)
    return not (count and count.most < count.wanted)


def _shut_pools(graph: Graph, item: Workload) -> list[NodeSet]:
    """The node sets of the pools that it selects but whose taints shut it out."""
    selected = {node_set: match.verdict for node_set, match in graph.reach(item).selection.matches.items()}
    shut = [node_set for node_set, verdict in selected.items() if verdict is YES and _is_shut(graph, item, node_set)]
    still_open = {node_set.pool for node_set in selected.keys() - shut}
    return [node_set for node_set in shut if node_set.pool not in still_open]


def _is_shut(graph: Graph, item: Workload, node_set: NodeSet) -> bool:
    for_devices = (
        is_extended(str(taint.key)) and "gpu" in str(taint.key) for taint, _ in untolerated(item.pod, node_set.barriers)
    )
    return graph.shut_by_taints(item, node_set) and not any(for_devices)


def _refusal(graph: Graph, item: Workload, node_sets: Iterable[NodeSet]) -> _Refusal:
    refused = refusals(graph, item, node_sets)
    pools = tuple(dict.fromkeys(node_set.pool for node_set in refused))

    def effort(node_set: NodeSet) -> tuple[int, bool, int]:
        taints = _taints(refused[node_set])
        others = len(refused[node_set]) - len(taints)
        return others, not any(near_miss(item.pod, taint) for taint in taints), len(taints)

    refused = {node_set: refused[node_set] for node_set in sorted(refused, key=effort)}
    easiest = next(iter(refused))
    return _Refusal(
        pools,
        easiest.pool,
        _taints(refused[easiest]),
        frozenset(tuple(_taints(blockers)) for blockers in refused.values()),
        listed(dict.fromkeys(taint for blockers in refused.values() for taint in _taints(blockers)), 3),
        listed(pools, 3),
        distinct_places(refused),
        refusal_lines(refused),
        any(blocker.shortfall for blockers in refused.values() for blocker in blockers),
    )


def _finding(graph: Graph, item: Workload, refusal: _Refusal, *, partly: bool) -> Finding:
    pod, pool, taints = item.pod, refusal.pool, refusal.taints
    if partly:
        where = "so it reaches only some of the pools that it selects"
    else:
        where = "the only one that it can select" if len(refusal.pools) == 1 else "which are all that it can select"
    miss = next(filter(None, (near_miss(pod, taint) for taint in taints)), None)
    own = [
        toleration
        for toleration in pod.tolerations
        if toleration.ref is not NOWHERE and toleration.ref.origin is pod.ref.origin
    ]
    selector = next((part.ref for part in pod.requirements if part.ref.origin is pod.ref.origin), pod.ref)
    # Tolerating a boot-time taint would start pods on nodes that are not ready for them.
    misplaced = pool.karpenter is not None and all(taint.is_transient for taint in taints)
    doubts = (
        mixing_doubts(graph, (item.meta, *(each.meta for each in refusal.pools)))
        if partly
        else pool_doubts(graph, item)
    )
    return Finding(
        f"{item} does not tolerate {refusal.all_taints} on {refusal.names}, {where}",
        miss.toleration.ref.child(miss.field) if miss else pod.ref.child("tolerations") if own else selector,
        item.meta,
        label=f"the taint has {miss.meant or 'no value'}" if miss else "no toleration for " + listed(taints, 2),
        related=refusal.places,
        evidence=(*refusal.lines, *([str(miss)] if miss else ())),
        advice=f"Move the taint to the startupTaints of {pool}."
        if misplaced
        else f"If it belongs on {pool}, {'add to' if own else 'give'} its pod spec:\n{as_yaml(taints)}",
        fix=None if misplaced else fix_for(pod, taints, miss),
        doubts=(likely(doubts) if partly else doubts) + _plugin_doubts(graph, item, refusal),
        level=WARNING if partly else None,
        cause=("misplaced-startup-taint", pool.meta) if misplaced else None,
    )


def on_former_pools(change: Change, finding: Finding) -> Finding:
    """The remedy is for a pool that it ran on, not for another team's."""
    graph, item = change.now, change.workload(finding.subject)
    if item is None or graph.stranded.get(item) != "taints":
        return finding
    former = {change.successors.get(pool) for pool in change.former_pools(item)}
    selected = graph.reach(item).selection.matches
    own = [each for each in selected if each.pool in former and graph.shut_by_taints(item, each)]
    if not own or len(own) == len(selected):
        return finding
    refusal = _refusal(graph, item, own)
    message = f"{item} does not tolerate {refusal.all_taints} on {refusal.names}, and no other pool takes it"
    return replace(_finding(graph, item, refusal, partly=False), message=message, doubts=finding.doubts)


def _taints(blockers: list[Blocker]) -> list[Taint]:
    return [blocker.taint for blocker in blockers if blocker.taint and blocker.kind == "taint"]


def _plugin_doubts(graph: Graph, item: Workload, refusal: _Refusal) -> tuple[Doubt, ...]:
    added = device_tolerations(item.pod)
    unknown = graph.cluster.admission(EXTENDED_RESOURCE_TOLERATION) is None and graph.cluster.inventory.platform is None
    opened = (
        all(any(toleration.tolerates(taint) is YES for toleration in added) for taint in taints)
        for taints in refusal.taint_sets
    )
    if unknown and added and any(opened):
        return (
            Doubt(
                "unresolved",
                "ExtendedResourceToleration would add this toleration. Set `platform` or `admission` in .podfit.yaml.",
            ),
        )
    return ()


RULE = Rule(TEXT, check, reword=on_former_pools)
