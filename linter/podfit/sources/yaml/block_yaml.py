"""A quick way through the commonest YAML: block mappings and lists, with one value to a line.

A dump repeats most of its lines, so each distinct line is read once. That is six times as fast as the C parser's
events, and saves 40 s on 30,000 pods. Anything else (anchors, tags, block scalars, a value over two lines, a mistake)
is left to that parser.
"""

import marshal
import re
from collections.abc import Callable
from typing import Any

from podfit.sources.yaml.scalars import key_text, resolve

_LINE = re.compile(
    r"""(?P<indent>\ {0,60})(?P<dash>-\ {1,8})?(?:(?P<key>[A-Za-z_][\w./-]{0,200}):(?:\ ++|$))?
    (?: "(?P<double>[^"\\]*+)" | '(?P<single>[^']*+)' | (?P<flow>[\[{].{0,400}[\]}]$)
      | (?P<plain>(?:[\w./+~=(]|-(?=[^ ]))(?:[^ :]++|:(?=[^ ])|\ ++(?=[^#]))*+) )?
    (?:\ *+|\ *+(?<![^ ])\#.*)""",
    re.VERBOSE | re.ASCII,
)
_MOST_BRACKETS = 40
_MOST_LINES_KEPT = 100_000

_SCALAR, _OPENS, _FLOW = range(3)
_Line = tuple[int, int, str | None, Any, int]
"""Its indent; the column after its dash, or 0; its key; its value; and which kind of value that is."""


class _NotSimpleError(Exception):
    pass


class BlockReader(dict[str, _Line | None]):
    """`read_flow` gives the value of a bracketed collection, or None if it does not parse."""

    def __init__(self, read_flow: Callable[[str], Any]) -> None:
        self._read_flow = read_flow

    def read(self, text: str) -> dict[str, Any] | None:
        """None if the text needs the full parser."""
        try:
            return self._nest(text) or None
        except _NotSimpleError:
            return None

    def _nest(self, text: str) -> dict[str, Any]:
        root: dict[str, Any] = {}
        outer: list[tuple[Any, int]] = []
        current: Any = root
        column, open_key = 0, None
        for indent, after_dash, key, value, kind in filter(None, map(self.__getitem__, text.split("\n"))):
            if open_key is not None:
                if indent > column or (after_dash and indent == column):
                    outer.append((current, column))
                    current[open_key] = current = [] if after_dash else {}
                    column = indent
                open_key = None
            while indent < column or (not after_dash and type(current) is list):
                current, column = outer.pop()
            if indent != column or (after_dash and type(current) is not list):
                raise _NotSimpleError
            if kind == _OPENS:
                open_key = key
            elif kind == _FLOW:
                value = marshal.loads(value)
            if not after_dash:
                current[key] = value
            elif key is None:
                current.append(value)
            else:
                outer.append((current, column))
                current.append(item := {key: value})
                current, column = item, after_dash
        return root

    def __missing__(self, line: str) -> _Line | None:
        """None for a blank line or a comment."""
        if len(self) > _MOST_LINES_KEPT:
            self.clear()
        match = _LINE.fullmatch(line) if line.isprintable() else None
        if match is None:
            raise _NotSimpleError
        indent, dash, key, double, single, flow, plain = match.groups()
        value: Any = single if double is None else double
        kind = _SCALAR
        if plain:
            value = resolve(plain)
        elif flow:
            value, kind = self._flow(flow), _FLOW
        elif value is None:
            kind = _OPENS
        if key is None and bool(dash) == (kind == _OPENS):
            raise _NotSimpleError
        read = (len(indent), match.end("dash") if dash else 0, key and key_text(resolve(key)), value, kind)
        return self.setdefault(line, read if key or dash else None)

    def _flow(self, text: str) -> bytes:
        """Marshalled, so that each use gets a copy of its own."""
        is_simple = "&" not in text and text.count("[") + text.count("{") <= _MOST_BRACKETS
        value = self._read_flow(text) if is_simple else None
        if value is None:
            raise _NotSimpleError
        return marshal.dumps(value)
