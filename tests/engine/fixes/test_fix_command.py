"""`podfit check --fix`, with the real rules."""

import subprocess

import pytest

from tests.support.repository import podfit, write
from tests.support.tools import require

POOLS = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: eu-west-1}
managedNodeGroups:
  - {name: general, instanceType: m5.large, maxSize: 5, labels: {pool: general, gen: "1.20"}}
  - name: payments
    instanceType: m5.large
    maxSize: 5
    labels: {pool: payments}
    taints: [{key: dedicated, value: payments, effect: NoSchedule}]
"""
APP = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: web:1, resources: {limits: {cpu: 1, memory: 1Gi}}}
      nodeSelector:
        %s  # why
"""
TOLERATION = """\
      tolerations:
        - key: dedicated
          operator: Equal
          value: payments
          effect: NoSchedule
"""


def repository(folder, selector):
    return write(folder, {"pools.yaml": POOLS, "app.yaml": APP % selector})


@pytest.mark.parametrize(("wrong", "right"), [("gen: 1.20", 'gen: "1.20"'), ("pool: genral", "pool: general")])
def test_a_plain_slip_is_fixed_and_the_check_passes(tmp_path, wrong, right):
    done = podfit(repository(tmp_path, wrong), "check", "--fix")
    assert (done.returncode, (tmp_path / "app.yaml").read_text()) == (0, APP % right), done.stderr
    assert done.stderr.startswith("Fixed: app.yaml: ")


def test_a_toleration_is_added_only_on_request(tmp_path):
    app = repository(tmp_path, "pool: payments") / "app.yaml"
    assert (podfit(tmp_path, "check", "--fix").returncode, app.read_text()) == (1, APP % "pool: payments")
    assert podfit(tmp_path, "check", "--fix", "--unsafe-fixes").returncode == 0
    assert app.read_text() == APP % "pool: payments" + TOLERATION


def test_a_fix_that_uncovers_an_error_is_declined_with_that_error(tmp_path):
    done = podfit(repository(tmp_path, "gpu: true"), "check", "--fix")
    assert (done.returncode, (tmp_path / "app.yaml").read_text()) == (1, APP % "gpu: true")
    assert "Not fixed: app.yaml" in done.stderr and "unsatisfiable-affinity" in done.stderr


def test_the_diff_changes_nothing_and_git_applies_it(tmp_path):
    require("git")
    before = (APP % "gen: 1.20").replace("\n", "\r\n").encode()
    app = write(tmp_path, {"pools.yaml": POOLS, "app.yaml": before}) / "app.yaml"
    done = podfit(tmp_path, "check", "--fix", "--diff", "--output", "fix.diff")
    assert (done.returncode, app.read_bytes()) == (1, before)
    subprocess.run(["git", "apply", "fix.diff"], cwd=tmp_path, check=True, capture_output=True)
    assert app.read_bytes() == before.replace(b"1.20", b'"1.20"')


def test_standard_input_is_never_fixed(tmp_path):
    write(tmp_path, {"pools.yaml": POOLS})
    done = podfit(tmp_path, "check", "--fix", "-", "pools.yaml", stdin=APP % "gen: 1.20")
    assert (done.returncode, "Fixed" in done.stderr, len(list(tmp_path.iterdir()))) == (1, False, 1)
    assert done.stderr.startswith("Not fixed: <stdin>: ")


def test_an_overlay_is_fixed_in_the_patch_that_sets_the_field(tmp_path):
    require("kustomize")
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
    patch += "spec: {template: {spec: {nodeSelector: {pool: %s}}}}\n"
    files = {
        "pools.yaml": POOLS,
        "base/app.yaml": APP % "kubernetes.io/os: linux",
        "base/kustomization.yaml": "resources: [app.yaml]\n",
        "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]\n",
    }
    done = podfit(write(tmp_path, {**files, "prod/patch.yaml": patch % "genral"}), "check", "--fix")
    assert (done.returncode, (tmp_path / "prod/patch.yaml").read_text()) == (0, patch % "general"), done.stderr
    assert {name: (tmp_path / name).read_text() for name in files} == files
