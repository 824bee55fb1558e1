"""Says once that a cluster's workloads and pools do not seem to belong together."""

from dataclasses import replace

from podfit.engine.check import in_order
from podfit.engine.grading import Grader
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.reporting.wording import listed

_RULE = "unsatisfiable-affinity"


def with_mismatches_folded(report: Report) -> Report:
    """The last step before output, so that waivers, baselines and `--base` still see each workload's finding."""
    by_cluster: dict[str, list[Result]] = {}
    for result in filter(_follows_from_mismatch, report.results):
        by_cluster.setdefault(result.cluster, []).append(result)
    groups = [group for group in by_cluster.values() if len(group) > 1]
    if not groups:
        return report
    folded = {id(result) for group in groups for result in group}
    summaries = (Grader({}).grade(report.rules[_RULE], group[0].cluster, _summary(group)) for group in groups)
    kept = (result for result in report.results if id(result) not in folded)
    return replace(report, results=in_order((*kept, *filter(None, summaries))))


def _follows_from_mismatch(result: Result) -> bool:
    doubted = any(doubt.kind == "mismatch" for doubt in result.finding.doubts)
    return doubted and result.rule == _RULE and result.severity is Severity.WARNING and not result.blamed


def _summary(group: list[Result]) -> Finding:
    first = group[0].finding
    return Finding(
        f"{len(group)} pinned workloads match no pool, so their pools are probably not among those in sight",
        first.at,
        label="one of them",
        evidence=(first.message, f"the others: {listed((result.finding.subject for result in group[1:]), 6)}"),
        advice="Check the cluster's `paths` in .podfit.yaml, or add the missing pools under `pools:`. "
        "If the pools are right, set `inventory: complete` to see each finding.",
        level=Severity.WARNING,
        key="(mismatch)",
    )
