from collections.abc import Iterator

from podfit.api import NOTE, Finding, Graph, PriorityExpander, Related, Rule, describe, keys, mixing_doubts, spill_order
from podfit_rules.helpers.examples import capacity_type, documents, node_pool, workload
from podfit_rules.helpers.wishes import stated

TEXT = describe(
    "inverted-spill-order",
    NOTE,
    "A workload that may use spot is sent to on-demand capacity first.",
    """
    Karpenter tries the pool with the highest weight first, the priority expander the highest priority, and a
    ComputeClass its priorities from the top. If on-demand comes first, spot is used only once that is full, which is
    the reverse of the usual intent. A workload's own preference for on-demand is its choice, and is left out.
    """,
    documents(
        node_pool("on-demand", spec="weight: 50", requirements=capacity_type("on-demand")),
        node_pool("spot", "taints: [{key: spot, effect: NoSchedule}]", "weight: 10", capacity_type("spot")),
        workload("worker", "tolerations: [{key: spot, operator: Exists}]", spec="replicas: 2"),
    ),
    ("weight: 10", "weight: 100"),
)


def check(graph: Graph) -> Iterator[Finding]:
    weights = {pool.karpenter.weight for pool in graph.pools if pool.karpenter}
    ordered = len(weights) > 1 or graph.cluster.all(PriorityExpander) or any(pool.spill_steps for pool in graph.pools)
    if not ordered or not any(keys.SPOT in pool.capacity_types for pool in graph.pools):
        return
    for item in graph.judged:
        wishes = [value for value, _ in stated(graph, item, "podfit/spot")]
        if item.floor == 0 or item.fragment or "forbidden" in wishes:
            continue
        order = spill_order(graph, item)
        spot = next((choice for choice in order if choice.capacity_type == keys.SPOT), None)
        if not spot or (first := order[0]).capacity_type != keys.ON_DEMAND or first.basis == "preference":
            continue
        if mixing_doubts(graph, (first.pool.meta, spot.pool.meta)):
            continue
        if spot.basis == first.basis and spot.value != first.value and spot.rank > first.rank:
            yield Finding(
                f"{item} may use spot, but is sent to {first} before {spot}",
                first.ref,
                item.meta,
                label=first.why,
                related=(Related(spot.ref, f"{spot} has {spot.why}"), Related(item.meta.name_ref, "can land on both")),
                advice="Put spot first, or keep the workload off it.",
            )


RULE = Rule(TEXT, check)
