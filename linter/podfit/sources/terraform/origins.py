"""Origins that hold their lines, and need no file later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from podfit.model.location import KeyPath, Origin, Ref, Span
from podfit.sources.terraform.hcl.syntax import LONGEST_SHOWN_LINE, Place


class TracedOrigin(Origin):
    """`places` has the empty path, and any others that could be traced."""

    def __init__(self, places: Mapping[KeyPath, Place]) -> None:
        self._spans = {path: place.span() for path, place in places.items()}
        self.file = self._spans[()].file
        self.files = [*dict.fromkeys(span.file for span in self._spans.values())]

    def locate(self, path: KeyPath) -> Span:
        return next(self._spans[path[:end]] for end in range(len(path), -1, -1) if path[:end] in self._spans)


class JoinedOrigin(Origin):
    """A document whose top-level keys are written in different places."""

    def __init__(self, whole: Ref, parts: Mapping[str | int, Ref]) -> None:
        self.file, self._whole, self._parts = whole.origin.file, whole, parts

    def locate(self, path: KeyPath) -> Span:
        span = (self._parts[path[0]].child(*path[1:]) if path and path[0] in self._parts else self._whole).span()
        return span if len(span.text) <= LONGEST_SHOWN_LINE else replace(span, text="")


class EmbeddedOrigin(Origin):
    """YAML that a template made. `lines` has the source line behind each of its lines."""

    def __init__(self, rendered: Origin, lines: Sequence[Span]) -> None:
        self.file, self._rendered, self._lines = lines[0].file, rendered, lines

    def locate(self, path: KeyPath) -> Span:
        return self.source_of(self._rendered.locate(path))

    def source_of(self, made: Span) -> Span:
        line = self._lines[min(made.line, len(self._lines)) - 1]
        shift = len(line.text) - len(made.text)
        if made.text.strip() and line.text.endswith(made.text):
            return replace(line, column=made.column + shift, end_column=made.end_column + shift)
        indent = len(line.text) - len(line.text.lstrip())
        return replace(line, column=indent + 1, end_column=max(len(line.text.rstrip()), indent + 1) + 1)


class RenamedOrigin(Origin):
    """A document made from what is written at `source`. `paths` says where its parts are in that."""

    def __init__(self, source: Ref, paths: Mapping[KeyPath, KeyPath]) -> None:
        self.file, self._source, self._paths = source.span().file, source, paths

    def locate(self, path: KeyPath) -> Span:
        end = next((end for end in range(len(path), 0, -1) if path[:end] in self._paths), 0)
        return self._source.child(*self._paths[path[:end]], *path[end:]).span() if end else self._source.span()
