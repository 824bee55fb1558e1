"""Arranges results for a person to read, each cause once. Text and Markdown share it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from podfit.model.grouping import grouped
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.reporting.wording import listed
from podfit.report.check.causes import by_cause, shared_cause

_MOST_IN_FULL = {Severity.WARNING: 5, Severity.ERROR: 10}
"""Of one rule. If there are more, one is shown in full and the others under it."""
_LISTED_WARNINGS = 10
_LISTED_FAULTS = 30


class Section(NamedTuple):
    """Results that are shown briefly, under a block's lead."""

    heading: str
    results: tuple[Result, ...]
    most: int
    """How many are listed, unless all is asked for."""


@dataclass(frozen=True)
class Block:
    lead: Result
    """Shown in full, unless `summed_up`."""
    siblings: tuple[Result, ...] = ()
    """Others that the same changed line, or deleted file, causes."""
    consequences: tuple[Result, ...] = ()
    lowered: tuple[Result, ...] = ()
    """Under the note on a partial inventory: the errors that it lowered."""
    alike: tuple[Result, ...] = ()
    """More of the same rule and level, where there are many."""
    summed_up: bool = False
    """The lead and those alike get a few lines between them."""

    @property
    def severity(self) -> Severity:
        """Of the gravest result in it."""
        return max(result.severity for result in (self.lead, *self.lowered))

    @property
    def sections(self) -> list[Section]:
        cause = "line" if self.lead.blamed else "deletion"
        most_alike = _LISTED_FAULTS if self.lead.severity is Severity.ERROR else _LISTED_WARNINGS
        lowered = f"{len(self.lowered)} findings are only warnings, because there may be more pools"
        sections = (
            Section(f"the same {cause} also causes", self.siblings, _LISTED_FAULTS),
            Section("as a result", self.consequences, _LISTED_FAULTS),
            Section(lowered, self.lowered, _LISTED_WARNINGS),
            Section(f"{len(self.alike)} more {self.lead.severity}s of this rule", self.alike, most_alike),
        )
        return [section for section in sections if section.results]


def outline(report: Report, *, notes: bool) -> list[Block]:
    """In the order of the results. With `notes`, notes are shown and nothing is folded."""
    report = report if notes else by_cause(report)
    folds = {} if notes else _lowered_by_inventory(report.results)
    folded = {id(result) for fold in folds.values() for result in fold}
    shown = [
        result
        for result in report.results
        if id(result) not in folded and (notes or result.severity > Severity.NOTE or result.fingerprint in folds)
    ]
    shown = shown if notes else _once_for_all_clusters(shown)
    by_fingerprint = {result.fingerprint: result for result in shown}
    roots: dict[object, list[Result]] = defaultdict(list)
    consequences: dict[object, list[Result]] = defaultdict(list)
    for result in shown:
        root = _first_cause(result, by_fingerprint)
        (roots if root is result else consequences)[shared_cause(root) or id(root)].append(result)
    blocks = []
    for key, group in roots.items():
        lead, *siblings = sorted(group, key=lambda result: -result.severity)
        blocks.append(Block(lead, tuple(siblings), tuple(consequences[key]), folds.get(lead.fingerprint, ())))
    repetitive = {rule.id for rule in report.rules.values() if rule.repetitive}
    return blocks if notes else _with_repeats_folded(blocks, repetitive)


def _once_for_all_clusters(results: Sequence[Result]) -> list[Result]:
    """Clusters that share a file share its faults. The result that is kept names them all as its cluster."""
    alike = grouped(results, lambda result: (result.rule, result.severity, result.place, result.finding.message))
    return [
        replace(group[0], cluster=listed(dict.fromkeys(each.cluster for each in group))) for group in alike.values()
    ]


def _with_repeats_folded(blocks: Sequence[Block], repetitive: set[str]) -> list[Block]:
    """A rule's many findings go under the first of them."""
    by_rule = grouped((each for each in blocks if not each.sections), lambda each: (each.lead.rule, each.lead.severity))
    swaps: dict[int, Block | None] = {}
    for (rule, severity), (first, *rest) in by_rule.items():
        summed_up = rule in repetitive and severity is Severity.WARNING
        if len(rest) >= (1 if summed_up else _MOST_IN_FULL[severity]):
            swaps |= dict.fromkeys(map(id, rest))
            swaps[id(first)] = replace(first, alike=tuple(block.lead for block in rest), summed_up=summed_up)
    return [kept for block in blocks if (kept := swaps.get(id(block), block))]


def _lowered_by_inventory(results: Sequence[Result]) -> dict[str, tuple[Result, ...]]:
    """Where there are many, by the fingerprint of the note that they go under."""
    lowered: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_inventory = result.lowered and any(doubt.kind == "inventory" for doubt in result.finding.doubts)
        if by_inventory and not result.blamed and result.severity < Severity.ERROR:
            lowered[result.cluster].append(result)
    return {
        result.fingerprint: tuple(lowered.pop(result.cluster))
        for result in results
        if result.finding.explains == "inventory" and len(lowered[result.cluster]) > _MOST_IN_FULL[Severity.WARNING]
    }


def _first_cause(result: Result, by_fingerprint: Mapping[str, Result]) -> Result:
    """The start of its chain of causes. An error is never tucked under a warning, nor anything in a circle."""
    seen, root = {result.fingerprint}, result
    while (cause := by_fingerprint.get(root.caused_by or "")) and cause.severity >= root.severity:
        if cause.fingerprint in seen:
            return result
        seen.add(cause.fingerprint)
        root = cause
    return root
