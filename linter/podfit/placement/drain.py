"""What is left of a workload once one node is cordoned and emptied."""

from dataclasses import dataclass

from podfit.model.keys import HOSTNAME
from podfit.model.workloads import Workload
from podfit.placement.bounds import Constraints
from podfit.placement.graph import Graph
from podfit.placement.sites import Site
from podfit.placement.supply import Outlook

_MOST_SITES_TRIED = 12


@dataclass(frozen=True)
class Drain:
    site: Site
    evicted: int
    """The most of its pods that one node there may hold."""
    homeless: int
    """How many of those find no other place."""


def worst_drain(graph: Graph, workload: Workload, replicas: int) -> Drain | None:
    """The node whose drain leaves most pods Pending, given that all replicas land; None if none does."""
    constraints = graph.capacity.constraints(workload)
    across_nodes = bool(constraints.spreads) or any(term.topology_key != HOSTNAME for term in constraints.apart)
    fits = [fit for fit in graph.reach(workload) if fit.possible]
    if not across_nodes and any(fit.site.maximum is None for fit in fits):
        return None
    caps = graph.capacity.bound(workload, replicas, Outlook.ESTIMATE).caps(constraints)
    bounded = [supply for supply in caps if supply.site.maximum is not None]
    worst = None
    for supply in sorted(bounded, key=lambda supply: -caps[supply])[:_MOST_SITES_TRIED]:
        left = graph.capacity.bound(workload, replicas, Outlook.ESTIMATE, cordoned=supply.site).most(constraints)
        evicted = min(
            caps[supply], supply.per_node, _most_on_a_node(constraints, replicas, sum(item.nodes for item in caps))
        )
        homeless = min(evicted, replicas - left)
        if homeless > (worst.homeless if worst else 0):
            worst = Drain(supply.site, evicted, homeless)
    return worst


def _most_on_a_node(constraints: Constraints, replicas: int, nodes: int) -> int:
    if constraints.ports or constraints.apart:
        return 1
    skews = [spread.max_skew for spread in constraints.spreads if spread.topology_key == HOSTNAME]
    return min([replicas, *((replicas + skew * (nodes - 1)) // max(nodes, 1) for skew in skews)])
