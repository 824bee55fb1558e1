"""What one more workload costs must not follow the number of pools or of other workloads. Cost is Python calls."""

import sys

import pytest

from podfit.placement.capacity import affinity_groups
from podfit.placement.disruption.drain import worst_drain
from podfit.placement.disruption.rollout import stall
from tests.conformance.generators.build import HOST, REQUIRED, ZONE, app, budget, node, pod_spec, pod_term, workload
from tests.placement.support import analysed, eksctl, group, spread, web


def calls_to_judge(objects):
    graph, _ = analysed(*objects)
    calls = 0

    def note(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    sys.setprofile(note)
    try:
        for item in graph.workloads:
            assert graph.count(item).most == 3
            assert stall(graph.capacity, item, 3) is None
            worst_drain(graph, item, 3)
        assert graph.budgets is not None
        list(affinity_groups.groups(graph))
    finally:
        sys.setprofile(None)
    return calls


def unlike_workloads(count):
    for number in range(count):
        name = f"app-{number}"
        constraints = [
            {},
            {"affinity": {"podAntiAffinity": {REQUIRED: [pod_term(name, HOST)]}}},
            {"topologySpreadConstraints": [spread(ZONE, name=name)]},
            {"topologySpreadConstraints": [spread(key, name=name) for key in (ZONE, HOST)]},
        ]
        tolerations = [{"key": name, "operator": "Exists"}]
        yield web(pod_spec(f"{100 + number}m", tolerations=tolerations, **constraints[number % 4]), 3, name)


def groups(count):
    return [eksctl(*(group(f"g{number}", "abc", 3, 30) for number in range(count)))]


def nodes(count):
    return [node(number, {ZONE: "abc"[number % 3]}) for number in range(count)]


@pytest.mark.parametrize(("pools", "factor"), [(groups, 2), (nodes, 3)])
def test_six_times_the_pools_make_a_workload_little_dearer(pools, factor):
    """To a spread over hosts, each Node is a domain of its own, and has to be counted."""

    def added_cost(size):
        return calls_to_judge([*pools(size), *unlike_workloads(16)]) - calls_to_judge(
            [*pools(size), *unlike_workloads(4)]
        )

    assert added_cost(240) < factor * added_cost(40)


def one_name_in_many_namespaces(number):
    apart = pod_spec(affinity={"podAntiAffinity": {REQUIRED: [pod_term("web", HOST)]}})
    return [workload("Deployment", "web", f"ns-{number}", apart, 3), budget("web", f"ns-{number}", app("web"))]


def all_shunning_one_label(number):
    term = {"labelSelector": {"matchLabels": {"tier": "back"}}, "topologyKey": HOST}
    pod = pod_spec(affinity={"podAntiAffinity": {REQUIRED: [term]}})
    return [web(pod, 3, f"app-{number}", labels={"tier": "back"})]


@pytest.mark.parametrize("objects", [one_name_in_many_namespaces, all_shunning_one_label])
def test_cost_is_linear_in_workloads_that_share_labels(objects):
    def cost(size):
        return calls_to_judge([*groups(1), *(item for number in range(size) for item in objects(number))])

    assert cost(160) < 4.4 * cost(40)
