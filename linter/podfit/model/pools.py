"""A pool is a set of possible nodes. A concrete Node is the case with one element."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property

from podfit.model.frozen import FrozenFields
from podfit.model.labels.keys import BETA_KEYS, CSI_ZONE_KEYS, NODE_NAME, ONLY_VALUES, ZONE
from podfit.model.labels.taints import Taint
from podfit.model.labels.values import ABSENT, ANYTHING, ValueSet, as_integer
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import UNKNOWN_MACHINES, Machines
from podfit.model.meta import Meta
from podfit.model.quantity import MEMORY, UNIT, Resources
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.versions import Version


@dataclass(frozen=True)
class Label:
    """What one key may be on a pool's nodes."""

    values: ValueSet
    known: bool = True
    """True: the pool can supply a node with any of `values`. False: it is one of them, but no file says which."""
    ref: Ref = field(default=NOWHERE, compare=False)
    added_by: str = field(default="", compare=False)
    """The platform that adds it by itself, if the definition does not state it."""

    def admits(self, wanted: ValueSet) -> Verdict:
        if not self.values.overlaps(wanted):
            return NO
        return YES if self.known or self.values <= wanted else UNKNOWN


NO_LABEL = Label(ABSENT)
UNKNOWN_LABEL = Label(ANYTHING, known=False)
_ONE_OF = {key: Label(ValueSet(frozenset(values), absent=True), known=False) for key, values in ONLY_VALUES.items()}


@dataclass(frozen=True)
class Size:
    """Node counts for the whole pool, over all its zones."""

    minimum: int = 0
    maximum: int | None = None
    """None: no bound, or none that is known."""
    known: bool = True
    """False if there is a maximum but it does not resolve."""
    desired: int | None = None
    ref: Ref = field(default=NOWHERE, compare=False)
    """The field that sets the maximum."""
    per_zone: bool = False
    """Each zone has an equal share of the maximum, and cannot borrow from another."""

    @property
    def is_fixed(self) -> bool:
        return self.maximum is not None and self.minimum >= self.maximum


UNBOUNDED = Size()


class Fact(Flag):
    """Something about a pool's nodes that a field of its definition can change."""

    LABELS = auto()
    PLATFORM_LABELS = auto()
    """Only those in the platform's own domains."""
    TAINTS = auto()
    SIZE = auto()
    MACHINE_TYPE = auto()
    CAPACITY_TYPE = auto()
    ZONES = auto()
    OS = auto()
    STORAGE = auto()
    GPUS = auto()
    PODS = auto()


@dataclass(frozen=True)
class Unread:
    """A field of a pool's definition that podfit does not read, with the facts that are therefore unknown."""

    name: str
    facts: Fact
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class AutoScalingGroup:
    """What only a pool that is an AWS Auto Scaling group has. It replaces a lost node, in any of its zones."""

    template_tags: frozenset[str] | None = None
    """Those that describe its nodes to the cluster autoscaler. None if it needs none, or they are unknown."""


TEMPLATE_TAG = "k8s.io/cluster-autoscaler/node-template/"
CONFIGURED = "Pool"
"""The kind of a pool from the configuration."""


@dataclass(frozen=True)
class AutoscalerFlag:
    name: str
    """Without its dashes."""
    value: str
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Upgrade:
    """What a pool's definition says about replacing its nodes. No text is the platform's default."""

    surge: str = ""
    unavailable: str = ""
    """Each a number or a percentage."""
    is_forced: bool = False
    image: str = ""
    """All that it says of its image. Only whether that changes matters."""


@dataclass(frozen=True)
class NodeClassRef:
    kind: str
    name: str
    ref: Ref = field(default=NOWHERE, compare=False)
    defined: bool = True
    others: tuple[str, ...] = ()
    """The names of the classes of this kind that files define."""


@dataclass(frozen=True)
class DisruptionBudget:
    nodes: str
    reasons: tuple[str, ...] = ()
    scheduled: bool = False
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Karpenter(FrozenFields):
    """What only a Karpenter pool has."""

    weight: int = 0
    limits: Resources = field(default_factory=dict)
    """On the summed capacity of its nodes. A limit on `nodes` is the pool's `Size.maximum`."""
    limits_ref: Ref = NOWHERE
    """The mapping that holds the limits."""
    min_values: Mapping[str, int] = field(default_factory=dict)
    startup_taints: tuple[Taint, ...] = ()
    budgets: tuple[DisruptionBudget, ...] = ()
    has_termination_grace_period: bool = False
    node_class: NodeClassRef | None = None
    """None where the reference is incomplete or does not resolve."""
    well_known_keys: tuple[str, ...] = ("",)
    """Prefixes of the keys for which it launches a node although the pool does not declare them."""
    well_known_resources: frozenset[str] | None = None
    """Those that it knows machine types to have. None if unknown."""
    overlaid_resources: frozenset[str] = frozenset()
    """Those that a NodeOverlay tells it of."""
    memory_overhead: int = 0
    """The thousandths of a type's advertised memory that it takes to be lost."""

    def limits_left(self, counted: Resources) -> Resources:
        """What nodes of this capacity leave, in advertised sizes. Its memory overhead counts toward no limit."""
        left = {name: max(0, limit - counted.get(name, 0)) for name, limit in self.limits.items()}
        if MEMORY in left:
            left[MEMORY] = left[MEMORY] * UNIT // (UNIT - self.memory_overhead)
        return left


