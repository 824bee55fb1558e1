"""Traces a field of a template's output to its line in the template, or to the value that is printed there."""

import re
from difflib import SequenceMatcher
from functools import cached_property

from podfit.model.location import KeyPath, Origin, Span
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at
from podfit.sources.yaml.positions import YamlOrigin

_VALUE = re.compile(r"\{\{.*?\.(?:State)?Values((?:\.\w+)+)")


class AlignedOrigin(Origin):
    """`template` starts at `first_line` of `file`. `values` are what it knows as `.Values`."""

    def __init__(self, file: str, template: str, output: str, first_line: int = 1, values: Layer | None = None) -> None:
        self.file, self.first_line, self.values = file, first_line, values
        self.template, self.output = template.split("\n"), YamlOrigin(file, output)

    def locate(self, path: KeyPath) -> Span:
        rows = [self.output.locate(path[:depth]).line - 1 for depth in range(len(path), -1, -1)]
        row, unwritten = next(((self._rows[row], n) for n, row in enumerate(rows) if row in self._rows), (0, 0))
        # Only a block that is printed whole has keys that the template lacks, and it is printed on the next line.
        printed = _VALUE.search(" ".join(self.template[row : row + 1 + bool(unwritten)]))
        if printed and self.values:
            where = (*printed[1].split(".")[1:], *path[len(path) - unwritten :])
            if at(self.values.data, *where) is not None:
                return self.values.ref.child(*where).span()
        text = self.template[row]
        start = len(text) - len(text.lstrip()) + 1
        return Span(self.file, self.first_line + row, start, max(len(text.rstrip()), start) + 1, text)

    @cached_property
    def _rows(self) -> dict[int, int]:
        """The template's row for each row of the output: the same text, or failing that, the same key."""
        output = self.output.text.split("\n")
        rows: dict[int, int] = {}
        for tag, start, end, first, last in SequenceMatcher(None, output, self.template, False).get_opcodes():
            if tag == "equal":
                rows |= dict(zip(range(start, end), range(first, last), strict=True))
                continue
            keys = [
                [re.split(r":|\{\{", line)[0] for line in part]
                for part in (output[start:end], self.template[first:last])
            ]
            for ours, theirs, size in SequenceMatcher(None, keys[0], keys[1], False).get_matching_blocks():
                rows |= {start + ours + step: first + theirs + step for step in range(size)}
        return rows
