"""Source lines with carets under them, as a compiler shows them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from podfit.model.grouping import grouped
from podfit.model.location import Span
from podfit.model.reporting.excerpts import excerpt
from podfit.model.reporting.results import Place
from podfit.report.escaping import for_terminal
from podfit.report.layout import WIDTH

Paint = Callable[[str, str], str]
"""Takes text and the name of its style."""

_WIDEST = 120
_CONTEXT = 30


def plain(text: str, style: str) -> str:
    return text


def gutter_width(places: Sequence[Place]) -> int:
    return max(len(str(place.span.line)) for place in places)


def excerpts(primary: Place, related: Sequence[Place], gutter: int, style: str, paint: Paint) -> Iterator[str]:
    """The primary place's file comes first. Places that no file states are left out."""
    places = [place for place in dict.fromkeys((primary, *related)) if place.span.file]
    margin = paint(f"{'':{gutter}} |", "frame")
    # A file of another repository has no text here, and may have the name of one that has.
    by_file = grouped(places, lambda place: (place.span.file, any(excerpt(place.span))))
    for (_, has_text), in_file in by_file.items():
        # rustc marks a further file with `:::`, which a CI runner could take for a command.
        yield f"{'':{gutter}}{paint('-->', 'frame')} {for_terminal(in_file[0].span.position)}"
        if not has_text:
            # A file of another repository, or one that is pointed at as a whole.
            captions = ((place.span.line, place.message) for place in in_file if place.message)
            yield from (f"{paint(f'{line:{gutter}} |', 'frame')} ... {for_terminal(text)}" for line, text in captions)
            yield margin
            continue
        yield margin
        previous = None
        for number, on_line in groupby(sorted(in_file, key=lambda place: place.span), lambda place: place.span.line):
            if previous is not None and number > previous + 1:
                yield paint("...", "frame")
            previous, shown = number, None
            for place in on_line:
                line, start, length = _window(place.span)
                if line != shown:
                    yield f"{paint(f'{number:{gutter}} |', 'frame')} {line}".rstrip()
                shown = line
                mark, mark_style = ("^", style) if place is primary else ("-", "frame")
                caption, under = for_terminal(place.message), f"{margin} {' ' * start}"
                is_long = gutter + start + length + len(caption) + 4 > WIDTH
                for marks in (mark * length, caption) if is_long and caption else (f"{mark * length} {caption}",):
                    yield f"{under}{paint(marks.rstrip(), mark_style)}"
        yield margin


def _window(span: Span) -> tuple[str, int, int]:
    """What to show of the line, and the first cell and the number of cells to mark."""
    parts = excerpt(span)
    text, start, end = "".join(parts), len(parts.before), len(parts.before + parts.marked)
    left = start - _CONTEXT if len(text) > _WIDEST and end > _WIDEST and start > _CONTEXT + 3 else 0
    right = left + _WIDEST
    head, tail = "..." if left else "", "..." if text[right : right + _WIDEST].strip() else ""
    before, through, whole = (_shown(text[left : min(stop, right)]) for stop in (start, end, right))
    return head + whole + tail, len(head) + _cells(before), max(_cells(through) - _cells(before), 1)


def _shown(text: str) -> str:
    return for_terminal(text.replace("\t", "    "))


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
