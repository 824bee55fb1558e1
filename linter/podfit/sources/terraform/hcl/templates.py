"""HCL's template language: quoted strings, heredocs and template files. Directives become plain expressions."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from podfit.sources.terraform.hcl.cursor import Cursor
from podfit.sources.terraform.hcl.syntax import Call, Conditional, Entry, For, HclError, Literal, Node, Place, Template

_QUOTED_TEXT = re.compile(r'(?:[^"\\$%\n]+|\\.|\$\$\{|%%\{|[$%](?!\{))+')
_LINE_TEXT = re.compile(r"(?:[^$%\n]+|\$\$\{|%%\{|[$%](?!\{))+\n?|\n")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_IN = re.compile(r"in\b")


@dataclass
class _Piece:
    kind: str
    """`text`, `value`, or the keyword of a directive."""
    place: Place
    text: str = ""
    node: Node | None = None
    names: tuple[str | None, str] = (None, "")
    trims_before: bool = False
    trims_after: bool = False


def loop_names(cursor: Cursor) -> tuple[str | None, str]:
    """Reads `key, value in`, where the key is optional."""
    first = cursor.identifier()
    names = (first, cursor.identifier()) if cursor.take(",") else (None, first)
    if not cursor.match(_IN):
        raise cursor.expected("'in'")
    return names


class TemplateReader:
    def __init__(self, cursor: Cursor, expression: Callable[[], Node]) -> None:
        self.cursor, self.expression = cursor, expression

    def quoted(self) -> Node:
        """Starts just past the opening quote."""
        cursor, pieces = self.cursor, []
        while not cursor.text.startswith('"', cursor.at):
            piece = self._piece(_QUOTED_TEXT, "this string is not closed")
            if "\\" in piece.text:
                piece.text = _ESCAPE.sub(self._unescape, piece.text)
            pieces.append(piece)
        cursor.at += 1
        return self._assemble(pieces)

    def heredoc(self, marker: str, start: int, *, flush: bool) -> Node:
        """Starts on the first line of the text."""
        cursor, pieces = self.cursor, []
        closing = re.compile(rf"[ \t]*{re.escape(marker)}[ \t]*(?=\n|\Z)")
        while not (cursor.text[cursor.at - 1] == "\n" and (end := closing.match(cursor.text, cursor.at))):
            if cursor.at >= len(cursor.text):
                raise cursor.error(f"this heredoc is not closed by {marker}", start)
            pieces.append(self._piece(_LINE_TEXT))
        cursor.at = end.end()
        return self._assemble(pieces, flush=flush)

    def whole(self) -> Node:
        pieces = []
        while self.cursor.at < len(self.cursor.text):
            pieces.append(self._piece(_LINE_TEXT))
        return self._assemble(pieces)

    def _piece(self, plain: re.Pattern[str], problem: str = "expected text") -> _Piece:
        cursor, start = self.cursor, self.cursor.at
        if found := plain.match(cursor.text, start):
            cursor.at = found.end()
            return _Piece("text", cursor.since(start), found[0].replace("$${", "${").replace("%%{", "%{"))
        if not cursor.text.startswith(("${", "%{"), start):
            raise cursor.error(problem, start)
        cursor.at += 2
        with cursor.inside(lines_matter=False):
            trims_before = cursor.take("~")
            kind = "value" if cursor.text[start] == "$" else cursor.identifier()
            names = loop_names(cursor) if kind == "for" else (None, "")
            node = self.expression() if kind in ("value", "if", "for") else None
            trims_after = cursor.take("~")
            cursor.expect("}")
        return _Piece(kind, cursor.since(start), "", node, names, trims_before, trims_after)

    def _unescape(self, escape: re.Match[str]) -> str:
        code = escape[1]
        if code in _ESCAPED:
            return _ESCAPED[code]
        number = int(code[1:], 16) if code[1:] else -1
        if not 0 <= number <= sys.maxunicode or 0xD800 <= number <= 0xDFFF:
            raise self.cursor.error(f"\\{code} is not an escape sequence", self.cursor.at - 1)
        return chr(number)

    def _assemble(self, pieces: list[_Piece], *, flush: bool = False) -> Node:
        if len(pieces) == 1 and pieces[0].kind == "value" and pieces[0].node:
            return pieces[0].node
        if all(piece.kind == "text" and not piece.place.text.endswith("\n") for piece in pieces) and not flush:
            return Literal("".join(piece.text for piece in pieces))
        for before, after in pairwise(pieces):
            before.text = before.text.rstrip() if after.trims_before else before.text
            after.text = after.text.lstrip() if before.trims_after else after.text
        if flush:
            _dedent(pieces)
        return self._section(iter(pieces), None, ())[0]

    def _section(self, pieces: Iterator[_Piece], opener: _Piece | None, ends: tuple[str, ...]) -> tuple[Template, str]:
        parts: list[Entry] = []
        for piece in pieces:
            if piece.kind in ends:
                return Template(parts), piece.kind
            parts.append(Entry(self._part(piece, pieces), piece.place))
        if opener:
            raise HclError(f"this {opener.kind} has no {ends[-1]}", opener.place)
        return Template(parts), ""

    def _part(self, piece: _Piece, rest: Iterator[_Piece]) -> Node:
        if piece.kind == "text":
            return Literal(piece.text)
        if piece.node is None:
            raise HclError(f"the directive {piece.kind} is out of place", piece.place)
        if piece.kind == "if":
            then, end = self._section(rest, piece, ("else", "endif"))
            otherwise = self._section(rest, piece, ("endif",))[0] if end == "else" else Literal("")
            return Conditional(piece.node, then, otherwise)
        if piece.kind == "for":
            body = Entry(self._section(rest, piece, ("endfor",))[0], piece.place)
            return Call("join", [Literal(""), For(*piece.names, piece.node, body)])
        return piece.node


def _dedent(pieces: list[_Piece]) -> None:
    """Takes the least indent off every line that is not blank, as `<<-` does."""
    starts = [piece for before, piece in zip([None, *pieces], pieces, strict=False) if _ends_line(before)]
    starts = [piece for piece in starts if piece.text.strip() or not piece.text.endswith("\n")]
    indent = min((len(piece.text) - len(piece.text.lstrip()) for piece in starts), default=0)
    for piece in starts:
        piece.text = piece.text[indent:]


def _ends_line(piece: _Piece | None) -> bool:
    return piece is None or piece.text.endswith("\n")
