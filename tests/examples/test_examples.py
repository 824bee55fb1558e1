"""The broken and fixed examples say what their READMEs claim."""

import pytest

from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.reporting.findings import Severity
from tests.support.analysis import results_of
from tests.support.repository import ROOT


def serious(example):
    report = check(open_project(Request(cwd=ROOT / "examples" / example)))
    return {result.rule: result for result in report.results if result.severity >= Severity.WARNING}


@pytest.mark.parametrize("example", ["rollout-freeze", "small-node", "fragmentation"])
def test_the_fixed_form_is_clean(example):
    assert serious(f"{example}/fixed") == {}


@pytest.mark.parametrize(
    ("form", "blame", "also"),
    [("broken", "dedicated=fraud-model:NoSchedule", {"node-drift"}), ("cordoned", "is cordoned", set())],
)
def test_a_lost_node_freezes_the_rollout_and_blocks_the_drain(form, blame, also):
    found = serious(f"rollout-freeze/{form}")
    assert found.keys() == {"replicas-exceed-capacity", "pdb-blocks-drain", *also}
    cause = found["replicas-exceed-capacity"]
    assert cause.severity is found["pdb-blocks-drain"].severity is Severity.ERROR
    assert "2 of 3" in cause.finding.message
    assert blame in cause.finding.message
    assert "nodes.yaml" in [place.span.file for place in cause.related]
    assert {result.caused_by for result in found.values()} == {None, cause.fingerprint}


def test_three_nodes_are_too_few_even_without_the_taint():
    files = {path.name: path.read_text() for path in (ROOT / "examples/rollout-freeze/fixed").iterdir()}
    files["cluster.yaml"] = files["cluster.yaml"].replace("maxSize: 4", "maxSize: 3")
    rules = {result.rule for result in results_of(files) if result.severity >= Severity.WARNING}
    assert rules == {"rollout-deadlock", "drain-has-no-room"}


def test_small_node_has_two_errors():
    found = serious("small-node/broken")
    assert {rule: (str(result.severity), result.place.span.file) for rule, result in found.items()} == {
        "unsatisfiable-affinity": ("error", "nginx.yaml"),
        "noop-node-selector-annotation": ("error", "namespace.yaml"),
    }
    assert "size=small" in found["unsatisfiable-affinity"].finding.message
    assert "general" in found["noop-node-selector-annotation"].finding.message


def test_free_room_elsewhere_does_not_help():
    (result,) = serious("fragmentation/broken").values()
    assert (result.rule, result.severity) == ("requests-exceed-allocatable", Severity.ERROR)
    assert any("40%" in line for line in result.finding.evidence)
