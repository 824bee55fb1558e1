"""Compares an object of the model with what it was, field by field, and can undo any of the differences."""

import re
from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Any

from podfit.model.labels.values import ValueSet
from podfit.model.location import NOWHERE, KeyPath, Ref
from podfit.model.machines import Machines
from podfit.model.meta import Meta, Unit
from podfit.model.pods import Pod
from podfit.model.pools import Label, Pool
from podfit.model.verdict import Unknown
from podfit.placement.pairing import pair_up

Steps = tuple[Hashable, ...]

_WRITTEN_AT: Mapping[str, KeyPath] = {
    "requests": ("resources", "requests"),
    "limits": ("resources", "limits"),
    "pod_requests": ("resources", "requests"),
    "pod_limits": ("resources", "limits"),
    "priority_class": ("priorityClassName",),
    "runtime_class": ("runtimeClassName",),
    "node_affinity": ("affinity", "nodeAffinity"),
}
"""Where a field is not simply its name in camel case."""
_ABSENT = object()


@dataclass(frozen=True)
class Difference:
    steps: Steps
    """Names it within its object."""
    then: Ref | None
    """None: it is added."""
    now: Ref | None
    """None: it is removed."""
    around: Ref
    """What holds it now, or would."""
    words: frozenset[str]
    """Its name and values, which help to find its line."""


class Comparer:
    def __init__(self) -> None:
        self._machines: dict[Machines, Hashable] = {}

    def between(self, old: Any, new: Any) -> list[Difference]:
        found: list[Difference] = []

        def note(difference: Difference) -> bool:
            found.append(difference)
            return False

        if self.essence(old) != self.essence(new):
            self._merge(old, new, (), (NOWHERE, NOWHERE), note)
        return found

    def undo(self, old: Any, new: Any, chosen: Container[Steps]) -> Any:
        """`new`, but as `old` was at these differences."""
        return self._merge(old, new, (), (NOWHERE, NOWHERE), lambda difference: difference.steps in chosen)

    def essence(self, value: Any) -> Hashable:
        """What a value means, without where it is written."""
        if value is None or isinstance(value, str | int | frozenset | ValueSet | Unknown):
            return value
        if isinstance(value, tuple):
            return None if isinstance(value, Ref | Unit) else tuple(map(self.essence, value))
        if isinstance(value, Machines):
            if value not in self._machines:
                sizes = ((machine.name, tuple(sorted(machine.allocatable.items()))) for machine in value.types)
                self._machines[value] = frozenset(sizes)
            return self._machines[value]
        if isinstance(value, Mapping):
            return frozenset((key, self.essence(item)) for key, item in value.items())
        names = _field_names(value.__class__)
        return tuple(self.essence(getattr(value, name)) for name in names) if names else repr(value)

    def _merge(
        self, old: Any, new: Any, steps: Steps, refs: tuple[Ref, Ref], take: Callable[[Difference], bool]
    ) -> Any:
        if steps and self.essence(old) == self.essence(new):
            return new
        then, now = _own_ref(old) or refs[0], _own_ref(new) or refs[1]
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            merged = {}
            for key in {**new, **old}:
                inner = _below(then, str(key)), _below(now, str(key))
                merged[key] = self._merge(old.get(key, _ABSENT), new.get(key, _ABSENT), (*steps, key), inner, take)
            return {key: item for key, item in merged.items() if item is not _ABSENT}
        if type(old) is type(new) is tuple and not all(isinstance(item, str | Unknown) for item in old + new):
            return self._merge_lists(old, new, steps, (then, now), take)
        if type(old) is type(new) and _field_names(new.__class__) and not isinstance(new, Label | ValueSet | Unknown):
            merged = {}
            for name in _field_names(new.__class__):
                inner = _field_ref(old, name, then), _field_ref(new, name, now)
                merged[name] = self._merge(getattr(old, name), getattr(new, name), (*steps, name), inner, take)
            return replace(new, **merged)
        was, remains = (value is not _ABSENT and value is not None for value in (old, new))
        words = _words((steps[-1], old, new))
        return old if take(Difference(steps, then if was else None, now if remains else None, now, words)) else new

    def _merge_lists(
        self, old: Any, new: Any, steps: Steps, refs: tuple[Ref, Ref], take: Callable[[Difference], bool]
    ) -> tuple[object, ...]:
        pairs = pair_up(old, new, self.essence, lambda item: getattr(item, "name", getattr(item, "key", "")))
        kept = set(pairs.values())
        items = [(old[pairs[index]] if index in pairs else _ABSENT, item) for index, item in enumerate(new)]
        items += [(item, _ABSENT) for index, item in enumerate(old) if index not in kept]
        merged = (self._merge(was, item, (*steps, index), refs, take) for index, (was, item) in enumerate(items))
        return tuple(item for item in merged if item is not _ABSENT)


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.init and each.type is not Ref) if is_dataclass(kind) else ()


def _own_ref(value: Any) -> Ref | None:
    ref = getattr(value, "ref", None)
    if ref is None and isinstance(getattr(value, "meta", None), Meta):
        ref = value.meta.ref.child("spec")
    return ref if isinstance(ref, Ref) and ref is not NOWHERE else None


def _field_ref(holder: Any, name: str, ref: Ref) -> Ref:
    """Where a field is likely written. If the file lacks that path, its nearest parent is shown."""
    stated: Ref = getattr(holder, f"{name}_ref", NOWHERE)
    if stated is not NOWHERE:
        return stated
    if isinstance(holder, Pool):
        return holder.meta.ref
    if isinstance(holder, Meta):
        return _below(ref, "metadata", name)
    if isinstance(holder, Pod) and name in ("labels", "annotations"):
        return _below(ref.parent, "metadata", name)
    camel = re.sub(r"_(.)", lambda match: match[1].upper(), name)
    return _below(ref, *_WRITTEN_AT.get(name, (camel,)))


def _below(ref: Ref, *keys: str | int) -> Ref:
    return ref if ref is NOWHERE else ref.child(*keys)


def _words(value: Any) -> frozenset[str]:
    if isinstance(value, str | int):
        return frozenset((str(value).rpartition("_")[2].lower(),)) - {""}
    if isinstance(value, Machines):
        value = tuple(machine.name for machine in value.types[:20])
    elif _field_names(value.__class__):
        value = tuple(getattr(value, name) for name in ("name", "key", "value", "values") if hasattr(value, name))
    return frozenset().union(*map(_words, value)) if isinstance(value, tuple | frozenset) else frozenset()
