"""The text format."""

from collections.abc import Iterator, Sequence

from podfit.model.findings import Severity
from podfit.model.results import Coverage, Report, Result
from podfit.model.wording import counted
from podfit.report import summary
from podfit.report.details import Detail, details, position
from podfit.report.escaping import for_terminal
from podfit.report.outline import Block, outline
from podfit.report.text_source import Paint, excerpts

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "frame": "bright_blue", "clean": "green"}


def render(report: Report, *, colour: bool = False, notes: bool = False) -> str:
    paint = _coloured if colour else plain
    blocks = outline(report.results, notes=notes)
    paragraphs = [list(block_lines(block, report.coverage, paint, whole=notes)) for block in blocks]
    if report.changes:
        changes = summary.reach_changes(report, whole=notes)
        paragraphs.append([paint("Reach that changed:", "strong"), *(f"  {for_terminal(line)}" for line in changes)])
    hidden = not notes and summary.hides_notes(report, (block.lead.severity for block in blocks))
    paragraphs.append(list(_ending(report, paint, notes, hidden)))
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs) + "\n"


def plain(text: str, style: str) -> str:
    return text


def _coloured(text: str, style: str) -> str:
    import click

    return click.style(text, fg=_COLOURS.get(style), bold=True)


def block_lines(block: Block, coverage: Coverage, paint: Paint, *, whole: bool) -> Iterator[str]:
    lead = block.lead
    gutter = max(len(str(place.span.line)) for place in (lead.place, *lead.related))
    yield f"{_tag(lead, paint)}: {paint(for_terminal(lead.finding.message), 'strong')}"
    yield from excerpts(lead.place, lead.related, gutter, str(lead.severity), paint)
    bullet, indent = f"{'':{gutter}} {paint('=', 'frame')} ", " " * (gutter + 5)
    unwritten = [place for place in (lead.place, *lead.related) if place.message and not place.span.file]
    for detail in (*(Detail("", place.message) for place in unwritten), *details(lead, coverage)):
        heading = f"{paint(detail.heading, 'strong')}: " if detail.heading else ""
        yield f"{bullet}{heading}{for_terminal(detail.text)}"
        yield from (f"{indent}{for_terminal(line)}".rstrip() for line in detail.yaml)
    for heading, results, in_full in (
        ("the same line also causes", block.siblings, True),
        ("as a result", block.consequences, True),
        (f"{counted(len(block.folded), 'finding')} would be errors under a complete inventory", block.folded, whole),
    ):
        if results:
            yield f"{bullet}{paint(heading, 'strong')}:"
            for entry in summary.cut(_briefly(results, lead, coverage, paint), whole=in_full):
                yield from (f"{indent}{line}" for line in entry.split("\n"))


def _tag(result: Result, paint: Paint) -> str:
    return paint(f"{result.severity}[{for_terminal(result.rule)}]", str(result.severity))


def _briefly(results: Sequence[Result], lead: Result, coverage: Coverage, paint: Paint) -> list[str]:
    entries = []
    for result in results:
        message = result.finding.message
        if result.cluster != lead.cluster:
            message = summary.in_cluster(message, result.cluster, coverage)
        entry = f"{_tag(result, paint)}: {for_terminal(message)}"
        elsewhere = (place.span for place in (result.place, *result.related) if place.span != lead.place.span)
        if span := next((span for span in elsewhere if span.file), None):
            entry += f"\n  {paint('-->', 'frame')} {for_terminal(position(span))}"
        entries.append(entry)
    return entries


def _ending(report: Report, paint: Paint, whole: bool, hides_notes: bool) -> Iterator[str]:
    worst = max((result.severity for result in report.results), default=Severity.NOTE)
    totals = paint(summary.totals(report), str(worst) if worst > Severity.NOTE else "clean")
    yield f"{paint('Summary', 'strong')}: {totals}{'; --notes shows the notes' if hides_notes else ''}"
    yield f"{paint('Coverage', 'strong')}: {for_terminal(summary.coverage_line(report.coverage))}"
    for heading, text in summary.coverage_details(report.coverage, whole=whole):
        yield f"  {paint(heading, 'strong')}: {for_terminal(text)}"
