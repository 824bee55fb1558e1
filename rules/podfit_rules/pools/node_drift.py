from collections.abc import Iterator
from functools import cached_property

from podfit.api import (
    WARNING,
    Finding,
    Graph,
    Meta,
    NodeSet,
    Pool,
    Related,
    Rule,
    Taint,
    Unknown,
    Workload,
    describe,
    keys,
)
from podfit_rules.helpers.examples import documents, node

TEXT = describe(
    "node-drift",
    WARNING,
    "A Node has a lasting taint, or lacks a label, that its pool's definition does not explain.",
    """
    Someone changed the node by hand, or the definition changed and the node has not been replaced. Either way the pool
    does not offer what Git says, and the difference will vanish, or spread, with the next node. Cordons and the taints
    that a node has only while it boots or leaves are not drift.
    """,
    documents(
        """
        apiVersion: eksctl.io/v1alpha5
        kind: ClusterConfig
        metadata: {name: shop, region: eu-west-1}
        managedNodeGroups: [{name: general, instanceType: m6i.xlarge, minSize: 1, maxSize: 3}]
        """,
        node("node-1", "eks.amazonaws.com/nodegroup: general", "taints: [{key: debug, effect: NoSchedule}]"),
    ),
    ("[{key: debug, effect: NoSchedule}]", "[]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    members = {member.meta: member for pool in graph.pools for member in pool.nodes}
    outages = _Outages(graph)
    for node_set in graph.node_sets:
        pool, member = node_set.pool, members.get(node_set.shape.meta)
        if member is None:
            continue
        explained = (*pool.taints, *(pool.karpenter.startup_taints if pool.karpenter else ()))
        for taint in member.taints:
            if not taint.is_cordon and not any(_may_be(taint, stated) for stated in explained):
                yield Finding(
                    f"Node {member.name} has the taint {taint}, which {pool} does not define",
                    taint.ref,
                    member.meta,
                    label="only this node has it",
                    related=(Related(pool.ref, f"{pool} is defined here"),),
                    advice=f"Add it to the definition, or remove it: kubectl taint node {member.name} {taint.key}-",
                    key=f"taint {taint.key}",
                    cause=outages.on(node_set),
                )
        yield from _missing_labels(pool, member)


def _may_be(taint: Taint, stated: Taint) -> bool:
    pairs = ((taint.key, stated.key), (taint.value, stated.value), (taint.effect, stated.effect))
    return all(ours == theirs or isinstance(theirs, Unknown) for ours, theirs in pairs)


class _Outages:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def _short(self) -> list[Workload]:
        return [item for item in self._graph.judged if (count := self._graph.count(item)) and count.most < count.wanted]

    def on(self, node_set: NodeSet) -> tuple[str, Meta] | None:
        """The finding that already tells of the node set's taint, if it keeps replicas from landing."""
        graph = self._graph
        for item in self._short:
            if node_set in graph.reach(item).selection.matches and graph.shut_by_taints(item, node_set):
                return "missing-toleration" if item in graph.stranded else "replicas-exceed-capacity", item.meta
        return None


def _missing_labels(pool: Pool, member: Pool) -> Iterator[Finding]:
    for key, label in pool.labels.items():
        value = label.values.single
        if (
            value is not None
            and not label.added_by
            and keys.is_custom(key)
            and member.label(key).values.single != value
        ):
            actual = member.label(key).values.single
            yield Finding(
                f"Node {member.name} lacks the label {key}={value}, which {pool} defines"
                + (f"; it has {key}={actual}" if actual is not None else ""),
                member.meta.ref.child("metadata", "labels", key),
                member.meta,
                label=f"no {key}={value}",
                related=(Related(label.ref, "defined here"),),
                advice="Replace the node, or label it.",
                key=f"label {key}",
            )


RULE = Rule(TEXT, check)
