"""The values that policies see, before they become CEL's. All are hashable, so equal inputs are evaluated once."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from podfit.model.verdict import Unknown

Path = tuple[str, ...]
"""A variable, then fields or keys."""

UNRESOLVED = Unknown()


@dataclass(frozen=True)
class Table:
    """A map, or an object with fixed fields."""

    entries: tuple[tuple[str, Hashable], ...]
    open_prefixes: tuple[str, ...] = ()
    """Keys that start so may be there as well; "" covers every key."""

    @cached_property
    def by_key(self) -> dict[str, Hashable]:
        return dict(self.entries)


def table(entries: Mapping[str, Hashable], open_prefixes: Iterable[str] = ()) -> Table:
    known = {key: UNRESOLVED if isinstance(value, Unknown) else value for key, value in sorted(entries.items())}
    return Table(tuple(known.items()), tuple(sorted(open_prefixes)))


def sorted_list(values: Iterable[str] | None) -> Hashable:
    return tuple(sorted(values)) if values else UNRESOLVED


class Variable:
    """`workload`, `pool` or `placement`. A field is worked out when a policy first needs it."""

    def __init__(self, work_out: Callable[[str], Hashable]) -> None:
        self.field, self.view = cache(work_out), cache(self._view)

    def at(self, keys: Path) -> Hashable:
        """The value at a field and keys."""
        value = self.field(keys[0])
        for key in keys[1:]:
            if not isinstance(value, Table):
                break
            if key not in value.by_key:
                return Missing(key.startswith(value.open_prefixes))
            value = value.by_key[key]
        return value

    def _view(self, paths: tuple[Path, ...]) -> Hashable:
        """All that an expression that reads these paths can tell of it."""
        return tuple(map(self.at, paths))


@dataclass(frozen=True)
class Missing:
    may_be_there: bool


UNKNOWN_VARIABLE = Variable(lambda name: UNRESOLVED)
