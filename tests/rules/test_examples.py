"""Every rule's documented examples are true."""

import pytest

from podfit.model.reporting.findings import Severity
from podfit.report.rules import reference
from podfit_rules import RULES
from tests.support.analysis import example_files, results_of
from tests.support.repository import ROOT

TEXTS = sorted((rule.text for rule in RULES), key=lambda text: text.id)
# A rule that compares two revisions has no check of its own, and no example in one tree.
WITH_EXAMPLES = [rule.text for rule in RULES if rule.check or rule.review]


def with_rule_on(text, example):
    files = example_files(example)
    if text.level is Severity.OFF:
        files[".podfit.yaml"] = files.get(".podfit.yaml", "") + f"rules: {{{text.id}: note}}\n"
    return files


@pytest.mark.parametrize("text", WITH_EXAMPLES, ids=lambda text: text.id)
def test_the_bad_example_is_reported_at_the_rules_level(text):
    levels = {result.severity for result in results_of(with_rule_on(text, text.bad), text.id)}
    assert levels == {max(text.level, Severity.NOTE)}


@pytest.mark.parametrize("text", WITH_EXAMPLES, ids=lambda text: text.id)
def test_the_good_example_is_clean(text):
    assert text.good != text.bad
    results = results_of(with_rule_on(text, text.good))
    assert [item.finding.message for item in results if item.rule == text.id or item.severity is Severity.ERROR] == []


def test_the_reference_page_is_current():
    page = (ROOT / "docs/rules.md").read_text()
    assert page == reference(TEXTS), "run: podfit rules --format markdown > docs/rules.md"
