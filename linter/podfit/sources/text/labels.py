"""Where a repository's text gives nodes a label, and where it selects one."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from podfit.model.labels.keys import is_custom
from podfit.model.location import Span
from podfit.sources.text.outline import Entry
from podfit.sources.text.spellings import Aspect, is_in_pool
from podfit.sources.text.statements import Statement, statements_in

_MAY_SELECT = re.compile(r"node.?(?:selector|affinity)", re.IGNORECASE)
_HOLDER = re.compile(r"(?:^|[./_ -]|(?<=[a-z]))(?:node[_ -]?selectors?|labels?)(?:[./](?P<label>.+))?$", re.IGNORECASE)
_OF_OTHER_OBJECTS = re.compile(r"labels/|selector/|/tags?/")
_VARIABLES = (".tf", ".tofu", ".tfvars", ".hcl", ".bicepparam", ".env")


class Selection(NamedTuple):
    """A node must have the key, with one of the values if there are any."""

    key: str
    values: tuple[str, ...]
    statement: Statement


def selection_in(statement: Statement) -> Selection | None:
    """None if it is only a preference, or is not written out."""
    is_affinity = statement.aspect is Aspect.AFFINITY and "node affinity" in statement.path
    if not (is_affinity or statement.aspect is Aspect.SELECTOR) or statement.is_preference or not statement.is_literal:
        return None
    key, values = _label_in(statement)
    is_written_out = key and not any(re.search(r"[$<{ ]|^(?:var|local|each)\.|^(?:null|~)$", e) for e in (key, *values))
    return Selection(key, values, statement) if is_written_out and (_expression(statement) or not is_affinity) else None


def _expression(statement: Statement) -> Entry | None:
    """The mapping of `key`, `operator` and `values` that it is part of."""
    named = (each for each in reversed(statement.entries) if each.key and not each.is_heading)
    entry = next(named, None)
    is_part = entry and entry.key.lower() in ("key", "operator", "value", "values")
    return entry.parent if entry and is_part and entry.parent and entry.parent.child("key") else None


def _label_in(statement: Statement) -> tuple[str, tuple[str, ...]]:
    """The key is empty where the text does not state one."""
    if expression := _expression(statement):
        if expression.text("operator").lower() not in ("", "in", "exists"):
            return "", ()
        return expression.text("key"), tuple(expression.text("values", "value").replace(",", " ").split())
    key = statement.keys[-1] if statement.keys else ""
    if key in ("name", "path") and _HOLDER.search(statement.value.text):
        return "", ()
    if held := _HOLDER.search(key):
        # A slash belongs to a label's own key, unless the whole is a JSON pointer.
        key = key if "/" in key[: held.start() + 1] and key[0] != "/" and not held["label"] else held["label"] or ""
    return key.replace("\\", "").replace("~1", "/"), (statement.value.text,)


def names_in(statement: Statement) -> set[str]:
    """The words by which something may select the nodes that it describes."""
    if statement.aspect is Aspect.LABEL or is_in_pool(statement.path):
        return {statement.value.text, _label_in(statement)[0], *statement.keys} - {""}
    return set()


class LabelSearch:
    """Files are read only once something is searched for."""

    def __init__(self, read: Callable[[], Mapping[str, str]]) -> None:
        self._read = read
        self._parsed: dict[str, list[Statement]] = {}

    def selections(self, words: Collection[str] = ("",)) -> list[Selection]:
        """In the files that have one of these words. A selection of several values stands once for each line."""
        files = (name for name in self._files_with(words) if _MAY_SELECT.search(self._texts[name]))
        return [found for each in self._statements(files) if (found := selection_in(each))]

    def definitions(self, key: str, value: str | None = None) -> list[Statement]:
        """Where a node may get the label. A platform's own label takes a pool's name, and a computed one any word."""
        labels = [(each, *_label_in(each)) for each in self._statements(self._files_with([key])) if _may_define(each)]
        own = [(each, values) for each, stated, values in labels if stated == key]
        if (exact := [each for each, values in own if value is None or value in values]) or value is None:
            return exact
        is_computed = not is_custom(key) or any(not each.is_literal for each, _ in own)
        return [
            each
            for each in self._statements(self._files_with([value]))
            if _may_define(each) and value in (each.value.text, *each.keys, *each.entries[-1].key.split())
            if (is_computed and (is_in_pool(each.path) or each.aspect or each.file.endswith(_VARIABLES)))
            or (each.aspect is Aspect.LABEL and not _label_in(each)[0])
        ]

    def values(self, key: str) -> dict[str, Statement]:
        """Those that nodes are given."""
        return {value: each for each in self.definitions(key) if each.is_literal for value in _label_in(each)[1]}

    def span(self, statement: Statement) -> Span:
        return statement.span(self._texts[statement.file].split("\n"))

    @cached_property
    def _texts(self) -> Mapping[str, str]:
        return self._read()

    def _files_with(self, words: Collection[str]) -> list[str]:
        return [name for name, text in self._texts.items() if any(word in text for word in words)]

    def _statements(self, files: Iterable[str]) -> Iterator[Statement]:
        for name in files:
            if name not in self._parsed:
                self._parsed[name] = statements_in(name, self._texts[name].split("\n"))
            yield from self._parsed[name]


def _may_define(statement: Statement) -> bool:
    if statement.aspect:
        return statement.aspect.is_of_nodes and statement.aspect is not Aspect.TAINT
    return not _OF_OTHER_OBJECTS.search(statement.path)
