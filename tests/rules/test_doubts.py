"""A doubt lowers only what it could cure."""

import pytest

from podfit.engine.check import check
from podfit.engine.folding import folded
from podfit.model.reporting.wording import is_slip
from podfit_rules.helpers.examples import budget, documents, node, node_pool, workload
from tests.rules.support import COMPLETE, PARTIAL, eksctl, evidence, found, manifest, one, requests, says
from tests.support.analysis import project_of, results_of

RULE = "unsatisfiable-affinity"
GROUP = eksctl("name: data, instanceType: m5.large, labels: {lane: data}")
UNSEEN_PODS = manifest("example.com/v1", "Queue", "jobs", "spec: {replicas: 1}")


def web(selector, name="web"):
    return workload(name, f"nodeSelector: {{{selector}}}")


@pytest.mark.parametrize(
    ("selectors", "item", "level"),
    [
        ("{namespace: shop}", web("lane: edge"), "error"),
        ("{namespace: shop}", web("eks.amazonaws.com/compute-type: fargate"), "warning"),
        ("{namespace: 'sh*', labels: {app: 'w?b'}}", workload("web", container=requests("cpu: 8")), "warning"),
        ("{namespace: jobs}", workload("web", container=requests("cpu: 8")), "error"),
        ("{namespace: shop, labels: {app: api}}", workload("web", container=requests("cpu: 8")), "error"),
        ("{namespace: shop}", workload("web", container=requests("cpu: 32")), "error"),
    ],
)
def test_fargate_takes_only_what_a_profile_selects(selectors, item, level):
    results = results_of(documents(f"{GROUP}fargateProfiles: [{{name: one, selectors: [{selectors}]}}]\n", item))
    rules = (RULE, "requests-exceed-allocatable")
    assert [str(each.severity) for each in results if each.rule in rules] == [level]


@pytest.mark.parametrize(
    ("selector", "level"),
    [("karpenter.sh/nodepool: edge", "error"), ("karpenter.sh/controller: 'true'", "warning"), ("lane: x", "warning")],
)
def test_the_nodes_that_karpenter_runs_on_lack_its_labels(selector, level):
    assert str(one(RULE, node_pool("general"), web(selector)).severity) == level


@pytest.mark.parametrize(("tolerations", "level"), [("[]", "error"), ("[{key: lane, value: edge}]", "warning")])
def test_auto_provisioning_makes_a_custom_label_only_with_its_taint(tolerations, level):
    spec = "spec: {location: us-east1, clusterAutoscaling: {enabled: true}, nodeConfig: {machineType: e2-standard-4}}"
    cluster = manifest("container.cnrm.cloud.google.com/v1beta1", "ContainerCluster", "shop", spec)
    item = workload("web", f"nodeSelector: {{lane: edge}}\ntolerations: {tolerations}")
    assert str(one(RULE, cluster, item).severity) == level


@pytest.mark.parametrize(
    ("selector", "level"), [("lane: dta", "error"), ("lnae: data", "error"), ("lane: x", "warning")]
)
def test_a_misspelt_label_outweighs_a_partial_inventory(selector, level):
    assert str(one(RULE, GROUP, web(selector), config=PARTIAL).severity) == level


@pytest.mark.parametrize(("one_name", "other"), [("large", "xlarge"), ("poola", "poolb"), ("pool-1", "pool-2")])
def test_names_in_a_series_are_no_misspelling(one_name, other):
    assert not is_slip(one_name, other)


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (budget("guard", "maxUnavailable: 1", "chekout"), "have app=checkout"),
        (budget("checkout", "maxUnavailable: 1", "till"), "have app=checkout"),
        (budget("guard", "maxUnavailable: 1", "checkout").replace("{app:", "{apps:"), "have app=checkout"),
        (budget("guard", "maxUnavailable: 1", "jobs"), None),
    ],
)
def test_a_budget_that_just_misses_its_neighbour_outweighs_unseen_pods(item, words):
    results = found("pdb-selects-nothing", UNSEEN_PODS, workload("checkout"), item)
    assert [words in each.finding.message for each in results] == [True] * bool(words)


@pytest.mark.parametrize(
    ("group", "rule"),
    [("retired", RULE), ("data-20240101", "requests-exceed-allocatable")],
    ids=["undefined", "defined"],
)
def test_a_selector_for_an_undefined_group_is_no_memory_problem(group, rule):
    module = """
        module "eks" {
          source = "terraform-aws-modules/eks/aws"
          eks_managed_node_groups = { data = { instance_types = ["m5.large"] } }
        }
    """
    item = workload("web", f"nodeSelector: {{eks.amazonaws.com/nodegroup: {group}}}", requests("memory: 64Gi"))
    results = results_of({"main.tf": module, "web.yaml": item})
    assert [each.rule for each in results if each.rule in (RULE, "requests-exceed-allocatable")] == [rule]


def test_a_doubt_that_caps_a_configured_level_says_so():
    capped = one(RULE, GROUP, web("lane: edge"), config=f"{PARTIAL}\nrules: {{{RULE}: error}}")
    assert f"sets {RULE} to error" in evidence(says(capped, "warning", "edge"))
    assert "configuration" not in evidence(one(RULE, GROUP, web("lane: edge"), config=PARTIAL))


def test_a_guessed_pairing_gives_no_error():
    config = "clusters: {shop: {paths: [infra, apps], guessed: true}}"
    files = {".podfit.yaml": config, "infra/pools.yaml": GROUP, "apps/web.yaml": web("lane: dta")}
    (result,) = results_of(files, RULE)
    assert str(result.severity) == "warning"
    assert "guessed" in result.finding.doubts[0].reason


@pytest.mark.parametrize(
    ("selectors", "config", "levels"),
    [
        ([f"lane: team-{number}" for number in range(6)], "", ["warning"]),
        (["site: far"] * 6, "", ["warning"]),
        (["lane: edge"] * 6, "", ["error"] * 6),
        (["site: far"] * 6, COMPLETE, ["error"] * 6),
        (["site: far"] * 6 + ["lane: data"] * 6, "", ["error"] * 6),
    ],
)
def test_workloads_that_mostly_match_no_pool_are_one_finding(selectors, config, levels):
    items = (web(selector, f"web-{number}") for number, selector in enumerate(selectors))
    report = folded(check(project_of(documents(node("node-1", "lane: data"), *items, config=config))))
    assert [str(each.severity) for each in report.results if each.rule == RULE] == levels


def test_alike_workloads_share_the_work_on_tainted_nodes():
    nodes = (node(f"node-{number}", spec="taints: [{key: held, effect: NoSchedule}]") for number in range(3))
    first, second = found("missing-toleration", *nodes, workload("web"), workload("api"))
    assert first.finding.related is second.finding.related
    assert first.finding.at != second.finding.at


@pytest.mark.usefixtures("renderers")
@pytest.mark.parametrize(("sibling", "levels"), [("data", ["warning"]), ("other", ["error", "error"])])
def test_an_overlay_may_be_for_other_pools_if_its_alternative_lands(sibling, levels):
    files = {"node.yaml": node("node-1", "lane: data"), ".podfit.yaml": "inventory: complete"}
    for name, selector in (("blue", f"lane: {sibling}"), ("gke", "spot: 'yes'")):
        files[f"{name}/kustomization.yaml"] = "resources: [web.yaml]"
        files[f"{name}/web.yaml"] = workload("web", f"nodeSelector: {{{selector}}}")
    results = check(project_of(files)).results
    assert [str(each.severity) for each in results if each.rule == "unsatisfiable-affinity"] == levels
