"""Where a value came from. The model holds key paths; they become lines only when something is shown."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

KeyPath = tuple[str | int, ...]


class Excerpt(NamedTuple):
    """What is shown of a line, in three parts."""

    before: str
    marked: str
    after: str


@dataclass(frozen=True, order=True)
class Span:
    """Part of one line. Lines and columns start at 1 and count code points; `end_column` is exclusive."""

    file: str
    line: int = 1
    column: int = 1
    end_column: int = 1
    text: str = field(default="", compare=False, repr=False)
    """The whole source line. It may hold a secret, so reports and the cache have only its `excerpt`."""
    excerpt: Excerpt | None = field(default=None, compare=False, repr=False)
    """Stands in for `text`, in a span from the cache."""

    @property
    def position(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Origin(ABC):
    """The source of one document."""

    file: str
    """Relative to the working directory, with forward slashes."""

    @abstractmethod
    def locate(self, path: KeyPath) -> Span:
        """The place that a person would edit: of `path`, or of its nearest ancestor that is written down."""

    def literal(self, path: KeyPath) -> "Ref | None":
        """The same field in a plain YAML or JSON file, if editing it there is sure to change this one."""
        return None


class Ref(NamedTuple):
    origin: Origin
    path: KeyPath = ()

    def child(self, *keys: str | int) -> "Ref":
        return Ref(self.origin, self.path + keys)

    @property
    def parent(self) -> "Ref":
        return Ref(self.origin, self.path[:-1])

    def span(self) -> Span:
        return self.origin.locate(self.path)


class FixedOrigin(Origin):
    """One known place, whatever the path."""

    def __init__(self, span: Span) -> None:
        self.file = span.file
        self._span = span

    def locate(self, path: KeyPath) -> Span:
        return self._span


def ref_at(span: Span) -> Ref:
    return Ref(FixedOrigin(span))


class _Nowhere(Ref):
    def __reduce__(self) -> str:
        """It is told by identity, also after a trip through the cache."""
        return "NOWHERE"


class _NoOrigin(FixedOrigin):
    def __reduce__(self) -> str:
        return "_NO_ORIGIN"


_NO_ORIGIN = _NoOrigin(Span(""))
NOWHERE: Ref = _Nowhere(_NO_ORIGIN)
"""For what no file states, such as a toleration that Kubernetes adds."""


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")
