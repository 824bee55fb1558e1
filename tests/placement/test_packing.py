"""Whole-pod packing, against trying every node for every pod."""

import sys
from functools import cache
from random import Random

from podfit.placement.capacity.packing import Packing
from tests.conformance.generators.build import HOST, REQUIRED, expression, node, node_affinity, pod_spec, pod_term
from tests.placement.support import analysed, eksctl, group, web


def random_cluster(dice):
    """Nodes as (cpu, memory), and workloads as (cpu, memory, replicas, nodes, one to a node)."""
    nodes = [(dice.randint(5, 10), dice.randint(5, 10)) for _ in range(dice.randint(1, 3))]
    apps = []
    for _ in range(dice.randint(2, 4)):
        reached = sorted(dice.sample(range(len(nodes)), dice.randint(max(1, len(nodes) - 1), len(nodes))))
        apps.append((dice.randint(1, 5), dice.randint(1, 4), dice.randint(1, 2), reached, dice.random() < 0.3))
    return nodes, apps


def packs(nodes, apps):
    pods = [index for index, app in enumerate(apps) for _ in range(app[2])]

    @cache
    def place(turn, state):
        if turn == len(pods):
            return True
        cpu, memory, _, reached, apart = apps[pods[turn]]
        return any(
            place(turn + 1, (*state[:n], (state[n][0] - cpu, state[n][1] - memory, pods[turn]), *state[n + 1 :]))
            for n in reached
            if state[n][0] >= cpu and state[n][1] >= memory and not (apart and state[n][2] == pods[turn])
        )

    return place(0, tuple((*size, None) for size in nodes))


def graph_for(nodes, apps):
    objects = [node(n, cpu=str(cpu), memory=f"{memory}Gi") for n, (cpu, memory) in enumerate(nodes)]
    for index, (cpu, memory, replicas, reached, apart) in enumerate(apps):
        affinity = node_affinity({"matchExpressions": [expression(HOST, "In", *(f"node-{n}" for n in reached))]})
        affinity |= {"podAntiAffinity": {REQUIRED: [pod_term(f"app-{index}", HOST)]}} if apart else {}
        objects.append(web(pod_spec(str(cpu), f"{memory}Gi", affinity=affinity), replicas, f"app-{index}"))
    return analysed(*objects)[0]


def test_a_proof_is_never_wrong_and_no_overflow_is_missed():
    dice, answers = Random(3), []
    for _ in range(150):
        nodes, apps = random_cluster(dice)
        if not all(packs(nodes, [app]) for app in apps):
            continue
        graph = graph_for(nodes, apps)
        packing = Packing(graph, {item: item.floor for item in graph.workloads})
        found, fits = next(iter(packing.overflows()), None), packs(nodes, apps)
        answers.append((fits, found))
        surging = (*apps[0][:2], apps[0][2] + 1, *apps[0][3:])
        if fits and not found and packs(nodes, [surging]):
            answers.append((packs(nodes, [surging, *apps[1:]]), packing.surge(graph.workloads[0], 1)))
    assert not any(fits and found and found.proof for fits, found in answers)
    assert all(fits or found for fits, found in answers)
    failures = [found for fits, found in answers if not fits]
    assert sum(bool(found.proof) for found in failures) > 0.85 * len(failures) > 40
    assert sum(bool(fits and found) for fits, found in answers) <= 1


def test_cost_is_flat_in_replicas():
    def cost(scale):
        apps = (web(pod_spec(cpu), 2 * scale, f"app-{cpu}") for cpu in ("1500m", "1400m", "1350m"))
        graph, _ = analysed(eksctl(group("g", "a", 1, 3 * scale - 1)), *apps)
        replicas, calls = {item: item.floor for item in graph.workloads}, []
        sys.setprofile(lambda *_: calls.append(None))
        try:
            (overflow,) = Packing(graph, replicas).overflows()
        finally:
            sys.setprofile(None)
        assert (overflow.proof.needed, overflow.proof.available) == (6 * scale, 6 * scale - 2)
        return len(calls)

    assert cost(100_000) < 1.2 * cost(10)
