"""Counts of replicas, rollouts and drains in cases that were once wrong, and on sizes that cannot be tried."""

from random import Random

import pytest

from podfit.placement.capacity import affinity_groups
from podfit.placement.capacity.domain_assignment import assign_to_emptiest, most_domains
from podfit.placement.disruption.drain import worst_drain
from tests.conformance.generators.build import (
    HOST,
    REQUIRED,
    ZONE,
    app,
    budget,
    manifest,
    node,
    pod_spec,
    pod_term,
    rolling,
    workload,
)
from tests.placement.support import analysed, eksctl, group, node_pool, spread, web, zones
from tests.support.analysis import results_of

BILLION = 10**9
CAPACITY_TYPE = "karpenter.sh/capacity-type"


def tied(kind, *terms, **fields):
    return pod_spec(affinity={kind: {REQUIRED: list(terms)}}, **fields)


def spreading(*keys, cpu="1200m"):
    return pod_spec(cpu, topologySpreadConstraints=[spread(key) for key in keys])


def count_of(*objects):
    graph, item = analysed(*objects)
    return graph.count(item)


def test_a_node_is_in_one_zone_only():
    count = count_of(eksctl(group("g", "abc", 4, 4)), web(spreading(ZONE), 12))
    assert (count.placed, count.most) == (10, 10)  # 4, 3 and 3


def test_a_group_gives_one_zone_only_its_share():
    count = count_of(eksctl(group("g", "abc", 3, 6)), web(pod_spec("3", nodeSelector={ZONE: zones("a")[0]}), 5))
    assert (count.placed, count.at_best) == (2, 5)


def test_anti_affinity_needs_a_node_of_its_own_in_each_zone():
    pools = eksctl(group("g0", "a", 1, 1), group("g1", "a", 1, 1), group("g2", "bc", 1, 1))
    assert count_of(pools, web(tied("podAntiAffinity", pod_term("web", ZONE)), 3)).placed == 2


def test_pods_that_keep_together_cannot_also_spread():
    pod = tied("podAffinity", pod_term("web", ZONE), topologySpreadConstraints=[spread(ZONE)])
    assert count_of(eksctl(group("g", "abc", 3, 30)), web(pod, 3)).most == 1


def test_two_spreads_that_may_jam_each_other_are_not_passed():
    count = count_of(eksctl(group("g0", "a", 1, 1), group("g1", "b", 3, 3)), web(spreading(ZONE, HOST), 7))
    assert (count.placed, count.most) == (None, 7)  # 3 land


def test_two_spreads_on_a_pool_that_can_always_grow():
    pool = node_pool("k", "abc", ["m5.xlarge"], ("spot", "on-demand"))
    assert count_of(pool, web(spreading(ZONE, CAPACITY_TYPE, HOST), 50)).placed == 50


@pytest.mark.parametrize(
    ("pool", "pod", "placed"),
    [
        (eksctl(group("g", "abc", 3, BILLION)), spreading(ZONE, HOST), BILLION),
        (eksctl(group("g", "abc", 3, BILLION - 1)), tied("podAntiAffinity", pod_term("web", HOST)), BILLION - 1),
        (eksctl(group("g", "abc", 3, 10**8)), spreading(ZONE), 299_999_998),
        (node_pool("k", "abc", ["m5.xlarge"], cpu=BILLION), spreading(ZONE), 750_000_000),
        (node(0), pod_spec("1"), 4),
        (node(0, {ZONE: "a"}), spreading(ZONE, HOST), 3),
    ],
)
def test_a_billion_replicas_or_nodes_are_never_counted_one_by_one(pool, pod, placed):
    objects = [pool, budget("web", "shop", app("web"), maxUnavailable=1), web(pod, BILLION)]
    assert count_of(*objects).placed == placed
    rules = [result.rule for result in results_of({"objects.yaml": objects})]
    assert ("replicas-exceed-capacity" in rules) == (placed < BILLION)


def test_alike_workloads_with_other_terms_do_not_share_a_count():
    own, others = (tied("podAntiAffinity", pod_term(name, HOST)) for name in ("a", "absent"))
    graph, _ = analysed(node(0), web(own, 3, "a"), web(others, 3, "b"), web(own, 3, "c"))
    assert [graph.count(item).placed for item in graph.workloads] == [1, 3, 3]


