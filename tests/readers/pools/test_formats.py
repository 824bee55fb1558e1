import pytest

from podfit.model.kinds import Role
from podfit.model.labels.keys import ARCH, HOSTNAME, REGION, ZONE
from podfit.model.settings import ClusterSettings
from podfit.readers.pools import read_inventory
from tests.readers.pools import samples
from tests.readers.pools.reading import (
    bounds,
    configured,
    has,
    inventory,
    line,
    load,
    offered,
    only,
    pools,
    taints,
    types,
)

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def test_a_node_has_what_it_states_and_no_more():
    node = only(samples.NODE)
    assert (node.node_name, bounds(node), node.platform) == ("ip-1", (1, 1), "eks")
    assert [has(node, key, "a") for key in ("team", HOSTNAME, "feature.node.kubernetes.io/x")] == ["yes", "no", "no"]
    assert taints(node) == ["node.kubernetes.io/unschedulable:NoSchedule", "manual=yes:NoSchedule"]
    assert line(node.taints[0].ref) == "- {key: node.kubernetes.io/unschedulable, effect: NoSchedule}"
    assert offered(node, "cpu", "memory", "example.com/fpga") == ("1930m", "7Gi", "0")


@pytest.mark.parametrize(
    ("rest", "cpu", "measured"),
    [
        ("}, status: {capacity: {cpu: 4}}", "4", True),
        (", labels: {node.kubernetes.io/instance-type: m5.large, eks.amazonaws.com/nodegroup: a}}", "1930m", False),
        ("}", None, False),
    ],
)
def test_a_node_without_allocatable(rest, cpu, measured):
    node = only(f"{{apiVersion: v1, kind: Node, metadata: {{name: a{rest}}}")
    assert (offered(node, "cpu"), node.machines.types[0].measured) == ((cpu,), measured)


def test_eksctl_managed_group():
    pool = pools(samples.EKSCTL)["payments"]
    assert (bounds(pool), line(pool.size.ref), pool.zones) == ((2, 3), "maxSize: 3", ("eu-west-1a", "eu-west-1b"))
    assert has(pool, "eks.amazonaws.com/nodegroup", "payments") == "yes"
    assert [has(pool, "eks.amazonaws.com/capacityType", value) for value in ("SPOT", "spot")] == ["yes", "no"]
    assert has(pool, "karpenter.sh/capacity-type", "spot") == has(pool, "nvidia.com/gpu.present", "true") == "no"
    assert has(pool, "failure-domain.beta.kubernetes.io/region", "eu-west-1") == "yes"
    assert has(pool, "topology.ebs.csi.aws.com/zone", "eu-west-1a") == "yes"
    assert has(pool, HOSTNAME, "x") == "unknown"
    assert offered(pool, "cpu", "pods", "nvidia.com/gpu", "example.com/fpga") == ("1930m", "29", "0", None)


def test_eksctl_self_managed_group():
    pool = pools(samples.EKSCTL)["batch"]
    assert taints(pool) == ["batch=true:NoExecute", "slow:PreferNoSchedule", "bare:NoSchedule"]
    assert (bounds(pool), pool.capacity_types) == ((4, 4), {"spot", "on-demand"})
    assert has(pool, "eks.amazonaws.com/nodegroup", "batch") == "no"
    assert [(machine.labels.get(ARCH), machine.described) for machine in pool.machines.types] == [
        ("arm64", True),
        (None, False),
    ]


def eksctl(rest):
    return f"{{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {{name: c}}, {rest}}}"


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ("", (2, 2)),
        ("minSize: 3", (3, 3)),
        ("minSize: 0", (0, 1)),
        ("maxSize: 5", (2, 5)),
        ("minSize: 1, desiredCapacity: 4", (1, 4)),
        ("minSize: 1, maxSize: '${MAX}'", (1, None)),
    ],
)
def test_eksctl_sizes(sizes, expected):
    pool = only(eksctl(f"managedNodeGroups: [{{name: a, {sizes}}}]"))
    assert (bounds(pool), pool.size.known) == (expected, expected[1] is not None)


def test_a_variable_makes_only_its_own_field_unknown():
    result = inventory(
        eksctl(
            "nodeGroups: [{name: a, instanceType: '${T}', labels: {x: '${X}', z: b}, taints: {t: '${V}:NoSchedule'}}]"
        )
    )
    (pool,) = result.pools
    assert result.complete
    assert [has(pool, key, "b") for key in ("x", "z", "other", ARCH)] == ["unknown", "yes", "no", "no"]
    assert (pool.taints[0].key, pool.taints[0].effect, offered(pool, "cpu")) == ("t", "NoSchedule", (None,))


