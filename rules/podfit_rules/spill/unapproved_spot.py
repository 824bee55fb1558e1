import json
from collections.abc import Iterator

from podfit.api import (
    ERROR,
    NOTE,
    WARNING,
    YES,
    Doubt,
    Finding,
    Graph,
    Placement,
    Ref,
    Related,
    Rule,
    Undecided,
    Workload,
    describe,
    keys,
    label_ref,
    listed,
    mixing_doubts,
)
from podfit_rules.helpers.examples import capacity_type, documents, node_pool, workload
from podfit_rules.helpers.wishes import asks_for_spot, stated

TEXT = describe(
    "unapproved-spot",
    NOTE,
    "A single-replica or stateful workload can land on spot capacity without having asked for it.",
    """
    A spot node goes away on short notice, and no disruption budget is asked. A Karpenter pool with no requirement on
    the capacity type may use spot, and prefers it. To accept that, select or tolerate spot, or annotate the workload or
    its Namespace with `podfit/spot: allowed`.

    With `podfit/spot: forbidden` on a workload or its Namespace, reaching spot is an error for any workload.
    """,
    documents(
        node_pool("general", requirements=capacity_type("spot, on-demand")),
        workload("db", "nodeSelector: {}", kind="StatefulSet"),
    ),
    ("nodeSelector: {}", "nodeSelector: {karpenter.sh/capacity-type: on-demand}"),
)

_KEY = "podfit/spot"


def check(graph: Graph) -> Iterator[Finding | Undecided]:
    candidates = {pool for pool in graph.pools if keys.SPOT in pool.capacity_types or not pool.capacity_types}
    any_spot = any(
        keys.SPOT in node_set.shape.capacity_types | node_set.pool.capacity_types for node_set in graph.node_sets
    )
    for item in graph.workloads:
        wishes = stated(graph, item, _KEY)
        forbidden = next((ref for value, ref in wishes if value == "forbidden"), None)
        for value, ref in wishes:
            if value not in ("allowed", "forbidden"):
                yield Finding(
                    f"{_KEY} on {item} is {value}, which is neither allowed nor forbidden",
                    ref,
                    item.meta,
                    advice=f"Write {_KEY}: allowed, or {_KEY}: forbidden.",
                    level=WARNING,
                    key="value",
                )
        if graph.pools and not candidates:
            continue
        fragile = item.meta.kind == "StatefulSet" or bool(item.pod.claims) or (item.floor == 1 and not item.fragment)
        exempt = wishes or not fragile or item.is_batch or item.is_daemon or item.floor == 0
        if forbidden is None and (exempt or not any_spot or asks_for_spot(item)):
            continue
        placements = [placement for placement in graph.placements(item) if placement.pool in candidates]
        if on_spot := [placement for placement in placements if keys.SPOT in (placement.capacity_types or ())]:
            likely = (placement for placement in on_spot if placement.verdict is YES or item.pod.gaps)
            if forbidden or any(not mixing_doubts(graph, (item.meta, placement.pool.meta)) for placement in likely):
                yield _finding(graph, item, on_spot, forbidden)
        elif forbidden and (
            not graph.is_judged(item) or any(placement.capacity_types is None for placement in placements)
        ):
            yield Undecided(
                graph.name, item.meta.id, "spot is forbidden, but the capacity type of its pools is unknown"
            )


def _finding(graph: Graph, item: Workload, on_spot: list[Placement], forbidden: Ref | None) -> Finding:
    pools = [placement.pool for placement in on_spot]
    key = next((key for key in keys.SPOT_VALUES if key in pools[0].labels), keys.KARPENTER_CAPACITY_TYPE)
    sure = any(placement.verdict is YES for placement in on_spot)
    why = "spot is forbidden to it" if forbidden else "it is stateful" if item.floor != 1 else "it has one replica"
    return Finding(
        f"{item} can land on spot capacity in {listed(pools, 3)}, though {why}",
        next((part.ref for part in item.pod.requirements), item.meta.name_ref),
        item.meta,
        label="nothing here rules out spot",
        related=(
            *(Related(label_ref(pool, key), f"{pool} may use spot") for pool in pools[:3]),
            *([Related(forbidden, "forbidden here")] if forbidden else []),
        ),
        advice=("Keep" if forbidden else f"Accept it with the annotation {_KEY}: allowed, or keep")
        + " it off spot, with this in each required node affinity term:\n"
        + f"- {{key: {key}, operator: NotIn, values: {json.dumps(keys.SPOT_VALUES[key])}}}"
        if key in pools[0].labels
        else "Select pools that have no spot capacity"
        + ("." if forbidden else f", or annotate it with {_KEY}: allowed."),
        doubts=mixing_doubts(graph, (item.meta, *(pool.meta for pool in pools)))
        + (() if sure else (Doubt("unresolved", "Whether it can land there is unknown."),)),
        level=ERROR if forbidden else None,
    )


RULE = Rule(TEXT, check)
