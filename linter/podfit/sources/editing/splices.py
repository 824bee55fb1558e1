"""Turns one edit into the fewest changes to a document's text."""

import json
from typing import NamedTuple

from podfit.model.reporting.findings import Edit
from podfit.sources.editing.style import Style, is_collection
from podfit.sources.yaml.positions import Node, Point


class Splice(NamedTuple):
    start: Point
    end: Point
    text: str


class Splicer:
    """`steps` are the key and value nodes along the edit's path, as far as it is written down."""

    def __init__(self, text: str, steps: list[tuple[Node | None, Node]], style: Style) -> None:
        self._lines, self._style = text.split("\n"), style
        self._key, self._node = steps[-1]
        self._depth = len(steps) - 1
        self._in_flow = any(node.style == "flow" for _, node in steps[:-1])

    def splices(self, edit: Edit) -> list[Splice]:
        """In the order of the text. The edit must be one that the data allows."""
        key, node = self._key, self._node
        if edit.action == "rename" and key:
            name = self._style.inline(edit.value, quote=_quote(key), in_flow=self._in_flow)
            return [Splice(key.start, key.end, name)]
        value = [edit.value] if edit.action == "append" else edit.value
        missing = edit.ref.path[self._depth :]
        for step in reversed(missing):
            value = {step: value}
        if node.children and (missing or edit.action == "append"):
            return self._add_to_flow(value) if node.style else self._add_to_block(value)
        return self._replace(value)

    def _add_to_block(self, members: object) -> list[Splice]:
        return [self._after(self._last(), self._style.block(members), " " * self._node.start.column)]

    def _add_to_flow(self, members: object) -> list[Splice]:
        node, last = self._node, self._last()
        entry = self._style.inline(members)[1:-1]
        if node.end.line == last.line:
            return [Splice(last, last, f", {entry}")]
        first = min(member.start for member in (node.keys or node.children).values())
        margin = "".join(c if c == "\t" else " " for c in self._lines[first.line][: first.column])
        lines = [entry]
        if self._style.is_json:
            outer = self._lines[node.start.line]
            unit = margin[len(outer) - len(outer.lstrip()) :] or "  "
            pretty = json.dumps(members, indent=unit, ensure_ascii=False).split("\n")
            lines = [line.removeprefix(unit) for line in pretty[1:-1]]
        if self._lines[last.line][last.column :].lstrip().startswith(","):
            return [self._after(last, [*lines[:-1], lines[-1] + ","], margin)]
        return [Splice(last, last, ","), self._after(last, lines, margin)]

    def _replace(self, value: object) -> list[Splice]:
        key, node, style, last = self._key, self._node, self._style, self._last()
        is_block = bool(node.children) and not node.style
        inline = style.inline(value, quote=_quote(node), in_flow=self._in_flow)
        is_nested = is_collection(value) and bool(value) and not (self._in_flow or style.is_json)
        if node.style == "flow" and (node.children or not key):
            return [Splice(node.start, node.end, inline)]
        if node.style == "flow":
            last = node.end
        if key is None and is_block:
            return [Splice(node.start, last, ("\n" + " " * node.start.column).join(style.block(value)))]
        if key is None or not (is_nested or is_block):
            gap = " " if node.start == node.end and not self._lines[last.line][: last.column].endswith(" ") else ""
            return [Splice(node.start, last, gap + inline)]
        # A comment on the key's line stays there.
        colon = Point(key.end.line, self._lines[key.end.line].find(":", key.end.column) + 1)
        end_of_line = self._end_of_line(colon)
        on_line = Splice(colon, last if last.line == colon.line else colon, "" if is_nested else f" {inline}")
        if node.start.line == colon.line < last.line:
            on_line = on_line._replace(end=end_of_line)
        below = self._after(last, style.under_key(value) if is_nested else [], " " * key.start.column)
        return [on_line, below._replace(start=end_of_line)]

    def _last(self) -> Point:
        """Where the text of the node, or of its last member, ends."""
        last = self._node.last if self._node.children and self._node.last else self._node.end
        if last.line >= len(self._lines):
            return self._end_of_line(Point(len(self._lines) - 1, 0))
        # A block scalar ends at the start of the next line.
        return self._end_of_line(Point(last.line - 1, 0)) if last.line and not last.column else last

    def _end_of_line(self, point: Point) -> Point:
        return Point(point.line, len(self._lines[point.line]))

    def _after(self, point: Point, lines: list[str], margin: str) -> Splice:
        end = self._end_of_line(point)
        return Splice(end, end, "".join(f"\n{margin}{line}" for line in lines))


def _quote(node: Node) -> str:
    return node.style if node.style in ("'", '"') else ""
