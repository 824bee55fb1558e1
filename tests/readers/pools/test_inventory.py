from pathlib import Path

import pytest

from podfit.model.doubts import unread_input
from podfit.model.settings import ClusterSettings
from podfit.readers.pools import read_inventory
from tests.readers.pools import samples
from tests.readers.pools.reading import configured, inventory, load, pools, taints


def node(name, labels="", annotations="", spec=""):
    metadata = f"{{name: {name}, labels: {{{labels}}}, annotations: {{{annotations}}}}}"
    return f"{{apiVersion: v1, kind: Node, metadata: {metadata}, spec: {{{spec}}}, status: {{phase: Running}}}}"


def members(*texts, **settings):
    return {name: [each.name for each in pool.nodes] for name, pool in pools(*texts, **settings).items()}


def test_nodes_join_their_pool_and_count_once():
    found = members(samples.EKSCTL, samples.NODE, samples.NODE, node("loose"))
    assert found == {"batch": [], "loose": [], "payments": ["ip-1"]}


def test_a_node_of_another_cluster_does_not_join():
    labels = "eks.amazonaws.com/nodegroup: payments, alpha.eksctl.io/cluster-name: staging"
    assert members(samples.EKSCTL, node("a", labels))["payments"] == []


@pytest.mark.parametrize(
    ("definition", "member", "pool"),
    [
        (samples.CAPA.replace("eksNodegroupName: web,", ""), node("a", "eks.amazonaws.com/nodegroup: mp-x1"), "mp"),
        (samples.KOPS, node("a", "kops.k8s.io/instancegroup: gpu"), "gpu"),
        (samples.CLUSTER_API, node("a", annotations="cluster.x-k8s.io/owner-name: md-7k2xq"), "md"),
        (samples.OPENSHIFT, node("a", annotations="machine.openshift.io/machine: ns/infra-a-x"), "infra-a"),
        (samples.TALOS.replace("cp-1", "a"), node("a"), "a"),
    ],
)
def test_other_ways_to_belong(definition, member, pool):
    assert members(definition, member)[pool] == ["a"]


def test_nodes_join_a_configured_pool_by_name_or_by_its_labels():
    entries = configured("{name: edge, labels: {tier: edge}}")
    found = members(node("a", "tier: edge"), node("b", "agentpool: edge"), node("c", "tier: web"), pools=entries)
    assert found == {"c": [], "edge": ["a", "b"]}


def test_a_node_sheds_its_pools_startup_taints():
    booting = node("a", "karpenter.sh/nodepool: gpu", spec="taints: [{key: warming, effect: NoSchedule}]")
    assert taints(pools(samples.KARPENTER, booting)["gpu"].nodes[0]) == []


def test_namesakes_are_told_apart():
    found = pools(files={"a.yaml": samples.KARPENTER, "b.yaml": samples.KARPENTER, "c.yaml": node("gpu")})
    assert list(found) == ["Node/gpu", "NodePool/gpu@a", "NodePool/gpu@b"]
    assert {pool.meta.name for pool in found.values()} == {"gpu"}
    assert len(pools(samples.KARPENTER, samples.KARPENTER)) == 2


RELEASE = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: {chart: karpenter}}}}"
COMPOSITION = """
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec: {resources: [{base: {apiVersion: eks.aws.upbound.io/v1beta1, kind: NodeGroup}}]}
"""


@pytest.mark.parametrize(
    ("texts", "gap"),
    [
        ([], "no node pool is defined"),
        ([samples.KARPENTER], "only Karpenter pools"),
        ([samples.NODE], "part of payments"),
        ([samples.EKSCTL + "fargateProfiles: [{name: a}]"], "Fargate"),
        ([samples.EKSCTL + "karpenter: {version: 1.0.0}"], "no NodePool"),
        ([samples.EKSCTL, RELEASE], "no NodePool"),
        ([samples.EKSCTL, samples.KARPENTER.split("---")[1]], "no NodePool"),
        ([samples.EKSCTL, COMPOSITION], "Composition"),
        ([samples.EKSCTL.split("nodeGroups:")[0] + "nodeGroups: ${MORE}"], "do not resolve"),
        ([samples.CONFIG_CONNECTOR.replace("initialNodeCount: 1", "enableAutopilot: true")], "Autopilot"),
        ([samples.CONFIG_CONNECTOR.replace("initialNodeCount: 1", "clusterAutoscaling: {enabled: true}")], "auto-prov"),
    ],
)
def test_gaps(texts, gap):
    (found,) = inventory(*texts).gaps
    assert gap in found


