"""Whether all of a workload's pods end up on one node."""

from podfit.api import Graph, ValueSet, Workload, clauses_of, keys


def stays_on_one_node(graph: Graph, item: Workload, *, across_revisions: bool = False) -> bool:
    together = graph.capacity.constraints(item, across_revisions=across_revisions).together
    if item.pod.node_name or any(term.topology_key == keys.HOSTNAME for term in together):
        return True
    names = {
        clause.by_key.get(keys.HOSTNAME, ValueSet()).single or clause.by_key.get(keys.NODE_NAME, ValueSet()).single
        for clause in clauses_of(item.pod)
    }
    return (len(names) == 1 and None not in names) or (graph.is_judged(item) and count_nodes(graph, item, 2) == 1)


def count_nodes(graph: Graph, item: Workload, most: int) -> int:
    """How many nodes it may reach, counting no further than `most`."""
    nodes = 0
    for fit in graph.reach(item):
        if fit.at_best:
            nodes += most if fit.node_set.maximum is None else fit.node_set.maximum
        if nodes >= most:
            return most
    return nodes
