"""The values that a change adds to a file or takes from it, and which of them bear on scheduling."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass

from podfit.model.quantity import GI, UNIT, parse_quantity
from podfit.sources.text.spellings import Aspect
from podfit.sources.text.statements import Statement, statements_in

_NAMES_A_WORKLOAD = frozenset(("image", "chart", "kind", "name"))
_SMALL_CPU, _SMALL_MEMORY = UNIT, 2 * GI
"""Any node has room for a first request of this size."""


@dataclass(frozen=True)
class FileEdit:
    name: str
    old: Sequence[str]
    new: Sequence[str]
    removed: Sequence[Statement]
    added: Sequence[Statement]
    removed_lines: Container[int]

    @staticmethod
    def of(name: str, old: Sequence[str], new: Sequence[str], removed: set[int], added: set[int]) -> "FileEdit":
        """What is only moved, quoted or indented another way is no edit."""
        before, after = _touched(name, old, removed), _touched(name, new, added)
        return FileEdit(name, old, new, _without(before, after), _without(after, before), removed)

    def scheduling(self) -> Iterator[tuple[Statement, bool]]:
        """Each, with whether it is removed. One that another takes the place of is not listed beside that."""
        former = {_place(each): each for each in self.removed}
        for each in self.added:
            if each.aspect and (each.aspect is not Aspect.REQUEST or _grows(former.get(_place(each)), each)):
                yield each, False
        replaced = set(map(_place, self.added))
        for each in self.removed:
            if each.aspect not in (None, Aspect.REQUEST) and _place(each) not in replaced:
                yield from () if self._goes_with_its_workload(each) else [(each, True)]

    def _goes_with_its_workload(self, removed: Statement) -> bool:
        if removed.aspect and removed.aspect.is_of_nodes:
            return False
        owner = [*(removed.setting.parent or removed.setting).walk()]
        is_gone = all(value.line in self.removed_lines for each in owner for value in each.values)
        return not self.new or (is_gone and any(each.key.lower() in _NAMES_A_WORKLOAD for each in owner))


def _touched(name: str, lines: Sequence[str], changed: set[int]) -> list[Statement]:
    """A value changes with its keys. A heading is only a label: a resource's name, or the version of its type."""
    return [
        each
        for each in (statements_in(name, lines) if changed else ())
        if each.line in changed or any(e.line in changed for e in each.entries if e.key and not e.is_heading)
    ]


def _without(statements: Sequence[Statement], others: Sequence[Statement]) -> list[Statement]:
    left = Counter((_place(each), each.value.text) for each in others)
    kept = []
    for each in statements:
        left[identity := (_place(each), each.value.text)] -= 1
        kept += [each] * (left[identity] < 0)
    return kept


def _place(statement: Statement) -> Hashable:
    names = tuple(name for entry in statement.entries if not entry.key and (name := entry.name))
    return statement.path.rpartition("=")[0], statement.keys, names


def _grows(old: Statement | None, new: Statement) -> bool:
    before, after = (parse_quantity(each.value.text.removesuffix("B")) if each else None for each in (old, new))
    if after is None:
        return before is not None
    if before is not None:
        return after > before
    return "gpu=" in new.path or after > (_SMALL_CPU if "cpu" in new.path else _SMALL_MEMORY)
