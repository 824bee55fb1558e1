"""A rule that CEL cannot say: it looks at all of a workload's placements together."""

from collections.abc import Iterator

from podfit.api import WARNING, YES, Finding, Graph, Related, Rule, Undecided, describe, listed

TEXT = describe(
    "critical-needs-two-pools",
    WARNING,
    "A workload labelled `tier: critical` can land on only one pool.",
    """
    A pool that is being replaced, or whose machine type is sold out, then takes the workload down with it.
    """,
)


def check(graph: Graph) -> Iterator[Finding | Undecided]:
    for workload in graph.workloads:
        if workload.meta.labels.get("tier") != "critical":
            continue
        placements = graph.placements(workload)
        sure = [placement.pool for placement in placements if placement.verdict is YES]
        if len(sure) >= 2:
            continue
        if len(placements) > len(sure) or not graph.is_judged(workload) or not graph.cluster.inventory.complete:
            yield Undecided(graph.name, workload.meta.id, "it may or may not have a second pool")
        elif sure:
            yield Finding(
                f"{workload} is critical, yet can land only on {listed(sure)}",
                workload.meta.ref.child("metadata", "labels", "tier"),
                workload.meta,
                related=(Related(sure[0].ref, "its only pool"),),
                advice="Let it select, and tolerate, a second pool.",
            )


RULES = [Rule(TEXT, check)]
