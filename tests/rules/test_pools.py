"""Rules on how pools are defined and used, and on where pods spill to."""

import pytest

from podfit_rules.helpers.examples import annotated, apart, capacity_type, node, node_pool, workload
from tests.rules.support import (
    MOUNTS,
    TAINTED,
    ZONE,
    claim,
    daemon,
    eksctl,
    found,
    job,
    manifest,
    namespace,
    nodes,
    one,
    pools,
    related,
    required,
    says,
    term,
)
from tests.support.analysis import pointed_at

MIXED = node_pool("general", requirements=capacity_type("spot, on-demand"))
GPU = "resources: {limits: {nvidia.com/gpu: 1}}"


class TestNodeDrift:
    RULE = "node-drift"
    GROUP = eksctl("name: general, instanceType: m6i.xlarge, maxSize: 3, labels: {tier: web}")
    MEMBER = "eks.amazonaws.com/nodegroup: general"

    @pytest.mark.parametrize(
        ("labels", "spec", "at", "words"),
        [
            ("tier: web", TAINTED, "dedicated", "does not define"),
            ("", "", "labels", "lacks the label tier=web"),
            ("tier: db", "", "tier: db", "it has tier=db"),
        ],
    )
    def test_drift(self, labels, spec, at, words):
        says(one(self.RULE, self.GROUP, node("a", f"{self.MEMBER}, {labels}", spec)), "warning", at, words)

    @pytest.mark.parametrize(
        "spec",
        [
            "unschedulable: true",
            *(
                f"taints: [{{key: {key}, effect: NoSchedule}}]"
                for key in ("node.kubernetes.io/not-ready", "ToBeDeletedByClusterAutoscaler")
            ),
        ],
    )
    def test_what_passes_is_no_drift(self, spec):
        assert not found(self.RULE, self.GROUP, node("a", f"{self.MEMBER}, tier: web", spec))


@pytest.mark.parametrize(("key", "count"), [("ebs.csi.aws.com/agent-not-ready", 1), ("dedicated", 0)])
def test_misplaced_startup_taint(key, count):
    results = found("misplaced-startup-taint", node_pool("general", f"taints: [{{key: {key}, effect: NoExecute}}]"))
    assert [key in pointed_at(result.place) for result in results] == [True] * count


def test_undocumented_taint():
    rule, pool = "undocumented-taint", node_pool("batch", TAINTED)
    assert not found(rule, pool)
    says(one(rule, pool, config=f"rules: {{{rule}: warning}}"), "warning", "dedicated", "no stated purpose")
    assert not found(rule, pool, config=f"rules: {{{rule}: warning}}\ntaintPurposes: {{dedicated: reports}}")


def test_unguarded_pool():
    rule, pinned = "unguarded-pool", workload("checkout", "nodeSelector: {kubernetes.io/os: linux, tier: pay}")
    machines = node("other"), *nodes(3, "kubernetes.io/os: linux, tier: pay")
    result = says(one(rule, *machines, pinned, workload("reports")), "note", "node-1", "shop/checkout", "shop/reports")
    assert related(result)[0] == "tier: pay"
    assert not found(rule, *machines, pinned, daemon("agent"))
    assert not found(rule, *machines[1:], pinned, workload("reports"))


def test_unreachable_pool():
    rule, config = "unreachable-pool", pools("name: general", 'name: idle, min: 2, taints: ["a=b:NoSchedule"]')
    everywhere = "tolerations: [{operator: Exists}]"
    says(one(rule, workload("web"), daemon("agent", everywhere), config=config), "note", "idle", "2 nodes")
    assert not found(rule, workload("web"), job("report", everywhere), config=config)


class TestUnapprovedSpot:
    RULE = "unapproved-spot"

    @pytest.mark.parametrize(
        ("user", "why"),
        [
            (workload("web"), "one replica"),
            (workload("db", spec="replicas: 3", kind="StatefulSet"), "stateful"),
            (workload("web", "tolerations: [{key: spotlight, operator: Exists}]"), "one replica"),
        ],
    )
    def test_a_fragile_workload(self, user, why):
        says(one(self.RULE, MIXED, user), "note", "name", "pool general", why)

    @pytest.mark.parametrize(
        "user",
        [
            workload("web", spec="replicas: 2"),
            workload("web", "nodeSelector: {karpenter.sh/capacity-type: spot}"),
            workload("web", required(term("karpenter.sh/capacity-type", "NotIn", "spot"))),
            annotated(workload("web"), "podfit/spot: allowed"),
            annotated(workload("web"), "podfit/spot: '${SPOT}'").replace("spec:\n", "spec:\n  replicas: 2\n", 1),
            job("report"),
        ],
    )
    def test_what_passes(self, user):
        assert not found(self.RULE, MIXED, user)

    def test_forbidden_on_the_namespace_beats_allowed(self):
        web = annotated(workload("web", spec="replicas: 9"), "podfit/spot: allowed")
        result = says(one(self.RULE, MIXED, namespace("podfit/spot: forbidden"), web), "error", "web", "forbidden")
        mended = workload("web", required(result.finding.advice.rpartition("\n- ")[2]))
        assert not found(self.RULE, MIXED, namespace("podfit/spot: forbidden"), mended)

    def test_a_spot_node_group(self):
        group = eksctl("name: cheap, instanceType: m6i.large, spot: true")
        says(one(self.RULE, group, annotated(workload("web"), "podfit/spot: forbidden")), "error", "web", "pool cheap")

    def test_a_misspelt_wish(self):
        says(one(self.RULE, eksctl("name: a"), annotated(workload("web"), "podfit/spot: never")), "warning", "never")


