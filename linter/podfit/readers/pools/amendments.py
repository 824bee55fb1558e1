"""`amends:` in the configuration, which adds facts to a pool that a file defines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from podfit.model.labels.keys import BETA_KEYS, ZONE
from podfit.model.labels.values import ValueSet
from podfit.model.machines import Machine, Machines
from podfit.model.pools import Label, Pool
from podfit.model.quantity import Resources
from podfit.model.settings import Stated
from podfit.readers.fields import Field
from podfit.readers.platforms.draft import stated_labels


def amended(pools: Sequence[Pool], entries: Iterable[Stated]) -> list[Pool]:
    result = list(pools)
    for stated in entries:
        if "amends" in stated.data:
            entry = Field(dict(stated.data), *stated.ref)
            result = [_amended(pool, entry) if pool.is_called(entry["amends"].value) else pool for pool in result]
    return result


def _amended(pool: Pool, entry: Field) -> Pool:
    added, _ = stated_labels(tuple(entry["labels"].items()))
    labels = {**pool.labels, **{BETA_KEYS.get(key, key): label for key, label in added.items()}}
    if zones := frozenset(entry["zones"].strings()):
        labels[ZONE] = Label(_zones(pool, zones), ref=entry["zones"].ref)
    pool = replace(pool, labels=labels, purpose=str(entry["purpose"].text(pool.purpose)))
    if allocatable := entry["allocatable"].resources():
        types = (_offering(machine, allocatable) for machine in pool.machines.types)
        machines = Machines(types, pool.machines.keys, pool.machines.catalog)
        return replace(pool, machines=machines, machines_ref=entry["allocatable"].ref)
    return pool


def _zones(pool: Pool, added: frozenset[str]) -> ValueSet:
    """For Karpenter they are the zones of the class's subnets, which the pool's requirements still narrow."""
    if pool.karpenter:
        return pool.label(ZONE).values & ValueSet(added) or pool.label(ZONE).values
    return ValueSet(added.union(pool.zones or ()))


def _offering(machine: Machine, allocatable: Resources) -> Machine:
    """The stated resources are exact. The others stay as they were."""
    steps = (
        (step, {name: amount for name, amount in amounts.items() if name not in allocatable})
        for step, amounts in machine.deductions
    )
    return replace(
        machine,
        capacity={**machine.capacity, **allocatable},
        allocatable={**machine.allocatable, **allocatable},
        deductions=tuple((step, amounts) for step, amounts in steps if amounts),
    )
