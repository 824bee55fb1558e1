"""Rules on what happens to a pod before the scheduler sees it."""

import pytest

from podfit_rules.helpers.examples import node, priority_class, workload
from tests.rules.support import (
    RECREATE,
    TAINTED,
    claim,
    evidence,
    found,
    job,
    limit_range,
    manifest,
    namespace,
    one,
    quota,
    requests,
    says,
)

SELECTING = namespace("scheduler.alpha.kubernetes.io/node-selector: tier=shop")


class TestAdmissionRejectsPod:
    RULE = "admission-rejects-pod"
    ONE_CPU = requests('cpu: "1"')

    @pytest.mark.parametrize(
        ("entry", "container", "at", "words"),
        [
            ("max: {cpu: 1}", "resources: {limits: {cpu: 2}}", "cpu: 2", "the maximum is 1"),
            ("min: {memory: 64Mi}", requests("memory: 1Mi"), "memory: 1Mi", "the minimum is 64Mi"),
            ("default: {cpu: 500m}", ONE_CPU, "cpu", "above the default limit"),
            (
                "maxLimitRequestRatio: {cpu: 2}",
                "resources: {requests: {cpu: 1}, limits: {cpu: 3}}",
                "cpu: 3",
                "2 times",
            ),
        ],
    )
    def test_a_limit_range(self, entry, container, at, words):
        says(one(self.RULE, limit_range(entry), workload("web", "", container)), "error", at, "LimitRange", words)
        assert not found(self.RULE, limit_range(entry), workload("web", "", container, namespace="other"))

    def test_a_quota_sums_its_namespace_once(self):
        apps = [
            workload(name, "", requests('cpu: "1", memory: 1Gi'), f"replicas: {count}")
            for name, count in (("api", 2), ("web", 3))
        ]
        result = one(self.RULE, quota("cpu: 4, requests.memory: 4Gi"), *apps)
        says(result, "error", "replicas: 3", "cpu would come to 5, above its 4")
        assert "shop/api: 2 x 1 = 2" in evidence(result)
        assert "also, requests.memory would come to 5Gi" in evidence(result)

    @pytest.mark.parametrize(
        ("spec", "count"), [("", 1), (RECREATE, 0), ("strategy: {rollingUpdate: {maxUnavailable: 1}}", 0)]
    )
    def test_the_surge_pod(self, spec, count):
        results = found(self.RULE, quota("pods: 2"), workload("web", spec=f"replicas: 2\n{spec}"))
        assert len(results) == count
        for result in results:
            says(result, "error", "replicas", "surge pod", "pods would come to 3")

    def test_a_job_needs_room_for_one_pod(self):
        report, web = job("report", "", self.ONE_CPU, "parallelism: 9"), workload("web", "", self.ONE_CPU, RECREATE)
        assert not found(self.RULE, quota("cpu: 2"), report, web)
        says(one(self.RULE, quota("cpu: 1"), report, web), "error", "parallelism", "Job shop/report")

    def test_a_quota_makes_requests_compulsory(self):
        says(
            one(self.RULE, quota("limits.memory: 8Gi"), workload("web")),
            "error",
            "name: web",
            "does not state limits.memory",
        )
        assert not found(self.RULE, quota("limits.memory: 8Gi"), limit_range("default: {memory: 1Gi}"), workload("web"))

    @pytest.mark.parametrize(
        ("scope", "count"),
        [
            ("scopes: [BestEffort]", 0),
            ("scopes: [NotTerminating]", 1),
            ("scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}", 0),
        ],
    )
    def test_scopes(self, scope, count):
        assert len(found(self.RULE, quota("pods: 1", scope), workload("web", "", self.ONE_CPU, "replicas: 2"))) == count

    def test_the_namespaces_selector_and_whitelist(self):
        web = workload("web", "nodeSelector: {tier: batch}\ntolerations: [{key: gpu, operator: Exists}]")
        says(
            one(self.RULE, SELECTING, web, config="platform: aks"),
            "error",
            "tier: batch",
            "PodNodeSelector",
            "tier=shop",
        )
        assert not found(self.RULE, SELECTING, web, config="platform: eks")
        strict = namespace(
            """scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"key": "spot", "operator": "Exists"}]'"""
        )
        says(one(self.RULE, strict, web, config="platform: aks"), "error", "gpu", "whitelist")


@pytest.mark.parametrize(
    ("config", "severity"),
    [
        ("platform: eks", "error"),
        ("platform: gke", "error"),
        ("platform: aks\nadmission: {PodNodeSelector: false}", "error"),
        ("platform: generic", "warning"),
        ("", "warning"),
        ("platform: aks", None),
        ("platform: openshift", None),
        ("admission: {PodNodeSelector: true}", None),
    ],
)
def test_noop_node_selector_annotation(config, severity):
    objects = SELECTING, node("right", "tier: shop"), node("wrong"), node("shut", "", TAINTED), workload("web")
    results = found("noop-node-selector-annotation", *objects, config=config)
    assert len(results) == bool(severity)
    for result in results:
        assert says(result, severity, "tier=shop").finding.message.endswith("its pods can land on wrong")


class TestUnknownReference:
    RULE = "unknown-reference"

    @pytest.mark.parametrize(
        ("user", "defined"),
        [
            (workload("web", "priorityClassName: gvisor"), priority_class("high", 10)),
            (
                workload("web", "runtimeClassName: gvisor"),
                manifest("node.k8s.io/v1", "RuntimeClass", "kata", "handler: kata", ""),
            ),
            (
                claim(more="storageClassName: gvisor"),
                manifest("storage.k8s.io/v1", "StorageClass", "fast", "provisioner: a.io", ""),
            ),
        ],
        ids=["priority", "runtime", "storage"],
    )
    def test_others_of_its_kind_make_it_a_warning(self, user, defined):
        says(one(self.RULE, node("a"), user, defined), "warning", "ClassName: gvisor", "is not defined")
        says(one(self.RULE, node("a"), user), "note", "ClassName: gvisor")

    @pytest.mark.parametrize(
        ("user", "platform"),
        [
            (workload("web", "priorityClassName: system-node-critical"), "generic"),
            (workload("web", "priorityClassName: '${CLASS}'"), "generic"),
            (workload("web", "runtimeClassName: gvisor"), "gke"),
            (claim(more="storageClassName: gp2"), "eks"),
            (claim(more="storageClassName: ''"), "eks"),
        ],
    )
    def test_what_needs_no_definition(self, user, platform):
        assert not found(self.RULE, node("a"), user, config=f"platform: {platform}")
