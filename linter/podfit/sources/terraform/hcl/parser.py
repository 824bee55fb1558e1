"""HCL's native syntax to a tree with positions. Every function raises `HclError`."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from podfit.sources.limits import MAX_DEPTH
from podfit.sources.terraform.hcl.cursor import IDENTIFIER, Cursor
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Call,
    Conditional,
    Entry,
    For,
    Get,
    Literal,
    Name,
    Node,
    Object,
    Opaque,
    Operation,
    Source,
    Splat,
    Tuple,
    attribute,
    body_of,
    string_of,
)
from podfit.sources.terraform.hcl.templates import TemplateReader, loop_names

T = TypeVar("T")

_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_FUNCTION_OR_NAME = re.compile(rf"{IDENTIFIER.pattern}(?:::{IDENTIFIER.pattern})*")
_HEREDOC = re.compile(rf"<<(-?)({IDENTIFIER.pattern})\n")
_UNARY = re.compile(r"[-!]")
_BINARY = re.compile(r"\|\||&&|[=!<>]=|[-+*/%<>]")
_ATTRIBUTE = re.compile(rf"\.[ \t]*(?:({IDENTIFIER.pattern})|([0-9]{{1,18}}))")
_FULL_SPLAT = re.compile(r"\[\s*\*\s*\]")
_FOR = re.compile(r"for(?![\w-])(?=\s+[^\W\d])")
_IF = re.compile(r"if(?![\w-])")
_KEYWORDS = {"true": True, "false": False, "null": None}
_LONGEST_NUMBER = 100


def parse_file(source: Source) -> tuple[list[Entry], list[Block]]:
    """The attributes and the blocks at the top level."""
    parser = _Parser(source)
    return parser.run(lambda: parser.members(None))


def parse_template(source: Source) -> Node:
    parser = _Parser(source)
    return parser.run(parser.templates.whole)


def parse_expression(source: Source) -> Node:
    parser = _Parser(source)
    parser.lines_matter = False
    return parser.run(parser.expression)


class _Parser(Cursor):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.templates = TemplateReader(self, self.expression)

    def run(self, rule: Callable[[], T]) -> T:
        try:
            return rule()
        except RecursionError:
            raise self.error("it is nested too deeply", self.at) from None

    def members(self, opened_at: int | None) -> tuple[list[Entry], list[Block]]:
        attributes: list[Entry] = []
        blocks: list[Block] = []
        while (start := self.skip_lines()) < len(self.text):
            if opened_at is not None and self.take("}"):
                return attributes, blocks
            name = self.identifier()
            if self.take("="):
                attributes.append(attribute(name, self.expression(), self.since(start)))
            else:
                blocks.append(self._block(name, start))
            if not self.sees(("\n", "}")) and self.ahead() < len(self.text):
                raise self.expected("the end of the line")
        if opened_at is not None:
            raise self.error("this block is not closed", opened_at)
        return attributes, blocks

    def _block(self, name: str, start: int) -> Block:
        labels = []
        while not self.sees("{"):
            word = self.match(IDENTIFIER)
            label = word[0] if word else string_of(self.templates.quoted()) if self.take('"') else None
            if label is None:
                raise self.expected("'=' or a block")
            labels.append(label)
        header = self.since(start)
        self.expect("{")
        return Block(name, tuple(labels), body_of(*self.members(start)), header)

    def expression(self) -> Node:
        parts: list[Node | str] = []
        while True:
            while sign := self.match(_UNARY):
                parts.append(sign[0])
            operand = self._traversal(self._term())
            parts.append(operand)
            if not (operator := self.match(_BINARY)):
                break
            parts.append(operator[0])
        node = Operation(parts) if parts[1:] else operand
        if not self.take("?"):
            return node
        then = self.expression()
        self.expect(":")
        return Conditional(node, then, self.expression())

    def _term(self) -> Node:
        if self.take('"'):
            return self.templates.quoted()
        if word := self.match(_FUNCTION_OR_NAME):
            if self.take("("):
                return self._call(word[0])
            return Literal(_KEYWORDS[word[0]]) if word[0] in _KEYWORDS else Name(word[0])
        if number := self.match(_NUMBER):
            if len(number[0]) > _LONGEST_NUMBER or not math.isfinite(float(number[0])):
                return Opaque(number[0][:_LONGEST_NUMBER])
            return Literal(float(number[0]) if number[1] or number[2] else int(number[0]))
        if self.take("{"):
            return self._for("}") or self._object()
        if self.take("["):
            return self._for("]") or self._tuple()
        if self.take("("):
            return self._enclosed(")")
        if heredoc := self.match(_HEREDOC):
            return self.templates.heredoc(heredoc[2], heredoc.start(), flush=bool(heredoc[1]))
        raise self.expected("a value")

    def _enclosed(self, closer: str) -> Node:
        with self.inside(lines_matter=False):
            node = self.expression()
            self.expect(closer)
        return node

    def _traversal(self, node: Node) -> Node:
        for _ in range(MAX_DEPTH):
            if not self.sees((".", "[")):
                return node
            if self.match(_FULL_SPLAT):
                node = Splat(node, list(iter(self._step, None)))
            elif self.take(".*"):
                node = Splat(node, list(iter(self._attribute, None)))
            elif key := self._step():
                node = Get(node, key)
            else:
                return node
        raise self.error("it is nested too deeply", self.at)

    def _attribute(self) -> Node | None:
        found = self.match(_ATTRIBUTE)
        return Literal(found[1] or int(found[2])) if found else None

    def _step(self) -> Node | None:
        if not _FULL_SPLAT.match(self.text, self.ahead()) and self.take("["):
            return self._enclosed("]")
        return self._attribute()

    def _call(self, name: str) -> Node:
        call = Call(name, [])
        with self.inside(lines_matter=False):
            while not self.take(")"):
                call.arguments.append(self.expression())
                call.expands = self.take("...")
                if not (self.take(",") or self.sees(")")):
                    raise self.expected("',' or ')'")
        return call

    def _tuple(self) -> Node:
        entries = []
        with self.inside(lines_matter=False):
            while not self.take("]"):
                start = self.ahead()
                entries.append(Entry(self.expression(), self.since(start)))
                if not (self.take(",") or self.sees("]")):
                    raise self.expected("',' or ']'")
        return Tuple(entries)

    def _object(self) -> Node:
        entries = []
        with self.inside(lines_matter=True):
            while (start := self.skip_lines()) and not self.take("}"):
                key = self.expression()
                if isinstance(key, Name | Literal) and IDENTIFIER.fullmatch(word := self.since(start).text):
                    key = Literal(word)
                if not (self.take("=") or self.take(":")):
                    raise self.expected("'='")
                entries.append(Entry(self.expression(), self.since(start), key))
                if not (self.take(",") or self.sees(("\n", "}"))):
                    raise self.expected("',', '}' or the end of the line")
        return Object(entries)

    def _for(self, closer: str) -> Node | None:
        with self.inside(lines_matter=False):
            if not self.match(_FOR):
                return None
            names = loop_names(self)
            collection = self.expression()
            self.expect(":")
            start, key = self.ahead(), None
            if closer == "}":
                key = self.expression()
                self.expect("=>")
            result = Entry(self.expression(), self.since(start), key)
            groups = key is not None and self.take("...")
            condition = self.expression() if self.match(_IF) else None
            self.expect(closer)
        return For(*names, collection, result, condition, groups)
