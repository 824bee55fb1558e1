"""Machine types, indexed so that a set of them is one integer: bit `n` stands for `types[n]`."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from podfit.model.frozen import FrozenDict, FrozenFields
from podfit.model.labels.values import ValueSet
from podfit.model.quantity import CPU, MEMORY, STANDARD_RESOURCES, Resources

FRACTIONAL_GPU_TYPES = ("g6f.", "gr6f.")
"""Each has a slice of a GPU, which EC2 reports as none."""


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


@dataclass(frozen=True, eq=False)
class Machine(FrozenFields):
    name: str
    """Empty where the pool names no type."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The labels that follow from the type. One of `Machines.keys` that is not here is absent."""
    capacity: Resources = field(default_factory=dict)
    """The advertised size, which allocatable cannot pass whatever the reservations really are."""
    allocatable: Resources = field(default_factory=dict)
    deductions: tuple[tuple[str, Resources], ...] = ()
    """The named steps from capacity down to allocatable."""
    measured: bool = False
    """Allocatable is a fact, not an estimate, and a device or huge-page size that it does not list is absent."""
    described: bool = True
    """False for a type that no table has: any of `Machines.keys` that is not in `labels` is unknown."""
    by_drivers: frozenset[str] = frozenset()
    """Extended resources that a DeviceClass serves. No node lists them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["deductions"] = tuple((name, FrozenDict(amounts)) for name, amounts in self.deductions)

    def offers(self, resource: str, at_best: bool = False) -> int | None:
        """Allocatable, or None if unknown. `at_best` supposes that an estimate is as wrong as it can be."""
        amount = self.allocatable.get(resource)
        if not amount and (resource in self.by_drivers or resource.startswith("deviceclass.resource.kubernetes.io/")):
            return None
        if amount is None:
            return 0 if self.measured and resource not in STANDARD_RESOURCES else None
        if not at_best or self.measured:
            return amount
        # However little a platform reserves of CPU or memory, it is more than nothing.
        return max(amount, self.capacity.get(resource, 0) - (resource in (CPU, MEMORY)))


class Machines:
    """The types that a pool may use. Share one instance between pools that have the same, to share its indexes."""

    def __init__(self, types: Iterable[Machine], keys: Iterable[str] = (), catalog: "Machines | None" = None) -> None:
        self.types = tuple(types)
        self.keys = frozenset(keys)
        """The label keys that follow from the type, and are therefore tested together on one type."""
        self.catalog = catalog
        """The whole table, for a pool that would also take a matching type newer than the table."""
        self.all = (1 << len(self.types)) - 1
        self._by_label: dict[str, tuple[dict[str | None, int], int]] = {}
        self._by_amount: dict[tuple[str, bool], tuple[list[int], list[int], int]] = {}

    def pick(self, mask: int) -> Iterator[Machine]:
        return (self.types[index] for index in bits(mask))

    def values(self, key: str, mask: int = -1) -> set[str]:
        return {value for value, having in self._label_index(key)[0].items() if value is not None and having & mask}

    def labelled(self, key: str, allowed: ValueSet) -> tuple[int, int]:
        """The types whose label is allowed, and those for which it is unknown."""
        by_value, unknown = self._label_index(key)
        return sum(mask for value, mask in by_value.items() if value in allowed), unknown

    def offering(self, resource: str, amount: int, at_best: bool = False) -> tuple[int, int]:
        """The types that offer at least `amount`, and those for which it is unknown."""
        if (resource, at_best) not in self._by_amount:
            self._by_amount[resource, at_best] = self._amount_index(resource, at_best)
        amounts, at_least, unknown = self._by_amount[resource, at_best]
        return at_least[bisect_left(amounts, amount)], unknown

    def _label_index(self, key: str) -> tuple[dict[str | None, int], int]:
        if key not in self._by_label:
            by_value: dict[str | None, int] = {}
            unknown = 0
            for index, machine in enumerate(self.types):
                value = machine.labels.get(key)
                if value is None and not machine.described:
                    unknown |= 1 << index
                else:
                    by_value[value] = by_value.get(value, 0) | 1 << index
            self._by_label[key] = by_value, unknown
        return self._by_label[key]

    def _amount_index(self, resource: str, at_best: bool) -> tuple[list[int], list[int], int]:
        exactly: dict[int | None, int] = {}
        for index, machine in enumerate(self.types):
            amount = machine.offers(resource, at_best)
            exactly[amount] = exactly.get(amount, 0) | 1 << index
        amounts = sorted(amount for amount in exactly if amount is not None)
        at_least = [0]
        for step in reversed(amounts):
            at_least.append(at_least[-1] | exactly[step])
        return amounts, at_least[::-1], exactly.get(None, 0)


UNKNOWN_MACHINES = Machines([Machine("", described=False)])
