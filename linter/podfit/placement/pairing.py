"""Finds, for each thing of today, the same thing at the base."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from podfit.model.meta import Meta
from podfit.placement.graph import Graph
from podfit.placement.overlays import HasMeta

T = TypeVar("T")
M = TypeVar("M", bound=HasMeta)


def pair_up(old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> dict[int, int]:
    """Maps indexes of `new` to `old`. The keys are tried in turn on what is still unpaired; None never pairs."""
    pairs: dict[int, int] = {}
    for key in keys:
        taken = set(pairs.values())
        waiting: dict[Hashable, list[int]] = {}
        for index in reversed(range(len(old))):
            if index not in taken and (value := key(old[index])) is not None:
                waiting.setdefault(value, []).append(index)
        for index, item in enumerate(new) if waiting else ():
            if index not in pairs and (same := waiting.get(key(item))):
                pairs[index] = same.pop()
    return pairs


def pair_objects(old: Sequence[M], new: Sequence[M]) -> dict[int, int]:
    """Overlays may each have an object of one name, and an overlay may be renamed."""
    return pair_up(
        old,
        new,
        lambda item: (type(item), identity(item.meta), item.meta.ref.origin.file),
        lambda item: (type(item), identity(item.meta)),
        lambda item: (type(item), item.meta.id),
    )


def identity(meta: Meta) -> Hashable:
    return meta.id, meta.unit.name


def objects_of(graph: Graph) -> list[HasMeta]:
    objects: Iterable[HasMeta] = graph.cluster.objects  # type: ignore[assignment]
    return [*graph.pools, *objects]
