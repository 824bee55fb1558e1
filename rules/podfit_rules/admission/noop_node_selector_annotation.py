import json
from collections.abc import Iterator
from functools import cache

from podfit.api import (
    ERROR,
    POD_NODE_SELECTOR,
    Clause,
    Doubt,
    Finding,
    Graph,
    Namespace,
    Pool,
    Related,
    Requirement,
    Rule,
    Workload,
    describe,
    grouped,
    listed,
    platform_doubts,
    shortened,
)
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "noop-node-selector-annotation",
    ERROR,
    "A Namespace's node-selector annotation does nothing, because PodNodeSelector is off.",
    """
    `scheduler.alpha.kubernetes.io/node-selector` is read by the PodNodeSelector admission plugin alone. EKS and GKE do
    not run it, so the annotation is accepted and ignored, and the pods that it was meant to pin land anywhere. The
    finding lists the pools that they can wrongly reach.

    Where the platform is unknown or generic it is a warning: set `platform`, or `admission: {PodNodeSelector: true}`.
    Where the plugin is on, as on AKS and OpenShift, podfit applies the selector instead.
    """,
    documents(
        """
        apiVersion: v1
        kind: Namespace
        metadata:
          name: shop
          annotations: {scheduler.alpha.kubernetes.io/node-selector: tier=shop}
        """,
        node("node-1", "tier: batch"),
        workload("web"),
        config="platform: eks",
    ),
    ("{scheduler.alpha.kubernetes.io/node-selector: tier=shop}", "{}"),
)

_UNSURE = Doubt(
    "unresolved", "The plugin is off by default. If it is on, say so: `admission: {PodNodeSelector: true}`."
)


def check(graph: Graph) -> Iterator[Finding]:
    plugin = graph.cluster.admission(POD_NODE_SELECTOR)
    residents = grouped(graph.judged, lambda item: item.meta.namespace)
    for namespace in graph.cluster.all(Namespace) if not plugin else ():
        if selector := namespace.node_selector:
            strays = _strays(graph, namespace, selector, residents.get(namespace.meta.name, []))
            configured = POD_NODE_SELECTOR in graph.cluster.settings.admission
            where = (
                f"on {(graph.cluster.inventory.platform or '').upper()}"
                if plugin is False and not configured
                else "in this cluster"
            )
            reach = f", so its pods can land on {listed((pool.name for pool in strays), 3)}" if strays else ""
            lines = "".join(f"\n  {item.key}: {json.dumps(str(item.values[0]))}" for item in selector if item.resolved)
            yield Finding(
                f"The node-selector annotation of {namespace.meta} does nothing "
                + (
                    f"{where}, where PodNodeSelector is off{reach}"
                    if plugin is False
                    else "unless PodNodeSelector is on" + reach.replace(", so", "; without it,", 1)
                ),
                namespace.meta.ref.child("metadata", "annotations", Namespace.SELECTOR_ANNOTATION),
                namespace.meta,
                label="no admission plugin reads this",
                related=tuple(Related(pool.ref, f"{pool} does not match {listed(selector)}") for pool in strays)[:3],
                evidence=shortened([f"{pool} can take {listed(items, 3)}" for pool, items in strays.items()]),
                advice="Remove the annotation, and give each pod spec the selector"
                + (f":\nnodeSelector:{lines}" if lines else "."),
                doubts=platform_doubts(graph) if plugin is False else (_UNSURE,),
            )


def _strays(
    graph: Graph, namespace: Namespace, selector: tuple[Requirement, ...], residents: list[Workload]
) -> dict[Pool, list[Workload]]:
    """The pools that the selector rules out, with the workloads that can land there all the same."""
    clause = Clause(selector)
    alike = grouped((item for item in residents if graph.overlays.coexist(item.meta, namespace.meta)), graph.reach)
    ruled_out = cache(lambda node_set: not clause.match(node_set.shape).possible)
    strays: dict[Pool, list[Workload]] = {}
    for reach, items in alike.items():
        for pool in dict.fromkeys(fit.node_set.pool for fit in reach if fit.possible and ruled_out(fit.node_set)):
            strays.setdefault(pool, []).extend(items)
    return strays


RULE = Rule(TEXT, check)
