"""Fields that podfit does not read, and the common ones that it does."""

import pytest

from podfit.model.location import NOWHERE
from podfit.model.pools import Fact
from podfit.model.settings import ClusterSettings
from podfit.readers.fields import Field
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools import stated_version
from tests.readers.pools import samples
from tests.readers.pools.reading import bounds, configured, has, inventory, load, offered, only, pools, taints

GPU, DISK, ZONE = "nvidia.com/gpu", "ephemeral-storage", "topology.kubernetes.io/zone"


def document(api_version, kind, spec, name="p"):
    return f"{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec}}}}}"


def eksctl(group, more="", key="managedNodeGroups"):
    head = "apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: c, version: '1.31'}"
    return f"{{{head}, {key}: [{{name: p, {group}}}], {more}}}"


def gke(config):
    return document("container.cnrm.cloud.google.com/v1beta1", "ContainerNodePool", f"nodeConfig: {{{config}}}")


def aks(pool, network=""):
    spec = f"networkProfile: {{{network}}}, agentPoolProfiles: [{{name: p, {pool}}}]"
    return document("containerservice.azure.com/v1api20240901", "ManagedCluster", spec)


def karpenter(machine, group="karpenter.k8s.aws", kind="EC2NodeClass", more=""):
    requirement = f"{{key: node.kubernetes.io/instance-type, operator: In, values: [{machine}], {more}}}"
    spec = f"nodeClassRef: {{group: {group}, kind: {kind}, name: p}}, requirements: [{requirement}]"
    return document("karpenter.sh/v1", "NodePool", f"template: {{spec: {{{spec}}}}}")


def controller(container):
    return document("apps/v1", "Deployment", f"template: {{spec: {{containers: [{{{container}}}]}}}}")


@pytest.mark.parametrize(
    ("name", "fact", "spared"),
    [
        ("extraLabels", Fact.LABELS, Fact.TAINTS),
        ("boot_taints", Fact.TAINTS, Fact.LABELS),
        ("localSSDs", Fact.STORAGE, Fact.GPUS),
        ("gpu_profile", Fact.GPUS, Fact.STORAGE),
        ("customUserData", Fact.TAINTS, Fact.SIZE),
        ("turbo", Fact.STORAGE | Fact.PLATFORM_LABELS, Fact.LABELS),
    ],
)
def test_a_field_in_no_table_is_judged_by_its_name(name, fact, spared):
    (unread,) = unread_fields(Field({name: "x"}, NOWHERE.origin), {})
    assert fact in unread.facts
    assert spared not in unread.facts


def test_known_and_unset_fields_change_nothing():
    stated = {"name": {"disk": 1}, "off": False, "empty": [], "config": [{"image": "x", "new": 1}]}
    known = known_fields("name", config=known_fields("image"))
    assert [unread.ref.path for unread in unread_fields(Field(stated, NOWHERE.origin), known)] == [("config", 0, "new")]


def test_an_unread_field_makes_only_its_own_facts_unknown():
    pool = only(gke("machineType: n2-standard-8, scratchDisks: 2"))
    assert (offered(pool, DISK, GPU, "cpu"), has(pool, "team", "a")) == ((None, "0", "7910m"), "no")
    assert has(only(gke("moreLabels: {team: a}")), "team", "a") == "unknown"
    assert len(only(gke("moreTaints: [a]")).taints) == 1
    assert not only(eksctl("maxSize: 3, warmCapacity: 2")).size.known


def test_the_samples_have_no_unread_field():
    texts = [text for name, text in vars(samples).items() if name.isupper() and isinstance(text, str)]
    assert [unread.name for text in texts for pool in inventory(text).pools for unread in pool.unread] == []


