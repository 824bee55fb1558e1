"""HCL's template language: quoted strings, heredocs and template files. Directives become plain expressions.

The grammar finds the tags, but drops the blanks around them, so the text between is taken from the file.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from podfit.sources.terraform.hcl.syntax import Call, Conditional, Entry, For, HclError, Literal, Node, Place, Template

TAGS = {
    "template_interpolation": "value",
    "template_if_intro": "if",
    "template_else_intro": "else",
    "template_if_end": "end",
    "template_for_start": "for",
    "template_for_end": "end",
}
"""By the grammar's name for each."""

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


@dataclass
class Piece:
    kind: str
    """`text`, or a value of `TAGS`."""
    place: Place
    text: str = ""
    node: Node = field(default_factory=Node)
    names: tuple[str | None, str] = (None, "")
    """A loop's variables."""


def assemble(whole: Place, tags: list[Piece], *, quoted: bool = False, flush: bool = False) -> Node:
    """`flush` is for a heredoc that starts with `<<-`."""
    pieces: list[Piece] = []
    start = whole.start
    for tag in tags:
        pieces += [*_lines(Place(whole.source, start, tag.place.start), quoted), tag]
        start = tag.place.end
    pieces += _lines(Place(whole.source, start, whole.end), quoted)
    if len(pieces) == 1 and pieces[0].kind == "value":
        return pieces[0].node
    if not tags and "\n" not in whole.text and not flush:
        return Literal("".join(piece.text for piece in pieces))
    for before, after in pairwise(pieces):
        if after.kind != "text" and after.place.text[2:].lstrip().startswith("~"):
            before.text = before.text.rstrip()
        if before.kind != "text" and before.place.text[:-1].rstrip().endswith("~"):
            after.text = after.text.lstrip()
    if flush:
        _dedent(pieces)
    return _section(iter(pieces))[0]


def _lines(between: Place, quoted: bool) -> Iterator[Piece]:
    for line in _LINE.finditer(between.source.text, between.start, between.end):
        place, text = Place(between.source, *line.span()), line[0].replace("$${", "${").replace("%%{", "%{")
        if quoted and text.endswith("\n"):
            raise HclError("this string is not closed", place)
        yield Piece("text", place, _unescaped(text, place) if quoted else text)


def _unescaped(text: str, place: Place) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code in _ESCAPED:
            return _ESCAPED[code]
        number = int(code[1:], 16) if code[1:] else -1
        if not 0 <= number <= sys.maxunicode or 0xD800 <= number <= 0xDFFF:
            raise HclError(f"\\{code} is not an escape sequence", place)
        return chr(number)

    return _ESCAPE.sub(character, text)


def _section(pieces: Iterator[Piece]) -> tuple[Template, str]:
    """Up to the next `else` or end of a directive, and which of the two that was."""
    parts: list[Entry] = []
    for piece in pieces:
        node = piece.node
        if piece.kind in ("else", "end"):
            return Template(parts), piece.kind
        if piece.kind == "text":
            node = Literal(piece.text)
        elif piece.kind == "if":
            then, end = _section(pieces)
            node = Conditional(node, then, _section(pieces)[0] if end == "else" else Literal(""))
        elif piece.kind == "for":
            node = Call("join", [Literal(""), For(*piece.names, node, Entry(_section(pieces)[0], piece.place))])
        parts.append(Entry(node, piece.place))
    return Template(parts), ""


def _dedent(pieces: list[Piece]) -> None:
    """Takes the least indent off every line that is not blank, as `<<-` does."""
    starts = [
        piece for before, piece in pairwise([None, *pieces]) if piece and (not before or before.text[-1:] == "\n")
    ]
    starts = [piece for piece in starts if piece.text.strip() or not piece.text.endswith("\n")]
    indent = min((len(piece.text) - len(piece.text.lstrip()) for piece in starts), default=0)
    for piece in starts:
        piece.text = piece.text[indent:]
