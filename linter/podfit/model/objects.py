"""The objects, other than workloads and pools, that bear on placement."""

from dataclasses import dataclass, field
from typing import ClassVar

from podfit.model.frozen import FrozenFields
from podfit.model.labels.selectors import LabelSelector, Requirement, Term
from podfit.model.labels.taints import Toleration
from podfit.model.location import NOWHERE, Ref
from podfit.model.meta import Meta
from podfit.model.quantity import Resources
from podfit.model.verdict import Text


@dataclass(frozen=True)
class Amount:
    """A number of pods, or a percentage of them."""

    value: int
    percent: bool = False

    def of(self, whole: int, *, round_up: bool) -> int:
        if not self.percent:
            return self.value
        return -(-self.value * whole // 100) if round_up else self.value * whole // 100

    def __str__(self) -> str:
        return f"{self.value}%" if self.percent else str(self.value)


@dataclass(frozen=True, eq=False)
class PodDisruptionBudget:
    """A PodDisruptionBudget."""

    meta: Meta
    selector: LabelSelector | None
    """None picks no pod."""
    min_available: Amount | None = None
    max_unavailable: Amount | None = None
    resolved: bool = True

    @property
    def amount_ref(self) -> Ref:
        return self.meta.ref.child("spec", "maxUnavailable" if self.max_unavailable else "minAvailable")

    @property
    def needs_scale(self) -> bool:
        """Whether the controller must ask each pod's owner how many replicas it wants."""
        return self.max_unavailable is not None or bool(self.min_available and self.min_available.percent)

    def must_stay(self, expected: int) -> int:
        """How many pods must stay healthy. Percentages round up."""
        if self.max_unavailable is not None:
            return max(0, expected - self.max_unavailable.of(expected, round_up=True))
        return self.min_available.of(expected, round_up=True) if self.min_available else 0

    def allows(self, expected: int, healthy: int) -> int:
        """How many evictions it allows. With neither field set the controller expects no pods, and allows none."""
        if expected <= 0 or (self.min_available is None and self.max_unavailable is None):
            return 0
        return max(0, healthy - self.must_stay(expected))


@dataclass(frozen=True, eq=False)
class Autoscaler:
    """A HorizontalPodAutoscaler or a KEDA ScaledObject. A bound that does not resolve is None."""

    meta: Meta
    target_kind: Text
    target_name: Text
    minimum: int | None
    maximum: int | None
    minimum_ref: Ref = NOWHERE
    maximum_ref: Ref = NOWHERE


@dataclass(frozen=True, eq=False)
class PriorityClass:
    meta: Meta
    value: int | None
    global_default: bool = False
    preempts: bool = True


@dataclass(frozen=True, eq=False)
class Namespace:
    SELECTOR_ANNOTATION: ClassVar[str] = "scheduler.alpha.kubernetes.io/node-selector"

    meta: Meta
    node_selector: tuple[Requirement, ...] | None = None
    """From PodNodeSelector's annotation; None without it."""
    openshift_selector: tuple[Requirement, ...] | None = None
    default_tolerations: tuple[Toleration, ...] = ()
    allowed_tolerations: tuple[Toleration, ...] = ()
    """Empty allows all."""


@dataclass(frozen=True, eq=False)
class ServiceAccount:
    meta: Meta


@dataclass(frozen=True, eq=False)
class ResourceMutator:
    """A policy that may give pods requests or limits, by itself or with a LimitRange that it makes."""

    meta: Meta


@dataclass(frozen=True, eq=False)
class SecurityMutator:
    """A policy of Kyverno, Gatekeeper or Kubernetes itself that changes pods' security contexts at admission."""

    meta: Meta


@dataclass(frozen=True, eq=False)
class RuntimeClass(FrozenFields):
    meta: Meta
    node_selector: tuple[Requirement, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    overhead: Resources = field(default_factory=dict)


@dataclass(frozen=True)
class Limit(FrozenFields):
    """One entry of a LimitRange, with the defaults that the API server derives."""

    type: str
    minimum: Resources
    maximum: Resources
    default_limits: Resources
    default_requests: Resources
    max_ratio: Resources
    resolved: bool = True
    ref: Ref = NOWHERE


@dataclass(frozen=True, eq=False)
class LimitRange:
    meta: Meta
    limits: tuple[Limit, ...]


@dataclass(frozen=True, eq=False)
class Quota(FrozenFields):
    """A ResourceQuota."""

    meta: Meta
    hard: Resources
    scopes: tuple[Requirement, ...] = ()
    """`scopes` and `scopeSelector` together; the key is the scope's name."""


@dataclass(frozen=True, eq=False)
class VolumeClaim:
    """A PersistentVolumeClaim, or a StatefulSet's template for one."""

    meta: Meta
    storage_class: Text | None = None
    """None takes the default class; "" takes none."""
    volume_name: Text = ""
    access_modes: tuple[str, ...] = ()
    size: int | None = None
    volume_mode: Text = "Filesystem"
    selector: LabelSelector | None = None


@dataclass(frozen=True, eq=False)
class Volume:
    """A PersistentVolume."""

    meta: Meta
    node_affinity: tuple[Term, ...] | None = None
    claim: tuple[str, str] | None = None
    """The namespace and name of the claim that it is reserved for."""
    storage_class: Text = ""
    access_modes: tuple[str, ...] = ()
    size: int | None = None
    volume_mode: Text = "Filesystem"
    driver: str = ""
    """Its CSI driver, or a built-in source that needs no attaching, such as `nfs`."""


@dataclass(frozen=True, eq=False)
class StorageClass:
    DEFAULT_ANNOTATION: ClassVar[str] = "storageclass.kubernetes.io/is-default-class"

    meta: Meta
    provisioner: Text = ""
    binds_immediately: bool = True
    topologies: tuple[Term, ...] | None = None
    is_default: bool = False
    parameters: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, eq=False)
class PriorityExpander:
    """The cluster autoscaler's priority expander: regular expressions over group ids, highest priority first."""

    meta: Meta
    priorities: tuple[tuple[int, tuple[str, ...]], ...]


@dataclass(frozen=True, eq=False)
class PostgresCluster:
    """A CloudNativePG Cluster, whose operator makes its own pods and budgets."""

    meta: Meta
    instances: int | None
    has_budget: bool


@dataclass(frozen=True, eq=False)
class UnknownResource:
    """An object of a kind that podfit does not know, whose controller may make pods."""

    meta: Meta
