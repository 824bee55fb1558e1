"""Writes a value as YAML or JSON, in the style of the document that it joins."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import mode
from typing import Any

from podfit.sources.yaml.positions import Node
from podfit.sources.yaml.scalars import resolve

# Narrower than YAML allows, so that no other tool reads a date, a time or a flow indicator into it.
_PLAIN = re.compile(r"(?![0-9]+-[0-9]+-)[A-Za-z0-9_/][A-Za-z0-9_./%=+@-]*")
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z][A-Za-z0-9_./=-]*(?::[A-Za-z0-9_./-]+)+")
_SAMPLED_NODES = 2000


def is_collection(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple)


@dataclass(frozen=True)
class Style:
    is_json: bool
    step: int = 2
    """How far a mapping is indented under its key."""
    dash: int = 2
    """How far a list's dashes are indented under its key."""
    quote: str = '"'

    @staticmethod
    def of(root: Node, *, is_json: bool) -> "Style":
        steps: list[int] = []
        dashes: list[int] = []
        quotes = []
        for node in _sample(root):
            if node.style in ("'", '"'):
                quotes.append(node.style)
            for name, key in node.keys.items():
                value = node.children[name]
                if value.children and not (value.style or value.shared):
                    (steps if value.is_mapping else dashes).append(value.start.column - key.start.column)
        step = mode(steps or [2])
        return Style(is_json, step, mode(dashes or [step]), mode(quotes or ['"']))

    def inline(self, value: Any, *, quote: str = "", in_flow: bool = False) -> str:
        """On one line. `quote` is that of the string that it replaces."""
        if isinstance(value, Mapping):
            return "{" + ", ".join(self.entry(key, item) for key, item in value.items()) + "}"
        if is_collection(value):
            return "[" + ", ".join(self.inline(item, in_flow=True) for item in value) + "]"
        if not isinstance(value, str):
            return json.dumps(value)
        is_plain = _PLAIN.fullmatch(value) or (not in_flow and _PLAIN_IN_BLOCK.fullmatch(value))
        if is_plain and not (quote or self.is_json) and resolve(value) == value:
            return value
        if (quote or self.quote) == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        escaped = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() or c > "\uffff" else f"\\u{ord(c):04x}" for c in escaped)

    def entry(self, key: str, value: object) -> str:
        return f"{self.inline(key, in_flow=True)}: {self.inline(value, in_flow=True)}"

    def block(self, value: Any) -> list[str]:
        """The lines of a value in block style, from column 0."""
        if not (is_collection(value) and value):
            return [self.inline(value)]
        lines = []
        if isinstance(value, Mapping):
            for key, item in value.items():
                if is_collection(item) and item:
                    lines += [f"{self.inline(key)}:", *self.under_key(item)]
                else:
                    lines.append(f"{self.inline(key)}: {self.inline(item)}")
        else:
            for item in value:
                first, *rest = self.block(item)
                lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return lines

    def under_key(self, value: object) -> list[str]:
        return [" " * (self.step if isinstance(value, Mapping) else self.dash) + line for line in self.block(value)]


def _sample(root: Node) -> Iterator[Node]:
    waiting = [root]
    for _ in range(_SAMPLED_NODES):
        if waiting:
            yield (node := waiting.pop())
            waiting += () if node.shared else node.children.values()
