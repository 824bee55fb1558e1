"""The relations that the graph holds, and that no rule can change what the next one is given."""

import copy
import inspect
import json
from functools import cached_property

import networkx
import pytest

from podfit.model.verdict import YES
from podfit_rules.helpers.examples import apart, budget, documents, node, node_pool, priority_class, workload
from tests.rules.support import TAINTED, autoscaler, namespace, pools, quota, requests
from tests.support.analysis import graph_of

CLUSTER = documents(
    node("a", "tier: web"),
    node("b", "tier: web"),
    node("c", "", TAINTED),
    node_pool("spare", "taints: [{key: spare, effect: NoSchedule}]", "limits: {cpu: 8}"),
    namespace("team: shop"),
    priority_class("high", 10),
    quota("pods: 99"),
    workload("web", "priorityClassName: high\n" + apart("web"), requests("cpu: 1")),
    workload("api", "", requests("cpu: 1")),
    workload("lost", "nodeSelector: {tier: none}"),
    workload("batch", "nodeSelector: {kubernetes.io/hostname: c}\ntolerations: [{key: dedicated, operator: Exists}]"),
    autoscaler("web", 1, 2),
    budget("web", "maxUnavailable: 1"),
)


def names(items):
    return [item.meta.name for item in items]


def test_the_questions_walk_the_relations():
    graph = graph_of(CLUSTER)
    web, api, lost, batch = graph.workloads
    assert networkx.is_frozen(graph.relations)
    assert sorted(edge["relation"] for edge in graph.relations.pred[web].values()) == [
        *("holds", "protects", "ranks", "scales")
    ]
    assert names(graph.pools_of(web)) == ["a", "b"]
    assert graph.pools_of(lost) == {}
    assert graph.workloads_on(next(iter(graph.pools_of(batch)))) == {batch: YES}
    assert (graph.neighbours(web), graph.neighbours(batch)) == ([api], [])
    assert names([graph.priority_class_of(web), graph.namespace_of(web), *graph.budgets_of[web]]) == [
        *("high", "shop", "web")
    ]
    assert graph.priority_class_of(api) is None


def test_edges_do_not_grow_as_workloads_times_pools():
    graph = graph_of(documents(*(node(f"n{n}") for n in range(20)), *(workload(f"app-{n}") for n in range(30))))
    assert graph.relations.number_of_edges() == 20 + 30


def shared_containers(item, path, seen):
    """Each dict, list or set that public attributes lead to, and lead to again when asked twice."""
    if id(item) in seen or isinstance(item, networkx.Graph):
        return
    seen[id(item)] = item
    if isinstance(item, dict | list | set):
        yield path, item
    if isinstance(item, dict | list | set | tuple):
        for inner in item.values() if isinstance(item, dict) else item:
            yield from shared_containers(inner, f"{path}[]", seen)
    elif type(item).__module__.startswith(("podfit.model", "podfit.placement")) and hasattr(item, "__dict__"):
        cached = [name for name, member in inspect.getmembers(type(item)) if isinstance(member, cached_property)]
        for name in {*vars(item), *cached}:
            if not name.startswith("_"):
                yield from shared_containers(getattr(item, name), f"{path}.{name}", seen)


def test_nothing_that_rules_share_can_be_changed():
    graph = graph_of(CLUSTER)
    web = graph.workloads[0]
    answers = (
        graph.reach(web),
        graph.placements(web),
        graph.pools_of(web),
        *graph.relations.succ[web].values(),
        graph.relations.nodes[web],
    )
    found = list(shared_containers((graph, *answers), "", {}))
    assert {"[].stranded", "[].budgets[]"} <= {path for path, _ in found}
    writable = {path for path, item in found if type(item) in (dict, list, set)}
    assert not writable, sorted(writable)
    for _, item in found:
        with pytest.raises(TypeError, match="read-only"):
            item.clear()
    for name in ("workloads", "stranded", "budgets_of"):
        with pytest.raises(TypeError, match="read-only"):
            setattr(graph, name, ())


def test_what_is_read_only_can_be_copied_and_serialised():
    requested = graph_of(CLUSTER).workloads[0].pod.requests
    assert json.dumps(requested) == '{"cpu": 1000, "pods": 1000}'
    for changeable in (requested.copy(), copy.deepcopy(requested), requested | {}):
        changeable.clear()
    assert requested == {"cpu": 1000, "pods": 1000}


def test_a_graph_leaves_the_configuration_as_it_was_read():
    config = pools("name: edge, labels: {tier: edge}")
    (stated,) = graph_of(documents(workload("web"), config=config)).cluster.settings.pools
    assert type(stated.data["labels"]) is dict
