import copy
import random
from textwrap import dedent, indent

import pytest

from podfit.model.meta import Unit
from podfit.model.reporting.findings import Severity
from podfit.model.verdict import Unknown
from podfit.readers.validation import MOST_FINDINGS, validate
from podfit.sources.editing.edits import apply_edits
from podfit.sources.yaml.manifests import parse_manifests
from tests.readers.validation.mutations import SHAPES, VALID, findings, mutants, places

POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n"
POOL = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p}\nspec:\n"
TEMPLATE = POOL + "  template: {spec: {nodeClassRef: {group: a.io, kind: Class, name: a}, %s}}"
EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: c}\n"
NODE_TERM = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%s]}}}"


def check(text):
    (document,) = parse_manifests("a.yaml", text, Unit("."), {}).documents
    return validate(document)


def pod(spec):
    return POD + indent(dedent(spec), "  ") + "\n"


def other(kind, body, version="apps/v1"):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: a}}\n{body}\n"


def test_a_finding_names_the_object_and_marks_the_field():
    (finding,) = check(pod("nodeSelector:\n  gpu: yes"))
    assert finding.message == (
        "Pod shop/web would be rejected by the API server: nodeSelector.gpu is the boolean yes, but must be a string"
    )
    assert (finding.at.span().line, finding.at.span().column, finding.key) == (6, 5, "spec.nodeSelector.gpu")
    assert (finding.subject.namespace, finding.advice) == ("shop", 'Quote it: "yes".')


@pytest.mark.parametrize(
    ("text", "wrong", "right"),
    [
        (pod("nodeSelector: {version: 1.20}"), "1.20", '"1.20"'),
        (pod("nodeSelector: {id: 010}"), "010", '"010"'),
        (pod("nodeselector: {a: b}"), "nodeselector", "nodeSelector"),
        (pod("tolerations: [{key: a, effect: NO_SCHEDULE}]"), "NO_SCHEDULE", "NoSchedule"),
        (pod("tolerations: [{key: a, operator: Equals}]"), "Equals", "Equal"),
        (pod("tolerations: [{key: a, efect: NoSchedule}]"), "efect", "effect"),
        (pod("containers: [{resources: {limits: {memory: 1GiB}}}]"), "1GiB", "1Gi"),
        (pod("containers: [{resources: {limits: {Memory: 1Gi}}}]"), "Memory", "memory"),
        (pod(NODE_TERM % "{matchExpressions: [{key: a, operator: In, value: [b]}]}"), "value:", "values:"),
        (other("Deployment", 'spec: {replicas: "3"}'), '"3"', "3"),
        (
            other("Pod", "", "v1").replace("name: a", "annotations: {karpenter.sh/do-not-disrupt: true}"),
            "true",
            '"true"',
        ),
        (other("Values", "spec: {tolerations: [{key: a, value: 7}]}", "podfit/values"), "7", '"7"'),
        (POOL + "  disruption: {consolidateAfter: 0s, budgets: [{nodes: 0}]}", "nodes: 0", 'nodes: "0"'),
        (
            TEMPLATE % "requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [SPOT]}]",
            "SPOT",
            "spot",
        ),
        (EKSCTL + "nodeGroups: [{taints: {a: 'b:NoShedule'}}]", "NoShedule", "NoSchedule"),
    ],
)
def test_a_plain_slip_has_a_safe_fix(text, wrong, right):
    (finding,) = check(text)
    mended = apply_edits(text.encode(), finding.fix.edits).decode()
    assert (finding.fix.safe, mended, check(mended)) == (True, text.replace(wrong, right), ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (pod(NODE_TERM % "{matchExpressions: [{key: a, operator: NotExists}]}"), "DoesNotExist"),
        (pod("tolerations: [{key: a, effect: Schedule}]"), "NoSchedule"),
        (pod("containers: [{resources: {limits: {memory: 1GB}}}]"), "1Gi (powers of 1024) or 1G"),
        (pod("nodeSelector: {a: b}\nnodeselector: {c: d}"), "Merge it into nodeSelector"),
        (pod("affinity: {podAffinity: {requiredDuringSchedulingRequiredDuringExecution: []}}"), "never added"),
        (pod("containers: [{tolerations: []}]"), "belongs under spec Move"),
        (pod("containers: [{limits: {cpu: 1}}]"), "belongs under spec.containers[].resources"),
        (pod("volumes: [{name: a, nodeSelector: {a: b}}]"), "wrong place"),
        (pod("affinity: {nodeAffinity: {nodeSelectorTerms: []}}"), "nodeAffinity.requiredDuringScheduling"),
        (other("StatefulSet", "spec: {strategy: {type: OnDelete}}"), "did you mean updateStrategy"),
        (other("DaemonSet", "spec: {replicas: 2}"), "is not a field here"),
        (other("Rollout", "spec: {template: {spec: {tolerations: [{}]}}}", "argoproj.io/v1alpha1"), "must be Exists"),
        (other("PriorityClass", "spec: {value: 1}", "scheduling.k8s.io/v1"), "spec is not a field"),
        (POOL + "  template: {taints: []}", "belongs under spec.template.spec"),
        (POOL + "  template: {metadata: {labels: {karpenter.sh/nodepool: a}}}", "reserved by Karpenter"),
        (TEMPLATE % "requirements: [], taints: [{key: a, value: '', effect: NoSchedule}]", "leave the value out"),
        (
            POOL + "  disruption: {consolidateAfter: 0s, consolidationPolicy: WhenUnderutilized}",
            "WhenEmptyOrUnderutilized",
        ),
        (POOL + "  replicas: 2\n  weight: 5", "fixed replicas"),
        (other("Provisioner", "spec: {taints: [{key: a}]}", "karpenter.sh/v1alpha5"), "effect is missing"),
        (EKSCTL + "nodeGroups: [{minSize: 3, maxSize: 2}]", "above the maxSize of 2"),
        (EKSCTL + "nodeGroups: [{labels: {node-role.kubernetes.io/a: b}}]", "kubelet may not"),
        (EKSCTL + "nodeGroups: [{spot: true}]", "belongs under managedNodeGroups[]"),
        (EKSCTL + "managedNodeGroups: [{taints: {a: 'b:NoSchedule'}}]", "must be a list"),
    ],
)
def test_other_faults_are_explained_and_left_to_a_person(text, words):
    (finding,) = check(text)
    assert words in f"{finding.message} {finding.advice}"
    assert finding.fix is None or not finding.fix.safe


