"""What autoscalers launch, in `check` and in `simulate`."""

import pytest

from podfit_rules.helpers.examples import apart, capacity_type, documents, node, node_pool, workload
from tests.rules.support import (
    ZONE,
    daemon,
    eksctl,
    found,
    manifest,
    one,
    related,
    requests,
    required,
    says,
    spread,
    term,
)
from tests.simulation.support import simulate

RULE = "no-scale-up"
TYPE = "node.kubernetes.io/instance-type"
TAG = "k8s.io/cluster-autoscaler/node-template/"
SMALL = term(TYPE, values="m5.large")
GPU = "resources: {limits: {nvidia.com/gpu: 1}}"
COMPLETE = "inventory: complete"


def karpenter(*requirements, name="general", template=""):
    return node_pool(name, template, requirements=", ".join(requirements))


def self_managed(more=""):
    group = f"name: batch, minSize: 0, maxSize: 5, labels: {{role: batch}}, {more}"
    return eksctl(group).replace("managedNodeGroups", "nodeGroups")


def cluster_autoscaler(*flags):
    return workload("cluster-autoscaler", container=f"args: {list(flags)}", spec="replicas: 0")


def overlay(resource):
    return manifest("karpenter.sh/v1alpha1", "NodeOverlay", "more", f"spec: {{capacity: {{{resource}: 1}}}}", None)


G5, G6F = (karpenter(term(TYPE, values=name)) for name in ("g5.xlarge", "g6f.xlarge"))
MIXED = karpenter(SMALL, capacity_type("spot, on-demand"))
NEEDS_GPU_LABEL = workload("web", "nodeSelector: {nvidia.com/gpu.present: 'true'}")
ON_DEMAND = workload("web", "nodeSelector: {karpenter.sh/capacity-type: on-demand}", requests("memory: 6Gi"))
SPOT_AGENT = daemon("agent", "nodeSelector: {karpenter.sh/capacity-type: spot}", requests("memory: 2Gi"))
HUGE_PAGES = workload("web", container="resources: {limits: {hugepages-2Mi: 2Mi, memory: 1Gi}}")
BATCH = workload("web", "nodeSelector: {role: batch}")
SCRATCH = workload("web", container=requests("ephemeral-storage: 1Gi"))
LARGE = workload("web", container=requests("cpu: 8"))

# What stops the launch, the same mended, and words of the reason.
LIMITS = {
    "undeclared label": (
        [G5, NEEDS_GPU_LABEL],
        [karpenter(term(TYPE, values="g5.xlarge"), term("nvidia.com/gpu.present", "Exists")), NEEDS_GPU_LABEL],
        "does not declare the label nvidia.com/gpu.present",
    ),
    "restricted label": (
        [G5, workload("web", required(term("kubernetes.io/hostname", "NotIn", "bad")))],
        [G5, workload("web", required(term("example.com/bad", "DoesNotExist")))],
        "restricted label kubernetes.io/hostname",
    ),
    "part of a GPU": (
        [G6F, workload("web", container=GPU)],
        [G6F, workload("web", container=GPU), overlay("nvidia.com/gpu")],
        "part of a GPU",
    ),
    "unknown resource": ([G5, HUGE_PAGES], [G5, HUGE_PAGES, overlay("hugepages-2Mi")], "counts no hugepages-2Mi"),
    "DaemonSet of other nodes": (
        [MIXED, ON_DEMAND, SPOT_AGENT],
        [karpenter(SMALL, capacity_type("on-demand")), ON_DEMAND, SPOT_AGENT],
        "keeps room for DaemonSet shop/agent",
    ),
    "label tag": ([self_managed(), BATCH], [self_managed(f"tags: {{{TAG}label/role: batch}}"), BATCH], "label/role"),
    "propagated tags": ([self_managed(), BATCH], [self_managed("propagateASGTags: true"), BATCH], "label/role"),
    "managed group": (
        [self_managed(), BATCH],
        [self_managed().replace("nodeGroups", "managedNodeGroups"), BATCH],
        "self-managed",
    ),
    "resource tag": (
        [self_managed(), SCRATCH],
        [self_managed(f"tags: {{{TAG}resources/ephemeral-storage: 70Gi}}"), SCRATCH],
        "resources/ephemeral-storage",
    ),
    "first type": (
        [eksctl("name: a, minSize: 1, maxSize: 5, instanceTypes: [m5.large, m5.4xlarge]"), LARGE],
        [eksctl("name: a, minSize: 1, maxSize: 5, instanceTypes: [m5.4xlarge, m5.large]"), LARGE],
        "first type, m5.large",
    ),
}


@pytest.mark.parametrize(("broken", "mended", "reason"), LIMITS.values(), ids=LIMITS)
def test_check_and_simulate_agree_on_what_is_launched(broken, mended, reason):
    result = one(RULE, *broken, config=COMPLETE)
    assert str(result.severity) == "warning"
    assert reason in result.finding.message
    run = simulate(documents(*broken))
    assert run.counts("web") == (0, 1, 0)
    assert reason in run.why("web")
    assert not found(RULE, *mended)
    assert simulate(documents(*mended)).counts("web") == (1, 0, 0)


def test_a_node_that_is_there_needs_no_launch():
    assert not found(RULE, G5, NEEDS_GPU_LABEL, node("gpu-1", "nvidia.com/gpu.present: 'true'"))
    assert not found(RULE, G5, workload("web", "nodeSelector: {kubernetes.io/hostname: ip-10-0-0-1}"))


