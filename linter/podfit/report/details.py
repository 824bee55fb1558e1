"""The lines that explain one result, as plain text for each format to escape."""

from textwrap import dedent
from typing import NamedTuple

from podfit.model.location import Span
from podfit.model.results import Coverage, Result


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
    lines += [Detail("unsure", sentence) for sentence in dict.fromkeys(doubt.settle for doubt in finding.doubts)]
    if finding.advice:
        advice, _, yaml = finding.advice.rstrip().partition("\n")
        lines.append(Detail("help", advice, tuple(dedent(yaml).split("\n")) if yaml else ()))
    if finding.fix:
        flags = "--fix" if finding.fix.safe else "--fix --unsafe-fixes"
        lines.append(Detail("fix", f"{finding.fix.description} ({flags})"))
    if finding.owner:
        lines.append(Detail("owner", finding.owner))
    if result.cluster and coverage.clusters > 1:
        lines.append(Detail("cluster", result.cluster))
    return lines


def position(span: Span) -> str:
    return f"{span.file}:{span.line}:{span.column}"
