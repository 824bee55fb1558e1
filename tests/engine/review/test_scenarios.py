"""What `--base` says of a change: the files before, the edit, and the levels of one rule's findings."""

import pytest

from podfit_rules.helpers.examples import LIMITS, apart, budget, documents, node_pool, workload
from tests.engine.review.history import PAYMENTS, PINNED, POOLS, TAINT
from tests.rules.support import required, term
from tests.support.tools import require

ERROR, WARNING, NOTHING = ["error"], ["warning"], []

NO_POOL = {"pools.yaml": (PAYMENTS, "")}
TAINTED = {"pools.yaml": POOLS + TAINT}
PARTIAL = {".podfit.yaml": "inventory: partial\n"}
GUESSED = {".podfit.yaml": "clusters: {shop: {paths: [pools.yaml, apps], guessed: true}}", "checkout.yaml": None}
WAIVED = {".podfit.yaml": "ignore: [{rule: unsatisfiable-affinity, reason: moving}]"}
VAGUE = {"pools.yaml": POOLS + "  - {name: vague, instanceType: m7g.large, labels: {tier: '${LANE}'}}\n"}
SCALED_TO_ZERO = {"checkout.yaml": ("replicas: 3", "replicas: 0")}
OTHER_CLUSTER = {"other/pools.yaml": POOLS.replace("name: shop", "name: other").replace(PAYMENTS, "")}
UNREAD = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: '{{ name }}'}\n{% if spot %}\n"
SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {colour: blue}\n"
KARPENTER = workload("karpenter", container=LIMITS, namespace="kube-system")
OFF_KARPENTER = required(term("karpenter.sh/nodepool", "DoesNotExist"))
DATABASE = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec: {instances: 3}\n"
ONE_INSTANCE = {"db.yaml": DATABASE.replace(": 3", ": 1")}
BESIDE = {"cache.yaml": workload("cache"), "web.yaml": workload("web", apart("cache").replace("AntiAff", "Aff"))}
FARGATE = POOLS.partition("managed")[0] + "fargateProfiles: [{name: a, selectors: [{namespace: shop}]}]\n"
RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ledger, namespace: shop}
spec:
  chart: {spec: {chart: ledger, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    nodeSelector: {tier: payments}
"""
CHART = {
    "checkout.yaml": None,
    "chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
    "chart/templates/web.yaml": workload("web", PINNED, LIMITS, "replicas: 2"),
}
GROUP = 'resource "aws_eks_node_group" "%s" {\n  labels = { tier = "%s" }\n}\n'
REMOTE = 'module "%s" {\n  source = "git::https://example.invalid/node-group"\n  node_groups = {}\n}\n'
KEPT, LOST = GROUP % ("a", "a") + REMOTE % "old", GROUP % ("payments", "payments")
GPU = REMOTE % "gpu" + 'output "name" {\n  value = module.gpu.name\n}\n'
TERRAFORM = {"pools.yaml": None, "infra/main.tf": KEPT + LOST, "infra/more.tf": GPU}
NO_GROUP = {"infra/main.tf": KEPT}
MOVED = "moved {\n  from = module.gpu\n  to   = module.large\n}\n"
INTO_MODULE = KEPT.replace("{}", "{ payments = {} }")


def web(pod="", memory="1Gi", replicas=1, file="web.yaml"):
    return {file: workload("web", pod, f"resources: {{limits: {{memory: {memory}}}}}", f"replicas: {replicas}")}


def app(pod):
    return web(pod, file="apps/web.yaml")


def selects(tier):
    return {"checkout.yaml": ("tier: payments", f"tier: {tier}")}


def moved(old, new, text):
    return {old: None, new: text}


EDGE = "nodeSelector: {tier: edge}"
SYSTEM = PARTIAL | web("nodeSelector: {tier: system}")

# Each row starts from two pools, and a workload `checkout` that needs the pool `payments`.
# In an edit, None deletes a file, and a pair replaces a text in it.
SCENARIOS = {
    "unsatisfiable-affinity": {
        "a pool goes under an old doubt": (PARTIAL, NO_POOL, ERROR),
        "the change brings the doubt": ({}, NO_POOL | PARTIAL, WARNING),
        "the change declares the pool": (
            PARTIAL,
            NO_POOL | {".podfit.yaml": "inventory: partial\npools: [{name: far, labels: {tier: payments}}]"},
            NOTHING,
        ),
        "an unread file is added": ({}, NO_POOL | {"a.yaml.j2": UNREAD}, WARNING),
        "an unread file is edited": ({"a.yaml.j2": UNREAD}, NO_POOL | {"a.yaml.j2": UNREAD + "spec: {}\n"}, WARNING),
        "an unread file is moved": ({"a.yaml.j2": UNREAD}, NO_POOL | moved("a.yaml.j2", "b/a.yaml.j2", UNREAD), ERROR),
        "an unrelated file is renamed": (
            {"karpenter/app.yaml": KARPENTER, "app.yaml": SETTINGS},
            NO_POOL | moved("app.yaml", "settings.yaml", SETTINGS),
            ERROR,
        ),
        "Karpenter's folder is renamed": (
            {"a/app.yaml": KARPENTER},
            NO_POOL | moved("a/app.yaml", "b/app.yaml", KARPENTER),
            ERROR,
        ),
        "a group goes beside unread modules": (TERRAFORM, NO_GROUP, ERROR),
        "an unread module gets a comment": (TERRAFORM, NO_GROUP | {"infra/more.tf": "# GPUs\n" + GPU}, ERROR),
        "an unread module gets another label": (TERRAFORM, NO_GROUP | {"infra/more.tf": ("gpu", "large")}, ERROR),
        "and a moved block": (TERRAFORM, NO_GROUP | {"infra/more.tf": GPU.replace("gpu", "large") + MOVED}, ERROR),
        "the module beside the group is relabelled": (TERRAFORM, {"infra/main.tf": KEPT.replace("old", "b")}, ERROR),
        "the root's folder is renamed": (
            TERRAFORM,
            moved("infra/main.tf", "cloud/main.tf", KEPT) | moved("infra/more.tf", "cloud/more.tf", GPU),
            ERROR,
        ),
        "an unread module is added": (TERRAFORM, {"infra/main.tf": KEPT + REMOTE % "new"}, WARNING),
        "the group moves into an unread module": (TERRAFORM, {"infra/main.tf": INTO_MODULE}, WARNING),
        "and its file is renamed": (TERRAFORM, moved("infra/main.tf", "infra/nodes.tf", INTO_MODULE), WARNING),
        "the group beside Karpenter goes": ({"burst.yaml": node_pool("burst")}, {"pools.yaml": None}, ERROR),
        "a pod asks for Karpenter's hosts": (
            {"pools.yaml": node_pool("general"), "checkout.yaml": None} | web(),
            web(OFF_KARPENTER),
            WARNING,
        ),
        "the last pool goes": ({}, {"pools.yaml": None}, ERROR),
        "the last pool goes under a waiver": (WAIVED, {"pools.yaml": None}, NOTHING),
        "the last pool goes, with the rule off": (
            {".podfit.yaml": "rules: {unsatisfiable-affinity: 'off'}"},
            {"pools.yaml": None},
            NOTHING,
        ),
        "the workload is new": (PARTIAL, web(EDGE), WARNING),
        "the workload never had a known pool": (SYSTEM, web(EDGE), NOTHING),
        "the workload is switched off": ({}, NO_POOL | SCALED_TO_ZERO, WARNING),
        "and the inventory is partial": (PARTIAL, NO_POOL | SCALED_TO_ZERO, WARNING),
        "it joins an unseen pool that others select": (SYSTEM, selects("system"), WARNING),
        "it selects what nothing else does": (SYSTEM, selects("legacy"), ERROR),
        "most workloads are stranded": (
            {"more.yaml": documents(*(workload(f"web-{number}", PINNED, LIMITS) for number in range(5)))},
            NO_POOL,
            ERROR * 6,
        ),
        "clusters were checked as one": (OTHER_CLUSTER, NO_POOL, ERROR),
        "the change adds a second cluster": ({}, NO_POOL | OTHER_CLUSTER, WARNING),
        "a selector confirmed the guessed cluster": (GUESSED | app(PINNED), app(EDGE), ERROR),
        "nothing confirmed it": (GUESSED | app(""), app(EDGE), WARNING),
        "only a pool of unknown labels is left": (VAGUE, NO_POOL, ERROR),
        "a typo leaves only that pool": (VAGUE, selects("paymnets"), ERROR),
        "the change points at that pool": (VAGUE, selects("edge"), WARNING),
        "the change makes the label unknown": (VAGUE, {"pools.yaml": ("tier: payments", "tier: ${TIER}")}, WARNING),
        "a release is new": ({}, {"a.yaml": RELEASE.replace("payments", "edge")}, WARNING),
        "its values state a new part": ({"a.yaml": RELEASE}, {"a.yaml": f"{RELEASE}    api: {{{EDGE}}}\n"}, ERROR),
        "a chart's selector is left blank": (CHART, {"chart/templates/web.yaml": ("payments", "''")}, WARNING),
        "a workload moves into a chart": (
            CHART | web(PINNED) | {"chart/templates/web.yaml": workload("other", container=LIMITS)},
            {"web.yaml": None} | web(EDGE, file="chart/templates/new.yaml"),
            WARNING,
        ),
    },
    "missing-toleration": {
        "a release is known only by its values": (
            {"checkout.yaml": None, "a.yaml": RELEASE},
            TAINTED | {"a.yaml": ("1.0.0", "1.1.0")},
            ERROR,
        ),
        "the fault is old": (TAINTED, {"checkout.yaml": ("replicas: 3", "replicas: 2")}, NOTHING),
    },
    "requests-exceed-allocatable": {
        "only an estimate denies it": (PARTIAL | web(), web(memory="15800Mi"), WARNING),
        "it grows past the estimate": (PARTIAL | web(memory="15800Mi"), web(memory="64Gi"), ERROR),
        "it never fitted, and grows": (PARTIAL | web(memory="64Gi"), web(memory="128Gi"), WARNING),
    },
    "replicas-exceed-capacity": {
        "the known pools held it": (PARTIAL | web("", "10Gi", 2), web("", "10Gi", 40), ERROR),
        "they never did": (PARTIAL | web("", "10Gi", 30), web("", "10Gi", 40), WARNING),
        "the shortage shrinks": (web("", "10Gi", 40), web("", "10Gi", 30), NOTHING),
    },
    "rollout-deadlock": {
        "a chart's pods fill the pool": (
            CHART | {"chart/templates/web.yaml": workload("web", f"{PINNED}\n{apart('web')}", LIMITS, "replicas: 3")},
            {"pools.yaml": ("maxSize: 4", "maxSize: 3")},
            ERROR,
        ),
    },
    "pdb-blocks-drain": {
        "a chart gains a budget": (CHART, {"chart/templates/budget.yaml": budget("web", "minAvailable: 2")}, ERROR),
    },
    "node-never-drains": {
        "a database shrinks": ({"db.yaml": DATABASE}, ONE_INSTANCE, ERROR),
        "a database is new": ({}, ONE_INSTANCE, WARNING),
        "the level is configured": (
            {"db.yaml": DATABASE, ".podfit.yaml": "rules: {node-never-drains: warning}"},
            ONE_INSTANCE,
            WARNING,
        ),
    },
    "unsatisfiable-pod-affinity": {
        "its pods are relabelled": (BESIDE, {"cache.yaml": ("app: cache", "app: store")}, ERROR),
        "it asks for other pods": (BESIDE, {"web.yaml": ("app: cache", "app: store")}, WARNING),
    },
    "daemonset-misses-pool": {
        "a taint shuts it out": ({"checkout.yaml": workload("agent", "", LIMITS, kind="DaemonSet")}, TAINTED, WARNING),
    },
    "architecture-changed": {"only a pool of unknown labels is left": (VAGUE, NO_POOL, NOTHING)},
    "admission-rejects-pod": {
        "its Fargate profile goes": (
            {"pools.yaml": FARGATE, "checkout.yaml": None} | web(),
            {"pools.yaml": ("namespace: shop", "namespace: batch")},
            ERROR,
        ),
    },
    "invalid-object": {
        "a pool's API group is wrong": ({"a.yaml": node_pool("a")}, {"a.yaml": (".sh/v1", ".io/v1")}, ERROR),
        "a pool's version is wrong": ({"a.yaml": node_pool("a")}, {"a.yaml": (".sh/v1", ".sh/v1alpha5")}, ERROR),
        "other values may mend a chart": (
            CHART,
            {"chart/templates/web.yaml": ("replicas: 2", "replicas: -2")},
            WARNING,
        ),
    },
}


@pytest.mark.parametrize(
    ("rule", "before", "edit", "levels"),
    [pytest.param(rule, *row, id=f"{rule}: {name}") for rule, rows in SCENARIOS.items() for name, row in rows.items()],
)
def test_a_change(repo, rule, before, edit, levels):
    if "chart/Chart.yaml" in before:
        require("helm")
    repo.start(before)
    for name, text in edit.items():
        if text is None:
            (repo.root / name).unlink()
        elif isinstance(text, tuple):
            repo.edit(name, *text)
        else:
            repo.write({name: text})
    assert [str(each.severity) for each in repo.review().results if each.rule == rule] == levels
