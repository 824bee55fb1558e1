"""Input that is nearly right is reported, not passed over."""

import json

import pytest

from podfit_rules.helpers.examples import LIMITS, node, workload
from tests.support.analysis import project_of, results_of
from tests.support.repository import podfit, write

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [{"name": "a"}]}}


@pytest.mark.parametrize(("kind", "items"), [("list", "items"), ("Lists", "items"), ("List", "Items")])
def test_a_misspelt_list(kind, items):
    files = {"a.json": json.dumps({"apiVersion": "v1", "kind": kind, items: [POD]})}
    assert [str(each.severity) for each in results_of(files, "unreadable-file")] == ["error"]


def test_a_json_array_of_objects():
    assert [each.file for each in project_of({"a.json": json.dumps([POD])}).summaries[0].skipped] == ["a.json"]


def test_an_empty_export_and_named_paths_with_no_pool(tmp_path):
    write(tmp_path, {"pools.json": "", "app/web.yaml": workload("web", "", LIMITS), "node.yaml": node("n")})
    assert podfit(tmp_path, "check", "--strict", "pools.json", "app").returncode == 2
    assert "No node pool was found" in podfit(tmp_path, "check", "app").stdout


@pytest.mark.parametrize(
    ("spec", "rule"),
    [
        ("storageClassName: scrach", "unknown-reference"),
        ("storageClassName: scratch, accessModes: [ReadWriteMany]", "volume-conflict"),
    ],
)
def test_the_claim_of_an_ephemeral_volume(spec, rule):
    volumes = f"volumes: [{{name: a, ephemeral: {{volumeClaimTemplate: {{spec: {{{spec}}}}}}}}}]"
    scratch = (
        "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: scratch}\nprovisioner: ebs.csi.aws.com"
    )
    assert len(results_of({"a.yaml": workload("web", volumes, LIMITS), "b.yaml": scratch}, rule)) == 1
