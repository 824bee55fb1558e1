"""Assigns a topology domain to each node of a pool that spans several."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence

import networkx


def assign_to_emptiest(
    capacity: Mapping[str, int], domains: Collection[str], nodes: int, pods_each: int
) -> dict[str, int]:
    """The pods that each domain holds once each node in turn has gone to whichever of `domains` holds fewest."""
    held = {domain: capacity.get(domain, 0) for domain in sorted(domains)}
    if not held or not pods_each:
        return dict(capacity)

    def nodes_to_reach(level: int) -> dict[str, int]:
        return {domain: max(0, -((pods - level) // pods_each)) for domain, pods in held.items()}

    # Whole rounds first, by bisection, so that the number of nodes costs nothing; then the last, short round.
    least = min(held.values())
    rounds = bisect_right(range(nodes + 1), nodes, key=lambda n: sum(nodes_to_reach(least + n * pods_each).values()))
    given = nodes_to_reach(least + (rounds - 1) * pods_each)
    held = {domain: pods + given[domain] * pods_each for domain, pods in held.items()}
    for domain in sorted(held, key=held.__getitem__)[: nodes - sum(given.values())]:
        held[domain] += pods_each
    return {**capacity, **held}


def assign_evenly(capacity: Mapping[str, int], domains: Collection[str], nodes: int, pods_each: int) -> dict[str, int]:
    """The same for a group that keeps its own nodes even: only those that are left over go where fewest are held."""
    rounds, rest = divmod(nodes, len(domains))
    in_turn = enumerate(sorted(domains, key=lambda domain: (capacity.get(domain, 0), domain)))
    return {**capacity, **{name: capacity.get(name, 0) + (rounds + (n < rest)) * pods_each for n, name in in_turn}}


def most_domains(groups: Sequence[tuple[Collection[str], int]]) -> int:
    """How many domains can have a node, given each group's domains and its number of nodes: a maximum matching."""
    settled = {domain for domains, nodes in groups if len(domains) <= nodes for domain in domains}
    scarce = [(set(domains) - settled, nodes) for domains, nodes in groups if not settled.issuperset(domains)]
    links = [
        ((group, node), domain)
        for group, (domains, nodes) in enumerate(scarce)
        for node in range(nodes)
        for domain in domains
    ]
    matching = networkx.bipartite.maximum_matching(networkx.Graph(links), {node for node, _ in links}) if links else {}
    return len(settled) + len(matching) // 2
