"""Collects what is wrong with a file of podfit's own, to tell all of it at once."""

from podfit.model.location import Ref, Span, dotted
from podfit.model.reporting.wording import counted
from podfit.model.settings import UsageError

_MOST_SHOWN = 50
_LONGEST = 400


class Mistakes:
    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._found: set[tuple[str, int, int, str]] = set()

    def add(self, ref: Ref, problem: str) -> None:
        self.add_at(ref.span(), f"{dotted(ref.path)}: {problem}" if ref.path else problem)

    def add_at(self, span: Span, problem: str) -> None:
        problem = " ".join(problem.splitlines())
        if len(problem) > _LONGEST:
            problem = f"{problem[: _LONGEST // 2]}...{problem[-_LONGEST // 2 :]}"
        self._found.add((span.file, span.line, span.column, problem))

    def raise_any(self) -> None:
        lines = [f"{file}:{line}:{column}: {problem}" for file, line, column, problem in sorted(self._found)]
        if len(lines) == 1:
            raise UsageError(lines[0])
        if lines:
            heading = f"{self._subject} has {counted(len(lines), 'mistake')}:"
            if len(lines) > _MOST_SHOWN:
                lines[_MOST_SHOWN:] = [f"and {len(lines) - _MOST_SHOWN} more"]
            raise UsageError("\n  ".join((heading, *lines)))
