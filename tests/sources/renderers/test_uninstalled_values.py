"""Values that a script passes to helm."""

from tests.support.analysis import graph_of

TOLERATES = "web:\n  tolerations: [{key: a}]\n"
SELECTS = "web:\n  nodeSelector: {tier: edge}\n"


def test_each_is_listed_and_read_over_its_folders_shared_file():
    graph = graph_of({"shop/common.values.yaml": TOLERATES, "shop/prod.values.yaml": SELECTS})
    (workload,) = graph.workloads
    assert (len(workload.pod.node_selector), workload.pod.tolerations[0].key) == (1, "a")
    assert [each.file for each in graph.cluster.skipped] == ["shop/common.values.yaml", "shop/prod.values.yaml"]


def test_a_file_that_is_not_named_as_values_is_only_listed():
    graph = graph_of({"jobs.yaml": "a: {resources: {requests: {cpu: 9}}}", "pools.yaml": "nodeGroups: [{maxSize: 3}]"})
    assert (graph.workloads, [each.file for each in graph.cluster.skipped]) == ((), ["jobs.yaml", "pools.yaml"])


def test_a_file_that_names_another_cluster_is_left_to_it():
    files = {".podfit.yaml": "clusters: {prod: {paths: [a]}, test: {paths: [a]}}"}
    graph = graph_of(files | {"a/values-prod.yaml": SELECTS, "a/values-test.yaml": TOLERATES})
    assert [each.meta.unit.name for each in graph.workloads] == ["a/values-prod.yaml"]
