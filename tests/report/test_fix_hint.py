"""A report offers `--fix` only where `--fix` can edit."""

import json

import pytest

from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.report import render
from podfit_rules.helpers.examples import node, workload
from tests.support.repository import write

TYPO = workload("web", "nodeSelector: {tier: paymnets}")


@pytest.mark.parametrize("piped", [False, True])
def test_no_fix_is_offered_for_standard_input(tmp_path, piped):
    write(tmp_path, {"node.yaml": node("a", "tier: payments"), "web.yaml": "" if piped else TYPO})
    report = check(open_project(Request(cwd=tmp_path, stdin=TYPO.encode() if piped else None)))
    [error] = [each for each in json.loads(render(report, "json"))["findings"] if each["severity"] == "error"]
    assert (error["fix"] is None) is piped
    for format in ("text", "markdown", "github", "junit"):
        assert ("(--fix)" in render(report, format)) is not piped
