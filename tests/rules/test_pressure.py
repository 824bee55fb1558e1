"""Rules on eviction and preemption, and what `explain` says of them."""

import pytest

from podfit.report.explain import explain_workload
from podfit_rules.helpers.examples import apart, budget, documents, node, node_pool, priority_class, workload
from tests.rules.support import (
    TAINTED,
    autoscaler,
    evidence,
    found,
    limit_range,
    nodes,
    one,
    pools,
    related,
    requests,
    says,
)
from tests.support.analysis import graph_of

HIGH = priority_class("high", 1000)
GUARD = budget("web", "maxUnavailable: 1")


def of_class(name):
    return f"priorityClassName: {name}\n"


class TestEvictedFirst:
    RULE = "evicted-first"

    @pytest.mark.parametrize(
        ("objects", "mark"),
        [
            ((HIGH, workload("web", of_class("high"), requests("cpu: 1"))), "the priority class high"),
            ((GUARD, workload("web", "", requests("memory: 0"))), "PodDisruptionBudget"),
            ((GUARD, workload("web", of_class("defined-elsewhere"), requests("cpu: 1"))), "PodDisruptionBudget"),
        ],
    )
    def test_important_and_unprotected(self, objects, mark):
        says(one(self.RULE, *objects), "warning", "resources", "requests no memory", mark)

    @pytest.mark.parametrize(
        "objects",
        [
            (workload("web"),),
            (GUARD, workload("web", of_class("system-cluster-critical"))),
            (GUARD, workload("web", "", "resources: {limits: {memory: 1Gi}}")),
            (GUARD, workload("web"), limit_range("defaultRequest: {memory: 64Mi}")),
            (HIGH + "globalDefault: true", priority_class("low", 10), workload("web", of_class("low"))),
        ],
    )
    def test_what_passes(self, objects):
        assert not found(self.RULE, *objects)


class TestMemoryOvercommit:
    RULE = "memory-overcommit"
    LIMIT = "resources: {requests: {memory: 1Gi}, limits: {memory: 10Gi}}"

    @pytest.mark.parametrize(
        ("machines", "pod", "count"),
        [(1, "", 1), (2, "", 0), (2, apart("web", "podAffinity"), 1), (2, "nodeName: node-1", 1)],
    )
    def test_replicas_that_must_share_a_node(self, machines, pod, count):
        results = found(self.RULE, *nodes(machines), workload("web", pod, self.LIMIT, "replicas: 2"))
        assert len(results) == count
        for result in results:
            says(result, "note", "10Gi", "2 replicas", "20Gi", "16Gi")

    def test_an_unknown_size_passes(self):
        assert not found(self.RULE, workload("web", "", self.LIMIT), config=pools("name: general"))


class TestPreemptionRisk:
    RULE = "preemption-risk"
    CROWD = (workload("burst", of_class("high"), requests("cpu: 1")), autoscaler("burst", 1, 4))
    WEB = workload("web", "", requests("cpu: 500m"), "replicas: 2")

    def test_crowded_out(self):
        result = says(
            one(self.RULE, node("a"), HIGH, *self.CROWD, self.WEB, GUARD), "warning", "web", "shop/burst can preempt"
        )
        assert (related(result), evidence(result)) == (
            ["maxReplicas: 4"],
            "cpu: 4 of higher priority + 1 its own, of 4 on node a",
        )

    def test_what_passes(self):
        assert not found(self.RULE, node("a"), HIGH, *self.CROWD, self.WEB)
        assert not found(self.RULE, *nodes(2), HIGH, *self.CROWD, self.WEB, GUARD)
        assert not found(self.RULE, node("a"), HIGH + "preemptionPolicy: Never", *self.CROWD, self.WEB, GUARD)

    @pytest.mark.parametrize(("ceiling", "count"), [(2, 0), (3, 0), (4, 1), (9, 1)])
    def test_what_whole_pods_leave_is_too_small(self, ceiling, count):
        crowd = (workload("burst", of_class("high"), requests("cpu: 1600m")), autoscaler("burst", 1, ceiling))
        results = found(self.RULE, *nodes(2), HIGH, *crowd, workload("web", "", requests("cpu: 1")), GUARD)
        assert [evidence(result).endswith("holds 0 pods of 1") for result in results] == [True] * count

    def test_one_resource_keeps_it_off_one_node_and_another_off_the_other(self):
        hosts = (node("a", "role: burst"), node("b", memory="4Gi"))
        pinned = of_class("high") + "nodeSelector: {role: burst}"
        crowd = (workload("burst", pinned, requests("cpu: 1")), autoscaler("burst", 1, 4))
        web = workload("web", "", requests("cpu: 100m, memory: 3Gi"), "replicas: 2")
        assert evidence(one(self.RULE, *hosts, HIGH, *crowd, web, GUARD)).endswith("holds 1 pod of 2")

    def test_an_oversubscribed_pool_is_its_cause(self):
        assert one(self.RULE, node("a"), HIGH, self.CROWD[0], autoscaler("burst", 4, 4), self.WEB, GUARD).caused_by

    def test_two_defaults(self):
        defaults = (priority_class(name, 1) + "globalDefault: true" for name in ("a", "b"))
        says(one(self.RULE, *defaults), "warning", "globalDefault", "both the global default")


