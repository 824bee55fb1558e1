"""The JSON format, which `schemas/check-output.json` describes."""

from podfit.model.location import Span
from podfit.model.meta import ObjectId
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Coverage, PoolChange, Report, Result
from podfit.report.check.details import fix_on_offer
from podfit.report.check.pool_table import rows
from podfit.report.escaping import to_json


def render(report: Report) -> str:
    levels = [result.severity for result in report.results]
    return to_json(
        {
            "version": 1,
            "findings": [_finding(result) for result in report.results],
            "coverage": _coverage(report.coverage),
            "changes": [
                {"cluster": each.cluster, "object": _object(each.object), "kind": each.kind, "message": each.message}
                for each in report.changes
            ],
            "pools": [_pool_change(each) for each in report.pool_changes],
            "summary": {
                "errors": levels.count(Severity.ERROR),
                "warnings": levels.count(Severity.WARNING),
                "notes": levels.count(Severity.NOTE),
                "waived": report.waived,
                "known": report.known,
            },
        }
    )


def _finding(result: Result) -> dict[str, object]:
    finding = result.finding
    fix = fix_on_offer(finding)
    return {
        "rule": result.rule,
        "severity": str(result.severity),
        "message": finding.message,
        "cluster": result.cluster,
        "object": _object(result.object),
        **_position(result.place.span),
        "fingerprint": result.fingerprint,
        "related": [{**_position(place.span), "message": place.message} for place in result.related],
        "label": result.place.message,
        "evidence": finding.evidence,
        "advice": finding.advice,
        "doubts": [{"kind": doubt.kind, "message": doubt.reason} for doubt in finding.doubts],
        "lowered": result.lowered,
        "cause": result.caused_by,
        "blamed": result.blamed,
        "owner": finding.owner or None,
        "fix": {"description": fix.description, "safe": fix.safe} if fix else None,
    }


def _pool_change(change: PoolChange) -> dict[str, object]:
    pool = change.now or change.then
    return {
        "cluster": change.cluster,
        "name": pool and pool.name,
        "changes": [row._asdict() for row in rows(change)],
        "replacement": change.replacement or None,
    }


def _position(span: Span) -> dict[str, object]:
    return {"file": span.file, "line": span.line, "column": span.column, "endColumn": span.end_column}


def _object(identity: ObjectId | None) -> dict[str, object] | None:
    return identity._asdict() if identity else None


def _coverage(coverage: Coverage) -> dict[str, object]:
    return {
        "clusters": coverage.clusters,
        "pools": coverage.pools,
        "workloads": coverage.workloads,
        "skipped": [{"file": each.file, "reason": each.reason} for each in coverage.skipped],
        "undecided": [
            {"cluster": each.cluster, "object": _object(each.object), "reason": each.reason}
            for each in coverage.undecided
        ],
        "partial": coverage.partial,
        "hints": coverage.hints,
    }
