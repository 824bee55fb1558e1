"""Which doubts stop counting under `--base`, and which still lower a finding."""

import pytest

from podfit_rules.helpers.examples import LIMITS, apart, budget, documents, node_pool, workload
from tests.engine.review.history import PINNED, POOLS, TAINT
from tests.rules.support import required, term
from tests.support.tools import require

PARTIAL = {".podfit.yaml": "inventory: partial"}
PAYMENTS = POOLS[POOLS.index("  - name: payments") :]
UNREAD = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: '{{ name }}'}\n{% if spot %}\n"
RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ledger, namespace: shop}
spec:
  chart: {spec: {chart: ledger, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    nodeSelector: {tier: payments}
"""
GUESSED = {".podfit.yaml": "clusters: {shop: {paths: [pools.yaml, apps], guessed: true}}", "checkout.yaml": None}


def levels(repo, rule="unsatisfiable-affinity"):
    return [str(each.severity) for each in repo.review().results if each.rule == rule]


def only(repo, rule="unsatisfiable-affinity"):
    (result,) = (each for each in repo.review().results if each.rule == rule)
    return result


def test_deleting_a_pool_is_an_error_under_a_partial_inventory(repo):
    repo.start(PARTIAL).edit("pools.yaml", PAYMENTS, "")
    results = repo.review().results
    assert [(each.rule, str(each.severity)) for each in results] == [("unsatisfiable-affinity", "error")]
    assert not results[0].finding.doubts
    assert "could land on pool payments" in str(results[0].finding.evidence)
    assert "`pools:`" in str(results[0].finding.evidence)


def test_declaring_the_pool_that_lives_elsewhere_mends_it(repo):
    repo.start(PARTIAL).edit("pools.yaml", PAYMENTS, "")
    repo.write({".podfit.yaml": "inventory: partial\npools: [{name: far, labels: {tier: payments}}]"})
    assert levels(repo) == []


@pytest.mark.parametrize("brought", [PARTIAL, {"more.yaml.j2": UNREAD}])
def test_a_doubt_that_the_change_brings_still_counts(repo, brought):
    repo.start().edit("pools.yaml", PAYMENTS, "")
    repo.write(brought)
    assert levels(repo) == ["warning"]


def test_an_unread_file_counts_only_if_the_change_edits_it(repo):
    repo.start({"more.yaml.j2": UNREAD}).edit("pools.yaml", PAYMENTS, "")
    repo.move("more.yaml.j2", "infra/more.yaml.j2")
    assert levels(repo) == ["error"]
    repo.edit("infra/more.yaml.j2", "{% if", "spec: {}\n{% if")
    assert levels(repo) == ["warning"]


def test_deleting_the_group_beside_karpenter_is_no_new_doubt(repo):
    repo.start({"karpenter.yaml": node_pool("general")})
    (repo.root / "pools.yaml").unlink()
    assert levels(repo) == ["error"]


def test_a_pod_may_move_to_the_nodes_that_karpenter_runs_on(repo):
    repo.start({"pools.yaml": node_pool("general"), "checkout.yaml": workload("checkout", container=LIMITS)})
    repo.write({"checkout.yaml": workload("checkout", required(term("karpenter.sh/nodepool", "DoesNotExist")), LIMITS)})
    assert levels(repo) == ["warning"]


def test_a_pod_that_fargate_takes_does_not_need_the_pool(repo):
    profile = "fargateProfiles: [{name: shop, selectors: [{namespace: shop}]}]\n"
    repo.start({"pools.yaml": POOLS + profile, "web.yaml": workload("web", container=LIMITS)})
    repo.write({"pools.yaml": POOLS[: POOLS.index("managedNodeGroups")] + profile})
    found = {each.object.name: str(each.severity) for each in repo.review().results if each.object}
    assert found["checkout"] == "error"
    assert found.get("web") != "error"


@pytest.mark.parametrize(
    "before", [None, workload("far", "nodeSelector: {tier: edge}", LIMITS)], ids=["new", "never had a known pool"]
)
def test_a_workload_without_a_known_pool_at_the_base_stays_in_doubt(repo, before):
    repo.start({**PARTIAL, "far.yaml": before})
    repo.write({"far.yaml": workload("far", "nodeSelector: {tier: remote}", LIMITS)})
    assert "error" not in levels(repo)


def test_a_workload_that_is_scaled_to_zero_may_lose_its_pool(repo):
    repo.start(PARTIAL).edit("pools.yaml", PAYMENTS, "")
    repo.edit("checkout.yaml", "replicas: 3", "replicas: 0")
    assert "error" not in levels(repo)


def test_an_estimate_still_counts_until_the_request_is_past_it(repo):
    def web(memory):
        return {"web.yaml": workload("web", container=f"resources: {{limits: {{memory: {memory}}}}}")}

    repo.start({**PARTIAL, **web("1Gi")}).write(web("15800Mi"))
    assert levels(repo, "requests-exceed-allocatable") == ["warning"]
    repo.commit()
    repo.git("tag", "-f", "base")
    repo.write(web("64Gi"))
    assert levels(repo, "requests-exceed-allocatable") == ["error"]


@pytest.mark.parametrize(("before", "level"), [(2, "error"), (30, "warning")])
def test_falling_under_the_floor_is_an_error_only_if_the_known_pools_held_it(repo, before, level):
    def web(replicas):
        return {"web.yaml": workload("web", "", "resources: {limits: {memory: 10Gi}}", f"replicas: {replicas}")}

    repo.start({**PARTIAL, **web(before)}).write(web(40))
    assert levels(repo, "replicas-exceed-capacity") == [level]


def test_a_release_that_is_known_only_by_its_values(repo):
    repo.start({"checkout.yaml": None, "release.yaml": RELEASE}).write({"pools.yaml": POOLS + TAINT})
    repo.edit("release.yaml", "1.0.0", "1.1.0")
    assert levels(repo, "missing-toleration") == ["error"]


def test_a_part_of_a_release_that_its_values_newly_state(repo):
    repo.start({"release.yaml": RELEASE}).write({"release.yaml": RELEASE + "    api: {nodeSelector: {tier: edge}}\n"})
    assert levels(repo) == ["error"]


def test_a_new_release_brings_its_own_doubt(repo):
    repo.start().write({"release.yaml": RELEASE.replace("payments", "edge")})
    assert levels(repo) == ["warning"]


def test_a_budget_that_newly_blocks_a_chart_with_only_its_defaults(repo):
    require("helm")
    chart = {"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}
    repo.start({**chart, "chart/templates/web.yaml": workload("web", container=LIMITS, spec="replicas: 2")})
    repo.write({"chart/templates/budget.yaml": budget("web", "minAvailable: 2")})
    assert levels(repo, "pdb-blocks-drain") == ["error"]


def test_clusters_that_are_checked_as_one(repo):
    other = POOLS.replace("name: shop", "name: other").replace(PAYMENTS, "")
    repo.start({"other/pools.yaml": other}).edit("pools.yaml", PAYMENTS, "")
    assert levels(repo) == ["error"]


@pytest.mark.parametrize(("before", "level"), [(PINNED, "error"), ("", "warning")])
def test_a_guessed_pairing_is_confirmed_by_a_selector_that_matched(repo, before, level):
    repo.start({**GUESSED, "apps/web.yaml": workload("web", before, LIMITS)})
    repo.write({"apps/web.yaml": workload("web", "nodeSelector: {tier: edge}", LIMITS)})
    assert levels(repo) == [level]


def test_stranding_most_workloads_is_no_sign_of_a_wrong_pairing(repo):
    repo.start({"more.yaml": documents(*(workload(f"web-{number}", PINNED, LIMITS) for number in range(5)))})
    repo.edit("pools.yaml", PAYMENTS, "")
    assert levels(repo) == ["error"] * 6


@pytest.mark.parametrize(
    ("old", "new", "meant"),
    [
        ("tier: payments", "tier: billing", "tier=billing"),
        ("tier: payments", "example.com/lane: payments", "example.com/lane=payments"),
        ("payments", "billing", "tier=billing"),
    ],
)
def test_after_a_rename_the_hint_is_the_new_name(repo, old, new, meant):
    decoy = "  - {name: decoy, instanceType: m6i.large, labels: {tier: pay-ments}}\n"
    repo.start({"pools.yaml": POOLS + decoy}).write({"pools.yaml": POOLS.replace(old, new) + decoy})
    finding = only(repo).finding
    assert finding.message.endswith(f"which no pool has; did you mean {meant}?")
    assert finding.advice.startswith(f"Select {meant} ")


def test_after_a_deletion_a_like_label_is_no_hint(repo):
    decoy = "  - {name: decoy, instanceType: m6i.large, labels: {tier: repayments}}\n"
    repo.start({"pools.yaml": POOLS + decoy}).edit("pools.yaml", PAYMENTS, "")
    finding = only(repo).finding
    assert finding.message.endswith("which no pool has")
    assert finding.fix is None


@pytest.mark.parametrize(
    ("file", "old", "new", "level"),
    [
        ("pools.yaml", PAYMENTS, "", "error"),
        ("checkout.yaml", "payments", "paymnets", "error"),
        ("checkout.yaml", "payments", "edge", "warning"),
        ("pools.yaml", "tier: payments", "tier: ${TIER}", "warning"),
    ],
)
def test_a_pool_whose_labels_are_unknown_does_not_hide_the_loss_of_a_known_one(repo, file, old, new, level):
    vague = "  - {name: vague, instanceType: m7g.large, labels: {tier: '${LANE}'}}\n"
    repo.start({"pools.yaml": POOLS + vague}).edit(file, old, new)
    assert levels(repo) == [level]
    assert levels(repo, "architecture-changed") == []


def test_a_pool_that_changes_architecture(repo):
    stating = workload("ready", "nodeSelector: {tier: payments}\ntolerations: [{key: kubernetes.io/arch}]", LIMITS)
    repo.start({"ready.yaml": stating, "free.yaml": workload("free", container=LIMITS)})
    repo.edit("pools.yaml", "m6i.xlarge", "m7g.xlarge")
    assert repo.blamed() == [("architecture-changed", "checkout", "pools.yaml", "instanceType: m7g.xlarge")]


def test_a_budget_that_loses_its_pods_beside_unseen_ones(repo):
    operated = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: jobs, namespace: shop}\nspec: {replicas: 1}\n"
    repo.start({"queue.yaml": operated, "budget.yaml": budget("guard", "maxUnavailable: 1", "checkout")})
    repo.edit("budget.yaml", "app: checkout", "app: till")
    assert "no longer selects the pods of Deployment shop/checkout" in only(repo, "pdb-selects-nothing").finding.message


def test_a_daemonset_that_a_new_taint_shuts_out(repo):
    repo.start({"checkout.yaml": workload("agent", container=LIMITS, kind="DaemonSet")})
    repo.write({"pools.yaml": POOLS + TAINT})
    assert levels(repo, "daemonset-misses-pool") == ["warning"]


@pytest.mark.parametrize(
    ("existed", "config", "level"),
    [(True, "{}", "error"), (False, "{}", "warning"), (True, "rules: {node-never-drains: warning}", "warning")],
)
def test_a_database_that_newly_blocks_drains(repo, existed, config, level):
    database = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: db}\nspec: {instances: 1}\n"
    repo.start({".podfit.yaml": config, "db.yaml": database.replace(": 1}", ": 3}") if existed else None})
    repo.write({"db.yaml": database})
    assert levels(repo, "node-never-drains") == [level]


@pytest.mark.parametrize(("edited", "level"), [("cache.yaml", "error"), ("web.yaml", "warning")])
def test_pod_affinity_that_loses_its_pods(repo, edited, level):
    beside = apart("cache").replace("podAntiAffinity", "podAffinity")
    repo.start({"cache.yaml": workload("cache"), "web.yaml": workload("web", beside)})
    repo.edit(edited, "app: cache", "app: store")
    assert levels(repo, "unsatisfiable-pod-affinity") == [level]


def test_a_pool_that_its_kustomization_no_longer_lists(repo):
    require("kustomize")
    pools = {f"pools/{name}.yaml": node_pool(name) for name in ("general", "data")}
    pinned = workload("checkout", "nodeSelector: {karpenter.sh/nodepool: data}", LIMITS)
    listing = {"pools/kustomization.yaml": "resources: [general.yaml, data.yaml]"}
    repo.start({"pools.yaml": None, "checkout.yaml": pinned, **pools, **listing})
    repo.edit("pools/kustomization.yaml", ", data.yaml", "")
    assert levels(repo) == ["error"]


def test_a_pool_counts_as_had_by_its_machine_type_although_its_zones_are_unknown(repo):
    selector = "nodeSelector: {node.kubernetes.io/instance-type: m6i.xlarge, topology.kubernetes.io/zone: eu-west-1b}"
    pools = POOLS.replace("    availabilityZones: [eu-west-1b]\n", "")
    repo.start(PARTIAL | {"pools.yaml": pools, "checkout.yaml": workload("checkout", selector, LIMITS)})
    repo.write({"pools.yaml": pools + TAINT})
    assert levels(repo, "missing-toleration") == ["error"]


@pytest.mark.parametrize(("tier", "level"), [("system", "warning"), ("legacy", "error")])
def test_moving_to_an_unseen_pool_that_others_already_select_is_a_warning(repo, tier, level):
    repo.start(PARTIAL | {"dns.yaml": workload("dns", "nodeSelector: {tier: system}", LIMITS)})
    repo.edit("checkout.yaml", "tier: payments", f"tier: {tier}")
    assert levels(repo) == [level]


GROUP = 'resource "aws_eks_node_group" "%s" {\n  labels = { tier = "%s" }\n}\n'
REMOTE = 'module "%s" {\n  source = "git::https://example.invalid/node-group"\n  node_groups = {}\n}\n'


@pytest.mark.parametrize(
    ("change", "level"),
    [
        ({"main.tf": GROUP % ("a", "a") + REMOTE % "old"}, "error"),
        ({"main.tf": GROUP % ("a", "a") + REMOTE % "old", "more.tf": "# GPUs\n" + REMOTE % "gpu"}, "error"),
        ({"main.tf": GROUP % ("a", "a") + REMOTE % "old" + REMOTE % "new"}, "warning"),
        ({"main.tf": GROUP % ("a", "a") + (REMOTE % "old").replace("{}", "{ payments = {} }")}, "warning"),
    ],
)
def test_a_pool_may_have_moved_only_into_unread_code_that_the_change_writes(repo, change, level):
    code = GROUP % ("a", "a") + GROUP % ("payments", "payments") + REMOTE % "old"
    repo.start({"pools.yaml": None, "main.tf": code, "more.tf": REMOTE % "gpu"}).write(change)
    assert levels(repo) == [level]


def test_a_workload_that_is_switched_off_with_its_pool_is_a_warning(repo):
    repo.start().edit("pools.yaml", PAYMENTS, "")
    repo.edit("checkout.yaml", "replicas: 3", "replicas: 0")
    assert levels(repo) == ["warning"]


def test_taking_away_a_workloads_fargate_profile_is_an_error(repo):
    pools = POOLS.partition("managed")[0] + "fargateProfiles: [{name: a, selectors: [{namespace: shop}]}]\n"
    repo.start({"pools.yaml": pools, "checkout.yaml": workload("checkout", "", LIMITS)})
    repo.edit("pools.yaml", "namespace: shop", "namespace: batch")
    assert levels(repo, "admission-rejects-pod") == ["error"]


@pytest.mark.parametrize("version", ["karpenter.io/v1", "karpenter.sh/v1alpha5"])
def test_a_node_pool_under_a_wrong_api_version_fails_the_change(repo, version):
    repo.start({"burst.yaml": node_pool("burst")}).edit("burst.yaml", "karpenter.sh/v1", version)
    assert levels(repo, "invalid-object") == ["error"]


KARPENTER_BY_VALUES = """
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: karpenter, namespace: kube-system}
spec:
  chart: {spec: {chart: karpenter, version: 1.1.1, sourceRef: {kind: HelmRepository, name: karpenter}}}
  values: {replicas: 2}
"""
OFF_KARPENTER = required("{key: karpenter.sh/nodepool, operator: DoesNotExist}")


@pytest.mark.parametrize("controller", [workload("karpenter", OFF_KARPENTER, LIMITS), KARPENTER_BY_VALUES])
def test_deleting_the_group_that_karpenter_runs_on_is_an_error(repo, controller):
    repo.start({"checkout.yaml": controller, "karpenter.yaml": node_pool("default")})
    (repo.root / "pools.yaml").unlink()
    (result,) = [each for each in repo.review().results if each.rule == "unsatisfiable-affinity"]
    assert (str(result.severity), result.object.name) == ("error", "karpenter")
