"""podfit against a recording of Kubernetes, and the judge against answers that were made wrong. Needs no servers."""

from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.conformance import corruptions
from tests.conformance.__main__ import main
from tests.conformance.answers import Claim, ask_podfit
from tests.conformance.cases import read_recording
from tests.conformance.generators import FAMILIES, case_of
from tests.conformance.judges import Judge
from tests.conformance.judges.oracles import Oracle
from tests.conformance.judges.outcomes import DISAGREEMENTS
from tests.conformance.judges.placement import is_short
from tests.conformance.judges.totals import Totals

RECORDING = Path(__file__).with_name("recorded.jsonl.gz")


@pytest.fixture(scope="module")
def recorded():
    return read_recording(RECORDING)


@pytest.fixture(scope="module")
def answered(recorded):
    return [(Judge(case), ask_podfit(case)) for case in recorded]


def disagreements(answered):
    totals = Totals()
    for judge, answers in answered:
        totals.add(judge.case, judge(answers))
    return totals.disagreements


def test_podfit_agrees(answered):
    assert {judge.case.family for judge, _ in answered} == set(FAMILIES)
    assert disagreements(answered) == []


@pytest.mark.parametrize(
    ("corrupt", "least_share"),
    [
        (corruptions.vague_counts, 0.95),
        (corruptions.one_replica_too_many, 1),
        (corruptions.four_warnings_on_every_workload, 1),
        (corruptions.a_rollout_error_on_every_deployment, 0.95),
        (corruptions.an_oversubscribed_node_everywhere, 0.95),
        (corruptions.errors_on_the_wrong_object, 0.85),
        (corruptions.errors_of_the_wrong_rule, 0.95),
        (corruptions.errors_as_warnings, 0.85),
        (corruptions.no_errors, 0.95),
    ],
)
def test_the_judge_fails_corrupted_answers(answered, corrupt, least_share):
    """Not in every case: a changed answer can still be true, as when it names the other side of a conflict."""
    changed = [(judge, wrong) for judge, answers in answered if (wrong := corrupt(judge.case, answers)) != answers]
    caught = sum(any(each.outcome in DISAGREEMENTS for each in judge(wrong)) for judge, wrong in changed)
    assert len(changed) > 40
    assert caught >= least_share * len(changed)


def test_ranges_that_are_each_right_fail_together(answered):
    def widened(case, name, said):
        return said | {"placedAtLeast": 1} if said["placedAtLeast"] and Oracle(case).has_topology(name) else said

    vague = [
        (judge, replace(answers, workloads={n: widened(judge.case, n, said) for n, said in answers.workloads.items()}))
        for judge, answers in answered
    ]
    (line,) = disagreements(vague)
    assert line.startswith("too many: count within a range")


def test_warnings_that_could_each_come_true_fail_together(answered):
    def anxious(case):
        names = [name for name in case.deployed() if name.startswith("Deployment/") and case.family == "crowding"]
        return [Claim(rule, "warning", name) for name in names for rule in ("rollout-deadlock", "preemption-risk")]

    noisy = [(judge, replace(answers, claims=(*answers.claims, *anxious(judge.case)))) for judge, answers in answered]
    (line,) = disagreements(noisy)
    assert line.startswith("too many: warned, and it did not happen")


def test_the_recording_holds_what_the_generators_make(recorded):
    assert [case.id for case in recorded if replace(case, seen=[], kubernetes="") != case_of(case.id)] == []


def test_the_search_allows_what_kubernetes_did(recorded):
    several = [case for case in recorded if len(case.deployed()) > 1]
    placed = [case for case in several if not any(map(is_short, case.deployed().values()))]
    assert len(placed) > 30
    for case in placed:
        assert Oracle(case).can_place({name: fate["wanted"] for name, fate in case.deployed().items()}), case.id


def test_the_command_fails_on_a_falsified_recording(recorded, tmp_path):
    case = next(case for case in recorded if case.id == "budgets-1-0")
    evict = {name: dict.fromkeys(case.seen[1][name], said) for name, said in (("evictions", "allowed"), ("allowed", 1))}
    (tmp_path / "false.jsonl").write_text(replace(case, seen=[case.seen[0], evict]).line())
    assert CliRunner().invoke(main, ["--replay", str(RECORDING), "--case", case.id]).exit_code == 0
    result = CliRunner().invoke(main, ["--replay", str(tmp_path / "false.jsonl")])
    assert result.exit_code == 1
    assert "false error: on PodDisruptionBudget/budgets-1-0/" in result.stdout


def test_the_command_writes_a_case_as_a_folder(tmp_path):
    arguments = ["--replay", str(RECORDING), "--case", "drains-1-0", "--write", str(tmp_path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert '"kind": "PodDisruptionBudget"' in (tmp_path / "case.yaml").read_text()
    assert '"evictions"' in (tmp_path / "steps.txt").read_text()
