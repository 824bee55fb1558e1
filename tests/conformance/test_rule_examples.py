"""Where a rule says that Kubernetes refuses or stalls something, its bad example fails there, and its good one works.

Each trial returns what went wrong, in Kubernetes' own words where it has any, or nothing.
"""

import re

import pytest

from podfit.api import BUILT_IN_PRIORITIES
from podfit.model.reporting.findings import Severity
from podfit.sources.yaml.composer import compose
from podfit_rules import RULES
from podfit_rules.helpers.examples import LIMITS, documents, node, workload
from tests.conformance.client import ApiError
from tests.conformance.control_plane import PROGRAMS
from tests.conformance.manifests import key, of_kind
from tests.conformance.observers.cluster import running_cluster
from tests.rules.support import MOUNTS, RECREATE, ZONE, autoscaler, claim, manifest, quota, required, spread, term
from tests.support.analysis import example_files, results_of
from tests.support.tools import require

TIER, IN_ZONE = term("tier", values="b"), term(ZONE, values="a")
TEXTS = {rule.id: rule.text for rule in RULES}


def objects_of(example):
    return [compose(text) for text in re.split(r"^---\n", example_files(example)["manifests.yaml"], flags=re.MULTILINE)]


def trouble(fates):
    return "; ".join(
        f"{name}: {fate.outdated} outdated, {fate.refused or fate.why}"
        for name, fate in fates.items()
        if not fate.is_whole
    )


def deploy_whole(cluster, objects):
    fates = cluster.apply(objects)
    assert trouble(fates) == ""
    return fates


def deploying(cluster, objects):
    try:
        return trouble(cluster.apply(objects))
    except ApiError as error:
        return str(error)


def updating(cluster, objects):
    deploy_whole(cluster, objects)
    return trouble(cluster.roll(key(of_kind(objects, "Deployment")[0])))


def evicting(cluster, objects):
    deploy_whole(cluster, objects)
    answers = cluster.evictions()
    assert answers
    return "; ".join(f"{name}: {answer}" for name, answer in answers.items() if answer != "allowed")


def draining_twice(cluster, objects):
    (fate,) = deploy_whole(cluster, objects).values()
    assert cluster.drain(fate.running[0]) == []
    return "; ".join(f"{name}: {answer}" for name, answer in cluster.evictions().items() if answer != "allowed")


def draining_the_only_node(cluster, objects):
    """A budget that works stops this drain halfway."""
    deploy_whole(cluster, objects)
    return "" if cluster.drain("node-1") else "every pod was evicted at once"


def scaling_to_the_ceiling(cluster, objects):
    (scaler,) = of_kind(objects, "HorizontalPodAutoscaler")
    deploy_whole(cluster, objects)
    fates = cluster.scale("Deployment/shop/web", scaler["spec"]["maxReplicas"])
    return "; ".join(f"{name} was preempted" for name, fate in fates.items() if fate.preempted)


def covering_every_node(cluster, objects):
    (fate,) = deploy_whole(cluster, objects).values()
    return "; ".join(
        f"no pod on {name}"
        for item in of_kind(objects, "Node")
        if (name := item["metadata"]["name"]) not in fate.running
    )


def heeding_the_annotation(cluster, objects):
    (fate,) = deploy_whole(cluster, objects).values()
    (annotations,) = (item["metadata"]["annotations"] for item in of_kind(objects, "Namespace"))
    labels = {item["metadata"]["name"]: item["metadata"]["labels"] for item in of_kind(objects, "Node")}
    wanted = [tuple(selector.split("=")) for selector in annotations.values()]
    return "; ".join(
        f"it runs on {name}" for name in fate.running for pair in wanted if pair not in labels[name].items()
    )


def losing_a_zone(cluster, objects):
    deploy_whole(cluster, objects)
    return trouble(cluster.delete_nodes("node-1"))