@pytest.mark.parametrize(
    "texts", [[node("a", "pool: x")], [samples.EKSCTL, samples.NODE], [samples.EKSCTL, samples.KARPENTER, RELEASE]]
)
def test_complete(texts):
    assert inventory(*texts).complete


@pytest.mark.parametrize("pools", [True, False])
def test_only_an_unread_pool_file_is_a_gap(pools):
    loaded = load(samples.EKSCTL)
    loaded.skipped.append(unread_input("x.yaml", "broken", pools=pools, objects=True))
    assert read_inventory(loaded, ClusterSettings())[0].complete is not pools


def test_the_configuration_overrides():
    assert inventory(samples.KARPENTER, inventory="complete").complete
    assert not inventory(samples.EKSCTL, inventory="partial").complete
    assert inventory(samples.EKSCTL, platform="generic").platform == "generic"


@pytest.mark.parametrize(
    ("texts", "platform"),
    [
        ([samples.KARPENTER], "eks"),
        ([samples.KOPS, samples.KARPENTER], None),
        ([samples.SERVICE_OPERATOR], "aks"),
        ([node("a", spec="providerID: 'gce://p/z/a'")], "gke"),
        ([node("a", "kops.k8s.io/instancegroup: x", spec="providerID: 'aws:///z/i'")], "generic"),
        ([node("a", "node.openshift.io/os_id: rhcos", spec="providerID: 'aws:///z/i'")], "openshift"),
        ([node("a")], None),
    ],
)
def test_platform(texts, platform):
    assert inventory(*texts).platform == platform


@pytest.mark.parametrize(
    ("other", "path", "sign"),
    [
        (samples.EKSCTL.replace("prod", "staging"), "a/2.yaml", "2 eksctl clusters"),
        (samples.EKSCTL, "b/1.yaml", "2 eksctl clusters"),
        (samples.CONFIG_CONNECTOR, "a/2.yaml", "EKS and GKE"),
        (samples.KIND, "a/2.yaml", "local cluster"),
        (samples.EKSCTL.replace("payments", "more").replace("name: batch", "name: other"), "b/1.yaml", None),
        (samples.KARPENTER, "b/1.yaml", None),
    ],
)
def test_signs_of_several_clusters(other, path, sign):
    files = {"a/1.yaml": samples.EKSCTL, path: other}
    assert [sign in found for found in inventory(files=files).several_clusters] == ([True] if sign else [])
    assert inventory(files=files, paths=(Path("a"),)).several_clusters == ()


def test_taint_purposes_from_the_configuration():
    batch = pools(samples.EKSCTL, taint_purposes={"batch=true": "exact", "batch": "any", "slow": "old disks"})["batch"]
    assert [taint.purpose for taint in batch.taints] == ["exact", "old disks", ""]


def test_a_namesake_is_known_by_as_little_of_its_path_as_tells_it_apart():
    folders = ("iac/111/clusters/prod/eks", "iac/222/clusters/prod/eks", "iac/333/clusters/lab/eks")
    found = pools(files={f"{folder}/pools.yaml": samples.KARPENTER for folder in folders})
    assert list(found) == ["gpu@111", "gpu@222", "gpu@lab"]


def test_a_local_cluster_for_tests_is_never_taken_for_the_real_one():
    files = {".github/kind.yaml": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: [{role: worker}]"}
    assert "only a cluster for tests" in inventory(files=files).gaps[0]
    beside = inventory(files=files | {"nodes.yaml": node("a")})
    assert ([pool.name for pool in beside.pools], beside.several_clusters, beside.gaps) == (["a"], (), ())