@pytest.mark.parametrize(
    ("text", "resource", "amount"),
    [
        (gke("machineType: n2-standard-8, ephemeralStorageLocalSsdConfig: {localSsdCount: 2}"), DISK, "600Gi"),
        (gke("machineType: c3-standard-8-lssd"), DISK, None),
        (gke("machineType: n2-standard-8, advancedMachineFeatures: {threadsPerCore: 1}"), "cpu", "3920m"),
        (gke("machineType: t2d-standard-8, advancedMachineFeatures: {threadsPerCore: 1}"), "cpu", "7910m"),
        (aks("vmSize: Standard_NC24ads_A100_v4"), GPU, "1"),
        (aks("vmSize: Standard_NC24ads_A100_v4, gpuInstanceProfile: MIG1g"), GPU, None),
        (aks("vmSize: Standard_D8s_v5", "networkPlugin: azure"), "pods", "30"),
        (aks("vmSize: Standard_D8s_v5", "networkPlugin: azure, networkPluginMode: overlay"), "pods", "250"),
        (aks("vmSize: Standard_D8s_v5", "networkPlugin: kubenet"), "pods", "110"),
        (eksctl("bottlerocket: {settings: {kubernetes: {max-pods: 400}}}"), "pods", "400"),
        (document("kops.k8s.io/v1alpha2", "InstanceGroup", "machineType: n1-standard-4"), GPU, "0"),
        (
            document(
                "kops.k8s.io/v1alpha2", "InstanceGroup", "machineType: n1-standard-4, guestAccelerators: [{a: 1}]"
            ),
            GPU,
            None,
        ),
    ],
)
def test_what_a_node_offers(text, resource, amount):
    assert offered(only(text), resource) == (amount,)


@pytest.mark.parametrize(
    "text",
    [
        aks("vmSize: Standard_D16ds_v5, osDiskSizeGB: 64, kubeletDiskType: Temporary"),
        eksctl("instanceType: i4i.2xlarge, preBootstrapCommands: [setup-local-disks raid0]"),
    ],
)
def test_local_disks_hold_ephemeral_storage(text):
    assert only(text).machines.types[0].offers(DISK) > 400 * 2**30 * 1000


@pytest.mark.parametrize(
    ("machine", "measured_mib"),
    [("c6a.8xlarge", 2534), ("m6i.large", 405), ("m6i.8xlarge", 4306), ("m7g.xlarge", 701), ("m4.4xlarge", 1272)],
)
def test_a_managed_group_loses_about_what_was_measured_on_ec2(machine, measured_mib):
    (steps,) = (dict(item.deductions) for item in only(eksctl(f"instanceType: {machine}")).machines.types)
    assert steps["kernel and firmware"]["memory"] / 2**20 / 1000 == pytest.approx(measured_mib, rel=0.1)


def test_karpenter_has_its_own_margins():
    assert offered(only(karpenter("m5.large")), "memory") == ("6903Mi",)
    on_azure = karpenter("Standard_D16s_v5", "karpenter.azure.com", "AKSNodeClass")
    assert offered(only(on_azure), "cpu", "memory") == ("15740m", "54259Mi")


@pytest.mark.parametrize(
    "install",
    [
        controller(
            "image: karpenter/controller, env: [{name: VM_MEMORY_OVERHEAD_PERCENT, value: '0.05'}], "
            "args: [--min-values-policy=BestEffort]"
        ),
        document(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            "chart: {spec: {chart: karpenter}}, "
            "values: {settings: {vmMemoryOverheadPercent: 0.05, minValuesPolicy: BestEffort}}",
        ),
    ],
)
def test_karpenters_settings(install):
    pool = only(karpenter("m5.large", more="minValues: 1"), install)
    assert (offered(pool, "memory"), pool.karpenter.min_values) == (("7108Mi",), {})


def test_a_variable_in_a_script_hides_nothing_else():
    node_class = document("karpenter.k8s.aws/v1", "EC2NodeClass", "userData: 'echo ${CLUSTER}'")
    assert has(only(karpenter("m5.large"), node_class), "team", "a") == "no"
    command = "bootstrap.sh --node-labels=${NODE_LABELS} --register-with-taints=${NODE_TAINTS} --max-pods=50"
    pool = only(eksctl(f"overrideBootstrapCommand: '{command}'", key="nodeGroups"))
    assert (has(pool, "team", "a"), taints(pool), offered(pool, "pods")) == ("no", [], ("50",))


