"""Decides which definitions count when overlays, or releases, are alternatives to each other.

An object sees the definitions of its own overlay. Where that leaves a choice, the one that suits the pod best counts,
because no file says which is deployed.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Protocol, TypeVar

from podfit.model.doubts import Doubt
from podfit.model.grouping import grouped
from podfit.model.meta import Meta, Unit
from podfit.model.pools import Pool
from podfit.model.quantity import PODS
from podfit.model.reporting.wording import listed
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload


class HasMeta(Protocol):
    @property
    def meta(self) -> Meta: ...


T = TypeVar("T", bound=HasMeta)


class Overlays:
    def __init__(self, pools: Sequence[Pool] = (), others: Iterable[HasMeta] = ()) -> None:
        """Two rendered units that both define one of these objects are alternatives, unless installed together."""
        rendered = _by_id(item for item in (*pools, *others) if item.meta.unit.rendered)
        alternatives: dict[str, set[str]] = {}
        for units in {frozenset(_with_installer(item.meta.unit) for item in versions) for versions in rendered}:
            for unit, installer in units:
                rivals = (other for other, its_installer in units if other != unit and its_installer != installer)
                alternatives.setdefault(unit, set()).update(rivals)
        self._alternatives = {unit: frozenset(others) for unit, others in alternatives.items()}
        self._pools = _by_id(pools)
        self._redefines_pools = len(self._pools) < len(pools)
        self._hidden_pools: dict[str, frozenset[Pool]] = {}

    def excluded_variants(self, meta: Meta) -> frozenset[str]:
        """The overlays that are alternatives to this object's own."""
        return self._alternatives.get(meta.unit.name, frozenset())

    def coexist(self, one: Meta, other: Meta) -> bool:
        """Whether the two can be in the cluster at the same time."""
        return one is other or (one.id != other.id and other.unit.name not in self.excluded_variants(one))

    def visible(self, viewer: Meta, candidates: Iterable[T]) -> list[T]:
        """Without those of excluded overlays. Of several definitions of one object, those nearest to the viewer."""
        excluded = self.excluded_variants(viewer)
        definitions = _by_id(item for item in candidates if item.meta.unit.name not in excluded)
        return [item for versions in definitions for item in _nearest(viewer, versions)]

    def only(self, viewer: Meta, candidates: Iterable[T]) -> T | None:
        """The one cluster-wide object that a name refers to; None if there is none, or several that differ."""
        found = self.visible(viewer, candidates)
        return found[0] if found and _are_copies(found) else None

    def in_namespace_of(self, viewer: Meta, candidates: Iterable[T]) -> list[tuple[T, Verdict]]:
        """Those that are, or may be, in the viewer's namespace."""
        found = self.visible(viewer, (item for item in candidates if same_namespace(viewer, item.meta) is not NO))
        if len(found) <= 1:
            return [(item, YES) for item in found]
        settled = {versions[0].meta.id for versions in _by_id(found) if _are_copies(versions)}
        return [(item, same_namespace(viewer, item.meta) if item.meta.id in settled else UNKNOWN) for item in found]

    def hidden_pools(self, viewer: Meta) -> frozenset[Pool]:
        """The pools of excluded overlays, and the other definitions of a pool that the viewer's own unit defines."""
        excluded, unit = self.excluded_variants(viewer), viewer.unit.name
        if not excluded and not self._redefines_pools:
            return frozenset()
        if unit not in self._hidden_pools:
            hidden: set[Pool] = set()
            for versions in self._pools:
                own = [pool for pool in versions if pool.meta.unit.name == unit] or versions
                hidden.update(pool for pool in versions if pool.meta.unit.name in excluded or pool not in own)
            self._hidden_pools[unit] = frozenset(hidden)
        return self._hidden_pools[unit]

    def daemons_beside(self, viewer: Meta, daemons: Iterable[Workload]) -> dict[Workload, tuple[Workload, ...]]:
        """The DaemonSets that run whichever overlays are deployed: the least that each takes, and its definitions."""
        excluded, certain = self.excluded_variants(viewer), {}
        for versions in _by_id(item for item in daemons if item.meta is not viewer and self.coexist(viewer, item.meta)):
            settled = excluded.union(item.meta.unit.name for item in versions)
            if any(self.excluded_variants(item.meta) <= settled for item in versions):
                certain[_least_of(versions)] = tuple(versions)
        return certain

    def left_out(self, units: Iterable[str]) -> set[str]:
        """The units that are not deployed if these are, in this order, each unless an alternative to it came first."""
        left_out: set[str] = set()
        for unit in units:
            if unit not in left_out:
                left_out.update(self._alternatives.get(unit, ()))
        return left_out

    def deployable_sets(self, items: Sequence[T]) -> Iterator[list[T]]:
        """Sets with no two alternatives in them: as few as include each overlay once."""
        units = list(dict.fromkeys(item.meta.unit.name for item in items))
        waiting = [unit for unit in units if self._alternatives.get(unit)] or units[:1]
        while waiting:
            # `web/prod` goes with `api/prod`, if there is one.
            stage, unseen = _stage(waiting[0]), set(waiting)
            left_out = self.left_out(sorted(units, key=lambda unit: (_stage(unit) != stage, unit not in unseen)))
            waiting = [unit for unit in waiting if unit in left_out]
            yield deployed(items, left_out)

    def doubts(self, objects: Iterable[HasMeta]) -> tuple[Doubt, ...]:
        """For a finding that needs these objects together, when some come from one of several alternatives."""
        units = {item.meta.unit.name for item in objects}
        chosen = min((unit for unit in units if self._alternatives.get(unit)), default=None)
        if chosen is None or len(units) == 1:
            return ()
        others = listed(sorted(self._alternatives[chosen]), 3, "or")
        settle = f"It holds if {chosen} is deployed, not {others}. To say so, list only that one under `paths:`."
        return (Doubt("guess", settle),)


