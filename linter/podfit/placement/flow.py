"""Contention between workloads, as a flow of one resource from workloads to sites. The minimum cut is the evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from podfit.model.quantity import CPU, MEMORY
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.placement.reach import Reach
from podfit.placement.sites import Site


@dataclass(frozen=True)
class Cut:
    """Workloads that need more of a resource than all the sites that they can reach may ever hold."""

    resource: str
    demands: dict[Workload, int]
    supplies: dict[Site, int]
    estimated: bool
    """They fit if the machines are as large as advertised."""

    @property
    def demand(self) -> int:
        return sum(self.demands.values())

    @property
    def supply(self) -> int:
        return sum(self.supplies.values())


def contenders(graph: Graph) -> Iterator[list[Workload]]:
    """The long-running workloads that each fit alone, once for each set of overlays that can deploy together."""
    scope = graph.directory.scope
    lasting = [
        workload
        for workload in graph.judged
        if not (workload.is_daemon or workload.is_batch) and workload.floor and _is_bounded(graph.reach(workload))
        if (count := graph.count(workload)) and count.most == count.wanted
    ]
    viewers = {scope.sight(workload.meta): workload for workload in lasting}
    for viewer in [item for sight, item in viewers.items() if sight] or viewers.values():
        units = {viewer.meta.unit.name: viewer.meta}
        chosen: dict[object, Workload] = {}
        for workload in scope.visible(viewer.meta, lasting):
            if scope.sight(workload.meta).isdisjoint(units):
                units.setdefault(workload.meta.unit.name, workload.meta)
                chosen.setdefault(workload.meta.id, workload)
        yield list(chosen.values())


def _is_bounded(reach: Reach) -> bool:
    return all(fit.site.maximum is not None or fit.site.limits for fit in reach if fit.at_best)


def cuts(graph: Graph, replicas: Mapping[Workload, int]) -> Iterator[Cut]:
    resources = {name for workload in replicas for name in workload.pod.requests}
    for resource in sorted(resources, key=lambda name: (name not in (CPU, MEMORY), name)):
        yield from _cuts_of(graph, replicas, resource)


def _cuts_of(graph: Graph, replicas: Mapping[Workload, int], resource: str) -> Iterator[Cut]:
    groups: dict[frozenset[Site], dict[Workload, int]] = {}
    sites_of: dict[Reach, frozenset[Site]] = {}
    supplies: dict[Site, int | None] = {}
    for workload, count in replicas.items():
        reach = graph.reach(workload)
        if reach not in sites_of:
            sites_of[reach] = frozenset(fit.site for fit in reach if fit.possible)
            supplies |= {site: _supply(reach, site, resource) for site in sites_of[reach] - supplies.keys()}
        if resource in workload.pod.requests:
            groups.setdefault(sites_of[reach], {})[workload] = count * workload.pod.requests[resource]
    bounded = {site: supply for site, supply in supplies.items() if supply is not None}
    groups = {sites: members for sites, members in groups.items() if sites <= bounded.keys()}
    demands = {sites: sum(members.values()) for sites, members in groups.items()}
    for short in [] if _fits_greedily(demands, bounded) else _minimum_cuts(demands, bounded):
        members = {workload: amount for sites in short for workload, amount in groups[sites].items()}
        sites = sorted(frozenset[Site]().union(*short), key=lambda site: site.index)
        reach = graph.reach(next(iter(members)))
        at_best = sum(_supply(reach, site, resource, at_best=True) or 0 for site in sites)
        grows = any(fit.at_best and not fit.possible for member in members for fit in graph.reach(member))
        yield Cut(resource, members, {site: bounded[site] for site in sites}, grows or at_best >= sum(members.values()))


def _supply(reach: Reach, site: Site, resource: str, at_best: bool = False) -> int | None:
    """The most that the site's nodes can ever have free; None if that has no known bound."""
    bounds = [site.limits[resource]] if resource in site.limits else []
    if site.maximum is not None:
        free = [
            None
            if (offered := machine.offers(resource, at_best)) is None
            else offered - room.used(at_best).get(resource, 0)
            for room in reach.rooms(site)
            for machine in room.machines.pick(room.mask)
        ]
        if None not in free:
            bounds.append(site.maximum * max([0, *(amount or 0 for amount in free)]))
    return min(bounds, default=None)


def _fits_greedily(demands: Mapping[frozenset[Site], int], supplies: Mapping[Site, int]) -> bool:
    """Most clusters pass this, and so never load networkx."""
    left = dict(supplies)
    for sites, demand in sorted(demands.items(), key=lambda item: len(item[0])):
        for site in sites:
            taken = min(demand, left[site])
            left[site] -= taken
            demand -= taken
        if demand:
            return False
    return True


def _minimum_cuts(demands: Mapping[frozenset[Site], int], supplies: Mapping[Site, int]) -> list[list[frozenset[Site]]]:
    """The groups that the maximum flow leaves short, parted where they share no site."""
    import networkx

    network: networkx.DiGraph[object] = networkx.DiGraph()
    for sites, demand in demands.items():
        network.add_edge("demand", sites, capacity=demand)
        network.add_edges_from((sites, site) for site in sites)
    network.add_edges_from((site, "supply", {"capacity": supply}) for site, supply in supplies.items())
    # networkx gives the largest side of the source, so cut the reversed network to get the smallest.
    _, (_, short) = networkx.minimum_cut(network.reverse(), "supply", "demand")
    parts = networkx.weakly_connected_components(network.subgraph(set(short) - {"demand"}))
    found = [[sites for sites in demands if sites in part] for part in parts]
    return sorted(filter(None, found), key=lambda groups: min(site.index for site in groups[0]))
