"""The closed-form counts on defined pools, against trying every set of nodes and every order of scheduling."""

from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, product
from random import Random
from typing import NamedTuple

import pytest

from tests.conformance.generators.build import HOST, REQUIRED, ZONE, given, node, pod_spec, pod_term
from tests.placement.support import analysed, eksctl, group, node_pool, spread, web, zones

# Cores, and how many pods of 1200m are left room for whatever the kubelet reserves.
MACHINES = {"m5.large": (2, 1), "m5.xlarge": (4, 3), "m5.2xlarge": (8, 6)}
REPLICAS = (2, 3, 5, 7)


class Rules(NamedTuple):
    apart: str | None
    together: str | None
    spreads: tuple  # key, skew and minDomains
    within: str  # the zones that the pod selects

    def pod(self):
        terms = {"podAntiAffinity": self.apart, "podAffinity": self.together}
        affinity = {kind: {REQUIRED: [pod_term("web", key)]} for kind, key in terms.items() if key}
        if self.within != "abc":
            term = {"matchExpressions": [{"key": ZONE, "operator": "In", "values": zones(self.within)}]}
            affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": [term]}}
        spreads = [spread(key, skew, **given(minDomains=least)) for key, skew, least in self.spreads]
        return pod_spec("1200m", affinity=affinity or None, topologySpreadConstraints=spreads or None)


def draw_rules(dice):
    keys = dice.choice([[], [ZONE], [ZONE], [ZONE], [HOST], [ZONE, HOST]])
    spreads = tuple((key, dice.choice([1, 1, 2]), dice.choice([None, None, None, 3])) for key in keys)
    apart, together = dice.choice([None, None, None, HOST, ZONE]), dice.choice([None] * 8 + [HOST, ZONE])
    return Rules(apart, together, spreads, dice.choice(["abc", "abc", "abc", "ab"]))


def most_pods(nodes, rules):
    """On these nodes, each a zone and a machine type, in the luckiest order. Shares nothing with podfit."""
    nodes = [(zone, MACHINES[machine][1]) for zone, machine in nodes if zone in rules.within]
    domain = {HOST: range(len(nodes)), ZONE: [zone for zone, _ in nodes]}

    def accepts(pods, here):
        counts = {key: Counter(dict.fromkeys(domain[key], 0)) for key in domain}
        for key, there in product(domain, range(len(nodes))):
            counts[key][domain[key][there]] += pods[there]
        beside = {key: counts[key][domain[key][here]] for key in domain}
        emptiest = [min(counts[key].values()) * (len(counts[key]) >= (least or 1)) for key, _, least in rules.spreads]
        return (
            pods[here] < nodes[here][1]
            and not (rules.apart and beside[rules.apart])
            and not (rules.together and any(pods) and not beside[rules.together])
            and all(beside[key] + 1 - low <= skew for (key, skew, _), low in zip(rules.spreads, emptiest, strict=True))
        )

    @cache
    def best(pods):
        placed = sum(pods)
        for here in range(len(nodes)):
            if placed < max(REPLICAS) and accepts(pods, here):
                placed = max(placed, best((*pods[:here], pods[here] + 1, *pods[here + 1 :])))
        return placed

    return best((0,) * len(nodes))


def group_layouts(letters, size, machine):
    """Each way to put a group's nodes in its zones, as evenly as they go."""
    for chosen in combinations_with_replacement(letters, size):
        if max(map(chosen.count, letters)) - min(map(chosen.count, letters)) <= 1:
            yield [(zone, machine) for zone in chosen]


def karpenter_layouts(letters, machines, cores):
    for size in range(cores // 2 + 1):
        for chosen in combinations_with_replacement(list(product(letters, machines)), size):
            if sum(MACHINES[machine][0] for _, machine in chosen) <= cores:
                yield list(chosen)


def draw_groups(dice, count):
    shapes = [(dice.choice(["a", "b", "c", "ab", "bc", "abc", "abc"]), dice.randint(1, 4 - n)) for n in range(count)]
    return [(letters, size, dice.choice(["m5.large", "m5.xlarge"])) for letters, size in shapes]


def assert_bounds(pools, layouts, rules):
    """Returns how many of the counts were exact, so that a test can insist that "unknown" is rare."""
    best = max(most_pods([item for part in parts for item in part], rules) for parts in product(*map(list, layouts)))
    graph, item = analysed(*pools, web(rules.pod()))
    counts = [graph.count(item, replicas) for replicas in REPLICAS]
    for count in counts:
        assert count.at_best >= count.most >= min(best, count.wanted), (count, best, rules, pools)
        assert count.placed in (None, min(best, count.wanted)), (count, best, rules, pools)
    return sum(count.placed is not None for count in counts)


def fixed_groups(shapes):
    return eksctl(*(group(f"g{n}", letters, size, size, machine) for n, (letters, size, machine) in enumerate(shapes)))


@pytest.mark.parametrize("seed", range(4))
def test_node_groups(seed):
    dice, exact = Random(seed), 0
    for _ in range(30):
        shapes = draw_groups(dice, dice.randint(1, 2))
        exact += assert_bounds([fixed_groups(shapes)], [group_layouts(*shape) for shape in shapes], draw_rules(dice))
    assert exact >= 0.7 * 30 * len(REPLICAS)


@pytest.mark.parametrize("seed", range(3))
def test_karpenter_pools_with_limits(seed):
    dice, exact = Random(seed), 0
    for _ in range(20):
        shapes = [(dice.choice("abc"), 1, "m5.large")] * dice.randint(0, 1)
        shape = dice.choice(["a", "ab", "abc"]), dice.sample(list(MACHINES), dice.randint(1, 2)), dice.randint(2, 9)
        pools = [node_pool("k", *shape[:2], cpu=shape[2]), *([fixed_groups(shapes)] if shapes else [])]
        layouts = [karpenter_layouts(*shape), *(group_layouts(*item) for item in shapes)]
        exact += assert_bounds(pools, layouts, draw_rules(dice))
    assert exact >= 0.6 * 20 * len(REPLICAS)


@pytest.mark.parametrize("seed", range(2))
def test_the_same_nodes_written_out(seed):
    dice = Random(seed)
    for _ in range(30):
        layout = [item for shape in draw_groups(dice, 2) for item in next(group_layouts(*shape))][:6]
        cores = {"m5.large": "1930m", "m5.xlarge": "3920m"}
        nodes = [node(n, {ZONE: zones(zone)[0]}, cpu=cores[machine]) for n, (zone, machine) in enumerate(layout)]
        assert assert_bounds(nodes, [[layout]], draw_rules(dice)) == len(REPLICAS)