def crossing_zones(cluster, objects):
    cluster.prepare(objects)
    (reached,) = cluster.probe(of_kind(objects, "Deployment")).values()
    assert reached
    return f"it can land on {sorted(reached)}" if len(reached) > 1 else ""


def keeping_apart(cluster, objects):
    deploy_whole(cluster, objects)
    (reached,) = cluster.probe(of_kind(objects, "Deployment")).values()
    return "a second pod joins the first" if reached else ""


TRIALS = {
    "admission-rejects-pod": (deploying, "exceeded quota"),
    "daemonset-misses-pool": (covering_every_node, "no pod on node-2"),
    "drain-has-no-room": (draining_twice, "web: refused"),
    "drill-failed": (losing_a_zone, "untolerated taint"),
    "ignored-setting": (keeping_apart, "joins the first"),
    "invalid-object": (deploying, "cannot unmarshal bool"),
    "missing-toleration": (deploying, "untolerated taint"),
    "noop-node-selector-annotation": (heeding_the_annotation, "it runs on node-1"),
    "pdb-blocks-drain": (evicting, "web: refused"),
    "pdb-overlap": (evicting, "web: overlap"),
    "pdb-selects-nothing": (draining_the_only_node, "at once"),
    "pdb-selects-unscalable": (evicting, "web: refused"),
    "pool-oversubscribed": (deploying, "Insufficient cpu"),
    "preemption-risk": (scaling_to_the_ceiling, "queue was preempted"),
    "replicas-exceed-capacity": (deploying, "anti-affinity"),
    "requests-exceed-allocatable": (deploying, "Insufficient memory"),
    "rollout-deadlock": (updating, "2 outdated"),
    "unapproved-spread": (crossing_zones, "['node-1', 'node-2']"),
    "unknown-reference": (deploying, "no PriorityClass with name critcal"),
    "unsatisfiable-affinity": (deploying, "node affinity/selector"),
    "unsatisfiable-pod-affinity": (deploying, "pod affinity rules"),
    "volume-conflict": (deploying, "PersistentVolume's node affinity"),
}

# What each of the other rules is about instead. A new rule goes into one table or the other.
UNTRIED = {
    "the text of a change": {"unchecked-change", "unmatched-label", "weakened-gate"},
    "test_operations.py": {"pending-pod"},
    "the kubelet": {"architecture-changed", "evicted-first", "memory-overcommit", "pinned-without-limits"},
    "Karpenter, an autoscaler or an operator": {
        *("ineffective-placeholder", "inverted-spill-order", "misplaced-startup-taint", "no-spill-path"),
        *("node-never-drains", "unapproved-spot", "no-scale-up", "wrong-image-architecture"),
    },
    "intent: nothing is refused or stalls": {
        *("dead-preference", "node-drift", "toleration-without-affinity", "undocumented-taint"),
        *("unguarded-pool", "unreachable-pool"),
    },
    "podfit's own input": {
        "incomplete-inventory",
        "misnamed-pool-entry",
        "unchecked-input",
        "unreadable-file",
        "unused-ignore",
    },
}


def test_every_rule_is_tried_or_has_a_reason_not_to_be():
    untried = [rule for rules in UNTRIED.values() for rule in rules]
    assert sorted([*TRIALS, *untried]) == sorted(TEXTS)
    errors = {rule for rule in untried if TEXTS[rule].level is Severity.ERROR}
    assert errors == {"unreadable-file", "wrong-image-architecture"}  # only a cloud can show the second


@pytest.fixture(scope="module")
def cluster():
    require(*PROGRAMS)
    # As on GKE, whose API server limits the built-in priority classes in this way.
    with running_cluster(controllers=["horizontalpodautoscaling"], limited_classes=BUILT_IN_PRIORITIES) as running:
        yield running


@pytest.mark.parametrize("rule", TRIALS)
def test_the_bad_example_fails_and_the_good_one_works(cluster, rule):
    trial, symptom = TRIALS[rule]
    assert symptom in trial(cluster, objects_of(TEXTS[rule].bad))
    assert trial(cluster, objects_of(TEXTS[rule].good)) == ""


