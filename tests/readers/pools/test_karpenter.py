import pytest

from podfit.model.labels.keys import ARCH, INSTANCE_TYPE, KARPENTER_CAPACITY_TYPE, OS, ZONE
from tests.readers.pools import samples
from tests.readers.pools.reading import bounds, has, line, offered, only, pools, taints, types

AWS = "karpenter.k8s.aws/instance-"
EC2 = "{group: karpenter.k8s.aws, kind: EC2NodeClass, name: c}"


def node_pool(*requirements, reference=EC2, name="p", spec=""):
    listed = ", ".join(
        f"{{key: {key}, operator: {operator}, values: {list(values)}}}" for key, operator, *values in requirements
    )
    return f"""{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: {name}}},
      spec: {{{spec} template: {{spec: {{nodeClassRef: {reference}, requirements: [{listed}]}}}}}}}}"""


def ec2_class(spec):
    return f"{{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {{name: c}}, spec: {{{spec}}}}}"


def test_allocatable_is_what_karpenter_publishes_for_the_type():
    pool = only(samples.KARPENTER)
    assert types(pool) == ["g5.xlarge"]
    assert offered(pool, "cpu", "memory", "pods", "ephemeral-storage") == ("3920m", "14162Mi", "58", "17Gi")
    assert offered(pool, "nvidia.com/gpu", "amd.com/gpu") == ("1", "0")


def test_settings_and_places():
    pool = only(samples.KARPENTER)
    settings = pool.karpenter
    assert (settings.weight, settings.limits, bounds(pool)) == (10, {"cpu": 100_000}, (0, 5))
    assert (settings.min_values, settings.budgets[0].reasons) == ({f"{AWS}family": 1}, ("Drifted",))
    assert (taints(pool), pool.taints[0].purpose) == (["nvidia.com/gpu:NoSchedule"], "Training jobs")
    assert "values: [g5]" in line(pool.labels[f"{AWS}family"].ref)


@pytest.mark.parametrize(
    ("key", "value", "verdict"),
    [
        ("team", "ml", "yes"),
        ("other", "x", "no"),
        ("karpenter.sh/nodepool", "gpu", "yes"),
        ("eks.amazonaws.com/nodegroup", "gpu", "no"),
        ("eks.amazonaws.com/instance-family", "g5", "no"),
        (KARPENTER_CAPACITY_TYPE, "spot", "yes"),
        (KARPENTER_CAPACITY_TYPE, "reserved", "no"),
        (OS, "windows", "no"),
        (ZONE, "eu-west-1a", "unknown"),
        (f"{AWS}network-bandwidth", "2500", "unknown"),
        (f"{AWS}famly", "g5", "no"),
        ("nvidia.com/gpu.product", "A10G", "unknown"),
    ],
)
def test_labels(key, value, verdict):
    assert has(only(samples.KARPENTER), key, value) == verdict


def test_labels_that_follow_from_the_type():
    (machine,) = only(samples.KARPENTER).machines.types
    stated = {key.removeprefix(AWS): value for key, value in machine.labels.items()}
    expected = {"category": "g", "generation": "5", "size": "xlarge", "gpu-name": "a10g", "cpu-manufacturer": "amd"}
    assert expected.items() <= stated.items()


def test_requirements_on_one_key_intersect():
    pool = only(node_pool((ZONE, "In", "a", "b"), ("failure-domain.beta.kubernetes.io/zone", "NotIn", "a")))
    assert pool.zones == ("b",)
    assert only(node_pool((ZONE, "NotIn", "a"))).zones is None
    assert only(node_pool((KARPENTER_CAPACITY_TYPE, "NotIn", "spot"))).capacity_types == {"on-demand"}


def test_a_pod_may_choose_the_value_of_an_open_custom_key():
    assert has(only(node_pool(("team", "Exists"))), "team", "anything") == "yes"


def test_requirements_are_met_by_one_type():
    assert types(only(node_pool((ARCH, "In", "arm64"), (f"{AWS}gpu-name", "In", "a10g")))) == []


@pytest.mark.parametrize(
    "requirement",
    [(INSTANCE_TYPE, "In", "m99.large"), (f"{AWS}family", "In", "m99"), (f"{AWS}generation", "Gt", "50")],
)
def test_a_type_newer_than_the_table_is_unknown(requirement):
    assert [machine.described for machine in only(node_pool(requirement)).machines.types] == [False]


def test_only_an_open_list_has_the_catalog():
    assert only(node_pool((INSTANCE_TYPE, "In", "m5.large"))).machines.catalog is None
    assert len(only(node_pool((ARCH, "In", "arm64"))).machines.catalog.types) > 1000


