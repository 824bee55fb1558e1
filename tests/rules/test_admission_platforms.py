"""Pods that Pod Security or a platform never admits. The control plane checks the standards in tests/conformance."""

import pytest

from podfit_rules.helpers.examples import documents, node, workload
from tests.rules.support import daemon, evidence, found, manifest, one, quota, related, says
from tests.support.analysis import results_of

RULE = "admission-rejects-pod"
PROBED = "readinessProbe: {tcpSocket: {port: 80, host: 10.0.0.1}}"
SYSCTL = "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}"


def enforcing(level, version=""):
    pinned = f"\n    pod-security.kubernetes.io/enforce-version: {version}" if version else ""
    labels = f"labels:\n    pod-security.kubernetes.io/enforce: {level}{pinned}"
    return f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  {labels}\n"


def severities(*objects, config=""):
    return [str(result.severity) for result in found(RULE, *objects, config=config)]


class TestPodSecurity:
    def test_it_shows_the_field_the_label_and_every_other_breach(self):
        result = one(RULE, enforcing("restricted"), workload("web", "hostPID: true"))
        says(result, "error", "hostPID", "enforces restricted", "the pod sets hostPID")
        assert "enforce" in related(result)[0]
        assert "lacks runAsNonRoot: true" in evidence(result)

    @pytest.mark.parametrize(
        ("pod", "container", "pinned", "cluster", "expected"),
        [
            ("", PROBED, "", "1.34", ["error"]),
            ("", PROBED, "", "1.33", []),
            ("", PROBED, "v1.33", "1.34", []),
            ("", PROBED, "v1.35", "1.33", []),
            ("", PROBED, "", "", ["warning"]),
            (SYSCTL, "", "", "1.31", ["error"]),
            (SYSCTL, "", "v1.31", "", ["error"]),
            (SYSCTL, "", "", "", []),
            ("hostPID: true", "", "", "1.22", []),
            ("hostPID: true", "", "'${VERSION}'", "", []),
            ("hostPID: ${SHARED}", "", "", "", []),
        ],
    )
    def test_the_version_decides(self, pod, container, pinned, cluster, expected):
        config = f'kubernetesVersion: "{cluster}"' if cluster else ""
        assert severities(enforcing("baseline", pinned), workload("web", pod, container), config=config) == expected

    def test_a_user_namespace_may_run_as_root_from_1_35(self):
        pod = "hostUsers: false\nsecurityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}"
        container = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
        objects = enforcing("restricted"), workload("web", pod, container)
        assert severities(*objects, config='kubernetesVersion: "1.34"') == ["error"]
        assert severities(*objects, config='kubernetesVersion: "1.35"') == []

    def test_openshift_fills_in_what_is_left_out(self):
        assert severities(enforcing("restricted"), workload("web"), config="platform: openshift") == []

    @pytest.mark.parametrize(("action", "expected"), [("mutate", "warning"), ("validate", "error")])
    def test_a_policy_may_mend_the_pod(self, action, expected):
        rules = f"spec: {{rules: [{{{action}: {{pattern: {{spec: {{securityContext: {{runAsNonRoot: true}}}}}}}}}}]}}"
        policy = manifest("kyverno.io/v1", "ClusterPolicy", "harden", rules, namespace="")
        assert severities(enforcing("restricted"), policy, workload("web")) == [expected]


class TestCriticalPriority:
    CRITICAL = workload("web", "priorityClassName: system-node-critical")

    def scoped(self, name):
        return quota("pods: 9", f"scopeSelector: {{matchExpressions: [{{scopeName: PriorityClass, {name}}}]}}")

    def test_gke_needs_a_quota_for_that_class(self):
        says(
            one(RULE, self.CRITICAL, config="platform: gke"), "warning", "priorityClassName", "no ResourceQuota in shop"
        )
        for other in (quota("pods: 9"), self.scoped("operator: In, values: [system-cluster-critical]")):
            assert severities(self.CRITICAL, other, config="platform: gke") == ["warning"]

    def test_where_it_is_allowed(self):
        assert not severities(self.CRITICAL, self.scoped("operator: Exists"), config="platform: gke")
        assert not severities(self.CRITICAL.replace("shop", "kube-system"), config="platform: gke")
        assert not severities(self.CRITICAL, config="platform: eks")


AUTOPILOT = 'resource "google_container_cluster" "main" {\n  name = "shop"\n  enable_autopilot = true\n}\n'
GPU = "resources: {limits: {nvidia.com/gpu: 1}}"


@pytest.mark.parametrize(
    ("pod", "container", "words"),
    [
        ("nodeSelector: {cloud.google.com/gke-nodepool: web}", "", "which is not allowed"),
        ("nodeSelector: {team: web}", "", "without a toleration"),
        ("nodeSelector: {team: web}\ntolerations: [{key: team, value: web}]", "", ""),
        ("nodeSelector: {cloud.google.com/gke-spot: 'true', kubernetes.io/arch: arm64}", "", ""),
        ("", GPU, "without selecting an accelerator"),
        ("nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}", GPU, ""),
        ("nodeSelector: {cloud.google.com/compute-class: training}", GPU, ""),
        ("tolerations: [{key: nvidia.com/gpu, operator: Exists}]", "", "without requesting a GPU"),
    ],
)
def test_autopilot(pod, container, words):
    results = results_of({"main.tf": AUTOPILOT, "web.yaml": documents(workload("web", pod, container))}, RULE)
    assert [(str(result.severity), words in result.finding.message) for result in results] == [
        ("warning", True)
    ] * bool(words)


class TestFargateOnly:
    def cluster(self, selector):
        body = f"fargateProfiles: [{{name: apps, selectors: [{{{selector}}}]}}]"
        return manifest("eksctl.io/v1alpha5", "ClusterConfig", "shop, region: eu-west-1", body, namespace="")

    @pytest.mark.parametrize(
        ("selector", "pod", "words"),
        [
            ("namespace: default", "", "no profile selects it"),
            ("namespace: shop, labels: {app: api}", "", "no profile selects it"),
            ("namespace: shop", "hostNetwork: true", "the host's network"),
            ("namespace: shop", "nodeSelector: {team: web}", "a label"),
        ],
    )
    def test_no_profile_takes_the_pod(self, selector, pod, words):
        says(one(RULE, self.cluster(selector), workload("web", pod)), "warning", "", words, "no node group")

    def test_the_annotation_asks_for_ec2(self):
        web = workload("web").replace("{labels:", "{annotations: {eks.amazonaws.com/compute-type: ec2}, labels:")
        says(one(RULE, self.cluster("namespace: shop"), web), "warning", "compute-type", "asks for EC2")

    def test_where_it_has_a_place(self):
        assert not found(RULE, self.cluster("namespace: 'sh*'"), workload("web"), daemon("agent"))
        assert not found(RULE, self.cluster("namespace: default"), node("node-1"), workload("web"))
