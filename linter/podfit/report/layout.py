"""Text that fits a terminal."""

import re
from collections.abc import Iterator, Sequence

WIDTH = 120
_AFTER_A_CLAUSE = re.compile(r"(?<=[;:,.?]) ")


def wrapped(text: str, taken: int, indent: int) -> list[str]:
    """`taken` columns of the first line are used. It breaks between clauses where it can, and never in a word."""
    lines: list[str] = []
    while len(text) > (room := max(WIDTH - (indent if lines else taken), 20)):
        ends = [match.start() for match in _AFTER_A_CLAUSE.finditer(text, room // 3, room + 1)]
        end = ends[-1] if ends else max(text.rfind(" ", 0, room + 1), 0) or text.find(" ", room)
        if end <= 0:
            break
        lines.append(text[:end])
        text = text[end + 1 :]
    return [" " * indent * bool(number) + line for number, line in enumerate((*lines, text))]


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows)
