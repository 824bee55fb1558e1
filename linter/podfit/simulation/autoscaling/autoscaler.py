"""What the repository says of the cluster autoscaler: its flags, and its priority expander."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property

from podfit.model.cluster import Cluster
from podfit.model.labels.values import as_integer
from podfit.model.location import NOWHERE, Ref
from podfit.model.objects import PriorityExpander
from podfit.model.pools import Pool

DEFAULT_CUTOFF = -10
_CLUSTER_NAME = "alpha.eksctl.io/cluster-name"


class ClusterAutoscaler:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.priority = cache(self._priority)

    @cached_property
    def _flags(self) -> dict[str, str]:
        pool = next((pool for pool in self._cluster.inventory.pools if pool.autoscaler_flags), None)
        return {flag.name: flag.value for flag in pool.autoscaler_flags} if pool else {}

    @cached_property
    def cutoff(self) -> int:
        """It adds no node for a pod of lower priority."""
        stated = as_integer(self._flags.get("expendable-pods-priority-cutoff", ""))
        return DEFAULT_CUTOFF if stated is None else stated

    @cached_property
    def expander(self) -> PriorityExpander | None:
        """Taken to be in use, unless the autoscaler's own flags are in the files and leave it out."""
        if self._flags and "priority" not in self._flags.get("expander", "").split(","):
            return None
        return next(iter(self._cluster.all(PriorityExpander)), None)

    @property
    def expander_ref(self) -> Ref:
        return self.expander.meta.ref.child("data", "priorities") if self.expander else NOWHERE

    def _priority(self, pool: Pool) -> int | None:
        """The highest priority that one of the expander's patterns gives the pool."""
        ids = [name.encode(errors="replace") for name in _group_ids(pool)] if self._patterns else []
        return next((rank for rank, search in self._patterns if any(map(search, ids))), None)

    @cached_property
    def _patterns(self) -> list[tuple[int, Callable[[bytes], object]]]:
        """None at all if one is invalid, since the autoscaler then drops the whole ConfigMap."""
        if self.expander is None:
            return []
        # RE2 has Go's syntax and takes linear time, whatever the pattern.
        import re2

        options = re2.Options()
        options.log_errors = False
        try:
            return [
                (rank, re2.compile(pattern.encode(errors="replace"), options).search)
                for rank, patterns in self.expander.priorities
                for pattern in patterns
            ]
        except re2.error:
            return []


def _group_ids(pool: Pool) -> Iterable[str]:
    """The patterns see the cloud's name for a group, which is the pool's name with generated parts around it."""
    name, cluster = pool.meta.name, pool.label(_CLUSTER_NAME).values.single or "cluster"
    by_platform: dict[str | None, tuple[str, ...]] = {
        "eks": (f"eks-{name}-0a0a0a0a-0a0a", f"eksctl-{cluster}-nodegroup-{name}-NodeGroup-0A0A0A0A"),
        "gke": (f"gke-{cluster}-{name}-0a0a0a0a-grp",),
        "aks": (f"aks-{name}-00000000-vmss",),
    }
    return name, *by_platform.get(pool.platform, ())
