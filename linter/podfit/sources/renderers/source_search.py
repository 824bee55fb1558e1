"""Traces a field of a program's output to its source, by looking for the field's key and value there."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from podfit.model.location import KeyPath, Origin, Span
from podfit.sources.renderers.shapes import at, written_at


class SearchOrigin(Origin):
    """`sources` are texts by file name. `fallback` is for an object of which they show nothing."""

    def __init__(self, fallback: Span, sources: Mapping[str, str], data: Any) -> None:
        self.file, self.fallback, self.sources, self.data = fallback.file, fallback, sources, data

    def locate(self, path: KeyPath) -> Span:
        # The object's name stands for a field that is not written anywhere.
        for where in (*(path[:depth] for depth in range(len(path), 2, -1)), path, ("metadata", "name")):
            if found := max(self._candidates(where), key=lambda each: each[0], default=None):
                return found[1]
        return self.fallback

    def _candidates(self, path: KeyPath) -> Iterator[tuple[tuple[bool, bool, bool, int], Span]]:
        """Best is a line with both key and value, then one close after the object's name."""
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        value, name = written_at(self.data, *path), written_at(self.data, "metadata", "name")
        if not key or at(self.data, *path) is None:
            return
        keyed = re.compile(rf"""(?:(?<![\w./-])|with){re.escape(key)}(?:Mixin)?["']?\s*(?:\+?:|[=(])""", re.IGNORECASE)
        valued, named = (re.compile(rf"""(?<![\w./-]){re.escape(each)}(?![\w./-])""") for each in (value, name))
        for file, text in self.sources.items():
            lines = text.split("\n") if (value or key.lower()) in (text if value else text.lower()) else []
            names = [row for row, line in enumerate(lines) if name and named.search(line)]
            for row, line in enumerate(lines):
                has_key = keyed.search(line) is not None
                is_quoted = bool(value) and (f"'{value}'" in line or f'"{value}"' in line)
                if is_quoted or (has_key and (valued.search(line) if value else names)):
                    before = [each for each in names if each <= row]
                    start = len(line) - len(line.lstrip()) + 1
                    span = Span(file, row + 1, start, len(line.rstrip()) + 1, line)
                    yield (has_key, bool(names), bool(before), max(before, default=0) - row), span
