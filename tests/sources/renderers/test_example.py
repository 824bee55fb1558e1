import json
import shutil

import pytest

from podfit.engine.discovery.proposal import propose
from podfit.engine.discovery.proposal_text import config_text
from podfit.sources.files.workspace import Workspace
from tests.support.repository import ROOT, podfit

pytestmark = pytest.mark.usefixtures("renderers")

EXAMPLE = ROOT / "examples/multi-cluster"
PATCH, VALUES = "apps/checkout/overlays/prod/placement.yaml", "charts/reports/values-staging.yaml"


def check(folder, *paths):
    run = podfit(folder, "check", *paths, "--format", "json", "--no-cache")
    report = json.loads(run.stdout)
    findings = [each for each in report["findings"] if each["severity"] != "note"]
    return (
        run.returncode,
        sorted((each["cluster"], each["rule"], each["file"], each["line"]) for each in findings),
        report,
    )


def test_each_cluster_has_its_own_fault():
    code, findings, report = check(ROOT, "examples/multi-cluster")
    assert code == 1
    assert findings == [
        ("prod", "missing-toleration", f"examples/multi-cluster/{PATCH}", 9),
        ("staging", "unsatisfiable-affinity", f"examples/multi-cluster/{VALUES}", 2),
    ]
    assert [report["coverage"][key] for key in ("clusters", "pools", "workloads", "skipped")] == [2, 5, 4, []]


def test_the_fixes_in_its_readme_make_it_pass(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    with (tmp_path / PATCH).open("a") as patch:
        patch.write("      tolerations: [{key: dedicated, value: payments, effect: NoSchedule}]\n")
    (tmp_path / VALUES).write_text("nodeSelector:\n  pool: general\n")
    assert check(tmp_path)[:2] == (0, [])


def test_its_configuration_is_what_init_proposes():
    assert config_text(propose(Workspace(EXAMPLE, EXAMPLE))) == (EXAMPLE / ".podfit.yaml").read_text()
