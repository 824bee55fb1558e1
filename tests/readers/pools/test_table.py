"""Pool formats that are rows of data."""

import jsonschema
import pytest

from podfit.model.verdict import UNKNOWN
from podfit.sources.pool_kinds import built_in_pool_kinds
from podfit.sources.schemas import load_schema
from podfit_rules.helpers.examples import LIMITS, workload
from tests.support.analysis import graph_of

TAINT = 'key = "a"\nvalue = "b"\neffect = "NoSchedule"'
LABELS = 'labels = { tier = "edge" }'


def resource(kind, *lines):
    body = "\n".join(lines)
    return {"main.tf": f'resource "{kind}" "main" {{\n{body}\n}}\n'}


def block(name, *lines):
    return "\n".join((f"{name} {{", *lines, "}"))


DIGITALOCEAN = ('name = "edge"', 'size = "s-4vcpu-8gb"', LABELS, block("taint", TAINT), "node_count = 2")
SCALED = ("min_nodes = 2", "max_nodes = 5")
LINODE = ('label = "edge"', LABELS, block("taint", TAINT), block("autoscaler", "min = 2", "max = 5"))
MACHINES = """\
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata: {name: edge}
spec:
  replicas: 2
  template:
    metadata: {labels: {tier: other}}
    spec:
      metadata: {labels: {tier: edge}}
      taints: [{key: a, value: b, effect: NoSchedule}]
"""
WRAPPER = {
    "main.tf": 'module "a" {\nsource = "git::https://example.com/eks.git?ref=v2"\n'
    'groups = { edge = { most = 5, tags = ["tier=edge"], keep_off = ["a=b:NoSchedule"] } }\n}\n',
    ".podfit.yaml": 'poolKinds: [{module: "*/eks.git", each: groups.*, max: most, labels: tags, taints: keep_off}]',
}
CUSTOM = {
    "a.yaml": "apiVersion: example.com/v1\nkind: Fleet\nmetadata: {name: edge}\n"
    "spec: {count: 2, labels: {tier: edge}, taints: [{key: a, value: b, effect: NoSchedule}]}",
    ".podfit.yaml": "poolKinds: [{kind: Fleet, size: spec.count, labels: spec.labels, taints: spec.taints}]",
}


@pytest.mark.parametrize(
    ("files", "most"),
    [
        (resource("digitalocean_kubernetes_node_pool", *DIGITALOCEAN, *SCALED), 2),
        (
            resource(
                "digitalocean_kubernetes_cluster", block("node_pool", *DIGITALOCEAN, *SCALED, "auto_scale = true")
            ),
            5,
        ),
        (resource("linode_lke_node_pool", *LINODE), 5),
        (resource("linode_lke_cluster", block("pool", *LINODE)), 5),
        (resource("scaleway_k8s_pool", 'name = "edge"', "size = 2", 'tags = ["x"]', LABELS, block("taints", TAINT)), 2),
        (
            resource(
                "ovh_cloud_project_kube_nodepool",
                'name = "edge"',
                "autoscale = true",
                *SCALED,
                block("template", block("metadata", LABELS), block("spec", f"taints = [{{\n{TAINT}\n}}]")),
            ),
            5,
        ),
        ({"a.yaml": MACHINES}, 2),
        (WRAPPER, 5),
        (CUSTOM, 2),
    ],
)
def test_a_row_gives_the_name_labels_taints_and_size(files, most):
    (pool,) = graph_of(files).pools
    stated = pool.name, pool.label("tier").values.single, list(map(str, pool.taints)), pool.size.maximum
    assert stated == ("edge", "edge", ["a=b:NoSchedule"], most)


def test_an_unknown_machine_type_leaves_only_the_size_unknown():
    files = resource("digitalocean_kubernetes_cluster", block("node_pool", 'name = "edge"', 'size = "s-1vcpu-2gb"'))
    for name in ("edge", "other"):
        files[f"{name}.yaml"] = workload(name, f"nodeSelector: {{doks.digitalocean.com/node-pool: {name}}}", LIMITS)
    graph = graph_of(files)
    assert [each.meta.name for each in graph.stranded] == ["other"]
    assert graph.verdict(graph.workloads[0]) is UNKNOWN


def test_a_field_that_may_set_labels_makes_them_unknown():
    labels = block("initial_node_labels", 'key = "tier"', 'value = "edge"')
    plain, scripted = (
        graph_of(resource("oci_containerengine_node_pool", labels, more)).pools[0]
        for more in ("", 'node_metadata = { user_data = "a" }')
    )
    assert (plain.label("tier").values.single, plain.label("x").known, scripted.label("x").known) == (
        "edge",
        True,
        False,
    )


def test_a_topology_has_a_tainted_control_plane_and_syncs_only_some_labels():
    graph = graph_of(
        "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: a}\nspec:\n  topology:\n"
        "    controlPlane: {replicas: 3}\n    workers:\n      machineDeployments:\n"
        "        - {name: md, replicas: 2, metadata: {labels: {tier: a, node-role.kubernetes.io/edge: b}}}\n"
    )
    control, workers = graph.pools
    assert (len(control.taints), workers.size.maximum, graph.cluster.inventory.complete) == (1, 2, False)
    assert ("tier" in workers.labels, "node-role.kubernetes.io/edge" in workers.labels) == (False, True)


def test_the_built_in_rows_are_what_a_user_could_write():
    jsonschema.validate({"poolKinds": built_in_pool_kinds()}, load_schema("config"))
