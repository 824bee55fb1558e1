"""Makes concrete nodes out of a pool's possible ones."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product

from podfit.model.labels.keys import BETA_KEYS, HOSTNAME, NODE_NAME, REGION, ZONE
from podfit.model.labels.taints import Taint
from podfit.model.labels.values import ABSENT, PRESENT, ValueSet
from podfit.model.machines import Machine, Machines
from podfit.model.pools import Label, Pool
from podfit.model.verdict import UNKNOWN
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.filters.snapshot import Node
from podfit.placement.node_sets import NodeSet
from podfit.simulation.cluster.inputs import SimulationInput

STAND_IN_ZONES = ("zone-a", "zone-b", "zone-c")
NO_PODS = 2**31
_SOME_VALUE = "(some value)"
_MOST_VARIANTS = 64


@dataclass(frozen=True, eq=False)
class Variant:
    """A pool's nodes of one capacity type, with a value chosen for each label. The machine is still open."""

    source: NodeSet
    """One of the input's node sets."""
    node_set: NodeSet
    capacity_type: str | None
    guessed: frozenset[str] = frozenset()
    """The topology keys whose values no file states."""

    @property
    def zone(self) -> str | None:
        return _stated(self.node_set.shape, ZONE)


@dataclass(eq=False, kw_only=True)
class SimulatedNode(Node):
    variant: Variant
    bit: int
    """Its machine, as a mask over those of the variant."""
    pool: Pool
    machine: Machine
    zone: str | None
    number: int = 0
    """Later nodes have higher numbers."""
    load: float = 0.0
    lowest: int = NO_PODS
    """The lowest priority among its pods."""

    @property
    def capacity_type(self) -> str | None:
        return self.variant.capacity_type

    @property
    def region(self) -> str | None:
        return _stated(self.node_set.shape, REGION)


def _stated(shape: Pool, key: str) -> str | None:
    spellings = (key, *(beta for beta, stable in BETA_KEYS.items() if stable == key))
    return next(filter(None, (shape.label(spelling).values.single for spelling in spellings)), None)


class Factory:
    def __init__(self, inputs: SimulationInput, resources: Iterable[str]) -> None:
        self._inputs, self._resources = inputs, tuple(resources)
        terms = (term for item in inputs.turn for term in (*item.pod.keyed_terms, *item.pod.anti_affinity))
        self._topology_keys = sorted(
            {BETA_KEYS.get(term.topology_key, term.topology_key) for term in terms} - {HOSTNAME, ZONE}
        )
        self.stated_zones = sorted({zone for node_set in inputs.node_sets for zone in _zones(node_set.shape)})
        self._asked = _zones_asked_for(inputs)
        named = sorted({*self.stated_zones, *(zone for zones in self._asked.values() for zone in zones)})
        self.guessed_zones = named if self.stated_zones else [*named, *STAND_IN_ZONES[len(named) :]]
        """For the pools whose zones no file states."""
        self._variants: dict[Hashable, Variant] = {}
        self.variants, self.tainted, self._with_machine = cache(self._meeting), cache(_tainted), cache(_with_machine)

    def known(self, node_set: NodeSet) -> SimulatedNode:
        offered = node_set.shape.capacity_types or node_set.pool.capacity_types
        variant = Variant(node_set, node_set, min(offered) if len(offered) == 1 else None)
        return self.build(node_set.shape.name, variant, 0)

    def nth(self, source: NodeSet, capacity_type: str | None, turn: int) -> Variant:
        """For the nodes that a pool starts with, which take its zones and other values in turn."""
        options = self._options(source, capacity_type, Clause(()))
        return self._variant(
            source, capacity_type, {key: values[turn % len(values)] for key, values in options.items()}
        )

    def _meeting(
        self, source: NodeSet, capacity_type: str | None, clause: Clause, varied: tuple[str, ...]
    ) -> list[Variant]:
        """The variants that meet the clause: one for each zone, and for each value of the `varied` keys."""
        options = self._options(source, capacity_type, clause)
        tried = (values if name == ZONE or name in varied else values[:1] for name, values in options.items())
        return [
            self._variant(source, capacity_type, dict(zip(options, values, strict=True)))
            for values in islice(product(*tried), _MOST_VARIANTS)
        ]

    def build(self, name: str, variant: Variant, index: int, taints: tuple[Taint, ...] = ()) -> SimulatedNode:
        """An empty node, with the variant's machine of that index."""
        shape = variant.node_set.shape
        machine = shape.machines.types[index]
        node_set = self.tainted(self._with_machine(variant, index), taints)
        labels = dict.fromkeys(variant.guessed - {ZONE}, _SOME_VALUE)
        if not shape.is_node:
            labels[HOSTNAME] = name
        free = Node.empty(name, node_set, self._resources).free
        return SimulatedNode(
            name,
            node_set,
            free,
            labels=labels,
            variant=variant,
            bit=1 << index,
            pool=node_set.pool,
            machine=machine,
            zone=variant.zone,
        )

    def _options(self, source: NodeSet, capacity_type: str | None, clause: Clause) -> dict[str, Sequence[str | None]]:
        """For each label that is still open, the values that it may be given. None leaves it off."""
        shape = self._inputs.spill.shape(source, capacity_type)
        options = {
            key: _examples(label.values & clause.allowed(shape, key))
            for key, label in shape.labels.items()
            if label.known and label.values.single is None and label.values != ABSENT and key not in shape.machines.keys
        }
        zone = shape.label(ZONE)
        if not zone.known:
            left = zone.values & clause.allowed(shape, ZONE)
            nearby = sorted({name for node in source.pool.nodes for name in _zones(node)})
            likely = dict.fromkeys((*self._asked.get(source, ()), *(nearby or self.guessed_zones)))
            guesses = [name for name in likely if name in left]
            options[ZONE] = guesses if left.complement and guesses else _examples(left)
        return options

    def _variant(self, source: NodeSet, capacity_type: str | None, values: Mapping[str, str | None]) -> Variant:
        key = (source, capacity_type, tuple(values.items()))
        if key not in self._variants:
            shape = self._inputs.spill.shape(source, capacity_type)
            guessed = [name for name in (ZONE, *self._topology_keys) if _is_unknown(shape, name)]
            chosen = {name: Label(ABSENT if value is None else ValueSet.of(value)) for name, value in values.items()}
            node_set = replace(source, shape=replace(shape, labels={**shape.labels, **chosen}))
            self._variants[key] = Variant(source, node_set, capacity_type, frozenset(guessed))
        return self._variants[key]


