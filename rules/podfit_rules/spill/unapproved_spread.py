from collections.abc import Iterator

from podfit.api import (
    ERROR,
    WARNING,
    YES,
    Doubt,
    Finding,
    Graph,
    Ref,
    Related,
    Rule,
    Undecided,
    Workload,
    affinity_groups,
    describe,
    keys,
    label_ref,
    listed,
    mixing_doubts,
)
from podfit_rules.helpers.examples import annotated, documents, node, workload
from podfit_rules.helpers.wishes import stated

TEXT = describe(
    "unapproved-spread",
    ERROR,
    "A workload that must stay within one zone or region can land across several.",
    """
    `podfit/stay-within: zone` or `region`, on a workload or its Namespace, says that crossing costs latency, money or
    compliance. It holds if every pool that the workload reaches is in one, if its selector narrows them to one, or if
    required affinity to its own pods keeps them together.

    It is a warning where no file says which zones a pool has and nothing holds the workload to one, and where affinity
    to other pods or a shared volume may keep its pods together.
    """,
    documents(
        node("node-1", "topology.kubernetes.io/zone: a"),
        node("node-2", "topology.kubernetes.io/zone: b"),
        annotated(workload("web", "nodeSelector: {}", spec="replicas: 2"), "podfit/stay-within: zone"),
    ),
    ("nodeSelector: {}", "nodeSelector: {topology.kubernetes.io/zone: a}"),
)

_KEY = "podfit/stay-within"
_LABELS = {"zone": keys.ZONE, "region": keys.REGION}
_HELD = Doubt("unresolved", "Its pod affinity or a shared volume may keep its pods together. A selector would be sure.")


def check(graph: Graph) -> Iterator[Finding | Undecided]:
    for item in graph.workloads:
        for scope, ref in stated(graph, item, _KEY)[:1]:
            if scope not in _LABELS:
                yield Finding(
                    f"{_KEY} on {item} is {scope}, which is neither zone nor region", ref, item.meta, level=WARNING
                )
            elif found := _judge(graph, item, scope, ref):
                yield found


def _judge(graph: Graph, item: Workload, scope: str, ref: Ref) -> Finding | Undecided | None:
    key = _LABELS[scope]
    if any(term.topology_key in (key, keys.ZONE, keys.HOSTNAME) for term in graph.capacity.constraints(item).together):
        return None
    tied = [term for term in item.pod.affinity if term.topology_key in (key, keys.ZONE, keys.HOSTNAME)]
    targets = affinity_groups.affinity_targets(graph, item) if tied else {}
    hosts = [affinity_groups.domains_of(graph, host, key) for host in targets]
    if hosts and all(hosts) and len(frozenset[str]().union(*filter(None, hosts))) == 1:
        return None
    reached = {placement: placement.values(key) or None for placement in graph.placements(item)}
    known = sorted({value for values in reached.values() for value in values or ()})
    sure = {value for placement, values in reached.items() if placement.verdict is YES for value in values or ()}
    nodes = affinity_groups.count_domains(graph, [item], keys.HOSTNAME) if reached else None
    if not graph.is_judged(item) or (
        len(known) < 2 and scope == "region" and len(reached) > 1 and None in reached.values()
    ):
        return Undecided(graph.name, item.meta.id, f"it must stay within one {scope}, but its pools' are unknown")
    if nodes == 1 or (len(known) < 2 and (scope == "region" or None not in reached.values())):
        return None
    doubt = Doubt(
        "unresolved", f"No file settles every {scope} that it reaches. State them on the pools, or select one."
    )
    return Finding(
        f"{item} must stay within one {scope}, but "
        + (f"can land in {listed(known)}" if len(known) > 1 else "nothing holds it to one"),
        ref,
        item.meta,
        label="stated here",
        related=tuple(
            Related(
                label_ref(placement.pool, key),
                f"{placement.pool} is in {listed(sorted(values or ())) or f'an unknown {scope}'}",
            )
            for placement, values in reached.items()
        )[:4],
        advice=f"Select one:\nnodeSelector:\n  {key}: {known[0]}" if known else f"Select one, by {key}.",
        doubts=mixing_doubts(graph, (item.meta, *(placement.pool.meta for placement in reached)))
        + (doubt,) * (len(sure) < 2)
        + (_HELD,) * bool(tied or _shares_a_disk(graph, item)),
    )


def _shares_a_disk(graph: Graph, item: Workload) -> bool:
    volumes = graph.attachments(item)
    return any(volume.shared and "ReadWriteOnce" in volume.claim.access_modes for volume in volumes)


RULE = Rule(TEXT, check)
