"""The shape of a Terraform file. tfparse keeps no positions inside a block, so podfit keeps this tree beside it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from podfit.model.location import Span

LONGEST_SHOWN_LINE = 1000
"""A longer line is a whole minified file, secrets and all, and is left out of reports."""


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    text: str
    within: "Place | None" = None
    """For the text of a JSON string, where the string is."""

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]


class Place(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def span(self) -> Span:
        """As much as lies on its first line."""
        if self.source.within:
            return self.source.within.span()
        starts = self.source.line_starts
        line = min(bisect_right(starts, self.start), len(starts) - 1)
        first, last = starts[line - 1], starts[line] - 1
        column = self.start - first + 1
        text = self.source.text[first:last] if last - first <= LONGEST_SHOWN_LINE else ""
        return Span(self.source.file, line, column, max(min(self.end, last) - first + 1, column + 1), text)


class HclError(Exception):
    def __init__(self, problem: str, place: Place) -> None:
        super().__init__(problem)
        self.place = place


class Node:
    """An expression. Nodes compare by identity."""


@dataclass(eq=False)
class Literal(Node):
    value: str | int | float | bool | None


@dataclass(eq=False)
class Opaque(Node):
    """What the repository does not settle. `text` names it."""

    text: str


@dataclass(eq=False)
class Name(Node):
    name: str


@dataclass(eq=False)
class Get(Node):
    """`target.key` or `target[key]`."""

    target: Node
    key: Node


@dataclass(eq=False)
class Splat(Node):
    target: Node
    keys: list[Node]


@dataclass(eq=False)
class Call(Node):
    name: str
    arguments: list[Node]
    expands: bool = False
    """The last argument is followed by `...`."""


@dataclass(eq=False)
class Operation(Node):
    """Operands and operators as they are written; tfparse applies their precedence."""

    parts: list[Node | str]


@dataclass(eq=False)
class Conditional(Node):
    condition: Node
    then: Node
    otherwise: Node


class Entry(NamedTuple):
    """An attribute, a member of a collection or a part of a template."""

    value: Node
    place: Place
    key: Node | None = None


@dataclass(eq=False)
class Template(Node):
    parts: list[Entry]


@dataclass(eq=False)
class Tuple(Node):
    entries: list[Entry]


@dataclass(eq=False)
class Object(Node):
    """Also a block's body, in which the nested blocks of one type are a list."""

    entries: list[Entry]

    @cached_property
    def named(self) -> dict[str, Entry]:
        return {name: entry for entry in self.entries if (name := string_of(entry.key)) is not None}


@dataclass(eq=False)
class For(Node):
    key_name: str | None
    value_name: str
    collection: Node
    result: Entry
    """With a key, it makes an object."""
    condition: Node | None = None
    groups: bool = False


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    body: Object
    place: Place


def string_of(node: Node | None) -> str | None:
    return node.value if isinstance(node, Literal) and isinstance(node.value, str) else None


def attribute(name: str, value: Node, place: Place) -> Entry:
    return Entry(value, place, Literal(name))


def key_and_value(place: Place) -> Object:
    """`each`, or the iterator of a `dynamic` block, inside a loop whose variables have these two names."""
    return Object([attribute("key", Name("key"), place), attribute("value", Name("value"), place)])


def body_of(attributes: Iterable[Entry], blocks: Iterable[Block]) -> Object:
    """Turns nested blocks into lists, and `dynamic` ones into loops."""
    runs: dict[str, list[Entry]] = {}
    for block in blocks:
        if block.type == "dynamic" and block.labels:
            runs.setdefault(block.labels[0], []).append(Entry(_loop(block), block.place))
        else:
            runs.setdefault(block.type, []).append(Entry(Tuple([Entry(block.body, block.place)]), block.place))
    nested = (
        attribute(name, Call("concat", [part.value for part in run]) if run[1:] else run[0].value, run[0].place)
        for name, run in runs.items()
    )
    return Object([*attributes, *nested])


def _loop(block: Block) -> Node:
    named, place = block.body.named, block.place
    if "for_each" not in named or "content" not in named:
        return Opaque(place.text)
    content = named["content"].value
    if isinstance(content, Tuple) and content.entries:
        content = content.entries[0].value
    chosen = named["iterator"].value if "iterator" in named else None
    iterator = chosen.name if isinstance(chosen, Name) else string_of(chosen) or block.labels[0]
    pair = key_and_value(place)
    return For(None, iterator, For("key", "value", named["for_each"].value, Entry(pair, place)), Entry(content, place))
