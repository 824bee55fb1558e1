"""What the files do not show of a cluster is no proof against a workload, and what no node can have is."""

import pytest

from tests.rules.support import PARTIAL, documents, found, manifest, namespace, node, one, pools, says, workload
from tests.support.analysis import results_of

LOOKED_UP = """
resource "{kind}" "batch" {{
  {arguments}
}}
"""
JOINING = {
    "aks.tf": LOOKED_UP.format(
        kind="azurerm_kubernetes_cluster_node_pool",
        arguments='name = "batch"\nkubernetes_cluster_id = var.id\nvm_size = "Standard_D4s_v5"\nnode_count = 2',
    ),
    "eks.tf": LOOKED_UP.format(
        kind="aws_eks_node_group",
        arguments='node_group_name = "batch"\ncluster_name = "shop"',
    ),
    "gke.tf": LOOKED_UP.format(kind="google_container_node_pool", arguments='name = "batch"\ncluster = "shop"'),
    "ack.yaml": manifest("eks.services.k8s.aws/v1alpha1", "Nodegroup", "batch", "spec: {clusterName: shop}"),
}
CLASS = manifest(
    "cloud.google.com/v1",
    "ComputeClass",
    "burst",
    "spec: {nodePoolAutoCreation: {enabled: true}, priorities: [{machineFamily: n2}]}",
    namespace="",
)
EDGE = workload("web", "nodeSelector: {tier: edge}")


def levels(files, rule):
    return [str(result.severity) for result in results_of(files, rule)]


@pytest.mark.parametrize("name", JOINING)
def test_a_pool_that_joins_a_cluster_is_not_its_whole_inventory(name):
    files = {name: JOINING[name], "web.yaml": EDGE}
    assert levels(files, "unsatisfiable-affinity") == ["warning"]
    assert levels({**files, ".podfit.yaml": "inventory: complete"}, "unsatisfiable-affinity") == ["error"]
    assert levels({**files, "nodes.yaml": node("node-1")}, "unsatisfiable-affinity") == ["error"]


def test_the_cluster_s_own_definition_completes_the_inventory():
    files = {
        "eks.tf": JOINING["eks.tf"] + 'resource "aws_eks_cluster" "shop" {\n  name = "shop"\n}\n',
        "web.yaml": EDGE,
    }
    assert levels(files, "unsatisfiable-affinity") == ["error"]


def test_a_node_with_no_status_has_more_labels_and_more_neighbours():
    patch = "apiVersion: v1\nkind: Node\nmetadata: {name: node-1, labels: {tier: core}}\n"
    assert not found("unsatisfiable-affinity", patch, workload("web", "nodeSelector: {kubernetes.io/arch: arm64}"))
    says(one("unsatisfiable-affinity", patch, EDGE), "warning", "edge")


def test_a_pod_that_names_no_compute_class_runs_on_the_other_nodes():
    assert not found("missing-toleration", CLASS, workload("web"))
    says(one("missing-toleration", CLASS, workload("web"), config="inventory: complete"), "error", "spec")


def test_the_platform_of_one_cluster_proves_nothing_of_its_neighbour():
    annotated = documents(namespace("scheduler.alpha.kubernetes.io/node-selector: tier=shop"), workload("web"))
    files = {"clusters/cloud/class.yaml": documents(CLASS, workload("job")), "clusters/metal/shop.yaml": annotated}
    assert levels(files, "noop-node-selector-annotation") == ["warning"]
    assert levels({"class.yaml": CLASS, "shop.yaml": annotated}, "noop-node-selector-annotation") == ["error"]


def test_the_version_of_one_cluster_proves_nothing_of_its_neighbour():
    recent = node("node-1") + "  nodeInfo: {kubeletVersion: v1.31.0}\n"
    old = manifest("policy/v1beta1", "PodDisruptionBudget", "web", "spec: {maxUnavailable: 1}")
    apart = {"clusters/new/nodes.yaml": recent, "clusters/old/shop.yaml": documents(old, workload("web"))}
    assert levels(apart, "invalid-object") == ["note"]
    assert levels({"nodes.yaml": recent, "shop.yaml": old}, "invalid-object") == ["error"]


@pytest.mark.parametrize("others", [(), (node("node-1"),)])
@pytest.mark.parametrize(
    ("selector", "meant"),
    [
        ("eks.amazonaws.com/capacityType: on-demand", "ON_DEMAND"),
        ("karpenter.sh/capacity-type: SPOT", "spot"),
        ("kubernetes.io/arch: x86_64", "amd64"),
    ],
)
def test_a_value_that_a_platform_s_label_never_has_is_an_error_under_any_inventory(selector, meant, others):
    result = one("unsatisfiable-affinity", *others, workload("web", f"nodeSelector: {{{selector}}}"), config=PARTIAL)
    says(result, "error", selector.split()[1], "which no node has")
    assert meant in result.finding.advice


def test_a_pool_may_give_a_platform_s_label_a_value_of_its_own():
    own = pools("name: own, labels: {eks.amazonaws.com/capacityType: reserved}, max: 2")
    assert not found(
        "unsatisfiable-affinity",
        workload("web", "nodeSelector: {eks.amazonaws.com/capacityType: reserved}"),
        config=own,
    )


@pytest.mark.parametrize(("selected", "level"), [("tier: web", "error"), ("app: ebs-csi-controller", "warning")])
def test_an_add_on_s_unknown_labels_do_not_excuse_another_workload_s_budget(selected, level):
    addon = 'resource "aws_eks_addon" "disks" {\n  cluster_name = "shop"\n  addon_name = "aws-ebs-csi-driver"\n}\n'
    body = f"spec: {{minAvailable: 2, selector: {{matchLabels: {{{selected}}}}}}}"
    web = workload("web", spec="replicas: 2", namespace="kube-system").replace("{app: web}", "{tier: web}")
    budget = manifest("policy/v1", "PodDisruptionBudget", "web", body, "kube-system")
    files = {"infra/addon.tf": addon, "web.yaml": documents(web, budget, node("node-1"))}
    assert levels(files, "pdb-blocks-drain") == [level]
