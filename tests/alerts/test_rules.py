"""The example alerts, under the real promtool."""

import shutil
import subprocess

import pytest

from tests.support.repository import ROOT
from tests.support.tools import require

ALERTS = ROOT / "examples/alerts"


def promtool(folder, *arguments):
    require("promtool")
    return subprocess.run(["promtool", *arguments], cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("arguments", [("check", "rules", "rules.yaml"), ("test", "rules", "rules.test.yaml")])
def test_the_rules_hold(arguments):
    run = promtool(ALERTS, *arguments)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize(
    ("old", "new", "alert"),
    [
        ('condition="true"', 'condition="unknown"', "PodPendingTooLong"),
        ('condition="Progressing", ', "", "DeploymentProgressDeadlineExceeded"),
        ("expected_pods) > 0", "expected_pods) >= 0", "DisruptionBudgetStuckAtZero"),
    ],
)
def test_the_cases_notice_a_rule_that_fires_too_often(tmp_path, old, new, alert):
    folder = shutil.copytree(ALERTS, tmp_path / "alerts")
    (folder / "rules.yaml").write_text((ALERTS / "rules.yaml").read_text().replace(old, new))
    run = promtool(folder, "test", "rules", "rules.test.yaml")
    assert run.returncode == 1 and f"alertname: {alert}" in run.stdout + run.stderr