def test_a_drain_finds_the_one_node_of_a_zone_among_many():
    nodes = [node(number, {ZONE: "ab"[number % 2] if number < 40 else "c"}) for number in range(41)]
    graph, item = analysed(*nodes, web(tied("podAntiAffinity", pod_term("web", ZONE)), 3))
    assert str(worst_drain(graph, item, 3).node_set) == "node node-40"
    assert worst_drain(graph, item, 2) is None


def test_a_few_nodes_of_a_large_cluster_are_still_searched():
    rest = [node(number, {ZONE: "c"}) for number in range(4, 40)]
    few = [node(number, {ZONE: "b" if number else "a", "pool": "few"}) for number in range(4)]
    pod = spreading(ZONE, HOST) | {"nodeSelector": {"pool": "few"}}
    assert count_of(*few, *rest, web(pod, 7, strategy=rolling(maxUnavailable=1))).placed == 3


def test_anti_affinity_to_a_daemonset_follows_its_topology_key():
    nodes = [node(0, {ZONE: "a", "agent": "on"}), node(1, {ZONE: "a"}), node(2, {ZONE: "b"}), node(3, {"agent": "on"})]
    agent = workload("DaemonSet", "agent", "shop", pod_spec(nodeSelector={"agent": "on"}))
    graph, item = analysed(*nodes, agent, web(tied("podAntiAffinity", pod_term("agent", ZONE))))
    assert sorted(pool.name for pool in graph.pools_of(item)) == ["node-2", "node-3"]
    (reason,) = graph.reasons(item, next(pool for pool in graph.pools if pool.name == "node-1"))
    assert reason.startswith(f"another node of its {ZONE} runs DaemonSet shop/agent")


@pytest.mark.parametrize(
    ("second", "clash"),
    [
        (pod_term("cache", ZONE), True),
        (pod_term("db", ZONE), False),
        ({"labelSelector": {"matchLabels": {"tier": "data"}}, "topologyKey": ZONE}, False),
        (pod_term("db", ZONE, namespaces=["other"]), True),
        (pod_term("db", ZONE, namespaces=["other", "shop"]), False),
        (pod_term("db", ZONE, namespaceSelector={}), False),
        (pod_term("db", ZONE, namespaceSelector={"matchLabels": {"team": "data"}}), True),
    ],
)
def test_affinity_terms_that_no_one_pod_can_meet(second, clash):
    shop = manifest("v1", "Namespace", "shop", labels={"team": "shop"})
    graph, item = analysed(shop, web(tied("podAffinity", pod_term("db", HOST), second)))
    assert bool(affinity_groups.clashing_terms(graph, item)) == clash


def test_groups_are_tied_through_the_workloads_that_they_pick():
    def shunning(name, other):
        return web(tied("podAntiAffinity", pod_term(other, HOST)), 1, name)

    plain = [web(pod_spec(), 1, name) for name in ("db", "cache", "idle")]
    tying = [shunning("a", "db"), shunning("b", "db"), shunning("c", "b"), shunning("d", "cache"), shunning("e", "e")]
    graph, _ = analysed(node(0), *plain, *tying)
    groups = [sorted(item.meta.name for item in members) for members in affinity_groups.groups(graph)]
    assert groups == [["a", "b", "c", "db"], ["cache", "d"]]


def test_dealing_is_as_one_node_at_a_time():
    dice = Random(1)
    for _ in range(300):
        capacity = {domain: dice.randint(0, 9) for domain in dice.sample("abcd", 3)}
        domains, nodes, pods = dice.sample("abcd", dice.randint(1, 4)), dice.randint(0, 9), dice.randint(1, 4)
        held = dict.fromkeys(domains, 0) | capacity
        for _ in range(nodes):
            held[min(sorted(domains), key=held.get)] += pods
        assert assign_to_emptiest(capacity, domains, nodes, pods) == held


def test_a_group_gives_up_a_domain_that_another_needs():
    assert most_domains([("ab", 1), ("ac", 1), ("ac", 1)]) == 3
    assert most_domains([("ab", 1), ("ab", 1), ("ab", 1), ("cd", 1)]) == 3
