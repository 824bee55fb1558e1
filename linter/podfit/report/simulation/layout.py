"""Lines of text that may have one coloured word, and tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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

        lead = click.style(for_terminal(self.lead), fg=_COLOURS.get(self.style), bold=True)
        return lead + for_terminal(self.rest).rstrip()


def heading(text: str) -> list[Line]:
    return [Line(""), Line(text, style="strong")]


def folded(
    items: Sequence[T], show: Callable[[T], Iterable[Line]], whole: bool, most: int = MOST, indent: str = "  "
) -> Iterator[Line]:
    """The lines of the first few, then how many are not shown."""
    for item in items if whole else items[:most]:
        yield from show(item)
    if not whole and len(items) > most:
        yield Line(f"{indent}and {len(items) - most} more; --all shows them")


def bullets(texts: Sequence[str], whole: bool, most: int = MOST, indent: str = "  ") -> Iterator[Line]:
    return folded(texts, lambda text: [Line(indent + text)], whole, most, indent)


def table(titles: Sequence[str], rows: Sequence[Sequence[str]], whole: bool, most: int = 3 * MOST) -> Iterator[Line]:
    """Only the rows that are shown count toward a column's width."""
    cells = [[for_terminal(cell) for cell in row] for row in (titles, *rows)]
    widths = [max(map(len, column)) for column in zip(*(cells if whole else cells[: most + 1]), strict=True)]
    return bullets(["  ".join(map(str.ljust, row, widths)) for row in cells], whole, most + 1)
