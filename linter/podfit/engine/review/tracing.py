"""Follows each changed line that bears on scheduling to the objects that it alters."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any

from podfit.api.diff import Reached
from podfit.engine.review.differences import Comparer, Difference
from podfit.engine.review.suspects import differences_between
from podfit.model.grouping import grouped
from podfit.model.location import NOWHERE, Ref
from podfit.model.meta import Meta
from podfit.model.objects import PodDisruptionBudget
from podfit.model.pods import Container
from podfit.model.pools import Pool
from podfit.model.workloads import Workload
from podfit.placement.change import Change
from podfit.placement.graph import Graph
from podfit.placement.pairing import objects_of
from podfit.sources.text.spellings import Aspect
from podfit.sources.text.statements import Statement

_PLAIN = (".yaml", ".yml", ".json")


class Tracer:
    """For one cluster."""

    def __init__(self, change: Change) -> None:
        self.change = change

    @cached_property
    def inputs(self) -> set[str]:
        """The files that it reads on either side."""
        return {*_inputs(self.change.then), *_inputs(self.change.now)}

    def reached(self, statement: Statement, file: str, *, is_removed: bool, is_input: bool) -> list[Reached]:
        """`file` is its name on the side that has it."""
        assert statement.aspect
        is_budget = statement.aspect is Aspect.BUDGET
        holder = Pool if statement.aspect.is_of_nodes else PodDisruptionBudget if is_budget else Workload
        suspects = [each for each in self._altered if isinstance(each.reached.new or each.reached.old, holder)]
        setting = range(statement.setting.line, statement.setting.last_line + 1)
        found = [each for each in suspects if not each.lines(file, is_removed).isdisjoint(setting)]
        found = found or [each for each in suspects if is_input and each.may_come_from(statement, file)]
        return [each.reached for each in found]

    @cached_property
    def _altered(self) -> list["_Altered"]:
        found = differences_between(self.change.then, self.change.now, Comparer())
        by_object = grouped(found, lambda each: each[:2])
        return [_Altered(Reached(self.change, *pair), [each[2] for each in own]) for pair, own in by_object.items()]


class _Altered:
    def __init__(self, reached: Reached, differences: Sequence[Difference]) -> None:
        self.reached, self._differences = reached, differences

    def lines(self, file: str, at_base: bool) -> set[int]:
        """Where the file sets its fields."""
        return (self._lines_then if at_base else self._lines_now).get(file, set())

    def may_come_from(self, statement: Statement, file: str) -> bool:
        """Through a variable or a template, a field keeps no line. It keeps a word, but a number may be any."""
        text = statement.value.text
        if statement.is_literal and not text[:1].isdigit() and text.lower() in self._words:
            return True
        is_near = any(_is_near(file, other) for other in (*self._lines_now, *self._lines_then))
        return is_near and (not statement.is_literal or text[:1].isdigit() or text.lower() in ("true", "false"))

    @cached_property
    def _words(self) -> set[str]:
        stated = (each.lower() for each in _parts((self.reached.old, self.reached.new)) if isinstance(each, str))
        return {*stated, *(word for each in self._differences for word in each.words)}

    @cached_property
    def _lines_now(self) -> dict[str, set[int]]:
        return _lines_of(self.reached.new, [each.now for each in self._differences])

    @cached_property
    def _lines_then(self) -> dict[str, set[int]]:
        return _lines_of(self.reached.old, [each.then for each in self._differences])


def _is_near(file: str, other: str) -> bool:
    """Terraform's variables and a program's constants are often in a file of their own."""
    return file == other or not (file.endswith(_PLAIN) and other.endswith(_PLAIN))


def _lines_of(item: Any, more: Sequence[Ref | None]) -> dict[str, set[int]]:
    refs = {each for each in (*_parts(item), *more) if isinstance(each, Ref) and each is not NOWHERE}
    by_file = grouped((ref.span() for ref in refs), lambda span: span.file)
    return {file: {span.line for span in spans} for file, spans in by_file.items()}


def _parts(value: Any) -> Iterator[object]:
    """The texts and places of an object's scheduling fields."""
    if isinstance(value, str | Ref):
        yield value
    elif isinstance(value, tuple | frozenset | Mapping):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _parts(item)
    elif isinstance(value, Container):
        yield from (value.ref.child("resources", section) for section in ("requests", "limits"))
    elif is_dataclass(value) and not isinstance(value, Meta):
        if isinstance(value, Workload | PodDisruptionBudget):
            yield from (value.meta.ref.child("spec", key) for key in ("strategy", "minAvailable", "maxUnavailable"))
        yield from _parts(tuple(getattr(value, each.name) for each in fields(value)))


def _inputs(graph: Graph) -> Iterator[str]:
    yield from graph.cluster.reached
    yield from (item.meta.ref.origin.file for item in objects_of(graph))
    yield from (os.path.normpath(each.file) for each in graph.cluster.skipped if each.subject)
