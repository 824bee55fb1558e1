"""A position in HCL text, and the blanks and comments between tokens."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from podfit.sources.terraform.hcl.syntax import HclError, Place, Source

IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_BLANKS = re.compile(r"(?:[ \t]+|(?:#|//)[^\n]*|/\*.*?\*/)*", re.DOTALL)
_BLANKS_AND_LINES = re.compile(r"(?:\s+|(?:#|//)[^\n]*|/\*.*?\*/)*", re.DOTALL)


class Cursor:
    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self.at = 0
        """Just past the last token taken."""
        self.lines_matter = True

    def ahead(self, *, over_lines: bool = False) -> int:
        """Where the next token starts."""
        blanks = _BLANKS if self.lines_matter and not over_lines else _BLANKS_AND_LINES
        found = blanks.match(self.text, self.at)
        return found.end() if found else self.at

    def skip_lines(self) -> int:
        self.at = self.ahead(over_lines=True)
        return self.at

    def sees(self, token: str | tuple[str, ...]) -> bool:
        return self.text.startswith(token, self.ahead())

    def take(self, token: str) -> bool:
        start = self.ahead()
        if found := self.text.startswith(token, start):
            self.at = start + len(token)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.ahead()):
            self.at = found.end()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.expected(f"'{token}'")

    def identifier(self) -> str:
        if found := self.match(IDENTIFIER):
            return found[0]
        raise self.expected("a name")

    @contextmanager
    def inside(self, *, lines_matter: bool) -> Iterator[None]:
        outer, self.lines_matter = self.lines_matter, lines_matter
        yield
        self.lines_matter = outer

    def since(self, start: int) -> Place:
        return Place(self.source, start, self.at)

    def expected(self, what: str) -> HclError:
        start = self.ahead()
        if start >= len(self.text):
            return self.error(f"expected {what} before the end of the file", len(self.text.rstrip()))
        return self.error(f"expected {what}", start)

    def error(self, problem: str, start: int) -> HclError:
        return HclError(problem, Place(self.source, start, start + 1))
