from collections.abc import Iterator

from podfit.api import OFF, Finding, Graph, Rule, describe
from podfit_rules.helpers.examples import node_pool

TEXT = describe(
    "undocumented-taint",
    OFF,
    "A taint has no stated purpose.",
    """
    Nobody dares to remove a taint whose reason is lost. State it in the pool's `podfit/purpose` annotation, or under
    `taintPurposes` in `.podfit.yaml`; `podfit pools` then shows it. Taints that a platform adds need none.
    """,
    node_pool("batch", "taints: [{key: dedicated, value: batch, effect: NoSchedule}]"),
    ("{name: batch}", "{name: batch, annotations: {podfit/purpose: keeps services off the nightly reports}}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for pool in graph.pools:
        for taint in pool.taints:
            if isinstance(taint.key, str) and not (taint.purpose or taint.added_by or taint.is_cordon):
                yield Finding(
                    f"The taint {taint} of {pool} has no stated purpose",
                    taint.ref,
                    pool.meta,
                    advice="Say why it is there, in the annotation podfit/purpose or "
                    "under taintPurposes in .podfit.yaml.",
                    key=taint.key,
                )


RULE = Rule(TEXT, check)