def test_boot_time_taints_of_a_group_do_not_last():
    assert taints(only(eksctl("nodeGroups: [{name: a, taints: {node.cilium.io/agent-not-ready: NoExecute}}]"))) == []


def test_auto_mode_has_two_built_in_pools():
    found = pools(eksctl("autoModeConfig: {enabled: true}"))
    assert [taints(pool) for pool in found.values()] == [[], ["CriticalAddonsOnly:NoSchedule"]]
    assert found["general-purpose"].machines.values(ARCH) == {"amd64"}
    assert "m5.large" in types(found["system"]) and "m4.large" not in types(found["system"])
    assert pools(eksctl("autoModeConfig: {enabled: true, nodePools: []}")) == {}


def test_configured_pools():
    edge, typed = inventory(
        pools=configured(
            "{name: edge, labels: {tier: edge}, max: 3, zones: [a, b], allocatable: {cpu: 2},"
            " taints: ['tier=edge:NoSchedule', {key: x, effect: NoExecute, purpose: why}]}",
            "{name: typed, machineTypes: [e2-standard-4], capacityType: spot}",
        )
    ).pools
    assert (bounds(edge), edge.zones, taints(edge)) == ((0, 3), ("a", "b"), ["tier=edge:NoSchedule", "x:NoExecute"])
    assert (offered(edge, "cpu", "pods", "nvidia.com/gpu"), edge.taints[1].purpose) == (("2", "110", "0"), "why")
    assert (bounds(typed), typed.zones, offered(typed, "cpu")) == ((0, None), None, ("3920m",))
    assert has(typed, "cloud.google.com/gke-spot", "true") == "unknown"


def test_kops():
    found = pools(samples.KOPS)
    gpu = found["gpu"]
    assert list(found) == ["control", "gpu"]
    assert (bounds(gpu), gpu.zones, offered(gpu, "pods")) == ((1, 4), ("us-east-1a",), ("50",))
    assert taints(gpu) == ["team=ml:NoSchedule", "nvidia.com/gpu:NoSchedule"]
    assert has(gpu, "node-role.kubernetes.io/spot-worker", "true") == "yes"
    assert [has(gpu, "kops.k8s.io/instancegroup", name) for name in ("gpu", "other")] == ["unknown", "no"]
    assert (taints(found["control"]), bounds(found["control"])) == ([f"{CONTROL_PLANE}:NoSchedule"], (1, 1))


def test_cluster_api_with_kubeadm():
    found = pools(samples.CLUSTER_API)
    pool = found["md"]
    assert (bounds(pool), pool.zones, pool.capacity_types) == ((1, 7), ("us-east-1a",), {"spot"})
    assert has(pool, "disk", "ssd") == has(pool, "node-role.kubernetes.io/worker", "") == "yes"
    assert has(pool, "stays", "machine") == "no"
    assert (taints(pool), offered(pool, "cpu", "pods")) == (["a:NoSchedule", "b=1:NoExecute"], ("1500m", "40"))
    assert (taints(found["cp"]), bounds(found["cp"])) == ([f"{CONTROL_PLANE}:NoSchedule"], (3, 3))


def test_cluster_api_without_its_bootstrap_template():
    pool = only(samples.CLUSTER_API.split("---")[0])
    assert (has(pool, "disk", "ssd"), taints(pool)) == ("unknown", ["?=?:?"])


@pytest.mark.parametrize(
    ("sample", "key", "size"),
    [
        (samples.CAPA, "eks.amazonaws.com/nodegroup", (1, 5)),
        (samples.CAPZ, "kubernetes.azure.com/agentpool", (2, 2)),
        (samples.CAPG, "cloud.google.com/gke-nodepool", (2, 2)),
    ],
)
def test_cluster_api_managed_pools(sample, key, size):
    pool = only(sample)
    assert (has(pool, key, "web"), has(pool, "a", "b"), bounds(pool)) == ("yes", "yes", size)
    assert [taint.effect for taint in pool.taints] == ["NoExecute"]


