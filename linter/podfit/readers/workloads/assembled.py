"""The origin of data that is put together from fields in several places."""

from collections.abc import Mapping

from podfit.model.location import KeyPath, Origin, Ref, Span


class AssembledOrigin(Origin):
    """`sources` says where the part at each path is written. Any other path is shown at `whole`, and has no fix."""

    def __init__(self, whole: Ref, sources: Mapping[KeyPath, Ref] | None = None) -> None:
        self.file, self.whole, self.sources = whole.origin.file, whole, dict(sources or {})

    def locate(self, path: KeyPath) -> Span:
        return (self._source(path) or self.whole).span()

    def literal(self, path: KeyPath) -> Ref | None:
        source = self._source(path)
        return source and source.origin.literal(source.path)

    def _source(self, path: KeyPath) -> Ref | None:
        starts = (length for length in range(len(path), -1, -1) if path[:length] in self.sources)
        return next((self.sources[path[:length]].child(*path[length:]) for length in starts), None)
