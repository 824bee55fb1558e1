"""Each way in which a Kustomize overlay can take a pool from a workload is blamed on its line."""

import pytest

from podfit_rules.helpers.examples import LIMITS, node_pool, workload
from tests.engine.review.history import PINNED
from tests.support.tools import require

OVERLAY = "resources:\n  - ../base\n"
LISTED = "resources:\n  - checkout.yaml\n  - general.yaml\n  - payments.yaml\n"
TOLERATION = "tolerations: [{key: pci, operator: Exists}]"
PAYMENTS = node_pool("payments", "taints: [{key: pci, effect: NoSchedule}]", "limits: {cpu: 100}").replace(
    "  template:\n", "  template:\n    metadata: {labels: {tier: payments}}\n"
)
HEAD = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: payments\n"


@pytest.fixture
def overlay(repo):
    require("kustomize")
    files = {
        "base/checkout.yaml": workload("checkout", f"{PINNED}\n{TOLERATION}", LIMITS, "replicas: 12"),
        "base/general.yaml": node_pool("general"),
        "base/payments.yaml": PAYMENTS,
        "base/kustomization.yaml": LISTED,
        "prod/kustomization.yaml": OVERLAY,
    }
    return repo.start({"pools.yaml": None, "checkout.yaml": None, **files})


@pytest.mark.parametrize(
    ("patch", "rule", "line"),
    [
        ("spec:\n  template:\n    spec:\n      taints: [{key: new, effect: NoSchedule}]\n", "missing-toleration", 8),
        ("spec:\n  template:\n    metadata:\n      labels:\n        tier: null\n", "unsatisfiable-affinity", 9),
        ("spec:\n  limits:\n    cpu: 2\n", "replicas-exceed-capacity", 7),
        ("$patch: delete\n", "unsatisfiable-affinity", 5),
    ],
    ids=["taint", "removed label", "lowered limit", "deleted pool"],
)
def test_a_new_patch_file(overlay, patch, rule, line):
    overlay.write({"prod/kustomization.yaml": f"{OVERLAY}patches: [{{path: p.yaml}}]\n", "prod/p.yaml": HEAD + patch})
    assert overlay.blamed() == [(rule, "checkout", "prod/p.yaml", (HEAD + patch).splitlines()[line - 1].strip())]


@pytest.mark.parametrize(
    ("target", "path", "rule"),
    [
        ("name: payments", "/spec/template/metadata/labels/tier", "unsatisfiable-affinity"),
        ("kind: Deployment", "/spec/template/spec/tolerations", "missing-toleration"),
    ],
)
def test_a_patch_that_removes_a_field(overlay, target, path, rule):
    patch = f"patches:\n  - target: {{{target}}}\n    patch: |\n      - op: remove\n        path: {path}\n"
    overlay.write({"prod/kustomization.yaml": OVERLAY + patch})
    assert overlay.blamed() == [(rule, "checkout", "prod/kustomization.yaml", f"path: {path}")]


def test_a_pool_that_is_no_longer_listed_though_its_file_stays(overlay):
    overlay.edit("base/kustomization.yaml", "  - payments.yaml\n", "")
    assert overlay.blamed() == [("unsatisfiable-affinity", "checkout", "base/kustomization.yaml", "- general.yaml")]


def test_a_deleted_file(overlay):
    overlay.edit("base/kustomization.yaml", "  - payments.yaml\n", "")
    (overlay.root / "base/payments.yaml").unlink()
    assert overlay.blamed() == [("unsatisfiable-affinity", "checkout", "base/checkout.yaml", False)]
