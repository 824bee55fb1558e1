"""podfit against a recording of Kubernetes. Needs no servers."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.conformance.__main__ import main
from tests.conformance.cases import read_recording
from tests.conformance.generators import FAMILIES, case_of
from tests.conformance.judges import ask_and_judge
from tests.conformance.judges.oracles import some_order_works
from tests.conformance.judges.placement import shortfall
from tests.conformance.judges.totals import Totals

RECORDING = Path(__file__).with_name("recorded.jsonl.gz")


@pytest.fixture(scope="module")
def recorded():
    return read_recording(RECORDING)


@pytest.mark.parametrize("family", FAMILIES)
def test_podfit_agrees(recorded, family):
    totals = Totals()
    for case in recorded:
        if case.family == family:
            totals.add(case, ask_and_judge(case))
    assert totals.cases >= 10
    assert not totals.disagreements, "\n".join(totals.disagreements)


def test_the_recording_holds_what_the_generators_make(recorded):
    assert [case.id for case in recorded if case.objects != case_of(case.id).objects] == []


def test_the_affinity_oracle_allows_what_kubernetes_did(recorded):
    placed = [case for case in recorded if case.family == "affinity" and not shortfall(case.seen_at("deploy")["fates"])]
    assert placed
    assert [case.id for case in placed if not some_order_works(case.objects)] == []


def test_the_command_fails_on_a_falsified_recording(recorded, tmp_path):
    case = next(case for case in recorded if case.id == "budgets-1-0")
    (tmp_path / "false.jsonl").write_text(case.line().replace('"refused"', '"allowed"'))
    assert CliRunner().invoke(main, ["--replay", str(RECORDING), "--case", case.id]).exit_code == 0
    result = CliRunner().invoke(main, ["--replay", str(tmp_path / "false.jsonl")])
    assert result.exit_code == 1
    assert "budgets-1-0: eviction: false error" in result.stdout


def test_the_command_writes_a_case_as_a_folder(tmp_path):
    arguments = ["--replay", str(RECORDING), "--case", "drains-1-0", "--write", str(tmp_path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert '"kind": "PodDisruptionBudget"' in (tmp_path / "case.yaml").read_text()
    assert '"evictions"' in (tmp_path / "steps.txt").read_text()
