"""Rules on room."""

import pytest

from podfit_rules.helpers.examples import LIMITS, apart, node, node_pool, workload
from tests.rules.support import (
    PARTIAL,
    TAINTED,
    ZONE,
    autoscaler,
    daemon,
    eksctl,
    evidence,
    found,
    job,
    limit_range,
    nodes,
    one,
    pools,
    preferred,
    related,
    requests,
    required,
    says,
    spread,
    term,
)


class TestRequestsExceedAllocatable:
    RULE = "requests-exceed-allocatable"

    @pytest.mark.parametrize(
        ("container", "at", "words"),
        [
            (requests('cpu: "5"'), "cpu", "requests 5 cpu"),
            ("resources: {limits: {memory: 17Gi}}", "memory: 17Gi", "17Gi of memory"),
            (requests('cpu: "5", memory: 17Gi'), "cpu", "4 cpu and 16Gi of memory free"),
            ("resources: {limits: {nvidia.com/gpu: 1}}", "nvidia.com/gpu", "1 nvidia.com/gpu"),
            ("resources: {limits: {cpu: 1, hugepages-2Mi: 64Mi}}", "hugepages-2Mi", "64Mi of hugepages-2Mi"),
        ],
    )
    def test_each_resource(self, container, at, words):
        says(one(self.RULE, node("a"), workload("web", container=container)), "error", at, words)

    def test_ephemeral_storage_and_pod_slots(self):
        small = node("a").replace('pods: "110"', 'pods: "1", ephemeral-storage: 1Gi')
        says(one(self.RULE, small, workload("web", "", requests("ephemeral-storage: 2Gi"))), "error", "2Gi")
        result = says(one(self.RULE, small, daemon("agent"), workload("web")), "error", "", "1 pod slot")
        assert "a free pod slot" in result.finding.advice

    def test_daemonsets_count_and_identical_nodes_show_once(self):
        result = one(
            self.RULE, *nodes(3), daemon("agent", "", requests('cpu: "1"')), workload("web", "", requests("cpu: 3500m"))
        )
        assert "4 allocatable - 1 DaemonSets (agent) = 3 free, 3500m requested" in evidence(result)
        assert len(result.related) == 1

    @pytest.mark.parametrize(("memory", "severity"), [("7500Mi", "warning"), ("64Gi", "error")])
    def test_an_estimate_lowers_only_what_the_machine_could_hold(self, memory, severity):
        group = eksctl("name: general, instanceType: m6i.large, maxSize: 3")
        result = says(one(self.RULE, group, workload("web", "", requests(f"memory: {memory}"))), severity, memory)
        assert "8Gi capacity - " in evidence(result)

    def test_a_tainted_pool_that_would_hold_it_is_shown(self):
        result = one(
            self.RULE, node("a"), node("big", "", TAINTED, cpu="64"), workload("web", "", requests('cpu: "8"'))
        )
        assert "node big: the pod does not tolerate" in evidence(result)

    @pytest.mark.parametrize(("cpu", "spec"), [('"4"', ""), ("'${CPU}'", ""), ('"9"', "replicas: 0")])
    def test_what_passes(self, cpu, spec):
        assert not found(self.RULE, node("a"), workload("web", "", requests(f"cpu: {cpu}"), spec))


