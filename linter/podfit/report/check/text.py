"""The text format."""

from collections.abc import Iterator

from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Coverage, Report, Result
from podfit.report.check import pool_table, summary
from podfit.report.check.details import Detail, brief, details, summed_up
from podfit.report.check.outline import Block, outline
from podfit.report.check.text_source import Paint, excerpts, gutter_width, plain
from podfit.report.escaping import for_terminal, lines_for_terminal
from podfit.report.layout import aligned, wrapped

_MOST_ROWS = 20
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "frame": "bright_blue", "clean": "green"}


def render(report: Report, *, colour: bool = False, notes: bool = False) -> str:
    paint = _coloured if colour else plain
    paragraphs = []
    if unchecked := summary.coverage_details(report.coverage, whole=notes):
        paragraphs.append(
            [f"{paint(heading, 'strong')}: {_fitted(text, len(heading) + 2)}" for heading, text in unchecked]
        )
    if rows := pool_table.table(report):
        shown = [[for_terminal(cell) for cell in row] for row in (pool_table.HEADINGS, *rows)]
        lines = [*summary.cut(list(aligned(shown)), whole=notes, most=_MOST_ROWS)]
        lines += (f"  {_fitted(line, 2)}" for line in summary.cut(pool_table.replacements(report), whole=notes))
        paragraphs.append([paint("Pools that change:", "strong"), *lines])
    if report.changes:
        changes = summary.reach_changes(report, whole=notes)
        paragraphs.append([paint("Reach that changed:", "strong"), *(f"  {_fitted(line, 2)}" for line in changes)])
    # The gravest come last: the end is what a terminal, or a failed job's log, shows.
    blocks = sorted(outline(report, notes=notes), key=lambda block: (block.severity, not block.summed_up))
    paragraphs += [list(_block(block, report.coverage, paint, whole=notes)) for block in blocks]
    hidden = not notes and summary.hides_notes(report, (block.lead.severity for block in blocks))
    paragraphs.append(list(_ending(report, paint, hidden)))
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs) + "\n"


def _fitted(text: str, taken: int, indent: int = 4) -> str:
    return lines_for_terminal("\n".join(wrapped(for_terminal(text), taken, indent)))


def _coloured(text: str, style: str) -> str:
    import click

    return click.style(text, fg=_COLOURS.get(style), bold=True)


def _block(block: Block, coverage: Coverage, paint: Paint, *, whole: bool) -> Iterator[str]:
    lead = block.lead
    gutter = gutter_width((lead.place, *lead.related))
    yield f"{_tag(lead, paint)}: {paint(_fitted(lead.finding.message, len(_tag(lead, plain)) + 2), 'strong')}"
    if block.summed_up:
        yield f"  {paint('-->', 'frame')} {for_terminal(lead.place.span.position)}"
        yield from (f"  {paint('=', 'frame')} {_fitted(str(line), 4, 6)}" for line in summed_up((lead, *block.alike)))
        return
    yield from excerpts(lead.place, lead.related, gutter, str(lead.severity), paint)
    bullet, indent = f"{'':{gutter}} {paint('=', 'frame')} ", " " * (gutter + 5)
    unwritten = [place for place in (lead.place, *lead.related) if place.message and not place.span.file]
    for detail in (*(Detail("", place.message) for place in unwritten), *details(lead, coverage)):
        heading = f"{paint(detail.heading, 'strong')}: " if detail.heading else ""
        yield f"{bullet}{heading}{_fitted(detail.text, len(indent) + len(detail.heading), len(indent))}"
        yield from (f"{indent}{for_terminal(line)}".rstrip() for line in detail.yaml)
    for heading, results, most in block.sections:
        yield f"{bullet}{paint(heading, 'strong')}:"
        entries = [_briefly(result, lead, coverage, paint) for result in results]
        for entry in summary.cut(entries, whole=whole, most=most):
            yield from (f"{indent}{line}" for line in entry.split("\n"))


def _tag(result: Result, paint: Paint) -> str:
    return paint(f"{result.severity}[{for_terminal(result.rule)}]", str(result.severity))


def _briefly(result: Result, lead: Result, coverage: Coverage, paint: Paint) -> str:
    message, span = brief(result, lead, coverage)
    where = f"\n  {paint('-->', 'frame')} {for_terminal(span.position)}" if span else ""
    return f"{_tag(result, paint)}: {_fitted(message, len(_tag(result, plain)) + 12)}{where}"


def _ending(report: Report, paint: Paint, hides_notes: bool) -> Iterator[str]:
    worst = max((result.severity for result in report.results), default=Severity.NOTE)
    totals = paint(summary.totals(report), str(worst) if worst > Severity.NOTE else "clean")
    yield f"{paint('Summary', 'strong')}: {totals}{'; --notes shows the notes' if hides_notes else ''}"
    yield f"{paint('Coverage', 'strong')}: {for_terminal(summary.coverage_line(report.coverage))}"
