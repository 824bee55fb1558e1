"""Everything read for one cluster."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from podfit.model.doubts import Doubt, clauses
from podfit.model.grouping import grouped
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.settings import ClusterSettings
from podfit.model.versions import Version, parse_version
from podfit.model.workloads import Workload

T = TypeVar("T")

POD_NODE_SELECTOR = "PodNodeSelector"
POD_TOLERATION_RESTRICTION = "PodTolerationRestriction"
EXTENDED_RESOURCE_TOLERATION = "ExtendedResourceToleration"

_PLUGINS_ON = {
    "aks": (POD_NODE_SELECTOR, POD_TOLERATION_RESTRICTION, EXTENDED_RESOURCE_TOLERATION),
    "eks": (EXTENDED_RESOURCE_TOLERATION,),
    "gke": (EXTENDED_RESOURCE_TOLERATION,),
    "openshift": (POD_NODE_SELECTOR, POD_TOLERATION_RESTRICTION),
}


@dataclass(frozen=True)
class Inventory:
    pools: tuple[Pool, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    """Those that may hide nodes. With none, the inventory is complete."""
    platform: str | None = None
    """Configured, or inferred from the pools."""
    several_clusters: tuple[str, ...] = ()
    """Signs that these pools belong to more than one cluster."""

    @property
    def complete(self) -> bool:
        return not self.doubts

    @property
    def completeness(self) -> str:
        return "complete" if self.complete else "partial"

    @property
    def gaps(self) -> tuple[str, ...]:
        """Why there may be more pools, in words."""
        return tuple(dict.fromkeys(clauses(self.doubts).values()))


@dataclass(frozen=True, eq=False)
class Cluster:
    settings: ClusterSettings = field(default_factory=ClusterSettings)
    inventory: Inventory = field(default_factory=Inventory)
    objects: tuple[object, ...] = ()
    """Workloads and all that `model.objects` defines, in the order of their files."""
    invalid: tuple[Finding, ...] = ()
    unreadable: tuple[Finding, ...] = ()
    skipped: tuple[Doubt, ...] = ()
    ignored: tuple[Finding, ...] = ()
    """Helm values that reach no pod."""
    reached: frozenset[str] = frozenset()
    """Names of the files that overlays, charts, entry points and Terraform roots led to."""
    hints: tuple[str, ...] = ()
    """Whole sentences on how it was read."""
    live_pods: tuple[Workload, ...] = ()
    """Where a dump has a Pending pod, those and all that are bound, whoever owns them."""
    elsewhere: Callable[[], Mapping[str, Inventory]] | None = None
    """Where its workloads are guessed or unassigned, reads the pools of the other clusters."""

    @property
    def name(self) -> str:
        return self.settings.name

    @cached_property
    def kubernetes_version(self) -> Version | None:
        """The newest that a pool states, since no node is newer than its control plane. Else the configured one."""
        stated = (each.kubernetes_version for pool in self.inventory.pools for each in (pool, *pool.nodes))
        return max(filter(None, stated), default=parse_version(self.settings.kubernetes_version))

    def all(self, kind: type[T]) -> tuple[T, ...]:
        return cast("tuple[T, ...]", self._by_type.get(kind, ()))

    def admission(self, plugin: str) -> bool | None:
        """Whether an optional admission plugin is on; None if the platform does not tell."""
        if plugin in self.settings.admission:
            return self.settings.admission[plugin]
        plugins = _PLUGINS_ON.get(self.inventory.platform or "")
        return None if plugins is None else plugin in plugins

    def may_hide_objects(self, namespace: str | None = None) -> bool:
        """Whether something unread could define more objects, in one namespace or in any."""
        return any(
            skipped.hides_objects and (namespace is None or skipped.namespace in (None, namespace))
            for skipped in self.skipped
        )

    @cached_property
    def _by_type(self) -> dict[type, tuple[object, ...]]:
        return {kind: tuple(items) for kind, items in grouped(self.objects, type).items()}