class TestReplicasExceedCapacity:
    RULE = "replicas-exceed-capacity"
    THREE = "replicas: 3"

    @pytest.mark.parametrize(
        ("pod", "container", "cause"),
        [
            (apart("web"), "", "anti-affinity"),
            ("", "ports: [{containerPort: 80, hostPort: 80}]", "host port 80/TCP"),
            ("", requests('cpu: "3"'), "a lack of room on node node-1 and node node-2"),
        ],
    )
    def test_it_names_what_binds(self, pod, container, cause):
        says(
            one(self.RULE, *nodes(2), workload("web", pod, container, self.THREE)),
            "error",
            self.THREE,
            "Only 2 of 3",
            cause,
        )

    def test_a_spread_counts_a_tainted_zone(self):
        machines = node("a", f"{ZONE}: a"), node("b", f"{ZONE}: b", TAINTED)
        result = one(self.RULE, *machines, workload("web", spread("web", ZONE), spec=self.THREE))
        says(result, "error", self.THREE, "Only 1 of 3", "topology spread", "node b has the taint")

    @pytest.mark.parametrize(
        ("spec", "loss", "advice"),
        [
            (TAINTED, "has the taint", "Remove the taint, tolerate it, add nodes"),
            ("unschedulable: true", "is cordoned", "Uncordon the node, add nodes"),
        ],
    )
    def test_the_advice_suits_the_lost_node(self, spec, loss, advice):
        result = one(self.RULE, *nodes(2), node("lost", "", spec), workload("web", apart("web"), spec=self.THREE))
        assert says(result, "error", self.THREE, f"node lost {loss}").finding.advice.startswith(advice)

    def test_a_pools_size(self):
        config = pools("name: general, max: 2, allocatable: {cpu: 4}")
        result = one(self.RULE, workload("web", "", requests('cpu: "3"'), self.THREE), config=config)
        assert related(says(result, "error", self.THREE, "whose maximum is 2 nodes")) == ["max: 2"]

    @pytest.mark.parametrize(
        ("pod", "severity"), [("nodeSelector: {karpenter.sh/nodepool: general}", "error"), ("", "warning")]
    )
    def test_karpenters_limits(self, pod, severity):
        result = one(
            self.RULE,
            node_pool("general", spec="limits: {cpu: 8}"),
            workload("web", pod, requests('cpu: "3"'), self.THREE),
        )
        says(result, severity, self.THREE, "the limits of pool general (cpu 8)")

    @pytest.mark.parametrize(("least", "severity", "at"), [(3, "error", "minReplicas"), (2, "warning", "maxReplicas")])
    def test_an_autoscalers_bounds_replace_replicas(self, least, severity, at):
        says(
            one(self.RULE, *nodes(2), workload("web", apart("web"), spec="replicas: 0"), autoscaler("web", least, 5)),
            severity,
            at,
        )

    def test_every_node_is_cordoned(self):
        cordoned = node("a", "", "unschedulable: true")
        says(one(self.RULE, cordoned, workload("web")), "error", "web", "No pod", "cordoned")
        assert not found(
            self.RULE, cordoned, workload("web", "nodeName: a"), daemon("agent"), workload("off", spec="replicas: 0")
        )

    def test_a_jobs_pods_wait_their_turn(self):
        says(
            one(self.RULE, node("a"), job("report", "", requests('cpu: "3"'), "parallelism: 4")),
            "warning",
            "parallelism",
        )

    def test_a_daemonset_on_a_pool_of_no_nodes(self):
        assert str(one(self.RULE, daemon("agent"), config=pools("name: off-season, max: 0")).severity) == "note"


class TestPoolOversubscribed:
    RULE = "pool-oversubscribed"
    PINNED = "nodeSelector: {tier: web}"

    @staticmethod
    def taking(name, amounts='cpu: "3"', pod="", **more):
        return workload(name, pod, requests(amounts), **more)

    def test_it_names_only_the_minimum_cut(self):
        machines = node("a", "tier: web"), node("b", cpu="64")
        apps = self.taking("web", pod=self.PINNED), self.taking("api", 'cpu: "2"', self.PINNED), self.taking("free")
        result = says(
            one(self.RULE, *machines, *apps),
            "error",
            'cpu: "3"',
            "shop/web and Deployment shop/api need 5 cpu",
            "node a can hold 4",
        )
        assert "shop/free" not in result.finding.message + evidence(result)

    def test_two_resources_are_one_finding(self):
        result = one(self.RULE, node("a"), *(self.taking(name, 'cpu: "3", memory: 9Gi') for name in ("web", "api")))
        assert "also short of memory: 18Gi needed, 16Gi to be had" in evidence(result)

    def test_the_proven_resource_leads(self):
        group = eksctl("name: general, instanceType: m6i.large, minSize: 1, maxSize: 1")
        result = one(self.RULE, group, *(self.taking(name, "cpu: 980m, memory: 5Gi") for name in ("web", "api")))
        says(result, "error", "memory", "10Gi of memory")
        says(one(self.RULE, group, *(self.taking(name, "cpu: 980m") for name in ("web", "api"))), "warning", "cpu")

    def test_a_workload_in_doubt_does_not_lower_what_others_prove(self):
        pinned = [self.taking(name, pod=self.PINNED) for name in ("web", "api")]
        says(
            one(self.RULE, node("a", "tier: web"), *pinned, self.taking("free"), config=PARTIAL),
            "error",
            "cpu",
            "6 cpu",
        )
        says(one(self.RULE, node("a", "tier: web"), pinned[0], self.taking("free"), config=PARTIAL), "warning", "cpu")

    def test_daemonsets_floors_and_limits_count(self):
        pair = self.taking("web", 'cpu: "2"'), self.taking("api", 'cpu: "1"')
        assert not found(self.RULE, node("a"), *pair)
        assert one(self.RULE, node("a"), *pair, daemon("agent", "", requests("cpu: 1500m")))
        assert one(self.RULE, node("a"), *pair, autoscaler("api", 3, 4))
        limited = node_pool("general", spec="limits: {cpu: 8}")
        assert one(self.RULE, limited, *(self.taking(name) for name in "abc"))

    def test_what_does_not_contend(self):
        web = self.taking("web")
        assert not found(self.RULE, node("a"), web, job("report", "", requests('cpu: "3"')))
        assert not found(self.RULE, node("a"), web, self.taking("api", spec="replicas: 0"))
        assert not found(self.RULE, node("a"), web, self.taking("api", 'cpu: "9"'))
        assert not found(
            self.RULE, node("a"), web, self.taking("api"), config=pools("name: more, allocatable: {cpu: 4}")
        )


