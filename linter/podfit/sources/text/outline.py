"""The keys and values of a text in any format: YAML, JSON, HCL, TOML, Bicep, a template, a script or a program.

Lines nest by their indentation, and the parts of one line by its brackets. That is no parser, and needs no valid file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

_EXPRESSION = r"\$?\{\{.{0,400}?\}\}|\{%.{0,400}?%\}|[$%]\{[^{}]{0,400}\}|\$\([^()]{0,400}\)|<%.{0,400}?%>"
_TOKEN = re.compile(
    rf"""(?P<comment>(?<!\S)(?:\#|//).*)
    |(?P<quote>\\*["'`])?(?P<word>(?:{_EXPRESSION}|\\+[.,]|[^\s,:=;{{}}\[\]()"'`\\]|[:=,](?![\s"'`\\{{\[(=]|$))++)
     (?P<key>(?:\\*["'`]\]?)?[ \t]*(?:\+?:{{1,3}}=?|=>?)(?!=))?
    |(?P<open>[{{\[(])|(?P<close>[}}\])])|(?P<comma>[,;])""",
    re.VERBOSE,
)
_BLOCK_COMMENT = re.compile(
    r"\{\{-? */\*.*?\*/ *-?\}\}|\{# .*?#\}|^[ \t]*/\*.*?\*/|^[ \t]*\"\"\".*?\"\"\"", re.DOTALL | re.MULTILINE
)
_ONLY_EXPRESSIONS = re.compile(rf"(?:(?:{_EXPRESSION})\s*)+")
_TABLE = re.compile(r"""\[\[?([A-Za-z_][\w"'/-]*(?:\.[\w"'/-]+)+)\]\]?""")
_DASH = re.compile(r"-(?: +|$)")
_FLAG = re.compile(r"--[a-z]")
_INTRODUCES_A_BLOCK = re.compile(r"[|>][-+0-9]*|<<[-~]?\w*|!\S+")
_LONGEST_LINE = 5000
_DEEPEST = 100


@dataclass(frozen=True)
class Value:
    text: str
    line: int
    is_quoted: bool


@dataclass(eq=False)
class Entry:
    """A key with what it holds. A list's item, a pair of brackets and a document have no key."""

    key: str
    line: int
    parent: "Entry | None" = field(default=None, repr=False)
    is_heading: bool = False
    """The words before a block, a call's arguments or a command's flags."""
    depth: int = 0
    anchor: str = ""
    children: list["Entry"] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)

    def add(self, key: str, line: int, *, is_heading: bool = False) -> "Entry":
        if self.depth >= _DEEPEST:
            return self
        self.children.append(Entry(key, line, self, is_heading, self.depth + 1))
        return self.children[-1]

    def child(self, *keys: str) -> "Entry | None":
        return next((each for each in self.children if each.key.lower() in keys), None)

    def text(self, *keys: str) -> str:
        """The value of the first child that has one of these keys, which are in lower case."""
        found = self.child(*keys)
        return " ".join(value.text for each in found.walk() for value in each.values) if found else ""

    def walk(self) -> Iterator["Entry"]:
        waiting = [self]
        while waiting:
            yield (entry := waiting.pop())
            waiting += reversed(entry.children)

    @cached_property
    def name(self) -> str:
        """What tells an item or an object from the others."""
        return (self.child("metadata") or self).text("name")

    @cached_property
    def last_line(self) -> int:
        return max(max([each.line, *(value.line for value in each.values)]) for each in self.walk())


def outline(lines: Sequence[str]) -> list[Entry]:
    """One entry for each document."""
    text = _BLOCK_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), "\n".join(lines))
    documents = [Entry("", 1)]
    above: list[tuple[float, Entry]] = []
    for number, line in enumerate(text.split("\n"), start=1):
        rest = line.strip()[:_LONGEST_LINE]
        if not rest or rest.startswith(("#", "//")):
            continue
        if line.startswith("---") or (line.startswith("apiVersion:") and documents[-1].child("apiversion")):
            documents.append(Entry("", number))
            above.clear()
            rest = rest.removeprefix("---")
        column = len(line) - len(line.lstrip())
        if _ONLY_EXPRESSIONS.fullmatch(rest):
            # A template's own lines are indented in any way, so they end no block.
            holder = next((entry for depth, entry in reversed(above) if depth < column), documents[-1])
            holder.values.append(Value(rest, number, False))
            continue
        # The items of a list may stand right under its key, and so do the lines of a TOML table.
        while dash := _DASH.match(rest):
            above.append((column + 0.5, _holder(above, column + 0.5, documents[-1]).add("", number)))
            rest, column = rest[dash.end() :], column + dash.end()
        if table := _TABLE.fullmatch(rest):
            above.append((column - 0.5, _holder(above, column - 0.5, documents[-1]).add(table[1], number)))
        elif opened := _Line(_holder(above, column, documents[-1]), number).read(rest):
            above.append((column, opened))
    return documents


def _holder(above: list[tuple[float, Entry]], depth: float, document: Entry) -> Entry:
    while above and above[-1][0] >= depth:
        above.pop()
    return above[-1][1] if above else document


class _Line:
    def __init__(self, holder: Entry, number: int) -> None:
        self._number, self._top = number, holder
        self._holder = self._current = holder
        """A comma returns to the holder."""
        self._brackets: list[tuple[Entry, Entry]] = []
        self._words: list[Value] = []

    def read(self, text: str) -> Entry | None:
        """Returns what holds the lines that are indented under this one."""
        for token in _TOKEN.finditer(text):
            if token["word"]:
                self._word(token["word"], bool(token["quote"]), bool(token["key"]))
            elif token["open"]:
                self._brackets.append((self._holder, self._current))
                self._holder = self._current = self._under_heading().add("", self._number)
            elif token["close"] or token["comma"]:
                self._flush()
                outer = self._brackets.pop() if token["close"] and self._brackets else (self._holder, self._holder)
                self._holder, self._current = outer
        if text.endswith("\\") and self._current is self._top:
            self._holder = self._under_heading()
        self._flush()
        opened = self._holder if self._current.values and not self._brackets else self._current
        return None if opened is self._top else opened

    def _word(self, word: str, is_quoted: bool, is_key: bool) -> None:
        name, tight, rest = word.partition("=")
        if _FLAG.match(word) or (tight and "{" not in name):
            self._command()
        if _FLAG.match(word):
            self._current, word = self._holder.add(name, self._number), rest
            if not word:
                return
            is_key = is_key and "=" in word
        if "=" in word and "{" not in word.partition("=")[0]:
            for pair in word.split(","):
                self._pair(pair, is_quoted)
        elif is_key:
            self._flush()
            self._current = self._current.add(word, self._number)
        elif word.startswith("&"):
            self._current.anchor = word[1:]
        elif not _INTRODUCES_A_BLOCK.fullmatch(word):
            self._words.append(Value(word, self._number, is_quoted))

    def _pair(self, pair: str, is_quoted: bool) -> None:
        """`a=b`, `a=b=c` or `a=b:NoSchedule`."""
        *keys, value = pair.split("=", 3)
        entry = self._current
        for key in keys:
            entry = entry.add(key, self._number)
        entry.values.append(Value(value, self._number, is_quoted))

    def _command(self) -> None:
        """The words before the first flag hold all the flags."""
        if self._current is self._holder:
            self._holder = self._current = self._under_heading()
        self._flush()

    def _under_heading(self) -> Entry:
        words, self._words = " ".join(word.text for word in self._words), []
        return self._current.add(words, self._number, is_heading=True) if words else self._current

    def _flush(self) -> None:
        self._current.values += self._words
        self._words = []
