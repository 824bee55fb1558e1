"""The minimum cut against trying every subset of workloads (Hall's condition)."""

from itertools import combinations
from random import Random

from podfit.model.quantity import CPU, UNIT
from podfit.placement.capacity.flow import cuts, minimum_cuts
from podfit_rules.helpers.examples import documents, node, workload
from tests.rules.support import requests, required, term
from tests.support.analysis import graph_of


def random_network(dice):
    supplies = {f"node-{number}": dice.randint(1, 9) for number in range(dice.randint(1, 5))}
    demands = {f"app-{number}": dice.randint(1, 5) for number in range(dice.randint(1, 7))}
    links = {name: dice.sample(list(supplies), dice.randint(1, min(2, len(supplies)))) for name in demands}
    return demands, links, supplies


def shortfall(takers, demands, links, supplies):
    return sum(demands[name] for name in takers) - sum(
        supplies[held] for held in {h for name in takers for h in links[name]}
    )


def worst_subset(*network):
    """The first, and so the smallest, of those that lack most."""
    subsets = (subset for size in range(len(network[0]) + 1) for subset in combinations(network[0], size))
    return set(max(subsets, key=lambda subset: shortfall(subset, *network)))


def test_the_cut_is_the_smallest_set_that_lacks_most():
    dice, sizes = Random(1), set()
    for _ in range(600):
        network = random_network(dice)
        parts = minimum_cuts(*network)
        assert {name for part in parts for name in part} == worst_subset(*network), network
        assert all(shortfall(part, *network) > 0 for part in parts), network
        held = [holder for part in parts for holder in {holder for name in part for holder in network[1][name]}]
        assert len(held) == len(set(held)), network
        sizes.add(len(parts))
    assert {0, 1, 2} <= sizes


def test_the_same_from_manifests():
    dice, short = Random(2), 0
    for _ in range(120):
        network = demands, links, supplies = random_network(dice)
        machines = (node(name, cpu=str(cpu)) for name, cpu in supplies.items())
        apps = (
            workload(
                name,
                required(term("kubernetes.io/hostname", "In", ", ".join(links[name]))),
                requests("cpu: 1"),
                f"replicas: {count}",
            )
            for name, count in demands.items()
        )
        graph = graph_of(documents(*machines, *apps))
        found = [cut for cut in cuts(graph, {item: item.floor for item in graph.workloads}) if cut.resource == CPU]
        worst = worst_subset(*network)
        assert {item.meta.name for cut in found for item in cut.demands} == worst, network
        assert sum(cut.demand - cut.supply for cut in found) == shortfall(worst, *network) * UNIT
        assert not any(cut.estimated for cut in found)
        short += bool(found)
    assert 20 < short < 100
