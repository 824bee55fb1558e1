"""Arranges results for a person to read, each cause once. Text and Markdown share it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from podfit.model.findings import Severity
from podfit.model.results import Result

_INVENTORY_RULE = "incomplete-inventory"
_DELETION = "this change deletes "
"""How `--base` starts the evidence of what a deleted file causes."""
_MOST_UNFOLDED = 5


@dataclass(frozen=True)
class Block:
    lead: Result
    """Shown in full."""
    siblings: tuple[Result, ...] = ()
    """Others that the same changed line, or deleted file, causes."""
    consequences: tuple[Result, ...] = ()
    folded: tuple[Result, ...] = ()
    """Under the note on a partial inventory: those that it lowered."""
    alike: tuple[Result, ...] = ()
    """More warnings of the same rule, where there are many."""

    @property
    def sections(self) -> list[tuple[str, tuple[Result, ...], bool]]:
        """Those shown briefly under the lead, with their heading, and whether the list may be cut short."""
        sections = (
            (f"the same {'line' if self.lead.blamed else 'deletion'} also causes", self.siblings, False),
            ("as a result", self.consequences, False),
            (f"{len(self.folded)} findings are only warnings, because there may be more pools", self.folded, True),
            (f"{len(self.alike)} more warnings of this rule", self.alike, True),
        )
        return [section for section in sections if section[1]]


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
        (roots if root is result else consequences)[_shared_cause(root) or id(root)].append(result)
    blocks = []
    for key, group in roots.items():
        lead, *siblings = sorted(group, key=lambda result: -result.severity)
        blocks.append(Block(lead, tuple(siblings), tuple(consequences[key]), folds.get(lead.fingerprint, ())))
    return blocks if notes else _with_repeats_folded(blocks)


def _shared_cause(result: Result) -> object:
    if result.blamed:
        return result.place.span.file, result.place.span.line
    return next((line for line in result.finding.evidence if line.startswith(_DELETION)), None)


def _with_repeats_folded(blocks: Sequence[Block]) -> list[Block]:
    """A rule's many warnings go under the first of them. One that a change is blamed for stays in full."""
    by_rule: dict[str, list[Block]] = defaultdict(list)
    for block in blocks:
        if block.lead.severity is Severity.WARNING and not (block.sections or block.lead.blamed):
            by_rule[block.lead.rule].append(block)
    swaps: dict[int, Block | None] = {}
    for first, *rest in by_rule.values():
        if len(rest) >= _MOST_UNFOLDED:
            swaps |= dict.fromkeys(map(id, rest))
            swaps[id(first)] = replace(first, alike=tuple(block.lead for block in rest))
    return [kept for block in blocks if (kept := swaps.get(id(block), block))]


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