def _with_machine(variant: Variant, index: int) -> NodeSet:
    shape = variant.node_set.shape
    only = replace(shape, machines=Machines([shape.machines.types[index]], shape.machines.keys))
    return variant.node_set if shape.is_node else replace(variant.node_set, shape=only)


def _tainted(node_set: NodeSet, taints: tuple[Taint, ...]) -> NodeSet:
    shape = node_set.shape
    return replace(node_set, shape=replace(shape, taints=shape.taints + taints)) if taints else node_set


def _zones_asked_for(inputs: SimulationInput) -> dict[NodeSet, list[str]]:
    """A pool whose zones are unknown is taken to be where the pods that select it need it to be."""
    asked: dict[NodeSet, dict[str, None]] = {node_set: {} for node_set in inputs.unzoned}
    for workload in inputs.queue if asked else ():
        selection = inputs.filters.selection(workload)
        tied = [tie[1] for tie in inputs.ties.get(workload, {}).values() if tie and tie[0] == ZONE and tie[1]]
        if not (tied or selects_zones(inputs, workload)):
            continue
        for node_set in asked.keys() & selection.matches:
            allowed = (clause.allowed(node_set.shape, ZONE) for clause in selection.clauses)
            named = (zone for zones in allowed if not zones.complement for zone in sorted(zones.values))
            asked[node_set].update(dict.fromkeys((*named, *tied)))
    return {node_set: list(zones) for node_set, zones in asked.items()}


def selects_zones(inputs: SimulationInput, workload: Workload) -> bool:
    clauses = inputs.filters.selection(workload).clauses
    return any(str(item.key).endswith("/zone") for clause in clauses for item in clause.requirements)


def own_name(variant: Variant) -> str | None:
    """A definition of single machines names them itself."""
    return next(filter(None, (variant.node_set.shape.label(key).values.single for key in (NODE_NAME, HOSTNAME))), None)


def _is_unknown(shape: Pool, key: str) -> bool:
    label = shape.label(key)
    return not label.known and label.values.single is None and label.admits(PRESENT) >= UNKNOWN


def _zones(shape: Pool) -> Sequence[str]:
    return shape.zones or [*filter(None, [_stated(shape, ZONE)])]


def _examples(values: ValueSet) -> Sequence[str | None]:
    bound = values.low if values.low is not None else values.high
    present = [_SOME_VALUE if bound is None else str(bound)] if values.complement else sorted(values.values)
    return [*[None] * values.absent, *present]
