"""Which definitions of one object count."""

import pytest

from podfit_rules.helpers.examples import LIMITS, budget, node, workload
from tests.support.analysis import results_of
from tests.support.tools import require

GUARD = budget("web", "maxUnavailable: 1")
CHART = {
    "node.yaml": node("a"),
    "charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
    "charts/web/templates/web.yaml": workload("web", "", LIMITS, "replicas: 2"),
    "charts/web/templates/budget.yaml": GUARD,
    "guard.yaml": GUARD,
}
FLUX = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec: {chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}}
"""
TERRAFORM = """\
resource "helm_release" "web" {
  name  = "web"
  chart = "./charts/web"
}
resource "kubectl_manifest" "guard" {
  yaml_body = file("guard.yaml")
}
"""


@pytest.mark.parametrize(
    "installer",
    [
        {"kustomization.yaml": "resources: [release.yaml, guard.yaml]", "release.yaml": FLUX},
        {"kustomization.yaml": "resources: [guard.yaml]\nhelmCharts: [{name: web}]"},
        {"main.tf": TERRAFORM},
    ],
    ids=["flux", "helmCharts", "terraform"],
)
def test_a_release_is_no_alternative_to_what_installs_it(installer):
    require("helm")
    require("kustomize")
    assert results_of(CHART | installer, "pdb-selects-nothing") == []


CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}
"""


@pytest.mark.parametrize(("other", "levels"), [("ReadWriteOnce", ["warning"]), ("ReadWriteMany", [])])
def test_equal_copies_of_a_claim_leave_nothing_in_doubt(other, levels):
    files = {
        "nodes.yaml": f"{node('a')}---\n{node('b')}",
        "web.yaml": workload("web", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", LIMITS),
        "east/claim.yaml": CLAIM % "ReadWriteOnce",
        "west/claim.yaml": CLAIM % other,
    }
    assert [str(each.severity) for each in results_of(files, "volume-conflict")] == levels
