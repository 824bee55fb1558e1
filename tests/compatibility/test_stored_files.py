"""Files as each format version wrote them still mean what they did."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.repository import podfit

FOUND_BY_V1 = {
    ("warning", "missing-toleration"),
    ("error", "stay-on-demand"),
    ("warning", "drill-failed"),
    ("note", "room-to-grow"),
}
SILENCED_BY_V1 = {"pinned-without-limits", "unguarded-pool", "no-spill-path", "unreadable-file", "unused-ignore"}


@pytest.fixture
def v1(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1")


def findings(folder, *options):
    return json.loads(podfit(folder, "check", "--format", "json", *options).stdout)["findings"]


def test_a_version_1_configuration_and_its_policy_file(v1):
    found = {(each["severity"], each["rule"]) for each in findings(v1)}
    assert found >= FOUND_BY_V1
    assert SILENCED_BY_V1.isdisjoint(rule for _, rule in found)
    assert podfit(v1, "test").returncode == 0


def test_a_version_1_baseline_excuses_what_it_did(v1):
    listed = {each["fingerprint"] for each in json.loads((v1 / "baseline.json").read_text())["findings"]}
    assert listed <= {each["fingerprint"] for each in findings(v1)}
    assert listed.isdisjoint(each["fingerprint"] for each in findings(v1, "--baseline", "baseline.json"))


def test_version_1_exports_give_the_findings_that_their_sources_did(tmp_path):
    exports = shutil.copytree(Path(__file__).with_name("exports-v1"), tmp_path / "exports")
    found = {(each["rule"], each["file"], each["line"]) for each in findings(exports) if each["severity"] == "error"}
    assert found == {
        ("missing-toleration", "shop.yaml", 9),
        ("replicas-exceed-capacity", "shop.yaml", 20),
        ("requests-exceed-allocatable", "shop.yaml", 47),
        ("pdb-blocks-drain", "shop.yaml", 75),
    }