def test_one_launchable_term_is_enough():
    either = required(term("nvidia.com/gpu.present", "Exists"), term("karpenter.k8s.aws/instance-gpu-count", "Exists"))
    assert not found(RULE, G5, workload("web", either))


class TestSpreadOverAnotherPoolsZones:
    OWN = karpenter(SMALL, term(ZONE, values="a"), name="own")
    WIDE = karpenter(SMALL, term(ZONE, values="a, b, c"), name="wide")

    @staticmethod
    def web(selector=""):
        pod = f"nodeSelector: {{karpenter.sh/nodepool: own, {selector}}}\n{apart('web')}{spread('web', ZONE)}"
        return workload("web", pod, spec="replicas: 3")

    def test_they_stay_empty(self):
        says(one(RULE, self.OWN, self.WIDE, self.web()), "warning", "maxSkew", "only 1 of the 3", "b and c")
        assert simulate(documents(self.OWN, self.WIDE, self.web())).counts("web") == (1, 2, 0)

    def test_the_pods_own_zone_requirement_leaves_them_out(self):
        assert not found(RULE, self.OWN, self.WIDE, self.web(f"{ZONE}: a"))
        assert not found(RULE, self.OWN, self.web())


class TestMaxNodesTotal:
    ONE_GROUP = eksctl("name: a, minSize: 1, maxSize: 20")
    TWO_GROUPS = ONE_GROUP + "  - {name: b, minSize: 1, maxSize: 20}\n"
    WEB = workload("web", apart("web"), spec="replicas: 5")

    def test_it_bounds_each_pool(self):
        result = one("replicas-exceed-capacity", self.ONE_GROUP, cluster_autoscaler("--max-nodes-total=3"), self.WEB)
        says(result, "error", "replicas", "Only 3 of 5")
        assert any("--max-nodes-total=3" in text for text in related(result))

    def test_it_bounds_their_sum(self):
        objects = self.TWO_GROUPS, cluster_autoscaler("--max-nodes-total", "3"), self.WEB
        says(one(RULE, *objects), "warning", "replicas", "only 3 of the 5", "3 nodes")
        assert simulate(documents(*objects)).counts("web") == (3, 2, 0)

    @pytest.mark.parametrize("total", [0, 5])
    def test_none_or_enough(self, total):
        assert not found(RULE, self.TWO_GROUPS, cluster_autoscaler(f"--max-nodes-total={total}"), self.WEB)


class TestMaximumInEachZone:
    WEB = workload("web", f"nodeSelector: {{{ZONE}: us-central1-a}}\n{apart('web')}", spec="replicas: 3")

    @staticmethod
    def pool(autoscaling):
        spec = f"spec: {{nodeLocations: [us-central1-a, us-central1-b], autoscaling: {{{autoscaling}}}}}"
        return manifest("container.cnrm.cloud.google.com/v1beta1", "ContainerNodePool", "general", spec)

    def test_a_zone_cannot_borrow(self):
        result = one("replicas-exceed-capacity", self.pool("maxNodeCount: 2"), self.WEB, config="inventory: complete")
        says(result, "error", "replicas", "Only 2")
        assert simulate(documents(self.pool("maxNodeCount: 2"), self.WEB)).counts("web") == (2, 1, 0)

    def test_a_total_is_for_the_zones_that_are_left(self):
        objects = self.pool("totalMaxNodeCount: 4"), self.WEB
        assert simulate(documents(*objects), "--lose-zone", "us-central1-b").counts("web") == (3, 0, 0)


def test_an_auto_scaling_group_of_fixed_size_replaces_its_nodes():
    spec = "spec: {machineType: m5.large, minSize: 2, maxSize: 2, zones: [a, b]}"
    objects = (
        manifest("kops.k8s.io/v1alpha2", "InstanceGroup", "nodes", spec),
        workload("web", apart("web"), spec="replicas: 2"),
    )
    assert simulate(documents(*objects), "--lose-zone", "a").counts("web") == (2, 0, 0)


def test_karpenters_memory_limit_counts_what_it_expects_of_a_node():
    pool = node_pool("general", spec="limits: {memory: 30Gi}", requirements=SMALL)
    web = workload("web", apart("web"), spec="replicas: 5")
    says(one("replicas-exceed-capacity", pool, web, config=COMPLETE), "error", "replicas", "Only 4 of 5")
    assert simulate(documents(pool, web)).counts("web") == (4, 1, 0)


def test_a_pool_that_demands_another_os_than_its_image_takes_no_pod():
    node_class = manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "default", "spec: {amiFamily: AL2023}", None)
    pool = karpenter(term("kubernetes.io/os", values="windows"))
    result = one("unsatisfiable-affinity", pool, node_class, workload("web"), config=COMPLETE)
    says(result, "error", "name", "no known machine type")


def test_mixed_architectures_in_one_group():
    rule = "wrong-image-architecture"
    says(one(rule, eksctl("name: a, instanceTypes: [m7i.large, m7g.large]")), "warning", "instanceTypes", "m7g.large")
    assert not found(rule, eksctl("name: a, instanceTypes: [m7g.large, c7g.large]"))


def test_an_entry_that_amends_no_pool():
    result = one("misnamed-pool-entry", G5, config="pools: [{amends: genral, zones: [a]}]")
    says(result, "warning", "amends", "did you mean general?")
