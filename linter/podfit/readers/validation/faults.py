"""A fault in a document, before it is worded as a finding, and lenient access for the checks that look for one."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from podfit.model.location import KeyPath

Schema = Mapping[str, Any]
Data = dict[Any, Any]


class Mend(NamedTuple):
    """One edit at the place of the fault."""

    action: Literal["set", "rename"]
    value: object
    safe: bool = True


class Fault(NamedTuple):
    path: KeyPath
    """From the value that was checked."""
    problem: str = ""
    """Completes a sentence that starts with the field's name."""
    advice: str = ""
    mend: Mend | None = None
    keyword: str = ""
    """The schema keyword that `value` breaks. Such a fault gets its words from `explaining`."""
    schema: Schema = MappingProxyType({})
    value: Any = None
    """For a fault in a key, or a missing one, the mapping."""
    warning: str = ""
    """Set if the object may be accepted all the same. Completes a sentence that starts with the object's name."""

    def under(self, *path: str | int) -> "Fault":
        return self._replace(path=path + self.path)


Rule = Callable[[Data], Iterable[Fault]]
"""Checks fields against each other. Any value in the mapping may be unknown, or of the wrong type."""


def mapping(value: object) -> Data:
    return value if type(value) is dict else {}


def mappings(value: object) -> list[tuple[int, Data]]:
    """The items of a list that are mappings, with their indexes."""
    return [(index, item) for index, item in enumerate(value) if type(item) is dict] if type(value) is list else []


def strings(value: object) -> list[tuple[int, str]]:
    return [(index, item) for index, item in enumerate(value) if type(item) is str] if type(value) is list else []


def is_settled(value: object) -> bool:
    """Absent, or a mapping whose keys are all known: a key that it does not show is not there."""
    return value is None or (type(value) is dict and all(type(key) is str for key in value))


def identity(item: Data, *keys: str) -> tuple[str, ...] | None:
    """The strings under `keys`, blank where absent; None if one is unknown or no string."""
    parts = tuple("" if item.get(key) is None else item[key] for key in keys)
    return parts if is_settled(item) and all(type(part) is str for part in parts) else None


def repeated_entries(parent: Data, name: str, *keys: str) -> Iterator[KeyPath]:
    """The paths of the entries of a list that have the same `keys` as an earlier one."""
    return repeats(((name, index), identity(item, *keys)) for index, item in mappings(parent.get(name)))


def repeats(items: Iterable[tuple[KeyPath, Hashable]]) -> Iterator[KeyPath]:
    """The paths whose identity came before. An identity of None is like no other."""
    seen = set()
    for path, name in items:
        if name is not None and name in seen:
            yield path
        seen.add(name)
