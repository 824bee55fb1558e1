"""GitLab's Code Quality report."""

from collections import Counter

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report
from podfit.report.check.paths import from_root
from podfit.report.check.summary import in_cluster
from podfit.report.escaping import printable, to_json

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report) -> str:
    rooted = from_root(report)
    seen: Counter[str] = Counter()
    issues = []
    for result in report.results:
        # GitLab keeps one entry of those that share a fingerprint.
        seen[result.fingerprint] += 1
        repeat = seen[result.fingerprint]
        span = result.place.span
        issues.append(
            {
                "description": printable(in_cluster(result.finding.message, result.cluster, report.coverage)),
                "check_name": result.rule,
                "fingerprint": result.fingerprint + (f"-{repeat}" if repeat > 1 else ""),
                "severity": _SEVERITIES[result.severity],
                "location": {"path": printable(rooted(span.file)), "lines": {"begin": span.line}},
            }
        )
    return to_json(issues)
