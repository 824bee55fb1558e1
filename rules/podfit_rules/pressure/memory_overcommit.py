from collections.abc import Iterator

from podfit.api import MEMORY, NOTE, Finding, Fit, Graph, Related, Rule, Workload, describe, format_quantity
from podfit_rules.helpers.confinement import count_nodes, stays_on_one_node
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "memory-overcommit",
    NOTE,
    "A pod's memory limit, or the sum over replicas that must share a node, is above any node that it can land on.",
    """
    The scheduler looks only at requests, so the pods land. But such a limit is never what stops them: the node runs out
    first, and the kubelet or the kernel picks the victim, which may be a neighbour.
    """,
    documents(
        node("node-1", memory="8Gi"),
        workload("web", container="resources: {requests: {memory: 1Gi}, limits: {memory: 12Gi}}"),
    ),
    ("12Gi", "4Gi"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        limit = item.pod.limits.get(MEMORY)
        if not limit or item in graph.stranded or item.floor == 0:
            continue
        sharing = _must_share(graph, item)
        if not any(_holds(fit, limit * sharing) for fit in graph.reach(item)):
            sizes = (
                (fit.node_set, machine.offers(MEMORY) or 0)
                for fit in graph.fits(item)
                for machine in fit.node_set.shape.machines.pick(fit.possible)
            )
            node_set, largest = max(sizes, key=lambda pair: pair[1])
            whose = f"{sharing} replicas of {item} must share a node and" if sharing > 1 else f"A pod of {item}"
            container = max(item.pod.containers, key=lambda container: container.limits.get(MEMORY, 0), default=None)
            yield Finding(
                f"{whose} may use {format_quantity(MEMORY, limit * sharing)} of memory, but the "
                f"largest node that it can land on has {format_quantity(MEMORY, largest)}",
                (container.ref if container and MEMORY not in item.pod.pod_limits else item.pod.ref).child(
                    "resources", "limits", MEMORY
                ),
                item.meta,
                label="the node runs out first",
                related=(
                    Related(node_set.shape.ref, f"{node_set} has {format_quantity(MEMORY, largest)} allocatable"),
                ),
                advice="Lower the limit, or use larger nodes.",
            )


def _must_share(graph: Graph, item: Workload) -> int:
    """The fewest replicas that its fullest node can have."""
    count = graph.count(item)
    replicas = count.most if count else 1
    if replicas < 2 or stays_on_one_node(graph, item):
        return max(replicas, 1)
    return -(-replicas // max(count_nodes(graph, item, replicas), 1))


def _holds(fit: Fit, memory: int) -> bool:
    enough, unknown = fit.node_set.shape.machines.offering(MEMORY, memory)
    return bool(fit.possible & (enough | unknown))


RULE = Rule(TEXT, check)
