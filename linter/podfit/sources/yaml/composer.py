"""One YAML or JSON document to plain data, from the C parser's events and without recursion."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import (
    AliasEvent,
    DocumentEndEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_GROWTH, MAX_DEPTH, MAX_VALUES
from podfit.sources.yaml.block_yaml import BlockReader
from podfit.sources.yaml.events import read_events
from podfit.sources.yaml.scalars import key_text, resolve
from podfit.sources.yaml.syntax_causes import likely_cause

_NO_KEY, _MERGE = object(), object()
_RESOLVING_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "merge"))
_MAY_RESOLVE = frozenset(("", *"0123456789+-.~yYnNoOtTfF"))


class ParseError(Exception):
    """`line` and `column` start at 0, within the text that was parsed."""

    def __init__(self, problem: str, line: int = 0, column: int = 0) -> None:
        super().__init__(problem, line, column)
        self.problem, self.line, self.column = problem, line, column


class Allowance:
    """What is left of the limits that the documents of one file share."""

    def __init__(self, file_length: int) -> None:
        self.aliased, self.values = MAX_ALIAS_CHARACTERS, MAX_VALUES
        self._counts_values = file_length > MAX_VALUES

    def admit(self, document: str) -> None:
        """Counting signs takes a hundredth of the time that it takes to find out by parsing."""
        if self._counts_values:
            self.values -= sum(map(document.count, ("\n", ",", "- ", "[", "{")))
            if self.values < 0:
                raise ParseError(f"it holds more than {MAX_VALUES:,} lines or values")

    @property
    def is_spent(self) -> bool:
        return self.aliased < 0 or self.values < 0


def events(text: str) -> Iterator[Any]:
    """The events of all the documents in a small text. Raises `YAMLError`."""
    return iter(read_events(text, list))


def compose(text: str, *, stand_ins: bool = True, allowance: Allowance | None = None) -> object:
    """The first document in `text`. With `stand_ins`, a scalar such as `${VAR}` becomes `Unknown`."""
    allowance = allowance or Allowance(len(text))
    allowance.admit(text)
    has_stand_ins = stand_ins and placeholders.may_have_stand_ins(text)
    simple = None if has_stand_ins else _BLOCKS.read(text)
    return simple or compose_events(text, has_stand_ins, allowance)


def _read_flow(text: str) -> object:
    try:
        mapping: Any = compose_events(f"key: {text}\n", False)
    except ParseError:
        return None
    return mapping["key"]


_BLOCKS = BlockReader(_read_flow)


def compose_events(text: str, marks_unknowns: bool, allowance: Allowance | None = None) -> object:
    left = allowance or Allowance(len(text))
    try:
        return read_events(text, lambda events: _compose(events, text, marks_unknowns, left))
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = " ".join(filter(None, (error.problem, error.context and f"({error.context})")))
        line, column = _line_and_column(text, mark.index)
        raise ParseError("; ".join(filter(None, (problem, likely_cause(text, line)))), line, column) from None
    except UnicodeEncodeError as error:
        raise ParseError("it holds a character that is not Unicode", *_line_and_column(text, error.start)) from None
    except UnicodeDecodeError:
        start = max(text.find("%", text.find("!")), 0)
        raise ParseError("a tag holds an escape that is not UTF-8", *_line_and_column(text, start)) from None
    except YAMLError as error:
        before = text.encode()[: getattr(error, "position", 0)].decode(errors="ignore")
        raise ParseError(getattr(error, "reason", str(error)), *_line_and_column(text, len(before))) from None


def _line_and_column(text: str, index: int) -> tuple[int, int]:
    return text.count("\n", 0, index), index - text.rfind("\n", 0, index) - 1


def _fail(problem: str, text: str, mark: Any) -> ParseError:
    return ParseError(problem, *_line_and_column(text, mark.index))


def _compose(events: Iterator[Any], text: str, marks_unknowns: bool, allowance: Allowance) -> object:
    masked = placeholders.is_masked(text)
    root: list[object] = []
    parent: Any = root
    key: Any = _NO_KEY
    stack: list[tuple[Any, Any, str | None, int, int]] = []
    anchors: dict[str, tuple[object, int, int]] = {}  # The value, the length of its text and its height.
    aliased = deepest = 0
    value: Any
    for event in events:
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if event.implicit[0] or (not event.implicit[1] and event.tag in _RESOLVING_TAGS):
                if value[:1] in _MAY_RESOLVE:
                    value = value if event.tag == "!" else resolve(value)
                elif value == "<<" and key is _NO_KEY and type(parent) is dict:
                    value = _MERGE
            if (marks_unknowns or masked) and type(value) is str:
                value = placeholders.mark(value)
                value = value if marks_unknowns else str(value)
            if event.anchor:
                length = event.end_mark.index - event.start_mark.index
                anchors[event.anchor] = "<<" if value is _MERGE else value, length, 0
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if len(stack) >= MAX_DEPTH:
                raise _fail(f"it is nested more than {MAX_DEPTH} levels deep", text, event.start_mark)
            # Where it would start if each alias were written out.
            start = event.start_mark.index + aliased if event.anchor else 0
            stack.append((parent, key, event.anchor, start, deepest))
            deepest = len(stack)
            anchors.pop(event.anchor, None)
            parent, key = {} if kind is MappingStartEvent else [], _NO_KEY
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            value = parent
            parent, key, anchor, start, deepest_before = stack.pop()
            if anchor:
                anchors[anchor] = value, event.end_mark.index + aliased - start, deepest - len(stack)
            if deepest_before > deepest:
                deepest = deepest_before
        elif kind is AliasEvent:
            if event.anchor not in anchors:
                raise _fail(f"the alias *{event.anchor} names no anchor that ends before it", text, event.start_mark)
            value, length, height = anchors[event.anchor]
            deepest = max(deepest, len(stack) + height)
            if deepest > MAX_DEPTH:
                raise _fail(f"its aliases nest it more than {MAX_DEPTH} levels deep", text, event.start_mark)
            aliased += length
            allowance.aliased -= length
            if allowance.aliased < 0 or aliased > MAX_ALIAS_GROWTH * len(text):
                raise _overgrown(allowance, text, event)
        elif kind is DocumentEndEvent:
            break
        else:
            continue

        if type(parent) is list:
            parent.append(value)
        elif key is _NO_KEY:
            key = value if type(value) is str else _key(value, text, event)
        else:
            if key is _MERGE:
                _merge(parent, value, text, event)
            else:
                parent[key] = value
            key = _NO_KEY
    return root[0] if root else None


def _overgrown(allowance: Allowance, text: str, event: Any) -> ParseError:
    limit = f"{MAX_ALIAS_CHARACTERS:,} characters" if allowance.is_spent else f"{MAX_ALIAS_GROWTH} times its length"
    return _fail(f"its aliases expand to more than {limit}", text, event.start_mark)


def _key(value: Any, text: str, event: Any) -> object:
    if isinstance(value, dict | list):
        raise _fail("a key must be a scalar", text, event.start_mark)
    return value if value is _MERGE or isinstance(value, Unknown) else key_text(value)


def _merge(mapping: dict[object, object], merged: object, text: str, event: Any) -> None:
    """`<<` overrides the keys above it and yields to those below; in a list, the first mapping wins."""
    for part in reversed(merged) if isinstance(merged, list) else (merged,):
        if isinstance(part, Unknown):
            mapping[part] = part
        elif isinstance(part, dict):
            mapping.update(part)
        else:
            raise _fail("<< must merge a mapping, or a list of mappings", text, event.start_mark)
