"""Claims, service accounts, autoscalers' targets and node classes that are named but not defined."""

import pytest

from podfit_rules.helpers.examples import workload
from tests.rules.support import MOUNTS, autoscaler, claim, found, manifest, one, related, says

RULE = "unknown-reference"
UNREAD_CHART = manifest(
    "helm.toolkit.fluxcd.io/v2", "HelmRelease", "other", "spec: {chart: {spec: {chart: other, version: 1.0.0}}}"
)


def account(name, namespace="shop"):
    return manifest("v1", "ServiceAccount", name, "", namespace)


def running_as(name, app="web"):
    return workload(app, f"serviceAccountName: {name}")


@pytest.mark.parametrize(
    ("defined", "named", "words"),
    [
        (account("ledger"), "legder", "did you mean ledger?"),
        (account("ledger"), "ledger-sa", "did you mean ledger?"),
        (account("shop-ledger"), "ledger", "did you mean shop-ledger?"),
        (account("ledger", "other"), "ledger", "in shop, only in other"),
    ],
)
def test_evidence_of_a_mistake(defined, named, words):
    result = says(one(RULE, defined, running_as(named)), "warning", "serviceAccountName", words)
    assert "ledger" in related(result)[0]


@pytest.mark.parametrize(
    "others",
    [
        [],
        [account("search")],
        [account("ledger-sa", "")],
        [account("ledger"), running_as("ledger", "api")],
        [account("'${APP}-sa'"), account("ledger")],
        [account("ledger-sa", "other"), running_as("ledger-sa").replace("shop", "other"), UNREAD_CHART],
    ],
)
def test_it_may_be_made_elsewhere(others):
    assert not found(RULE, *others, running_as("ledger-sa"))


def test_a_claim():
    web = workload("web", MOUNTS.replace("claimName: data", "claimName: data-v2"))
    result = says(
        one(RULE, claim(), web), "warning", "claimName", "PersistentVolumeClaim data-v2", "did you mean data?"
    )
    assert not result.finding.fix.safe


def test_a_claim_that_a_stateful_set_makes():
    db = workload("db", kind="StatefulSet", spec="volumeClaimTemplates: [{metadata: {name: data}}]")
    assert not found(RULE, claim(), db, workload("backup", MOUNTS.replace("claimName: data", "claimName: data-db-0")))


def test_an_autoscalers_target():
    says(one(RULE, workload("waker"), autoscaler("wakre", 1, 2)), "warning", "wakre", "did you mean waker?")
    other_kind = one(RULE, workload("db", kind="StatefulSet"), autoscaler("db", 1, 2))
    says(other_kind, "warning", "db", "there is a StatefulSet of that name")
    assert not found(RULE, workload("web"), autoscaler("web-primary", 1, 2), autoscaler("search", 1, 2))


def test_a_node_class():
    def pool(kind, name):
        reference = f"nodeClassRef: {{group: karpenter.k8s.aws, kind: {kind}, name: {name}}}"
        return manifest("karpenter.sh/v1", "NodePool", "batch", f"spec: {{template: {{spec: {{{reference}}}}}}}", "")

    standard = manifest("karpenter.k8s.aws/v1", "EC2NodeClass", "standard", "spec: {}", "")
    says(one(RULE, pool("EC2NodeClass", "default"), standard), "warning", "default", "did you mean standard?")
    assert not found(RULE, pool("EC2NodeClass", "default"))
    assert not found(RULE, pool("NodeClass", "default"), manifest("eks.amazonaws.com/v1", "NodeClass", "gpu", "", ""))
