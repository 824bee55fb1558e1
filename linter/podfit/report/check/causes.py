"""Puts one result in place of the many that one changed line causes."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.grouping import grouped
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.reporting.wording import counted, listed

_FEWEST_OBJECTS = 3
_MOST_NAMES = 24


def shared_cause(result: Result) -> object:
    return (result.place.span.file, result.place.span.line) if result.blamed else result.deleted_file


def by_cause(report: Report) -> Report:
    results = []
    for group in grouped(report.results, lambda result: shared_cause(result) or id(result)).values():
        faults = [each for each in group if each.severity > Severity.NOTE]
        is_many = len({each.object for each in faults} - {None}) >= _FEWEST_OBJECTS
        results += [_merged(faults, report.coverage.clusters > 1)] if is_many else group
    return replace(report, results=tuple(results))


def _merged(faults: Sequence[Result], names_clusters: bool) -> Result:
    kinds = grouped(faults, lambda each: (each.severity, each.rule))
    kinds_in_order = sorted(kinds.values(), key=lambda same: (-same[0].severity, not same[0].strands, -len(same)))
    lead, stranded = kinds_in_order[0][0], {each.object for each in faults if each.strands}
    verb = "may strand" if lead.lowered else "strands"
    effect = f"{verb} {counted(len(stranded), 'workload')}" if stranded else f"causes {counted(len(faults), 'finding')}"
    lists = (
        f"{counted(len(same), str(same[0].severity))} of {same[0].rule}: "
        + listed(dict.fromkeys(str(each.finding.subject or each.place.span.file) for each in same), _MOST_NAMES)
        for same in kinds_in_order
    )
    finding = replace(
        lead.finding,
        message=f"{lead.edit or 'This change'} {effect}",
        subject=None,
        evidence=(*lists, f"for example, {lead.finding.message}"),
        fix=None,
    )
    clusters = listed(dict.fromkeys(each.cluster for each in faults)) if names_clusters else lead.cluster
    return replace(lead, finding=finding, related=(), cluster=clusters, caused_by=None)
