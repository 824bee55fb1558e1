"""Splits each pool into node sets: each known Node, and the nodes that the pool may still add."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from podfit.model.frozen import FrozenFields
from podfit.model.labels.keys import INSTANCE_TYPE
from podfit.model.labels.taints import PREFER_NO_SCHEDULE, Taint
from podfit.model.machines import Machine, Machines
from podfit.model.pools import Pool
from podfit.model.quantity import Resources, total


@dataclass(frozen=True, eq=False)
class NodeSet(FrozenFields):
    """Nodes that placement cannot tell apart."""

    index: int
    pool: Pool
    shape: Pool
    """Their labels, taints and machines: a Node's, or the pool's own."""
    minimum: int = 1
    maximum: int | None = 1
    limits: Resources = field(default_factory=dict)
    """What the pool's known Nodes leave of its Karpenter limits, in advertised sizes."""

    @property
    def is_node(self) -> bool:
        return self.shape.is_node

    @cached_property
    def barriers(self) -> tuple[Taint, ...]:
        """The taints that keep pods out."""
        return tuple(taint for taint in self.shape.taints if taint.effect != PREFER_NO_SCHEDULE)

    @cached_property
    def stated_barriers(self) -> tuple[Taint, ...]:
        """Without a cordon that is only `spec.unschedulable`: `nodeTaintsPolicy` looks at taints alone."""
        return tuple(taint for taint in self.barriers if taint.ref.path[-1:] != ("unschedulable",))

    @cached_property
    def balanced_over(self) -> int:
        """The number of zones over which it keeps its nodes even, as a rule. Karpenter picks a zone for each node."""
        return 1 if self.shape.karpenter else len(self.shape.zones or ()) or 1

    @cached_property
    def launchable(self) -> int:
        """The machines of which the pool may run one here."""
        return 0 if self.maximum == 0 else self.affordable(1)

    def affordable(self, nodes: int) -> int:
        """The machines of which `nodes` stay within the limits."""
        machines = self.shape.machines
        mask = machines.all
        for resource, limit in self.limits.items():
            too_large, unknown = machines.offering(resource, limit // nodes + 1, at_best=True)
            mask &= ~too_large & (~unknown if limit <= 0 and resource in ("cpu", "memory") else -1)
        return mask

    def __str__(self) -> str:
        return str(self.shape)


def node_sets_of(pools: Sequence[Pool]) -> tuple[NodeSet, ...]:
    node_sets = (node_set for pool in pools for node_set in _split(pool))
    return tuple(replace(node_set, index=index) for index, node_set in enumerate(node_sets))


def _split(pool: Pool) -> Iterator[NodeSet]:
    for node in pool.nodes:
        yield NodeSet(0, pool, _as_member(node, pool))
    known = len(pool.nodes)
    maximum = None if pool.size.maximum is None else max(0, pool.size.maximum - known)
    if maximum != 0 or not known:
        used = total(node.machines.types[0].capacity for node in pool.nodes)
        limits = pool.karpenter.limits_left(used) if pool.karpenter else {}
        yield NodeSet(0, pool, as_measured(pool), max(0, pool.size.minimum - known), maximum, limits)


def _as_member(node: Pool, pool: Pool) -> Pool:
    """The definition is where the Node is heading, so its fixed labels and its taints come on top."""
    labels = dict(node.labels)
    for key, label in pool.labels.items():
        if label.values.single is not None and not label.added_by and key not in pool.machines.keys:
            labels[key] = label
        else:
            labels.setdefault(key, label if label.values.single is not None else replace(label, known=False))
    taints = pool.taints + tuple(taint for taint in node.taints if taint not in pool.taints)
    return replace(node, labels=labels, taints=taints)


def as_measured(pool: Pool) -> Pool:
    """A new node will have the allocatable of a known Node of its type."""
    measured: dict[str | None, Machine] = {
        node.label(INSTANCE_TYPE).values.single: node.machines.types[0]
        for node in pool.nodes
        if node.machines.types[0].measured
    }
    if not measured or pool.karpenter:
        return pool
    only = measured.get(None) if len(pool.machines.types) == 1 else None
    types = []
    for machine in pool.machines.types:
        known = measured.get(machine.name) or only
        types.append(
            replace(known, name=machine.name, labels=machine.labels, described=machine.described) if known else machine
        )
    return replace(pool, machines=Machines(types, pool.machines.keys, pool.machines.catalog))