def test_bottlerocket_ignores_pods_per_core():
    for family, pods in (("Bottlerocket", "29"), ("AL2023", "4")):
        node_class = document(
            "karpenter.k8s.aws/v1", "EC2NodeClass", f"amiFamily: {family}, kubelet: {{podsPerCore: 2}}"
        )
        assert offered(only(karpenter("m5.large"), node_class), "pods") == (pods,)


def test_startup_taints_of_the_cluster_autoscaler():
    group = eksctl("taints: [{key: a.io/warm, effect: NoSchedule}, {key: b.io/warm, effect: NoSchedule}]")
    by_key, by_prefix = (
        controller(f"image: cluster-autoscaler, args: [{flag}]")
        for flag in ("--startup-taint=a.io/warm", "--startup-taint-prefix, b.io/")
    )
    assert taints(only(group, by_key)) == ["b.io/warm:NoSchedule"]
    assert taints(only(group, by_prefix)) == ["a.io/warm:NoSchedule"]
    assert len(only(group, by_key, by_prefix).taints) == 2


def test_machine_taints_of_cluster_api():
    stated = (
        "{key: a, effect: NoSchedule, propagation: Always}, {key: b, effect: NoSchedule, propagation: OnInitialization}"
    )
    spec = f"machineTemplate: {{spec: {{taints: [{stated}]}}}}"
    pool = only(document("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", spec))
    assert taints(pool)[:2] == ["a:NoSchedule", "b:NoSchedule?"]


def test_eksctl_nodes_of_other_kinds():
    block = only(eksctl("instanceMarketOptions: {marketType: capacity-block}"))
    assert has(block, "eks.amazonaws.com/capacityType", "CAPACITY_BLOCK") == "yes"
    assert only(eksctl("localZones: [lax-1a]", "availabilityZones: [a]", "nodeGroups")).zones == ("lax-1a",)
    assert "hybrid nodes" in inventory(eksctl("", "remoteNetworkConfig: {vpcGatewayID: a}")).gaps[0]
    assert "no NodePool" in inventory(eksctl("", "autoModeConfig: {enabled: true, nodePools: []}")).gaps[0]


def test_a_built_in_compute_class_is_a_pool_once_it_is_named():
    selecting = document("v1", "Pod", "nodeSelector: {cloud.google.com/compute-class: autopilot-spot}")
    assert pools(gke(""), selecting)["autopilot-spot"].capacity_types == {"spot"}
    assert list(pools(gke(""), selecting.replace("autopilot", "auto"))) == ["p"]


def test_a_talos_node_may_register_with_its_domain():
    machine = "type: worker, network: {hostname: w1.example.com}, kubelet: {registerWithFQDN: %s}"
    text = f"version: v1alpha1\nmachine: {{{machine}}}\ncluster: {{clusterName: c}}"
    assert [only(text % stated).node_name for stated in ("true", "false")] == ["w1.example.com", "w1"]


def test_the_version_is_the_pools_or_else_the_configured_one():
    settings = ClusterSettings(kubernetes_version="1.29")
    assert stated_version(load(eksctl("")).documents, settings) == (1, 31)
    assert stated_version(load(gke("")).documents, settings) == (1, 29)


class TestAmends:
    def test_it_adds_to_the_pool_and_keeps_the_rest(self):
        group = eksctl("maxSize: 3, taints: [{key: a, effect: NoSchedule}]")
        entry = "{amends: p, zones: [a, b], labels: {rack: r1}, allocatable: {memory: 7Gi, example.com/fuse: 5}}"
        pool = only(group, pools=configured(entry))
        assert (pool.zones, has(pool, "rack", "r1"), taints(pool)) == (("a", "b"), "yes", ["a:NoSchedule"])
        assert (offered(pool, "memory", "example.com/fuse", "cpu"), bounds(pool)) == (("7Gi", "5", "1930m"), (2, 3))

    def test_a_node_pools_requirements_still_narrow_its_zones(self):
        text = karpenter("a").replace("node.kubernetes.io/instance-type, operator: In", f"{ZONE}, operator: NotIn")
        assert only(text, pools=configured("{amends: p, zones: [a, b]}")).zones == ("b",)
