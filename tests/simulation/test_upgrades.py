import json

import pytest

from podfit_rules.helpers.examples import apart, budget, documents, node_pool, workload
from tests.support.repository import podfit, write

EKS = (
    "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a, region: eu-west-1}\nmanagedNodeGroups:\n"
    "  - {name: main, instanceType: m5.large, minSize: 2, maxSize: 2, availabilityZones: [eu-west-1a]}\n"
)
GKE = """
resource "google_container_node_pool" "main" {
  name       = "main"
  node_count = 2
  node_locations = ["us-east1-b"]
  node_config { machine_type = "n2-standard-2" }
  upgrade_settings {
    max_surge       = %d
    max_unavailable = 1
  }
}
"""
SPREAD = workload("web", apart("web"), spec="replicas: 2")
HELD = workload("web").replace(
    "labels: {app: web}}\n    spec", "annotations: {karpenter.sh/do-not-disrupt: 'true'}}\n    spec"
)
HELD = HELD.replace("metadata: {annotations", "metadata: {labels: {app: web}, annotations")


def guarded(amount):
    return documents(SPREAD, budget("web", amount))


@pytest.mark.parametrize(
    ("pools", "apps", "then"),
    [
        (EKS, guarded("maxUnavailable: 1"), None),
        (EKS, guarded("minAvailable: 2"), "EKS fails"),
        (GKE % 1, guarded("minAvailable: 2"), "GKE deletes"),
        (GKE % 1, guarded("minAvailable: 1"), None),
        # With no surge, the one replica that may go has nowhere to run, and its neighbour on the node must stay.
        (
            GKE % 0,
            documents(
                workload("web", "", "resources: {requests: {cpu: 900m}}", "replicas: 4"),
                budget("web", "minAvailable: 3"),
            ),
            "GKE deletes",
        ),
        (node_pool("main"), guarded("maxUnavailable: 1"), None),
        (node_pool("main", spec="disruption: {budgets: [{nodes: '0'}]}"), SPREAD, "Karpenter never"),
        (node_pool("main"), HELD, "Karpenter never"),
        (node_pool("main", "terminationGracePeriod: 1h"), HELD, "Karpenter deletes"),
    ],
)
def test_an_upgrade_ends_or_names_what_holds_it(tmp_path, pools, apps, then):
    write(tmp_path, {"pools.tf" if "google" in pools else "pools.yaml": pools, "apps.yaml": apps})
    done = podfit(tmp_path, "simulate", "--upgrade-pool=all", "--format=json")
    stalls = json.loads(done.stdout)["clusters"][0]["stalls"]
    assert (done.returncode, [each["then"][: len(then or "")] for each in stalls[:1]]) == (
        (1, [then]) if then else (0, [])
    )


def test_a_drill_can_upgrade_a_pool(tmp_path):
    drill = "drills: [{name: upgrade, events: {upgradePool: main}}]"
    write(tmp_path, {"pools.yaml": EKS, "apps.yaml": guarded("minAvailable: 2"), ".podfit.yaml": drill})
    assert "EKS fails the update" in podfit(tmp_path, "check").stdout


def test_a_pod_that_keeps_its_node_from_the_autoscaler_is_a_note(tmp_path):
    held = HELD.replace(
        "karpenter.sh/do-not-disrupt: 'true'", "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'"
    )
    write(tmp_path, {"pools.yaml": EKS.replace("maxSize: 2", "maxSize: 5"), "apps.yaml": held})
    assert "note[node-never-drains]: Deployment shop/web is not safe" in podfit(tmp_path, "check", "--notes").stdout
