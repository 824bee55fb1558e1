"""Lets a rule put one finding in place of many."""

from dataclasses import replace

from podfit.engine.check import in_order
from podfit.engine.grading import Grader
from podfit.engine.packs import installed_rules
from podfit.model.reporting.results import Report, Result


def folded(report: Report) -> Report:
    """The last step before output, so that waivers, baselines and `--base` still see each finding."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in report.results:
        groups.setdefault((result.rule, result.cluster), []).append(result)
    for (rule_id, cluster), results in groups.items():
        rule = installed_rules().get(rule_id)
        if rule and rule.fold and (found := rule.fold(results)):
            summary, replaced = found[0], set(map(id, found[1]))
            kept = [result for result in results if id(result) not in replaced]
            results[:] = filter(None, (*kept, Grader({}).result(rule.text, cluster, summary)))
    return replace(report, results=in_order(result for results in groups.values() for result in results))
