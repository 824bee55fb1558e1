from collections.abc import Iterator

from podfit.api import NOTE, Finding, Review, Rule, counted, describe, shortened
from podfit_rules.helpers.examples import LIMITS, documents, node_pool, workload

TEXT = describe(
    "incomplete-inventory",
    NOTE,
    "Some findings are only warnings, because there may be pools that podfit cannot see.",
    """
    A workload that no known pool takes may run on a pool that is defined elsewhere. The note says why podfit suspects
    more pools. Add their definitions, list them under `pools:` in `.podfit.yaml`, or pass a Node list; or, if the
    known pools are all there are, set `inventory: complete`.
    """,
    documents(
        node_pool("general"),
        workload("web", "nodeSelector: {tier: edge}", LIMITS),
        config="pools: []",
    ),
    ("pools: []", "pools: [{name: edge, labels: {tier: edge}}]"),
)


def review(run: Review) -> Iterator[tuple[str, Finding]]:
    for cluster in run.clusters:
        lowered = [
            result
            for result in run.results
            if result.cluster == cluster.name and result.lowered
            if any(doubt.kind == "inventory" for doubt in result.finding.doubts)
        ]
        if lowered and cluster.gaps:
            finding = Finding(
                f"There may be more pools than the {cluster.pools} found, which lowered "
                f"{counted(len(lowered), 'error')} to {'a warning' if len(lowered) == 1 else 'warnings'}",
                cluster.first_pool or lowered[0].finding.at,
                evidence=shortened(list(cluster.gaps)),
                advice="Add the other pools' definitions, `pools:` in .podfit.yaml or a Node list. "
                "If these are all, set `inventory: complete`.",
                explains="inventory",
            )
            yield cluster.name, finding


RULE = Rule(TEXT, review=review)