def test_config_connector():
    found = pools(samples.CONFIG_CONNECTOR)
    gpu = found["gpu-object"]
    assert (bounds(gpu), bounds(found["default-pool"]), types(found["default-pool"])) == ((2, 6), (3, 3), ["e2-medium"])
    assert taints(gpu) == ["team=ml:NoSchedule", "nvidia.com/gpu=present:NoSchedule"]
    for key, value in {"nodepool": "gpu", "spot": "true", "accelerator": "nvidia-tesla-t4"}.items():
        assert has(gpu, f"cloud.google.com/gke-{key}", value) == "yes"
    assert has(found["default-pool"], "cloud.google.com/gke-spot", "true") == "no"
    assert (has(gpu, REGION, "europe-west1"), offered(gpu, "nvidia.com/gpu")) == ("yes", ("2",))


def test_gke_may_not_taint_a_gpu_pool_that_is_alone():
    assert taints(only(samples.CONFIG_CONNECTOR.split("---")[1]))[1] == "nvidia.com/gpu=present:NoSchedule?"


def test_crossplane_on_gke_and_its_arm_taint():
    pool = only("""
        apiVersion: container.gcp.upbound.io/v1beta1
        kind: NodePool
        metadata: {name: arm}
        spec: {forProvider: {location: us-central1-a, nodeCount: 2, nodeConfig: [{machineType: t2a-standard-4}]}}
    """)
    assert (taints(pool), bounds(pool), pool.zones) == ([f"{ARCH}=arm64:NoSchedule"], (2, 2), ("us-central1-a",))


def test_compute_class():
    result = inventory(samples.COMPUTE_CLASS)
    (pool,) = result.pools
    assert [
        (step.capacity_type, sorted(m.name for m in pool.machines.pick(step.machines))) for step in pool.spill_steps
    ] == [
        ("spot", ["t2d-standard-48", "t2d-standard-60"]),
        ("on-demand", ["n2-standard-8"]),
        ("on-demand", ["g2-standard-96"]),
    ]
    assert taints(pool) == ["team=a:NoSchedule", "cloud.google.com/compute-class=cheap:NoSchedule"]
    assert has(pool, "cloud.google.com/compute-class", "cheap") == has(pool, "tier", "spot") == "yes"
    assert not result.complete


def test_a_compute_class_that_creates_nothing_yields_to_its_pools():
    manual = samples.COMPUTE_CLASS.replace("enabled: true", "enabled: false")
    assert not only(manual).size.known
    serving = samples.CONFIG_CONNECTOR.replace("{team: ml}", "{cloud.google.com/compute-class: cheap}")
    assert bounds(pools(manual, serving)["cheap"]) == (0, 0)


def test_azure_service_operator():
    found = pools(samples.SERVICE_OPERATOR)
    batch = found["batch"]
    assert (bounds(batch), batch.zones, types(batch)) == ((0, 9), ("westeurope-1", "westeurope-2"), ["Standard_D4s_v3"])
    assert taints(batch) == ["team=a:NoSchedule", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]
    assert (
        has(batch, "node.kubernetes.io/instance-type", "Standard_D4s_v3") == has(batch, "agentpool", "batch") == "yes"
    )
    assert offered(batch, "cpu", "pods") == ("3860m", "30")
    assert (has(found["system"], "kubernetes.azure.com/mode", "system"), taints(found["system"])) == ("yes", [])


@pytest.mark.parametrize("sample", [samples.ACK, samples.UPBOUND])
def test_ack_and_crossplane(sample):
    pool = only(sample)
    assert (bounds(pool), taints(pool), types(pool)) == ((1, 4), ["team=a:NoSchedule"], ["t3.medium"])
    assert (has(pool, "eks.amazonaws.com/nodegroup", "web"), has(pool, ZONE, "eu-west-1a")) == ("yes", "unknown")


def test_openshift():
    pool = only(samples.OPENSHIFT)
    assert (bounds(pool), pool.zones, pool.platform) == ((1, 6), ("us-east-1a",), "openshift")
    assert (has(pool, "node-role.kubernetes.io/infra", ""), has(pool, "stays", "machine")) == ("yes", "no")
    assert (taints(pool), offered(pool, "pods")) == (["infra:NoSchedule"], ("250",))


def test_gardener():
    pool = only(samples.GARDENER)
    assert (bounds(pool), has(pool, "worker.gardener.cloud/pool", "web")) == ((1, 4), "yes")
    assert offered(pool, "cpu", "ephemeral-storage") == ("1920m", "45Gi")


