"""Key paths to positions in YAML text. Positions are parsed only for the documents that something points at."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    CollectionStartEvent,
    DocumentEndEvent,
    MappingStartEvent,
    ScalarEvent,
)

from podfit.model.location import KeyPath, Origin, Ref, Span
from podfit.sources import placeholders
from podfit.sources.limits import MAX_DEPTH
from podfit.sources.yaml.events import read_events
from podfit.sources.yaml.scalars import key_text, resolve

_ENTRY = re.compile(r'^( *+)(- )?(?![]}#\n])"?([^":\n]*+)', re.MULTILINE)


class Point(NamedTuple):
    """Starts at 0."""

    line: int
    column: int


@dataclass(slots=True)
class Node:
    start: Point
    end: Point
    is_mapping: bool = False
    scalar: str | None = None
    style: str = ""
    """A scalar's quote or block indicator; `flow` for a bracketed collection."""
    shared: bool = False
    """It has an anchor, so an edit here may change other fields too."""
    last: Point | None = None
    """Where the text of a collection's last member ends. A block's `end` is past the comments that follow it."""
    keys: dict[str | int, "Node"] = field(default_factory=dict)
    children: dict[str | int, "Node"] = field(default_factory=dict)


@lru_cache(maxsize=64)
def node_tree(text: str) -> Node:
    """The positions of one document; for text that does not parse, of what comes before the fault."""
    stack: list[tuple[Node, list[Node]]] = []
    with suppress(YAMLError, UnicodeError):
        read_events(text, lambda events: _grow(stack, events, _pointer(text)))
    for unclosed, members in reversed(stack):
        _adopt(unclosed, members)
    return stack[0][0].children.get(0, stack[0][0]) if stack else Node(Point(0, 0), Point(0, 0))


def _grow(stack: list[tuple[Node, list[Node]]], events: Iterator[Any], point: Callable[[Any], Point]) -> None:
    """Leaves on `stack` the collections that are still open, each with its members, above one for the document."""
    written = Point(0, 0)
    stack[:] = [(Node(written, written), [])]
    anchors: dict[str, Node] = {}
    for event in events:
        start, end = point(event.start_mark), point(event.end_mark)
        if isinstance(event, DocumentEndEvent) or len(stack) > MAX_DEPTH:
            break
        if isinstance(event, CollectionEndEvent):
            closed, members = stack.pop()
            closed.end, closed.last = end, written
            written = end if closed.style else written
            _adopt(closed, members)
        elif isinstance(event, AliasEvent):
            stack[-1][1].append(anchors.get(event.anchor) or Node(start, end))
            written = end
        elif isinstance(event, ScalarEvent | CollectionStartEvent):
            node = Node(start, end, isinstance(event, MappingStartEvent), shared=bool(event.anchor))
            stack[-1][1].append(node)
            if isinstance(event, ScalarEvent):
                node.scalar, node.style = str(placeholders.mark(event.value)), event.style or ""
                written = end
            else:
                node.style = "flow" if event.flow_style else ""
                stack.append((node, []))
            if event.anchor:
                anchors[event.anchor] = node


def _pointer(text: str) -> Callable[[Any], Point]:
    """YAML 1.1 also breaks lines where editors and git do not, and then the parser's line numbers are off."""
    if not any(character in text for character in "\x85\u2028\u2029"):
        return lambda mark: Point(mark.line, mark.column)
    starts = [0, *accumulate(len(line) + 1 for line in _lines(text))]

    def point(mark: Any) -> Point:
        line = bisect_right(starts, mark.index) - 1
        return Point(line, mark.index - starts[line])

    return point


def _adopt(parent: Node, members: list[Node]) -> None:
    if not parent.is_mapping:
        parent.children = dict(enumerate(members))
        return
    for key, value in zip(members[::2], members[1::2], strict=False):
        if key.scalar == "<<" and not key.style:
            for merged in (value,) if value.is_mapping else reversed(value.children.values()):
                parent.keys |= merged.keys
                parent.children |= merged.children
                parent.shared |= merged.shared
        elif key.scalar is not None:
            name = key.scalar if key.style else key_text(resolve(key.scalar))
            parent.keys[name], parent.children[name] = key, value


@lru_cache(maxsize=64)
def _lines(text: str) -> list[str]:
    return text.split("\n")


class YamlOrigin(Origin):
    """A document as it is written in a file. `text` starts at `first_line`, and `indent` columns in."""

    def __init__(self, file: str, text: str, first_line: int = 1, indent: int = 0, *, editable: bool = True) -> None:
        self.file, self.text, self.first_line, self.indent, self.editable = file, text, first_line, indent, editable

    def walk(self, path: KeyPath) -> list[tuple[Node | None, Node]]:
        """The key and value nodes from the root along `path`, as far as it is written down."""
        steps: list[tuple[Node | None, Node]] = [(None, node_tree(self.text))]
        for step in path:
            parent = steps[-1][1]
            if step not in parent.children:
                break
            steps.append((parent.keys.get(step), parent.children[step]))
        return steps

    def has(self, path: KeyPath) -> bool:
        return len(self.walk(path)) > len(path)

    def locate(self, path: KeyPath) -> Span:
        key, value = self.walk(path)[-1]
        if key is None and value.is_mapping and value.keys and value.end.line > value.start.line:
            first = next(iter(value.keys))
            key, value = value.keys[first], value.children[first]
        start = (key or value).start
        if value.end.line == start.line and value.end > start:
            return self.span(start, value.end.column)
        return self.span(start, key.end.column if key and key.end.line == start.line else None)

    def locate_by_indent(self, path: KeyPath) -> Span:
        """For what kubectl prints, with one field to a line. Thousands of findings cannot each wait for a parse."""
        entries = []
        for match in _ENTRY.finditer(self.text):
            # YAML lets a list's dashes stand in the column of its key.
            entries += [(len(match[1]) + 1, "-", match.end(2))] if match[2] else []
            entries.append((len(match[1]) + 2 * bool(match[2]), match[3], match.end(2 if match[2] else 1)))
        start, entries = entries[0][2], entries[entries[0][1] == "{" :]
        for step in path:
            members = [index for index, entry in enumerate(entries) if entry[0] == entries[0][0]]
            found = members[step:] if isinstance(step, int) else [each for each in members if entries[each][1] == step]
            if not found:
                break
            depth, _, start = entries[found[0]]
            entries = list(takewhile(lambda entry: entry[0] > depth, entries[found[0] + 1 :]))  # noqa: B023
        point = Point(self.text.count("\n", 0, start), start - self.text.rfind("\n", 0, start) - 1)
        return self.span(point, len(_lines(self.text)[point.line].rstrip(" ,:{[")))

    def span(self, start: Point, end_column: int | None = None) -> Span:
        """From `start` to a column, or to the end of its line."""
        lines = _lines(self.text)
        last = len(lines) - 1 - (len(lines) > 1 and not lines[-1])
        row, column = (start.line, start.column) if start.line <= last else (last, len(lines[last]))
        end = max(len(lines[row].rstrip()) if end_column is None else end_column, column + 1)
        shift = self.indent + 1
        return Span(self.file, self.first_line + row, column + shift, end + shift, " " * self.indent + lines[row])

    def literal(self, path: KeyPath) -> Ref | None:
        return Ref(self, path) if self.editable else None
