from collections.abc import Iterator

from podfit.api import WARNING, Finding, Graph, Rule, describe
from podfit_rules.helpers.examples import node_pool

TEXT = describe(
    "misplaced-startup-taint",
    WARNING,
    "A taint that is removed once a node has booted stands under a Karpenter pool's `taints`.",
    """
    Karpenter launches a node only for pods that tolerate the pool's `taints`. A CNI's or CSI driver's readiness taint
    is one that pods must not tolerate, so nothing is launched for them. Under `startupTaints` it is put on the node but
    ignored when provisioning.
    """,
    node_pool("general", 'taints: [{key: node.cilium.io/agent-not-ready, value: "true", effect: NoExecute}]'),
    ("taints:", "startupTaints:"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for pool in graph.pools:
        for taint in pool.taints if pool.karpenter else ():
            if taint.is_transient:
                yield Finding(
                    f"{pool.meta} has the boot-time taint {taint} under taints, so it "
                    "launches nothing for ordinary pods",
                    taint.ref,
                    pool.meta,
                    label="belongs under startupTaints",
                    advice="Move it to startupTaints.",
                    key=str(taint.key),
                )


RULE = Rule(TEXT, check)
