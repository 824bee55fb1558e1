"""Which finding another one follows from."""

from podfit.api import Graph, Meta, Workload

_CAUSES = {
    "labels": "unsatisfiable-affinity",
    "taints": "missing-toleration",
    "room": "requests-exceed-allocatable",
    "volumes": "volume-conflict",
    "topology": "unsatisfiable-pod-affinity",
}


def shortage_of(graph: Graph, item: Workload) -> tuple[str, Meta]:
    """The finding that says why some of its pods do not land."""
    return _CAUSES.get(graph.stranded.get(item, ""), "replicas-exceed-capacity"), item.meta
