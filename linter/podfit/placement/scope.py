"""Which objects meet in a cluster: namespaces that may be unstated, and overlays that are alternatives."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from podfit.model.meta import Meta, ObjectId
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict


class HasMeta(Protocol):
    @property
    def meta(self) -> Meta: ...


T = TypeVar("T", bound=HasMeta)
Sight = frozenset[str]
"""The units that an object never meets. Objects with the same sight see the same cluster."""
FULL_SIGHT: Sight = frozenset()


class Scope:
    def __init__(self, defining: Iterable[Meta]) -> None:
        """Two rendered units that share one of the `defining` objects are alternatives."""
        units: dict[ObjectId, set[str]] = {}
        for meta in defining:
            if meta.unit.rendered:
                units.setdefault(meta.id, set()).add(meta.unit.name)
        rivals: dict[str, set[str]] = {}
        for names in {frozenset(names) for names in units.values() if len(names) > 1}:
            for name in names:
                rivals.setdefault(name, set()).update(names - {name})
        self._sights = {name: frozenset(others) for name, others in rivals.items()}

    def sight(self, meta: Meta) -> Sight:
        return self._sights.get(meta.unit.name, FULL_SIGHT)

    def meets(self, one: Meta, other: Meta) -> bool:
        """Whether the two can be in the cluster at the same time."""
        return one is other or (one.id != other.id and other.unit.name not in self.sight(one))

    def visible(self, viewer: Meta, candidates: Iterable[T]) -> list[T]:
        """Without those of alternative units; of several definitions of one object, only the nearest."""
        sight = self.sight(viewer)
        by_id: dict[ObjectId, list[T]] = {}
        for candidate in candidates:
            if candidate.meta.unit.name not in sight:
                by_id.setdefault(candidate.meta.id, []).append(candidate)
        return [item for versions in by_id.values() for item in _nearest(viewer, versions)]

    def only(self, viewer: Meta, candidates: Iterable[T]) -> T | None:
        """The one cluster-wide object that a name refers to; None if there is none, or no telling which."""
        found = self.visible(viewer, candidates)
        return found[0] if len(found) == 1 else None

    def in_namespace_of(self, viewer: Meta, candidates: Iterable[T]) -> list[tuple[T, Verdict]]:
        """Those that are, or may be, in the viewer's namespace."""
        found = self.visible(viewer, (item for item in candidates if same_namespace(viewer, item.meta) is not NO))
        if len(found) == 1:
            return [(found[0], YES)]
        versions: dict[ObjectId, int] = {}
        for item in found:
            versions[item.meta.id] = versions.get(item.meta.id, 0) + 1
        return [(item, same_namespace(viewer, item.meta) if versions[item.meta.id] == 1 else UNKNOWN) for item in found]


def same_namespace(one: Meta, other: Meta) -> Verdict:
    if one.namespace is not None and other.namespace is not None:
        return YES if one.namespace == other.namespace else NO
    return YES if one.unit.name == other.unit.name else UNKNOWN


def _nearest(viewer: Meta, versions: Sequence[T]) -> Sequence[T]:
    if len(versions) == 1:
        return versions
    in_unit = [item for item in versions if item.meta.unit.name == viewer.unit.name]
    in_file = [item for item in in_unit if item.meta.ref.origin.file == viewer.ref.origin.file]
    # Applied in order, the last definition in a file wins.
    return in_file[-1:] or in_unit or versions
