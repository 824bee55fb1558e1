"""GitHub Actions annotations."""

from collections.abc import Callable

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.report.check import summary
from podfit.report.check.causes import by_cause
from podfit.report.check.details import account
from podfit.report.check.paths import from_root
from podfit.report.escaping import for_terminal

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(report: Report) -> str:
    """The worst come first, since GitHub shows only the first few."""
    rooted = from_root(report)
    results = sorted(by_cause(report).results, key=lambda result: -result.severity)
    log = [
        *(f"Reach changed: {change}" for change in summary.reach_changes(report, whole=False)),
        *map(": ".join, summary.coverage_details(report.coverage, whole=False)),
        f"Summary: {summary.totals(report)}",
        f"Coverage: {summary.coverage_line(report.coverage)}",
    ]
    return "\n".join([*(_annotation(result, report, rooted) for result in results), *map(for_terminal, log)]) + "\n"


def _annotation(result: Result, report: Report, rooted: Callable[[str], str]) -> str:
    span, properties = result.place.span, {"title": f"podfit ({result.rule})"}
    lines = account(result, report.coverage, rooted)
    if span.file:
        line, file = str(span.line), rooted(span.file)
        columns = {"col": str(span.column), "endColumn": str(max(span.end_column, span.column + 1))}
        properties = {"file": file, "line": line, "endLine": line, **columns, **properties}
        # The job's log shows the message alone.
        lines.append(f"at {file}:{line}:{span.column}")
    header = ",".join(
        f"{name}={_data(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{_COMMANDS[result.severity]} {header}::{'%0A'.join(map(_data, lines))}"


def _data(text: str) -> str:
    return for_terminal(text).replace("%", "%25")