class TestUnapprovedSpread:
    RULE = "unapproved-spread"
    ZONES = pools("name: general, zones: [a, b]")

    @staticmethod
    def staying(pod="", scope="zone"):
        return annotated(workload("web", pod, spec="replicas: 2"), f"podfit/stay-within: {scope}")

    def test_zones_and_regions(self):
        says(one(self.RULE, self.staying(), config=self.ZONES), "error", "stay-within", "a and b")
        says(
            one(self.RULE, namespace("podfit/stay-within: zone"), workload("web"), config=self.ZONES),
            "error",
            "stay-within",
        )
        regions = [node(name, f"topology.kubernetes.io/region: {name}") for name in ("east", "west")]
        says(one(self.RULE, *regions, self.staying(scope="region")), "error", "region", "east and west")
        assert not found(self.RULE, self.staying(scope="region"), config=self.ZONES)

    @pytest.mark.parametrize(
        "pod", [f"nodeSelector: {{{ZONE}: a}}", apart("web", "podAffinity", ZONE), apart("db", "podAffinity", ZONE)]
    )
    def test_what_holds_it_to_one(self, pod):
        assert not found(
            self.RULE, self.staying(pod), workload("db", f"nodeSelector: {{{ZONE}: b}}"), config=self.ZONES
        )

    def test_what_is_not_proven(self):
        says(one(self.RULE, node_pool("general"), self.staying()), "warning", "zone", "nothing holds it")
        says(one(self.RULE, self.staying(MOUNTS), claim(), config=self.ZONES), "warning", "zone")
        says(one(self.RULE, self.staying(scope="rack"), config=self.ZONES), "warning", "rack", "neither")


class TestNoSpillPath:
    RULE = "no-spill-path"

    @staticmethod
    def pool(types, zones):
        return node_pool(
            "gpu",
            requirements=", ".join(
                (
                    capacity_type("on-demand"),
                    term("node.kubernetes.io/instance-type", "In", types),
                    term(ZONE, "In", zones),
                )
            ),
        )

    @pytest.mark.parametrize(("container", "severity"), [("", "note"), (GPU, "warning")])
    def test_one_type_in_one_zone(self, container, severity):
        says(
            one(self.RULE, self.pool("g5.xlarge", "a"), workload("web", "", container)),
            severity,
            "web",
            "g5.xlarge in a",
        )

    def test_the_pods_own_selector_narrows(self):
        web = workload("web", "nodeSelector: {karpenter.sh/capacity-type: spot}")
        says(one(self.RULE, MIXED, web), "note", "capacity-type", "only spot")

    def test_what_passes(self):
        assert not found(self.RULE, self.pool("g5.xlarge", "a, b"), workload("web", "", GPU))
        assert not found(self.RULE, self.pool("g5.xlarge, g6.xlarge", "a"), workload("web", "", GPU))
        assert not found(
            self.RULE, node_pool("cheap", requirements=capacity_type("spot")), job("report"), daemon("agent")
        )


class TestInvertedSpillOrder:
    RULE = "inverted-spill-order"
    POOLS = (
        node_pool("steady", spec="weight: 50", requirements=capacity_type("on-demand")),
        node_pool("cheap", requirements=capacity_type("spot")),
    )

    def test_weights(self):
        says(
            one(self.RULE, *self.POOLS, workload("web")), "note", "weight: 50", "steady (on-demand) before cheap (spot)"
        )
        assert not found(
            self.RULE, *self.POOLS, workload("web", "nodeSelector: {karpenter.sh/capacity-type: on-demand}")
        )
        assert not found(self.RULE, *self.POOLS, annotated(workload("web"), "podfit/spot: forbidden"))

    @pytest.mark.parametrize(("rank", "count"), [(5, 1), (50, 0)])
    def test_the_priority_expander(self, rank, count):
        groups = (
            eksctl("name: steady, minSize: 0, maxSize: 5") + "  - {name: cheap, spot: true, minSize: 0, maxSize: 5}\n"
        )
        body = f"data:\n  priorities: |\n    10: ['.*steady.*']\n    {rank}: ['.*cheap.*']"
        expander = manifest("v1", "ConfigMap", "cluster-autoscaler-priority-expander", body, "kube-system")
        assert len(found(self.RULE, groups, expander, workload("web"))) == count

    @pytest.mark.parametrize(("order", "count"), [(("false", "true"), 1), (("true", "false"), 0)])
    def test_a_compute_class(self, order, count):
        steps = ", ".join(f"{{machineFamily: n2, spot: {spot}}}" for spot in order)
        body = f"spec: {{priorities: [{steps}], nodePoolAutoCreation: {{enabled: true}}}}"
        web = workload("web", "nodeSelector: {cloud.google.com/compute-class: cheap}")
        assert len(found(self.RULE, manifest("cloud.google.com/v1", "ComputeClass", "cheap", body, ""), web)) == count
