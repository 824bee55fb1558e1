"""The lines that explain one result, as plain text for each format to escape."""

from collections.abc import Callable, Sequence
from textwrap import dedent
from typing import NamedTuple

from podfit.model.location import Span
from podfit.model.reporting.findings import Finding, Fix
from podfit.model.reporting.results import Coverage, Result
from podfit.model.reporting.wording import listed
from podfit.report.check.summary import in_cluster


class Detail(NamedTuple):
    heading: str
    """Empty for evidence."""
    text: str
    yaml: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


def details(result: Result, coverage: Coverage) -> list[Detail]:
    finding = result.finding
    lines = [Detail("", line) for line in finding.evidence]
    lines += [Detail("unsure", sentence) for sentence in dict.fromkeys(doubt.reason for doubt in finding.doubts)]
    if finding.advice:
        advice, _, yaml = finding.advice.rstrip().partition("\n")
        lines.append(Detail("help", advice, tuple(dedent(yaml).split("\n")) if yaml else ()))
    if fix := fix_on_offer(finding):
        flags = "--fix" if fix.safe else "--fix --unsafe-fixes"
        lines.append(Detail("fix", f"{fix.description} ({flags})"))
    if finding.owner:
        lines.append(Detail("owner", finding.owner))
    if result.cluster and coverage.clusters > 1:
        lines.append(Detail("cluster", result.cluster))
    return lines


def fix_on_offer(finding: Finding) -> Fix | None:
    return finding.fix if finding.fix and finding.fix.is_on_offer else None


def brief(result: Result, lead: Result, coverage: Coverage) -> tuple[str, Span | None]:
    """For a result shown under `lead`: its message, and its first place that is not the lead's."""
    message = result.finding.message
    if result.cluster != lead.cluster:
        message = in_cluster(message, result.cluster, coverage)
    spans = (place.span for place in (result.place, *result.related))
    return message, next((span for span in spans if span.file and span != lead.place.span), None)


def account(result: Result, coverage: Coverage, rename: Callable[[str], str]) -> list[str]:
    """The whole result, for formats that give it one place and one piece of text."""
    lines = [result.finding.message]
    for place in result.related:
        span = place.span
        lines.append(f"{rename(span.file)}:{span.line}: {place.message}" if span.file else place.message)
    for detail in details(result, coverage):
        lines += [str(detail), *(f"  {line}" for line in detail.yaml)]
    return lines


def summed_up(results: Sequence[Result]) -> list[Detail]:
    """Stands for all of a repetitive rule's warnings, under the message of the first."""
    others = dict.fromkeys(str(result.finding.subject or result.place.span.file) for result in results[1:])
    also = Detail(f"{len(results) - 1} more like it", f"{listed(others, 4)} (--notes shows all)")
    advice = results[0].finding.advice.partition("\n")[0].removesuffix(":")
    return [also, Detail("help", advice)] if advice else [also]
