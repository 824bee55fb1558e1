"""Objects whose controllers may make pods that no file shows."""

from collections.abc import Iterator

from podfit.api import NO, Foreign, Graph, Meta, PostgresCluster, same_namespace


def may_make_pods(graph: Graph, viewer: Meta) -> Iterator[Meta]:
    """Those of kinds that podfit does not know, in the viewer's namespace."""
    for item in graph.cluster.all(Foreign) + graph.cluster.all(PostgresCluster):
        elsewhere_unstated = item.meta.namespace is None and item.meta.unit.name != viewer.unit.name
        if not elsewhere_unstated and same_namespace(viewer, item.meta) is not NO:
            yield item.meta
