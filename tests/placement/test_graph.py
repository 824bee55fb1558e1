"""The relations that the graph holds, and that no rule can change what the next one is given."""

import copy
import inspect
import json
from collections import Counter
from dataclasses import replace
from functools import cached_property

import networkx
import pytest

from podfit.model.verdict import NO, YES
from podfit.placement.capacity.affinity_groups import affinity_targets
from podfit.placement.capacity.repulsions import Repulsions
from podfit_rules.helpers.examples import apart, budget, documents, node, node_pool, priority_class, workload
from tests.rules.support import TAINTED, autoscaler, claim, namespace, pools, quota, requests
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
        *("holds", "protects", "ranks", "scales", "selects")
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


def led_to(graph, source, relation):
    return [target for _, target, found in graph.relations.out_edges(source, "relation") if found == relation]


def test_the_answers_are_those_of_the_edges():
    graph = graph_of(CLUSTER)
    web, api, *_ = graph.workloads
    changed = graph.relations.copy()
    changed.remove_edge(graph.reach(web), next(iter(graph.pools_of(web))))
    changed.edges[api, graph.reach(api)]["verdict"] = NO
    vars(graph)["relations"] = changed
    assert names(graph.pools_of(web)) == names(fit.node_set.pool for fit in graph.fits(web)) == ["b"]
    assert names(placement.pool for placement in graph.placements(web)) == ["b"]
    assert api in graph.stranded


def test_affinity_attracts_and_anti_affinity_repels():
    near, far = workload("near", apart("db", "podAffinity")), workload("far", apart("db"))
    graph = graph_of(documents(node("a"), workload("db"), near, far, workload("db", namespace="other")))
    db, near, far, _ = graph.workloads
    (attracting,), (repelling,) = led_to(graph, near, "attracts"), led_to(graph, far, "repels")
    assert led_to(graph, attracting, "selects") == led_to(graph, repelling, "selects") == [db]
    assert led_to(graph, near, "repels") == led_to(graph, far, "attracts") == led_to(graph, db, "repels") == []
    assert affinity_targets(graph, near) == {db: YES}
    assert [Repulsions(graph).repellers(item) for item in (db, far, near)] == [[far], [db], []]


def test_a_term_that_picks_only_its_own_pods_has_no_others():
    graph = graph_of(CLUSTER)
    web = graph.workloads[0]
    (pods,) = led_to(graph, web, "repels")
    assert led_to(graph, pods, "selects") == [web]
    assert graph.peers.others(pods.term, web) == {}


def test_edges_do_not_grow_as_workloads_times_workloads():
    alike = (workload(f"w{n}", apart("web")).replace(f"{{app: w{n}}}", "{app: web}") for n in range(30))
    relations = graph_of(documents(node("a"), *alike)).relations
    found = Counter(relation for *_, relation in relations.edges(data="relation"))
    assert found == {"needs": 30, "reaches": 1, "repels": 30, "selects": 30}


def mounting(name, *claims):
    volumes = (f"{{name: v{n}, persistentVolumeClaim: {{claimName: {each}}}}}" for n, each in enumerate(claims))
    return workload(name, f"volumes: [{', '.join(volumes)}]")


def test_workloads_mount_the_claims_that_files_define():
    claims = (claim().replace("name: data", f"name: {name}") for name in ("data", "logs"))
    users = mounting("web", "data", "logs", "data", "unseen"), mounting("api", "data")
    graph = graph_of(documents(node("a"), *claims, *users))
    web, api = graph.workloads
    data, logs = led_to(graph, web, "mounts")
    assert names([data, logs]) == ["data", "logs"]
    assert list(graph.relations.predecessors(data)) == [web, api]
    assert [item.claim for item in graph.attachments(web)] == [data, logs, data]


def test_a_changed_copy_of_a_workload_is_answered_and_leaves_the_graph_alone():
    graph = graph_of(CLUSTER)
    web, _, lost, _ = graph.workloads
    freed = replace(lost, pod=replace(lost.pod, node_selector=(), anti_affinity=web.pod.anti_affinity))
    assert (names(graph.pools_of(freed)), graph.verdict(freed), graph.verdict(lost)) == (["a", "b"], YES, NO)
    assert graph.peers.others(web.pod.anti_affinity[0], freed) == {web: YES}
    assert freed not in graph.relations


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
        *graph.relations.succ[graph.reach(web)].values(),
        graph.relations.nodes[web],
    )
    found = list(shared_containers((graph, *answers), "", {}))
    assert {"[].stranded", "[].budgets[]"} <= {path for path, _ in found}
    writable = {path for path, item in found if type(item) in (dict, list, set)}
    assert not writable, sorted(writable)
    for _, item in found:
        with pytest.raises(TypeError, match="read-only"):
            item.clear()
    with pytest.raises(TypeError):
        graph.pools_of(web)[graph.pools[0]] = NO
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