def deployed(items: Iterable[T], left_out: set[str]) -> list[T]:
    """Without those of the units that are left out. Applied in order, an object's last definition wins."""
    return [versions[-1] for versions in _by_id(item for item in items if item.meta.unit.name not in left_out)]


def roomiest(pods: Mapping[Pool, int]) -> set[Pool]:
    """Several definitions of one pool do not add up: the one that holds most pods counts."""
    return {max(versions, key=pods.__getitem__) for versions in _by_id(pods)}


def same_namespace(one: Meta, other: Meta) -> Verdict:
    if one.namespace is not None and other.namespace is not None:
        return YES if one.namespace == other.namespace else NO
    return YES if one.unit.name == other.unit.name else UNKNOWN


def _by_id(items: Iterable[T]) -> list[list[T]]:
    return list(grouped(items, lambda item: item.meta.id).values())


def _are_copies(versions: Sequence[HasMeta]) -> bool:
    """Whether it makes no difference which of them is deployed."""
    return all(_content(item) == _content(versions[0]) for item in versions[1:])


def _content(item: Any) -> list[object]:
    stated = (getattr(item, each.name) for each in fields(item) if each.compare and each.name != "meta")
    return [item.meta.id, item.meta.labels, item.meta.annotations, *stated]


def _with_installer(unit: Unit) -> tuple[str, str]:
    return unit.name, unit.installed_by or unit.name


def _stage(unit: str) -> str:
    return unit.rpartition("/")[2]


def _nearest(viewer: Meta, versions: Sequence[T]) -> Sequence[T]:
    if len(versions) == 1:
        return versions
    in_unit = [item for item in versions if item.meta.unit.name == viewer.unit.name]
    in_file = [item for item in in_unit if item.meta.ref.origin.file == viewer.ref.origin.file]
    # Applied in order, the last definition in a file wins.
    return in_file[-1:] or in_unit or versions


def _least_of(versions: Sequence[Workload]) -> Workload:
    """A DaemonSet that takes only what all of these definitions take."""
    if len(versions) == 1:
        return versions[0]
    smallest = min(versions, key=lambda item: sorted(item.pod.requests.items()))
    pod, pods = smallest.pod, [item.pod for item in versions]
    least = replace(
        pod,
        pod_requests={name: min(each.requests.get(name, 0) for each in pods) for name in pod.requests if name != PODS},
        overhead={},
        host_ports=tuple(port for port in pod.host_ports if all(port in each.host_ports for each in pods)),
        anti_affinity=tuple(term for term in pod.anti_affinity if all(term in each.anti_affinity for each in pods)),
    )
    same = (least.requests, least.host_ports, least.anti_affinity) == (pod.requests, pod.host_ports, pod.anti_affinity)
    return smallest if same else replace(smallest, pod=least)