def test_kind():
    found = pools(samples.KIND)
    assert {name: taints(pool) for name, pool in found.items()} == {
        "dev-control-plane": [f"{CONTROL_PLANE}:NoSchedule"],
        "dev-worker": [],
        "dev-worker2": ["db:NoSchedule"],
    }
    assert [has(pool, "tier", "db") for pool in found.values()] == ["no", "no", "yes"]
    assert has(found["dev-worker"], ZONE, "a") == "no"
    assert taints(only("{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster}")) == []


def test_k3d():
    assert {name: (has(pool, "tier", "web"), len(pool.taints)) for name, pool in pools(samples.K3D).items()} == {
        "k3d-dev-agent-0": ("no", 1),
        "k3d-dev-agent-1": ("yes", 0),
        "k3d-dev-agent-2": ("yes", 1),
        "k3d-dev-server-0": ("no", 1),
    }


def test_talos():
    pool = only(samples.TALOS)
    assert (pool.node_name, bounds(pool), offered(pool, "pods")) == ("cp-1", (1, 1), ("200",))
    assert taints(pool) == ["storage=true:NoSchedule", f"{CONTROL_PLANE}:NoSchedule"]
    assert has(pool, "rack", "r1") == has(pool, "disk", "ssd") == "yes"
    assert len(only(samples.TALOS.replace("clusterName: home", "allowSchedulingOnControlPlanes: true")).taints) == 1


def test_a_talos_patch_is_no_pool():
    result = inventory(files={"cp.yaml": samples.TALOS, "patch.yaml": "machine: {nodeLabels: {gpu: 'yes'}}"})
    assert ([has(pool, "gpu", "yes") for pool in result.pools], result.complete) == (["unknown"], False)


def test_talhelper():
    files = {
        "t/talconfig.yaml": samples.TALHELPER + "patches: ['@./all.yaml']",
        "t/all.yaml": "machine: {nodeLabels: {site: home}}",
    }
    control, worker = inventory(files=files).pools
    assert (taints(control), taints(worker)) == ([], ["gpu:NoSchedule"])
    assert {has(worker, *label) for label in (("role", "work"), ("disk", "ssd"), ("site", "home"))} == {"yes"}


def test_a_talhelper_patch_out_of_sight_may_lift_the_control_plane_taint():
    plan = samples.TALHELPER.replace("allowSchedulingOnControlPlanes: true", "patches: ['@./cluster.yaml']")
    assert taints(pools(plan)["cp-1"]) == [f"{CONTROL_PLANE}:NoSchedule?"]


@pytest.mark.parametrize(
    ("sample", "old", "new", "problem"),
    [
        (samples.ACK, "NO_SCHEDULE", "NoSchedule", "must be NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE"),
        (samples.ACK, "minSize: 1", "minSize: 5", "is 4, below its minimum of 5"),
        (samples.ACK, "{team: a}", "{node-role.kubernetes.io/web: ''}", "a kubelet may not"),
        (samples.CAPA, "no-execute", "NoExecute", "must be no-schedule"),
        (samples.KOPS, "team=ml:NoSchedule", "team=ml", "effect of the taint team must be NoSchedule"),
        (samples.KOPS, "team=ml:NoSchedule", "te am=ml:NoSchedule", "taint key te am may hold only"),
        (samples.CLUSTER_API, "tier=web", "node-role.kubernetes.io/web=", "a kubelet may not"),
        (samples.SERVICE_OPERATOR, "{team: a}", "{team: a b}", "value of the label team"),
        (samples.KIND, "{key: db, effect: NoSchedule}", "{key: db, effect: Never}", "not Never"),
    ],
)
def test_what_the_tool_would_reject(sample, old, new, problem):
    _, (finding,) = read_inventory(load(sample.replace(old, new)), ClusterSettings())
    assert problem in finding.message
    assert new in line(finding.at) or sample is samples.KIND


def test_a_configured_pool_is_checked_too():
    _, (finding,) = read_inventory(load(), ClusterSettings(pools=configured("{name: a, min: 3, max: 2}")))
    assert finding.at.path == ("pool", "max")


def test_which_documents_are_about_pools():
    assert all(document.role is Role.POOL for text in samples.ALL.values() for document in load(text).documents)
    others = load("{apiVersion: v1, kind: Pod}", "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster}")
    assert [document.role is Role.POOL for document in others.documents] == [False, False]


@pytest.mark.parametrize("values", ["machine: {type: n1-standard-4}", "clusterName: search\nnodes: [{name: data}]"])
def test_values_that_only_look_like_talos(values):
    assert pools(values) == {}