@pytest.mark.parametrize(
    "text",
    [
        pod("nodeSelector: {a: null, '${KEY}': '${VALUE}'}\naffinity: ${AFFINITY}\ntolerations:"),
        pod("tolerations: [{<<: '${COMMON}', value: a}]"),
        pod("aFieldOfNextYear: 1\nrestartPolicy: Sometimes\ncontainers: [{imagePullPolice: 1, env: 3}]"),
        pod("containers: [{restartPolicy: OnFailure}]") + "status: {nodeName: 1}\n",
        other("Deployment", "spec: {replicas: -1}", "example.com/v1"),
        other("Node", "spec: {taints: 1}", "longhorn.io/v1beta2"),
        other("Deployment", "spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a}]}}}"),
        other("CronJob", "spec: {jobTemplate: {metadata: {labels: {a: b}}}}", "batch/v1"),
        other("Rollout", "spec: {strategy: {canary: {}}, workloadRef: {}}", "argoproj.io/v1alpha1"),
        other("HorizontalPodAutoscaler", "spec: {minReplicas: 0, metrics: [{type: External}]}", "autoscaling/v2"),
        other(
            "Values",
            "spec: {nodeSelector: 'a: b', tolerations: [a], affinity: {nodeAffinity: {key: a}}}",
            "podfit/values",
        ),
        POOL.replace("/v1", "/v1beta1") + "  disruption: {consolidationPolicy: WhenUnderutilized, expireAfter: 1h}",
        EKSCTL + "nodeGroups: [{labels: {node.kubernetes.io/a: b}, taints: [{key: a, Effect: NoSchedule}]}]",
    ],
)
def test_what_is_unknown_newer_or_unrelated_is_no_fault(text):
    assert check(text) == ()


def test_a_key_that_eksctl_only_ignores_is_a_warning():
    (finding,) = check(EKSCTL + "nodeGroups: [{maxsize: 3}]")
    assert (finding.level, finding.fix.description) == (Severity.WARNING, "rename nodeGroups[0].maxsize to maxSize")


def test_findings_for_one_object_are_bounded():
    assert len(check(pod("tolerations: [&bad {operator: x}" + ", *bad" * 500 + "]"))) == MOST_FINDINGS


@pytest.mark.parametrize("item", VALID, ids=lambda item: item["kind"])
def test_no_value_or_key_of_a_valid_object_is_a_fault_once_unknown(item):
    item = copy.deepcopy(item)
    for path, parent in list(places(item)):
        key, value = path[-1], parent[path[-1]]
        parent[key] = Unknown("${A}")
        assert findings(item) == (), path
        if isinstance(parent, dict):
            del parent[key]
            parent[Unknown("${A}")] = value
            assert findings(item) == (), path
            del parent[Unknown("${A}")]
        parent[key] = value


def test_no_shape_anywhere_raises():
    rng = random.Random(1)
    shapes = [
        *SHAPES,
        Unknown(),
        float("nan"),
        float("inf"),
        2**64,
        [[]],
        {Unknown(): []},
        [Unknown()],
        "\u00b2",
        "9" * 5000,
    ]
    for item, _ in mutants(1, 1200):
        for path, parent in rng.sample(list(places(item)), 2):
            parent[path[-1]] = copy.deepcopy(rng.choice(shapes))
        found = findings(item)
        assert all(finding.advice and "\n" not in finding.advice for finding in found)
        assert len({finding.at.path for finding in found}) == len(found)
