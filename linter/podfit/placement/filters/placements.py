"""What is left of a pool once a pod's own constraints are applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from podfit.model.labels.keys import ARCH, KARPENTER_CAPACITY_TYPE, REGION, SPOT, SPOT_VALUES, ZONE
from podfit.model.labels.values import ValueSet
from podfit.model.machines import Machine
from podfit.model.pools import Pool
from podfit.model.verdict import Verdict
from podfit.placement.filters.node_affinity import Clause, remaining
from podfit.placement.filters.reach import Fit


@dataclass(frozen=True, eq=False)
class Placement:
    """Pods with one set of constraints, on a pool that takes them or may. Each set is None where it is unknown."""

    pool: Pool
    verdict: Verdict
    fits: Sequence[Fit]
    clauses: Sequence[Clause]

    def values(self, key: str) -> frozenset[str] | None:
        """The values that a label may have on the nodes where it lands."""
        found = [remaining(self.clauses, fit.node_set.shape, key, fit.possible) for fit in self.fits]
        return union_of(values.values if known else None for values, known in found)

    @cached_property
    def zones(self) -> frozenset[str] | None:
        return self.values(ZONE) or None

    @cached_property
    def regions(self) -> frozenset[str] | None:
        return self.values(REGION) or None

    @cached_property
    def architectures(self) -> frozenset[str] | None:
        return self.values(ARCH) or None

    @property
    def machines(self) -> list[Machine]:
        return [machine for fit in self.fits for machine in fit.node_set.shape.machines.pick(fit.possible)]

    @cached_property
    def machine_types(self) -> frozenset[str] | None:
        names = frozenset(machine.name for machine in self.machines)
        return None if "" in names else names

    @cached_property
    def capacity_types(self) -> frozenset[str] | None:
        return union_of(self._capacity_types(fit) for fit in self.fits)

    def _capacity_types(self, fit: Fit) -> frozenset[str] | None:
        shape = fit.node_set.shape
        offered = shape.capacity_types or self.pool.capacity_types
        for key, meaning_spot in SPOT_VALUES.items() if len(offered) > 1 else ():
            if key in shape.labels:
                values, _ = remaining(self.clauses, shape, key, fit.possible)
                if key == KARPENTER_CAPACITY_TYPE:
                    offered = frozenset(name for name in offered if name in values)
                elif values <= ValueSet.of(*meaning_spot):
                    offered &= {SPOT}
                elif not values.overlaps(ValueSet.of(*meaning_spot)):
                    offered -= {SPOT}
        return offered or None


def union_of(parts: Iterable[frozenset[str] | None]) -> frozenset[str] | None:
    """None if any part is unknown."""
    found = list(parts)
    return None if None in found else frozenset[str]().union(*filter(None, found))
