from collections.abc import Iterator

from podfit.api import WARNING, Finding, Graph, Related, Rule, describe, launch_limits, listed, pool_doubts
from podfit_rules.helpers.examples import documents, node_pool, workload

TEXT = describe(
    "no-scale-up",
    WARNING,
    "A pool's nodes would take the pods, but its autoscaler will not launch one for them.",
    """
    The pods stay Pending until something else brings such a node up. An autoscaler decides before the node exists, and
    by its own rules.

    Karpenter launches nothing for a label that the NodePool does not declare, a restricted label such as
    `kubernetes.io/hostname`, or a resource that it does not know. It keeps room for every DaemonSet that could run in
    the pool, and counts the zones of every NodePool in a topology spread.

    The cluster autoscaler knows an empty self-managed group on AWS only by its node-template tags, tries only the first
    of a group's machine types, and stops at `--max-nodes-total`.
    """,
    documents(
        node_pool("general"),
        workload("web", "nodeSelector: {feature.node.kubernetes.io/cpu-cpuid.AVX2: 'true'}"),
    ),
    ("requirements: []", "requirements: [{key: feature.node.kubernetes.io/cpu-cpuid.AVX2, operator: Exists}]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item, limits in launch_limits(graph):
        limit = max(limits.values(), key=lambda each: each.pods)
        wanted = item.ceiling or item.floor
        outcome = (
            f"Nodes are launched for only {limit.pods} of the {wanted} replicas of {item}"
            if limit.pods
            else f"No node is launched for {item}"
        )
        yield Finding(
            f"{outcome} in {listed(limits, 2)}: {limit.reason}",
            limit.at,
            item.meta,
            label="the autoscaler stops here",
            related=(Related(limit.other, "the autoscaler goes by this"),),
            evidence=tuple(f"{other}: {its.reason}" for other, its in limits.items() if its.reason != limit.reason),
            advice=limit.advice,
            doubts=pool_doubts(graph, item),
        )


RULE = Rule(TEXT, check)
