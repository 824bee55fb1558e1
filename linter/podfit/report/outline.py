"""Arranges results for a person to read, each cause once. Text and Markdown share it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from podfit.model.findings import Severity
from podfit.model.results import Result

_INVENTORY_RULE = "incomplete-inventory"
_MOST_UNFOLDED = 5


@dataclass(frozen=True)
class Block:
    lead: Result
    """Shown in full."""
    siblings: tuple[Result, ...] = ()
    """Others that the same changed line causes."""
    consequences: tuple[Result, ...] = ()
    folded: tuple[Result, ...] = ()
    """Under the note on a partial inventory: those that it lowered."""

    @property
    def sections(self) -> list[tuple[str, tuple[Result, ...]]]:
        """Those shown briefly under the lead, with their headings."""
        sections = (
            ("the same line also causes", self.siblings),
            ("as a result", self.consequences),
            (f"{len(self.folded)} findings are only warnings, because there may be more pools", self.folded),
        )
        return [(heading, results) for heading, results in sections if results]


def outline(results: Sequence[Result], *, notes: bool) -> list[Block]:
    """In the order of `results`. With `notes`, notes are shown and nothing is folded."""
    folds = {} if notes else _folds(results)
    folded = {id(result) for fold in folds.values() for result in fold}
    shown = [
        result
        for result in results
        if id(result) not in folded and (notes or result.severity > Severity.NOTE or result.fingerprint in folds)
    ]
    by_fingerprint = {result.fingerprint: result for result in shown}
    roots: dict[object, list[Result]] = defaultdict(list)
    consequences: dict[object, list[Result]] = defaultdict(list)
    for result in shown:
        root = _first_cause(result, by_fingerprint)
        (roots if root is result else consequences)[root.place.span if root.blamed else id(root)].append(result)
    blocks = []
    for key, group in roots.items():
        lead, *siblings = sorted(group, key=lambda result: -result.severity)
        blocks.append(Block(lead, tuple(siblings), tuple(consequences[key]), folds.get(lead.fingerprint, ())))
    return blocks


def _folds(results: Sequence[Result]) -> dict[str, tuple[Result, ...]]:
    """What to fold, by the fingerprint of the note that it goes under."""
    lowered: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_inventory = result.lowered and any(doubt.kind == "inventory" for doubt in result.finding.doubts)
        if by_inventory and not result.blamed and result.severity < Severity.ERROR:
            lowered[result.cluster].append(result)
    return {
        result.fingerprint: tuple(lowered.pop(result.cluster))
        for result in results
        if result.rule == _INVENTORY_RULE and len(lowered[result.cluster]) > _MOST_UNFOLDED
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