def test_a_surge_pod_cannot_share_a_single_pod_claim(cluster):
    shared = TEXTS["volume-conflict"].good.replace("ReadWriteOnce", "ReadWriteOncePod").split("---\n")[:-1]
    example = documents(*shared, workload("db", MOUNTS))
    assert [result.severity for result in results_of(example, "volume-conflict")] == [Severity.ERROR]
    assert "ReadWriteOncePod" in updating(cluster, objects_of(example))


@pytest.mark.parametrize(("terms", "reached"), [((TIER, IN_ZONE), 2), ((f"{TIER}, {IN_ZONE}",), 1)])
def test_node_selector_terms_are_alternatives(cluster, terms, reached):
    example = documents(
        node("node-1", f"{ZONE}: a"), node("node-2", f"{ZONE}: a, tier: b"), workload("web", required(*terms))
    )
    objects = objects_of(example)
    cluster.prepare(objects)
    assert [len(each) for each in cluster.probe(of_kind(objects, "Deployment")).values()] == [reached]
    assert warns(example, "ignored-setting") == (reached == 2)


@pytest.mark.parametrize(("app", "running"), [("wbe", 3), ("web", 1)])
def test_a_spread_over_no_pod_spreads_nothing(cluster, app, running):
    """The second node is too small for any pod, so a spread that works leaves two Pending."""
    pod = spread(app, "kubernetes.io/hostname")
    example = documents(node("node-1"), node("node-2", cpu="100m"), workload("web", pod, LIMITS, "replicas: 3"))
    (fate,) = cluster.apply(objects_of(example)).values()
    assert (len(fate.running), warns(example, "ignored-setting")) == (running, running == 3)


def warns(example, rule):
    return [result.severity for result in results_of(example, rule)] == [Severity.WARNING]


@pytest.mark.parametrize(
    ("scope", "refused"),
    [
        ("", True),
        ("In, values: [system-cluster-critical]", True),
        ("In, values: [system-node-critical]", False),
        ("Exists", False),
    ],
)
def test_a_limited_priority_class_needs_a_quota_for_it(cluster, scope, refused):
    selector = f"scopeSelector: {{matchExpressions: [{{scopeName: PriorityClass, operator: {scope}}}]}}"
    web = workload("web", "priorityClassName: system-node-critical")
    example = documents(node("node-1"), quota("pods: 9", selector if scope else ""), web, config="platform: gke")
    assert warns(example, "admission-rejects-pod") == refused
    assert ("insufficient quota to match these scopes" in deploying(cluster, objects_of(example))) == refused


@pytest.mark.parametrize(
    ("kind", "target", "missing"),
    [("Deployment", "wakre", True), ("StatefulSet", "waker", True), ("Deployment", "waker", False)],
)
def test_an_autoscaler_needs_its_target(cluster, kind, target, missing):
    example = documents(node("node-1"), workload("waker", kind=kind), autoscaler(target, 1, 2))
    *objects, scaler = objects_of(example)
    cluster.apply(objects)
    assert warns(example, "unknown-reference") == missing
    assert (cluster.add_autoscaler(scaler) == "FailedGetScale") == missing


@pytest.mark.parametrize("default", ["false", "true"])
def test_a_claim_without_a_class_needs_a_default(cluster, default):
    name = f"disks, annotations: {{storageclass.kubernetes.io/is-default-class: '{default}'}}"
    body = "provisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForFirstConsumer"
    objects = (
        manifest("storage.k8s.io/v1", "StorageClass", name, body, ""),
        claim(),
        workload("web", MOUNTS, spec=RECREATE),
    )
    example = documents(node("node-1"), *objects, config='platform: eks\nkubernetesVersion: "1.34"')
    cluster.prepare(objects_of(example))
    (probe,) = cluster.probes(of_kind(objects_of(example), "Deployment")).values()
    assert warns(example, "unknown-reference") == ("unbound immediate" in probe.why) == (default == "false")