@dataclass(frozen=True)
class SpillStep:
    """One entry of a ComputeClass's priorities, which are tried in order."""

    machines: int
    """A mask over the pool's machines."""
    capacity_type: str
    pools: tuple[str, ...] = ()
    """The names of other pools, where the entry lists those instead."""
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, eq=False)
class Pool(FrozenFields):
    meta: Meta
    name: str
    """Unique within the cluster once it is assembled; `meta.name` stays as written."""
    ref: Ref
    """Where to point at the pool as a whole, usually its name."""
    labels: Mapping[str, Label] = field(default_factory=dict)
    """A key that is also among `machines.keys` is what the definition demands of the type."""
    unknown_keys: tuple[str, ...] = ()
    """Prefixes of the keys that its nodes may have though `labels` does not say; "" covers every key."""
    taints: tuple[Taint, ...] = ()
    """Lasting taints only. A cordon is the taint `node.kubernetes.io/unschedulable`."""
    machines: Machines = UNKNOWN_MACHINES
    machines_ref: Ref = NOWHERE
    size: Size = UNBOUNDED
    capacity_types: frozenset[str] = frozenset()
    """Of `spot`, `on-demand` and `reserved`. Empty if unknown."""
    platform: str | None = None
    karpenter: Karpenter | None = None
    spill_steps: tuple[SpillStep, ...] = ()
    purpose: str = ""
    nodes: tuple["Pool", ...] = ()
    """Its known Nodes as the Node list states them, without the pool's own taints."""
    kubernetes_version: Version | None = None
    image_arch: Label | None = None
    """The architecture that its image runs, where the definition settles that."""
    auto_scaling_group: AutoScalingGroup | None = None
    autoscaler_flags: tuple[AutoscalerFlag, ...] = ()
    """The cluster autoscaler's, if the files install it and the pool is not Karpenter's."""
    unread: tuple[Unread, ...] = ()
    upgrade: Upgrade = Upgrade()

    @cached_property
    def is_node(self) -> bool:
        return self.meta.kind == "Node"

    @property
    def is_configured(self) -> bool:
        """Whether it is an entry under `pools:`."""
        return self.meta.kind == CONFIGURED

    @cached_property
    def node_name(self) -> str | None:
        return self.label(NODE_NAME).values.single

    def is_called(self, name: object) -> bool:
        """By its name as written, or by the longer one that tells it from its namesakes."""
        return name in (self.meta.name, self.name)

    @property
    def max_nodes_total(self) -> tuple[int, Ref] | None:
        """The size of the whole cluster past which the cluster autoscaler does not grow the pool, and its flag."""
        flags = [flag for flag in self.autoscaler_flags if flag.name == "max-nodes-total"]
        return (total, flags[-1].ref) if flags and (total := as_integer(flags[-1].value) or 0) > 0 else None

    def canonical(self, key: str) -> str:
        """A definition states each stable key once, and its nodes get the other spellings too."""
        if self.is_node or key in self.labels:
            return key
        return ZONE if key in CSI_ZONE_KEYS and key.startswith(self.unknown_keys) else BETA_KEYS.get(key, key)

    def label(self, key: str) -> Label:
        """For a key that follows from the machine type, ask `machines` as well."""
        key = self.canonical(key)
        label = self.labels.get(key)
        if label is not None:
            return label
        if key in self.machines.keys:
            return Label(ANYTHING)
        return _ONE_OF.get(key, UNKNOWN_LABEL) if key.startswith(self.unknown_keys) else NO_LABEL

    @property
    def zones(self) -> tuple[str, ...] | None:
        """None if unknown."""
        label = self.label(ZONE)
        return tuple(sorted(label.values.values)) if label.known and not label.values.complement else None

    def __str__(self) -> str:
        return f"{'node' if self.is_node else 'pool'} {self.name}"
