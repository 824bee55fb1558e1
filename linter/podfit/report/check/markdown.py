"""Markdown, for a pull request's comment or a job's summary."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from podfit.model.reporting.results import Coverage, Place, Report, Result
from podfit.report.check import pool_table, summary
from podfit.report.check.details import brief, details, summed_up
from podfit.report.check.outline import Block, outline
from podfit.report.check.paths import from_root
from podfit.report.check.text_source import excerpts, gutter_width, plain
from podfit.report.escaping import fenced, for_markdown

_MOST_ROWS = 40
_ROOM = 50_000
"""Characters of findings. A GitHub comment holds 65,536 in all."""


def render(report: Report, *, notes: bool = False) -> str:
    rooted = from_root(report)
    blocks = sorted(outline(report, notes=notes), key=lambda block: (-block.severity, block.summed_up))
    parts, room = [f"## podfit: {summary.totals(report)}"], _ROOM
    for number, block in enumerate(blocks):
        part = "\n\n".join(filter(None, _block(block, report.coverage, rooted, notes)))
        room -= len(part)
        if room < 0 and number and not notes:
            parts.append(f"And {len(blocks) - number} more, which `--notes` shows.")
            break
        parts.append(part)
    if not notes and summary.hides_notes(report, (block.lead.severity for block in blocks)):
        parts.append("`--notes` shows the notes.")
    if rows := pool_table.table(report):
        shown = [[for_markdown(cell) for cell in row] for row in (rows if notes else rows[:_MOST_ROWS])]
        head = [[each.capitalize() for each in pool_table.HEADINGS], ["---"] * len(pool_table.HEADINGS)]
        parts += ["### Pools that change", "\n".join(f"| {' | '.join(row)} |" for row in (*head, *shown))]
        more = [f"and {len(rows) - len(shown)} more rows (--notes shows all)"] * (len(rows) > len(shown))
        parts.append(_bullets([*more, *summary.cut(pool_table.replacements(report), whole=notes)]))
    if report.changes:
        parts += ["### Reach that changed", _bullets(summary.reach_changes(report, whole=notes))]
    parts += [
        f"**Coverage:** {for_markdown(summary.coverage_line(report.coverage))}",
        _bullets([": ".join(line) for line in summary.coverage_details(report.coverage, whole=notes)]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, coverage: Coverage, rooted: Callable[[str], str], whole: bool) -> Iterator[str]:
    lead = block.lead
    yield f"### {lead.severity}: {for_markdown(lead.rule)}"
    yield for_markdown(lead.finding.message)
    if block.summed_up:
        where = f"{rooted(lead.place.span.file)}:{lead.place.span.line}"
        yield _bullets([where, *map(str, summed_up((lead, *block.alike)))])
        return
    places = [_renamed(place, rooted) for place in (lead.place, *lead.related)]
    if source := list(excerpts(places[0], places[1:], gutter_width(places), str(lead.severity), plain)):
        yield "\n".join(fenced(source[:-1], "text"))
    lines = [f"- {for_markdown(place.message)}" for place in places if place.message and not place.span.file]
    for detail in details(lead, coverage):
        lines.append(f"- {f'**{detail.heading}:** ' if detail.heading else ''}{for_markdown(detail.text)}")
        if detail.yaml:
            lines += (f"  {line}" for line in fenced(detail.yaml, "yaml"))
    yield "\n".join(lines)
    for heading, results, most in block.sections:
        entries = [_briefly(result, lead, coverage, rooted) for result in results]
        yield f"{heading.capitalize()}:"
        yield _bullets(summary.cut(entries, whole=whole, most=most))


def _renamed(place: Place, rooted: Callable[[str], str]) -> Place:
    return replace(place, span=replace(place.span, file=rooted(place.span.file))) if place.span.file else place


def _briefly(result: Result, lead: Result, coverage: Coverage, rooted: Callable[[str], str]) -> str:
    message, span = brief(result, lead, coverage)
    return f"{result.severity}, {result.rule}: {message}" + (f" ({rooted(span.file)}:{span.line})" if span else "")


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {for_markdown(line)}" for line in lines)
