"""The objects in a stream of YAML or JSON, with each List taken one item at a time."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

from podfit.model.location import KeyPath
from podfit.sources.limits import MAX_DUMP_ITEM_CHARACTERS
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.manifests import CUT_OFF, item_type
from podfit.sources.yaml.scalars import resolve

_TOO_LONG = f"one of its objects is longer than {MAX_DUMP_ITEM_CHARACTERS:,} characters"
_CHUNK = 2**20
_SPACE = re.compile(r"\s+")
_DECODER = json.JSONDecoder(parse_float=resolve)


class Item(NamedTuple):
    data: Any
    text: str
    line: int
    path: KeyPath = ()
    """Of `data` within `text`."""
    list_type: Mapping[str, object] = {}
    """The `apiVersion` and `kind` that its List implies."""


def yaml_items(stream: IO[str]) -> Iterator[Item]:
    """kubectl starts each item, and each key of its List, in the first column. Raises `ParseError`."""
    rest: list[str] = []
    start, line, has_items, in_items = 1, 1, False, False
    list_type: Mapping[str, object] = {}
    for block, line in _top_level_blocks(stream):
        if in_items and block.startswith("- "):
            yield Item(_parse(f"items:\n{block}", line - 1)["items"][0], block, line, (0,), list_type)
            continue
        in_items = block.rstrip() == "items:"
        is_separator = block.startswith("---")
        if is_separator or (has_items and block.startswith("apiVersion:")):
            yield from _rest_of_document("".join(rest), start, line, has_items)
            rest, start, has_items = [], line + block.count("\n") * is_separator, False
        if in_items:
            has_items, list_type = True, item_type(_parse("".join(rest), start))
        elif not is_separator:
            rest.append(block)
    yield from _rest_of_document("".join(rest), start, line, has_items)


def _top_level_blocks(stream: IO[str]) -> Iterator[tuple[str, int]]:
    """Each line that starts in the first column, with those under it, and its number."""
    block: list[str] = []
    start, length = 1, 0
    for text in iter(lambda: stream.readline(MAX_DUMP_ITEM_CHARACTERS + 1), ""):
        if block and text[0] not in " \n#":
            yield "".join(block), start
            block, start, length = [], start + len(block), 0
        block.append(text)
        length += len(text)
        if length > MAX_DUMP_ITEM_CHARACTERS:
            raise ParseError(_TOO_LONG, start - 1)
    yield "".join(block), start


def _rest_of_document(text: str, start: int, end: int, has_items: bool) -> Iterator[Item]:
    data = _parse(text, start)
    if not has_items:
        yield Item(data, text, start)
    elif not (isinstance(data, dict) and str(data.get("kind")).endswith("List")):
        raise ParseError(CUT_OFF, end - 1)


def _parse(text: str, line: int) -> Any:
    try:
        return compose(text, stand_ins=False)
    except ParseError as error:
        raise ParseError(error.problem, line - 1 + error.line, error.column) from None


def json_items(stream: IO[str]) -> Iterator[Item]:
    """Any number of objects, one after another. Raises `ParseError`."""
    reader = _JsonReader(stream)
    while reader.peek():
        if whole := reader.short_value():
            yield whole
            continue
        line = reader.line
        keys: dict[str, Any] = {}
        for _ in reader.members("{}"):
            key = str(reader.value().data)
            reader.expect(":")
            if key == "items" and reader.peek() == "[":
                keys[key] = []
                yield from (reader.value()._replace(list_type=item_type(keys)) for _ in reader.members("[]"))
            else:
                keys[key] = reader.value().data
        yield Item(keys, "", line)


class _JsonReader:
    """Walks a List's own brackets, and leaves each value in them to the `json` module."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._text, self._at, self.line = stream, "", 0, 1
        self._indent = ""

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            match = _SPACE.match(self._text, self._at)
            space = match[0] if match else ""
            self._indent = space.rpartition("\n")[2] if space else self._indent
            self._pass(len(space))
            if len(self._text) - self._at >= _CHUNK or not self._read_more():
                return self._text[self._at : self._at + 1]

    def expect(self, characters: str) -> str:
        found = self.peek()
        if not found or found not in characters:
            raise ParseError(f"expected {' or '.join(characters)}" if found else CUT_OFF, self.line - 1)
        self._pass(1)
        return found

    def members(self, brackets: str) -> Iterator[None]:
        """Stops at the start of each member, for the caller to read it."""
        self.expect(brackets[0])
        if self.peek() == brackets[1]:
            self._pass(1)
            return
        yield
        while self.expect(f",{brackets[1]}") == ",":
            yield

    def short_value(self) -> Item | None:
        """The next value, unless it is a List or goes on past what has been read."""
        with suppress(ValueError, RecursionError):
            data, end = _DECODER.raw_decode(self._text, self._at)
            return None if isinstance(data, dict) and "items" in data else self._item(data, end)
        return None

    def value(self) -> Item:
        self.peek()
        while True:
            try:
                return self._item(*_DECODER.raw_decode(self._text, self._at))
            except json.JSONDecodeError as error:
                is_at_end = "\n" not in self._text[error.pos :].rstrip()
                if is_at_end and len(self._text) - self._at > MAX_DUMP_ITEM_CHARACTERS:
                    raise ParseError(_TOO_LONG, self.line - 1) from None
                line = self.line + self._text.count("\n", self._at, error.pos)
                if not (is_at_end and self._read_more()):
                    raise ParseError(CUT_OFF if is_at_end else error.msg.lower(), line - 1) from None
            except (ValueError, RecursionError):
                raise ParseError("it holds a number that is too long, or is nested too deeply", self.line - 1) from None

    def _item(self, data: Any, end: int) -> Item:
        item = Item(data, self._indent + self._text[self._at : end], self.line)
        self._pass(end - self._at)
        return item

    def _pass(self, length: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + length)
        self._at += length

    def _read_more(self) -> bool:
        more = self._stream.read(2 * _CHUNK)
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