class TestIneffectivePlaceholder:
    RULE = "ineffective-placeholder"

    @staticmethod
    def holder(priority, pod="", container=None):
        text = workload(
            "overprovisioning", of_class("holder") + pod, requests("cpu: 1") if container is None else container
        )
        return priority_class("holder", priority), text.replace("overprovisioning:1", "registry.k8s.io/pause:3.10")

    @pytest.mark.parametrize(
        ("priority", "words"), [(0, "no neighbour"), (-11, "cutoff of -10"), (-10, None), (-1, None)]
    )
    def test_its_priority(self, priority, words):
        dns = workload("dns", of_class("system-cluster-critical"))
        results = found(self.RULE, node("a"), *self.holder(priority), workload("web"), dns)
        assert len(results) == bool(words)
        for result in results:
            assert related(says(result, "warning", "priorityClassName", words)) == [f"value: {priority}"]

    @pytest.mark.parametrize(("cutoff", "priority", "count"), [(-100, -50, 0), (0, -1, 1)])
    def test_the_autoscalers_flag(self, cutoff, priority, count):
        scaler = workload(
            "cluster-autoscaler", "", f"command: [./cluster-autoscaler, --expendable-pods-priority-cutoff={cutoff}]"
        )
        assert len(found(self.RULE, node("a"), *self.holder(priority), scaler)) == count

    def test_karpenter_has_no_cutoff(self):
        assert not found(self.RULE, node_pool("general"), *self.holder(-1000), workload("web"))

    def test_on_a_pool_of_its_own(self):
        apart_from_all = "nodeSelector: {tier: batch}\ntolerations: [{operator: Exists}]"
        result = one(
            self.RULE, node("a"), node("b", "tier: batch", TAINTED), *self.holder(-1, apart_from_all), workload("web")
        )
        says(result, "warning", "", "no other workload can land on node b")

    def test_it_requests_nothing(self):
        says(
            one(self.RULE, node("a"), *self.holder(-1, container=""), workload("web")),
            "warning",
            "",
            "requests nothing",
        )


class TestExplain:
    OBJECTS = documents(
        node("a"),
        node("far", "tier: far", TAINTED),
        HIGH,
        priority_class("polite", 500) + "preemptionPolicy: Never",
        workload("naked"),
        workload("vip", of_class("high")),
        workload("burst", "", requests("memory: 1Gi")),
        workload("solid", of_class("polite"), "resources: {limits: {cpu: 1, memory: 1Gi}}"),
        workload("dns", of_class("system-cluster-critical")),
        workload("vague", of_class("elsewhere"), requests("memory: '${MEMORY}'")),
        workload("away", "nodeSelector: {tier: far}\ntolerations: [{operator: Exists}]"),
    )

    @pytest.mark.parametrize(
        ("name", "lines"),
        [
            (
                "naked",
                ["QoS class BestEffort", "requests no memory", "0 workloads before it and 4 after", "can preempt none"],
            ),
            (
                "burst",
                [
                    "QoS class Burstable",
                    "1 workload before it and 3 after",
                    "preempted by Deployment shop/dns and Deployment shop/vip",
                ],
            ),
            (
                "vip",
                [
                    "priority 1000 (high)",
                    "2 workloads before it",
                    "can preempt Deployment shop/burst, Deployment shop/naked and Deployment shop/solid",
                ],
            ),
            (
                "solid",
                [
                    "QoS class Guaranteed",
                    "3 workloads before it and 1 after",
                    "can preempt none: preemptionPolicy is Never",
                ],
            ),
            ("dns", ["system-critical", "preempted by none"]),
            ("vague", ["QoS class unknown", "priority unknown", "can preempt unknown", "preempted by unknown"]),
            ("away", ["preempted by none"]),
        ],
    )
    def test_class_order_and_preemption(self, name, lines):
        graph = graph_of(self.OBJECTS)
        (item,) = (item for item in graph.workloads if item.meta.name == name)
        text = " ".join(explain_workload(graph, item, False).split())
        assert [line for line in lines if line not in text] == []
