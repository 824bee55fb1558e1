import json

import pytest

from bench.repositories import SHAPES, write_repository
from tests.support.repository import podfit


@pytest.mark.parametrize("shape", SHAPES)
def test_the_errors_and_warnings_are_the_planted_faults(tmp_path, shape):
    planted = write_repository(tmp_path, 800 if shape == "many-pools" else 300, shape)
    findings = json.loads(podfit(tmp_path, "check", "--no-cache", "--format", "json").stdout)["findings"]
    found = [(each["rule"], each["object"]["name"]) for each in findings if each["severity"] != "note"]
    assert sorted(found) == sorted(fault for fault in planted if fault.rule != "pinned-without-limits")  # a note
    assert len({fault.rule for fault in planted}) == 4
