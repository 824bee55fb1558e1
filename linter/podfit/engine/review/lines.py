"""Finds the changed line behind a difference in the model."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from podfit.engine.review.differences import Difference
from podfit.model.location import NOWHERE, Ref, Span
from podfit.model.reporting.results import Place
from podfit.sources.git.changes import Changes, FileDiff
from podfit.sources.git.repository import Hunk

CHANGED = "changed here"
_LONGEST_QUOTE = 80
_DROPS_A_FIELD = re.compile(r":\s*(?:null|~)\s*(?:[,}#]|$)|\bpath\W+/")
_DROPS_AN_OBJECT = re.compile(r"\$patch\W+delete")


class Lines:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes

    def is_changed(self, span: Span) -> bool:
        return self.changes.diff(span.file).adds(span.line)

    def of(self, difference: Difference) -> Place | None:
        """Where it is written, or was."""
        words = difference.words
        if found := self.added(difference.now, words) or self.removed(difference.then, words):
            return found
        if difference.now is None and self.deleted_file(difference):
            # The object lives on in another file, without this field.
            return self.added(difference.around, words)
        return None

    def added(self, ref: Ref | None, words: Collection[str] = ()) -> Place | None:
        if ref is None or ref is NOWHERE:
            return None
        span = ref.span()
        diff = self.changes.diff(span.file)
        line = _likeliest([line for line in _block(diff.new, span.line) if diff.adds(line)], diff.new, words)
        if line is None:
            return None
        return Place(span if line == span.line else _whole_line(diff, line), CHANGED)

    def removed(self, ref: Ref | None, words: Collection[str] = ()) -> Place | None:
        """`ref` is of the base."""
        if ref is None or ref is NOWHERE or (name := self.changes.name_now(ref.span().file)) is None:
            return None
        diff = self.changes.diff(name)
        line = _likeliest([line for line in _block(diff.old, ref.span().line) if diff.removing(line)], diff.old, words)
        return _gap(diff, line, words) if line else None

    def deleted_file(self, difference: Difference) -> str | None:
        file = difference.then.span().file if difference.then else ""
        return file if file and self.changes.name_now(file) is None else None

    def mentioning(self, difference: Difference) -> Place | None:
        """For a value that comes from elsewhere: a variable, an anchor, or the entry that brings a file in."""
        if difference.now is None and (patch := self._dropping(difference)):
            return patch
        spans = [ref.span() for ref in (difference.now, difference.then) if ref and ref is not NOWHERE]
        paths = [PurePosixPath(span.file) for span in spans]
        words = {*difference.words, *(part.lower() for path in paths for part in (path.name, path.parent.name))}
        words |= {name.lower() for span in spans for name in re.findall(r"(?:\$\{|var\.|local\.|\*)(\w+)", span.text)}
        scored = [(_mentions(text, words), place) for text, place in self._every_change(words)]
        score, place = max(scored, key=lambda entry: entry[0], default=(0, None))
        return place if score else None

    def _dropping(self, difference: Difference) -> Place | None:
        """The line of a new patch that takes the field or the object away. A removed field has no line of its own."""
        keys = {str(step).rpartition("/")[2].lower() for step in difference.steps[-1:] if isinstance(step, str)}
        scored = []
        for diff in (*self.changes.edited, *self.changes.new):
            for number in (number for hunk in diff.hunks for number in hunk.added):
                text = diff.new[number - 1]
                if not difference.steps and _DROPS_AN_OBJECT.search(text):
                    scored.append((_mentions(_document(diff.new, number), difference.words), diff, number))
                elif difference.steps and _DROPS_A_FIELD.search(text):
                    scored.append((_mentions(text, keys or {"tolerations", "taints"}), diff, number))
        best = max(scored, key=lambda entry: entry[0], default=None)
        return Place(_whole_line(*best[1:]), "removed here") if best and best[0] else None

    def _every_change(self, words: Collection[str]) -> Iterator[tuple[str, Place | None]]:
        for diff in (*self.changes.edited, *(diff for diff in self.changes.new if diff.name.endswith(".tfvars"))):
            for hunk in diff.hunks:
                yield from ((diff.new[line - 1], Place(_whole_line(diff, line), CHANGED)) for line in hunk.added)
                yield from ((diff.old[line - 1], _gap(diff, line, words)) for line in hunk.removed)


def _gap(diff: FileDiff, removed: int, words: Collection[str]) -> Place | None:
    """A removed line cannot be annotated: what replaces it can, or else the line above the gap."""
    hunk = diff.removing(removed)
    if hunk is None or not diff.new:
        return None
    quote = diff.old[removed - 1].strip()
    quote = quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}..."
    if hunk.added:
        return Place(_whole_line(diff, _replacement(diff, hunk, removed, words)), f"this replaces `{quote}`")
    side = "below" if hunk.added.start > 1 else "above"
    return Place(_whole_line(diff, max(hunk.added.start - 1, 1)), f"`{quote}` is removed {side} this line")


def beside_gap(diff: FileDiff, line: int) -> Span:
    """Today's place for a line of the base, which may still be there under another key."""
    if not diff.new:
        return Span(diff.name)
    if place := _gap(diff, line, ()):
        return place.span
    shift = sum(len(hunk.added) - len(hunk.removed) for hunk in diff.hunks if hunk.removed.stop <= line)
    return _whole_line(diff, line + shift)


def _replacement(diff: FileDiff, hunk: Hunk, removed: int, words: Collection[str]) -> int:
    opposite = hunk.added[min(removed - hunk.removed.start, len(hunk.added) - 1)]
    return _likeliest([opposite, *hunk.added], diff.new, words) or opposite


def _likeliest(numbers: Sequence[int], lines: Sequence[str], words: Collection[str]) -> int | None:
    stated = [number for number in numbers if not _is_blank(lines[number - 1])]
    return max(stated, key=lambda number: _mentions(lines[number - 1], words), default=None)


def _mentions(text: str, words: Collection[str]) -> int:
    text = text.lower()
    return sum(len(word) for word in words if word and word in text and _is_word_in(word, text))


def _is_word_in(word: str, text: str) -> bool:
    return re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", text) is not None


def _block(lines: Sequence[str], first: int) -> range:
    """A line and what is nested under it, by indentation, which serves YAML, JSON and HCL alike."""
    if first > len(lines):
        return range(0)
    head = lines[first - 1]
    # A place on a document's first line stands for the document.
    is_document = head.startswith(("apiVersion:", "kind:"))
    for number in range(first + 1, len(lines) + 1):
        text = lines[number - 1]
        is_item = _indent(text) == _indent(head) and text.lstrip().startswith("- ") and head.lstrip()[:1] != "-"
        nested = _indent(text) > _indent(head) or is_item or _is_blank(text)
        if text.startswith("---") or not (nested or is_document):
            return range(first, number)
    return range(first, len(lines) + 1)


def _document(lines: Sequence[str], number: int) -> str:
    """The YAML document that holds this line."""
    marks = [index for index, text in enumerate(lines) if text.startswith("---")]
    start = max((index for index in marks if index < number), default=0)
    return "\n".join(lines[start : min((index for index in marks if index >= number), default=len(lines))])


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _is_blank(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")


def _whole_line(diff: FileDiff, number: int) -> Span:
    text = diff.new[number - 1]
    start = min(_indent(text), len(text.rstrip()))
    return Span(diff.name, number, start + 1, max(len(text.rstrip()), start + 1) + 1, text)