class TestPinnedWithoutLimits:
    RULE = "pinned-without-limits"
    PINNED = "nodeSelector: {tier: edge}"

    @pytest.mark.parametrize(
        ("pod", "words"),
        [
            (PINNED, "by tier=edge"),
            ("nodeName: node-1", "to the node node-1"),
            ("nodeSelector: {node.kubernetes.io/instance-type: m6i.large}", "instance-type"),
            (required(term("tier", "Exists")), "by tier Exists"),
        ],
    )
    def test_what_pins(self, pod, words):
        asked = f"rules: {{{self.RULE}: warning}}"
        says(one(self.RULE, workload("web", pod), config=asked), "warning", "name: web", "no memory limit", words)

    @pytest.mark.parametrize(("count", "level"), [(0, "note"), (2, "warning"), (3, "note")])
    def test_it_warns_of_a_pod_with_nowhere_else_to_go(self, count, level):
        nodes = [node(f"n{number}", "tier: edge") for number in range(count)]
        assert str(one(self.RULE, *nodes, workload("web", self.PINNED)).severity) == level
        assert str(one(self.RULE, *nodes, workload("web", "nodeName: n0")).severity) == "warning"

    @pytest.mark.parametrize(
        "pod",
        [
            "nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: arm64}",
            f"nodeSelector: {{{ZONE}: a, karpenter.sh/capacity-type: spot}}",
            preferred(term("tier", "Exists")),
            required(term("tier", "NotIn", "edge")),
            required(term("tier", "Exists"), term(ZONE, "Exists")),
        ],
    )
    def test_what_does_not_pin(self, pod):
        assert not found(self.RULE, workload("web", pod))

    def test_the_milder_cases(self):
        says(
            one(self.RULE, workload("web", self.PINNED, "resources: {limits: {memory: 1Gi}}")),
            "note",
            "resources",
            "no cpu limit",
        )
        says(one(self.RULE, workload("web", self.PINNED, spec="replicas: 0")), "note", "web", "no memory limit")
        assert not found(self.RULE, workload("web", self.PINNED).replace("web:1", "registry.k8s.io/pause:3.10"))

    def test_defaults_count_in_their_own_namespace(self):
        defaults = limit_range("default: {cpu: 1, memory: 1Gi}")
        assert not found(self.RULE, defaults, workload("web", self.PINNED))
        assert one(self.RULE, defaults, workload("web", self.PINNED, namespace="other"))

    def test_a_sidecar_counts_and_an_init_container_does_not(self):
        init = "\ninitContainers: [{name: setup, image: a}, {name: proxy, image: b, restartPolicy: Always}]"
        says(one(self.RULE, workload("web", "nodeName: a" + init, LIMITS)), "warning", "proxy", "Container proxy")
