"""Where pods may come from that no file shows."""

from podfit.api import Graph, Meta, PostgresCluster, UnknownResource


class UnseenPods:
    """From what could not be read, or from the controller of a kind that podfit does not know."""

    def __init__(self, graph: Graph) -> None:
        cluster = graph.cluster
        metas = [item.meta for item in cluster.all(UnknownResource) + cluster.all(PostgresCluster)]
        self._unread = {skipped.namespace for skipped in cluster.skipped if skipped.hides_objects}
        self._namespaces = {meta.namespace for meta in metas if meta.namespace is not None}
        self._units = {meta.unit.name for meta in metas if meta.namespace is None}

    def beside(self, viewer: Meta) -> bool:
        """Whether there may be some in the viewer's namespace."""
        if None in self._unread or viewer.unit.name in self._units:
            return True
        if viewer.namespace is None:
            return bool(self._unread or self._namespaces)
        return viewer.namespace in self._unread or viewer.namespace in self._namespaces

    def may_host(self, viewer: Meta) -> bool:
        """The same for an affinity term, which may look in other namespaces."""
        return bool(self._unread) or self.beside(viewer)
