"""Under `--base`, what takes more than a row of test_scenarios.py: messages, hints and particular objects."""

import pytest

from podfit_rules.helpers.examples import LIMITS, budget, node_pool, workload
from tests.engine.review.history import PAYMENTS, POOLS, TAINT
from tests.rules.support import required
from tests.support.tools import require

PARTIAL = {".podfit.yaml": "inventory: partial"}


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


def test_a_pod_that_fargate_takes_does_not_need_the_pool(repo):
    profile = "fargateProfiles: [{name: shop, selectors: [{namespace: shop}]}]\n"
    repo.start({"pools.yaml": POOLS + profile, "web.yaml": workload("web", container=LIMITS)})
    repo.write({"pools.yaml": POOLS[: POOLS.index("managedNodeGroups")] + profile})
    found = {each.object.name: str(each.severity) for each in repo.review().results if each.object}
    assert found["checkout"] == "error"
    assert found.get("web") != "error"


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
