"""Pools that may use any machine type that meets their requirements."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import and_

from podfit.model.labels.keys import ARCH, INSTANCE_TYPE
from podfit.model.labels.values import ValueSet
from podfit.model.machines import Machine, Machines, bits
from podfit.readers.platforms.allocatable import Sizing, estimator, undescribed
from podfit.readers.platforms.draft import TypeLabels
from podfit.readers.platforms.tables import MachineType, table


@dataclass(frozen=True, eq=False)
class Catalog:
    """A cloud's table, as one provisioner labels it."""

    cloud: str
    labels: TypeLabels
    naming_keys: tuple[str, ...] = ()
    """Keys for which a value that the table lacks is more likely a newer type than a mistake."""

    @property
    def keys(self) -> frozenset[str]:
        return frozenset((INSTANCE_TYPE, ARCH, *self.labels.keys))

    def matching(self, demands: Mapping[str, ValueSet], sizing: Sizing) -> Machines:
        return _matching(self, frozenset(item for item in demands.items() if item[0] in self.keys), sizing)


@cache
def _kinds(catalog: Catalog) -> list[tuple[MachineType, Mapping[str, str]]]:
    return [
        (kind, {INSTANCE_TYPE: kind.name, ARCH: kind.arch, **catalog.labels.of(kind)})
        for kind in table(catalog.cloud).values()
    ]


@cache
def _whole(catalog: Catalog) -> Machines:
    """Labels only: sizes depend on the node class."""
    return Machines((Machine(kind.name, labels) for kind, labels in _kinds(catalog)), catalog.keys)


@lru_cache(maxsize=256)
def _describer(catalog: Catalog, sizing: Sizing) -> Callable[[int], Machine]:
    """Pools with one node class share each Machine."""
    kinds, estimate = _kinds(catalog), estimator(sizing)
    return cache(lambda index: Machine(kinds[index][0].name, kinds[index][1], *estimate(kinds[index][0])))


@lru_cache(maxsize=2048)
def _matching(catalog: Catalog, demanded: frozenset[tuple[str, ValueSet]], sizing: Sizing) -> Machines:
    whole, demands = _whole(catalog), dict(demanded)
    masks = {key: whole.labelled(key, allowed)[0] for key, allowed in demands.items()}
    types = list(map(_describer(catalog, sizing), bits(reduce(and_, masks.values(), whole.all))))
    closed = INSTANCE_TYPE in demands and not demands[INSTANCE_TYPE].complement
    for key in (INSTANCE_TYPE,) if closed else catalog.naming_keys:
        if key in demands and not demands[key].complement:
            newer = sorted(demands[key].values - whole.values(key))
            types += (undescribed(value if closed else "", {key: value}, sizing.kubelet) for value in newer)
    if not types and any(allowed and not masks[key] for key, allowed in demands.items()):
        # One requirement alone is beyond the table, such as a later generation.
        types.append(undescribed("", {}, sizing.kubelet))
    return Machines(types, whole.keys, None if closed else whole)
