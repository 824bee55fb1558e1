"""SARIF 2.1.0, as GitHub code scanning reads it."""

import os
from collections.abc import Callable
from urllib.parse import quote

from podfit import __version__
from podfit.model.location import Span
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result, RuleText
from podfit.report.check import summary
from podfit.report.check.causes import by_cause
from podfit.report.check.details import details
from podfit.report.check.paths import from_root
from podfit.report.escaping import fenced, printable, to_json

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub refuses a file that passes one of these.
_MOST_RESULTS = 25_000
_MOST_RELATED = 99
_LONGEST_DESCRIPTION = 1024
_LONGEST_NAME = 255

Json = dict[str, object]


def render(report: Report) -> str:
    results, notices = list(by_cause(report).results), [f"Coverage: {summary.coverage_line(report.coverage)}"]
    notices += [": ".join(line) for line in summary.coverage_details(report.coverage, whole=True)]
    if len(results) > _MOST_RESULTS:
        notices.append(f"Only the {_MOST_RESULTS} gravest of {len(results)} findings are listed.")
        results = sorted(results, key=lambda result: -result.severity)[:_MOST_RESULTS]
    rules = {result.rule: RuleText(result.rule, result.severity, "", "") for result in results} | dict(report.rules)
    index = {rule: number for number, rule in enumerate(sorted(rules))}
    rooted = from_root(report)
    notifications = [{"level": "note", "message": {"text": _text(notice)}} for notice in notices]
    run = {
        "tool": {"driver": {"name": "podfit", "version": __version__, "rules": [_rule(rules[rule]) for rule in index]}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(result, index[result.rule], report, rooted) for result in results],
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: RuleText) -> Json:
    short = rule.summary or rule.id
    explanation = rule.explanation.strip() or short
    manual = [explanation]
    for heading, example in (("Reported:", rule.bad), ("Mended:", rule.good)):
        if example:
            manual += ["", heading, "", *fenced(example.strip("\n").split("\n"), "yaml")]
    first_paragraph = " ".join(explanation.partition("\n\n")[0].split())
    level = max(rule.level, Severity.NOTE)
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", "")[:_LONGEST_NAME],
        "shortDescription": {"text": _text(short)[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": _text(first_paragraph)[:_LONGEST_DESCRIPTION]},
        "help": {"text": explanation, "markdown": "\n".join(manual)},
        "defaultConfiguration": {"enabled": rule.level is not Severity.OFF, "level": str(level)},
        "properties": {
            "tags": ["kubernetes", "reliability"],
            "problem.severity": "recommendation" if level is Severity.NOTE else str(level),
        },
    }


def _result(result: Result, rule_index: int, report: Report, rooted: Callable[[str], str]) -> Json:
    message = result.finding.message
    lines, related = [_text(message if message.endswith((".", "?")) else message + ".")], []
    for number, place in enumerate(result.related[:_MOST_RELATED], 1):
        if place.span.file:
            caption = place.message or place.span.file
            related.append({"id": number, **_location(place.span, caption, rooted)})
            lines.append(f"[{_without_links(_doubled(caption))}]({number})")
        else:
            lines.append(_text(place.message))
    for detail in details(result, report.coverage):
        lines += [_text(str(detail)), *(f"  {_text(line)}" for line in detail.yaml)]
    location = _location(result.place.span, result.place.message, rooted)
    if result.object:
        location["logicalLocations"] = [{"name": result.object.name, "fullyQualifiedName": str(result.object)}]
    return {
        "ruleId": result.rule,
        "ruleIndex": rule_index,
        "level": str(result.severity),
        "message": {"text": "\n".join(lines)},
        "locations": [location],
        **({"relatedLocations": related} if related else {}),
        # GitHub computes primaryLocationLineHash itself, and warns of one that differs.
        "partialFingerprints": {"podfit/v1": result.fingerprint},
        "properties": {"cluster": result.cluster},
    }


def _location(span: Span, caption: str, rooted: Callable[[str], str]) -> Json:
    region = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.line,
        "endColumn": max(span.end_column, span.column + 1),
    }
    return {
        "physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(rooted(span.file)))}, "region": region},
        **({"message": {"text": _text(caption)}} if caption else {}),
    }


def _text(text: str) -> str:
    """A message string in which nothing reads as a placeholder or a link."""
    return _without_links(_doubled(text)) if "](" in text else _doubled(text)


def _doubled(text: str) -> str:
    return printable(text).replace("{", "{{").replace("}", "}}")


def _without_links(text: str) -> str:
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
