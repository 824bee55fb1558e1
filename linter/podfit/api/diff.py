"""A whole change, line by line: what a rule sees that answers for the text, not only for what was built from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from podfit.model.doubts import Doubt
from podfit.model.location import Span
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Result
from podfit.placement.change import Change
from podfit.sources.text.edits import FileEdit
from podfit.sources.text.labels import LabelSearch
from podfit.sources.text.spellings import Aspect
from podfit.sources.text.statements import Statement


class Reached(NamedTuple):
    """An object that a changed line alters. It is new if `old` is None, and gone if `new` is."""

    change: Change
    old: Any
    new: Any


class Silenced(NamedTuple):
    """A finding that the change both brings and hides."""

    result: Result
    means: str
    """Such as "a waiver"."""
    span: Span
    reason: str = ""
    """As the change gives it."""


@dataclass(frozen=True)
class ChangedLine:
    """A value that bears on scheduling, and that the change adds, edits or removes."""

    aspect: Aspect
    statement: Statement
    span: Span
    """For one that is removed, the line beside the gap."""
    is_removed: bool
    is_read: bool
    skipped: Sequence[Doubt]
    """What podfit could not read in its file, or in its Terraform module."""
    reaches: Sequence[Reached]


@dataclass(frozen=True)
class Diff:
    clusters: Sequence[Change]
    edits: Sequence[FileEdit]
    lines: Sequence[ChangedLine]
    labels_then: LabelSearch
    labels_now: LabelSearch
    cluster_of: Callable[[str], str]
    """For a file, a cluster that reads it, or else the first."""
    broken: Sequence[Finding] = ()
    """The YAML files with scheduling settings that parsed before the change, and no longer do."""
    results: Sequence[Result] = ()
    """What the other rules say of the change."""
    silenced: Sequence[Silenced] = ()

    @cached_property
    def reported_lines(self) -> set[tuple[str, int]]:
        """The files and lines that those point at."""
        faults = (each for each in self.results if each.severity > Severity.NOTE)
        return {(place.span.file, place.span.line) for each in faults for place in (each.place, *each.related)}

    def is_reported(self, line: ChangedLine) -> bool:
        """Whether one of those is about the line, or says that an object which it alters is broken."""
        is_named = any(each.new and each.new.meta in self._subjects for each in line.reaches)
        setting = line.statement.setting
        extent = () if line.is_removed else range(setting.line, setting.last_line + 1)
        return is_named or any((line.span.file, each) in self.reported_lines for each in (line.span.line, *extent))

    @cached_property
    def _subjects(self) -> set[Meta | None]:
        grave = (each.finding for each in self.results if each.lowered or each.severity is Severity.ERROR)
        return {meta for each in grave for meta in (each.subject, *each.harms)}
