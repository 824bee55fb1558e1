"""Traces a field of a chart's output to the values that set it, or else to its line in the template."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from podfit.model.location import KeyPath, Origin, Ref, Span
from podfit.sources.renderers.layers import Layer, agrees
from podfit.sources.renderers.shapes import at, descendants, text_at, written_at

_KEY = re.compile(r"""( *)(- +)?(?:["']?([\w./-]+)["']? *:(?: |$))?""")
_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
MARK = 7717
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": MARK}}
PROBES: dict[str, object] = {
    **dict.fromkeys(("strategy", "updateStrategy"), _ROLLING),
    **dict.fromkeys(("replicas", "maxUnavailable", "minAvailable"), MARK),
    "tolerations": [{"key": f"a{MARK}", "operator": "Exists"}],
    "nodeSelector": {f"a{MARK}": "a"},
    "affinity": {"nodeAffinity": {"a": MARK}},
    "topologySpreadConstraints": [{"topologyKey": f"a{MARK}"}],
    "resources": {"requests": {"memory": f"{MARK}Mi"}},
    "priorityClassName": f"a{MARK}",
}
"""For the fields that advice is about, a value that can be found again in the output."""
_NOT_FROM_VALUES = frozenset(("spec", "template", "metadata", "jobTemplate", "name", "kind", "apiVersion"))


class _Line(NamedTuple):
    row: int
    indent: int
    """Of the key, after any dash."""
    key: str | None
    starts_item: bool


class TemplateOrigin(Origin):
    """`scope` is where a subchart's values start. `ordinal` counts objects of this kind from this template.

    `release` stands in for a template that is packed or remote. `setter` gives the value that sets one of `PROBES`.
    """

    def __init__(
        self,
        file: str,
        template: str,
        data: Any,
        values: Layer,
        scope: KeyPath,
        ordinal: int,
        release: Ref | None = None,
        source: str = "",
        setter: Callable[[str], KeyPath | None] | None = None,
    ) -> None:
        self.source, self.setter = source, setter
        self.file, self.template, self.data = file, template, data
        self.values, self.scope, self.ordinal, self.release = values, scope, ordinal, release

    def locate(self, path: KeyPath) -> Span:
        rows = self.template.split("\n")
        line, end, depth = self._descend(rows, path)
        if source := self._from_values(rows, line, end, depth, path) or self.release:
            return source.span()
        text = rows[line.row]
        return Span(self.file, line.row + 1, line.indent + 1, max(len(text.rstrip()), line.indent + 1) + 1, text)

    def _descend(self, rows: list[str], path: KeyPath) -> tuple[_Line, int, int]:
        """The deepest line along `path`, the row after its block, and how much of the path that covers."""
        block, end = self._object(rows)
        line = next((each for each in block if each.key == "kind"), block[0] if block else _Line(0, 0, None, False))
        for depth, step in enumerate(path):
            level = min((each.indent for each in block), default=0)
            if isinstance(step, int):
                siblings = [index for index, each in enumerate(block) if each.indent == level and each.starts_item]
                position = min(step, len(siblings) - 1)
            else:
                siblings = [index for index, each in enumerate(block) if each.indent == level]
                position = next((n for n, index in enumerate(siblings) if block[index].key == step), -1)
            if position < 0:
                return line, end, depth
            first, after = siblings[position], [*siblings, len(block)][position + 1]
            line, end = block[first], block[after].row if after < len(block) else end
            block = block[first + isinstance(step, str) : after]
        return line, end, len(path)

    def _object(self, rows: list[str]) -> tuple[list[_Line], int]:
        objects: list[list[_Line]] = [[]]
        for row, text in enumerate(rows):
            if text.startswith("---"):
                objects.append([])
            elif (match := _KEY.match(text)) and (match[2] or match[3]):
                objects[-1].append(_Line(row, len(match[1]) + len(match[2] or ""), match[3], bool(match[2])))
        kind = text_at(self.data, "kind")
        same = [
            lines
            for lines in objects
            if any(each.key == "kind" and not each.indent and kind in rows[each.row] for each in lines)
        ]
        chosen = same[min(self.ordinal, len(same) - 1)] if same else max(objects, key=len)
        later = (row for row, text in enumerate(rows) if chosen and row > chosen[-1].row and text.startswith("---"))
        return chosen, next(later, len(rows))

    def _from_values(self, rows: list[str], line: _Line, end: int, depth: int, path: KeyPath) -> Ref | None:
        values, rendered = self.values.data, at(self.data, *path[:depth])
        own = rows[line.row]
        is_scalar = not isinstance(rendered, dict | list | None)
        # A template may have the key twice, in two branches, so a literal counts only if it is what came out.
        literal = own.partition(":")[2].partition(" #")[0].strip(" \"'")
        if not path or (is_scalar and literal and literal == written_at(rendered)):
            return None
        start = line.row
        while start and rows[start - 1].lstrip().startswith("{{"):
            start -= 1
        nearby = [own] if is_scalar else [own, *reversed(rows[start : line.row]), *rows[line.row + 1 : end]]
        for reference in _REFERENCE.findall("\n".join(nearby)):
            where = (*self.scope, *reference.split(".")[1:])
            if self._fills(at(values, *where), path, depth):
                return self.values.ref.child(*where, *path[depth:])
        # Of a remote chart, which has no line to show, also a mapping that it merged with its defaults.
        tests = (operator.eq, _is_part_of) if self.release else (operator.eq,)
        return next((each for test in tests for each in self._namesakes(path, test)), None)

    def _fills(self, value: Any, path: KeyPath, depth: int) -> bool:
        if isinstance(value, dict | list):
            rest = path[depth:]
            return bool(
                value == at(self.data, *path[:depth]) or (rest and at(value, *rest) == at(self.data, *path) is not None)
            )
        return value is not None and written_at(value) == written_at(self.data, *path[:depth])

    def _namesakes(self, path: KeyPath, matches: Callable[[Any, Any], bool]) -> Iterator[Ref]:
        """Values with a field's name and content, which a helper template will have copied."""
        values = list(descendants(at(self.values.data, *self.scope), self.scope))
        name = written_at(self.data, "metadata", "name")
        for depth, step in enumerate(path, start=1):
            rendered = at(self.data, *path[:depth])
            if isinstance(step, str) and step not in _NOT_FROM_VALUES and rendered:
                found = [where for where, value in values if where[-1] == step and matches(value, rendered)]
                for where in sorted(found, key=lambda where: not any(str(key) in name for key in where[:-1])):
                    yield self.values.ref.child(*where, *path[depth:])


def _is_part_of(value: Any, rendered: Any) -> bool:
    return isinstance(value, dict) and bool(value) and agrees(value, rendered)