def test_like_pools_share_their_machines():
    first, second = pools(node_pool((ARCH, "In", "arm64")), node_pool((ARCH, "In", "arm64"), name="q")).values()
    assert first.machines is second.machines


@pytest.mark.parametrize(
    ("spec", "resource", "amount"),
    [
        ("kubelet: {maxPods: 110}", "pods", "110"),
        ("kubelet: {podsPerCore: 5}", "pods", "20"),
        ("kubelet: {maxPods: '${PODS}'}", "pods", None),
        ("kubelet: {kubeReserved: {cpu: 1}, systemReserved: {cpu: 500m}}", "cpu", "2500m"),
        ("kubelet: {evictionHard: {nodefs.available: 20%}}", "ephemeral-storage", "15Gi"),
        ("instanceStorePolicy: RAID0, kubelet: {kubeReserved: {ephemeral-storage: 0}}", "ephemeral-storage", "135G"),
        (
            "amiSelectorTerms: [{alias: bottlerocket@latest}], blockDeviceMappings: ["
            "{deviceName: /dev/xvda, ebs: {volumeSize: 4Gi}}, {deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}]",
            "ephemeral-storage",
            "89Gi",
        ),
    ],
)
def test_the_node_class_shapes_allocatable(spec, resource, amount):
    assert offered(only(node_pool((INSTANCE_TYPE, "In", "m5d.xlarge")), ec2_class(spec)), resource) == (amount,)


def test_a_class_that_is_not_at_hand_proves_nothing_about_disk_or_pods():
    pool = only(node_pool((INSTANCE_TYPE, "In", "m5.large")))
    assert offered(pool, "pods", "ephemeral-storage") == ("29", None)
    assert pool.machines.types[0].offers("pods", at_best=True) > 110_000


def test_the_nearest_class_of_a_name_is_used():
    files = {
        "a/class.yaml": ec2_class("kubelet: {maxPods: 11}"),
        "b/class.yaml": ec2_class("kubelet: {maxPods: 22}"),
        "b/pools/pool.yaml": node_pool((INSTANCE_TYPE, "In", "m5.large")),
    }
    assert offered(only(files=files), "pods") == ("22",)


def test_windows_class():
    assert has(only(node_pool(), ec2_class("amiFamily: Windows2022")), OS, "linux") == "no"


def test_fixed_replicas():
    assert bounds(only(node_pool(spec="replicas: 3,"))) == (3, 3)


def test_a_provisioner_has_defaults():
    pool = only(samples.PROVISIONER)
    assert (pool.machines.values(ARCH), pool.machines.values(f"{AWS}category")) == ({"amd64"}, {"c", "m", "r"})
    assert (pool.capacity_types, has(pool, "karpenter.sh/provisioner-name", "old")) == ({"on-demand"}, "yes")


def test_auto_mode_uses_its_own_keys():
    reference = "{group: eks.amazonaws.com, kind: NodeClass, name: default}"
    pool = only(node_pool(("eks.amazonaws.com/instance-family", "In", "t3"), reference=reference))
    assert "t3.large" in types(pool) and "m5.large" not in types(pool)
    assert (has(pool, f"{AWS}family", "t3"), has(pool, "eks.amazonaws.com/compute-type", "auto")) == ("no", "yes")


def test_azure():
    reference = "{group: karpenter.azure.com, kind: AKSNodeClass, name: default}"
    pool = only(node_pool(("karpenter.azure.com/sku-family", "In", "F"), reference=reference))
    assert pool.platform == "aks"
    assert {name[:10] for name in types(pool)} == {"Standard_F"}


def test_another_provider_has_unknown_machines():
    pool = only(node_pool(reference="{group: karpenter.example.com, kind: OtherClass, name: c}"))
    assert offered(pool, "cpu") == (None,)
    assert [has(pool, key, "arm64") for key in (ARCH, "karpenter.example.com/x", "x")] == ["unknown", "unknown", "no"]


@pytest.mark.parametrize(
    "texts",
    [
        [samples.KARPENTER.replace("team: ml", "nvidia.com/device-plugin.config: shared")],
        [samples.KARPENTER, "{apiVersion: v1, kind: ConfigMap, metadata: {name: nvidia}, data: {a: 'timeSlicing: x'}}"],
        [
            samples.KARPENTER,
            "{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, spec: {capacity: {nvidia.com/gpu: 4}}}",
        ],
    ],
)
def test_shared_gpus_cannot_be_counted(texts):
    assert offered(only(*texts), "nvidia.com/gpu", "amd.com/gpu", "cpu") == (None, "0", "3920m")
