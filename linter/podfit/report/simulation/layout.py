"""Lines of text that may have one coloured word, and tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from podfit.report.escaping import for_terminal

T = TypeVar("T")
MOST = 20
_COLOURS = {"bad": "red", "doubtful": "yellow", "good": "green"}


class Line(NamedTuple):
    lead: str
    rest: str = ""
    style: str = ""
    """Of `lead`: `bad`, `doubtful`, `good`, `strong`, or none."""

    def shown(self, colour: bool) -> str:
        if not (colour and self.style):
            return for_terminal(self.lead + self.rest).rstrip()
        import click

        return (
            click.style(for_terminal(self.lead), fg=_COLOURS.get(self.style), bold=True)
            + for_terminal(self.rest).rstrip()
        )


def heading(text: str) -> list[Line]:
    return [Line(""), Line(text, style="strong")]


def folded(items: Sequence[T], whole: bool, most: int = MOST) -> tuple[Sequence[T], int]:
    """Those to show, and how many are not."""
    return (items, 0) if whole or len(items) <= most else (items[:most], len(items) - most)


def more(hidden: int, indent: str = "  ") -> list[Line]:
    return [Line(f"{indent}and {hidden} more; --all shows them")] if hidden else []


def table(titles: Sequence[str], rows: Sequence[Sequence[str]], whole: bool) -> Iterator[Line]:
    shown, hidden = folded(rows, whole, 3 * MOST)
    cells = [[for_terminal(cell) for cell in row] for row in (titles, *shown)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield Line("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)))
    yield from more(hidden)
