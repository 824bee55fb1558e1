"""Workloads: a pod template, how many of it, and how it is updated."""

from dataclasses import dataclass, field

from podfit.model.location import NOWHERE, Ref
from podfit.model.meta import Meta, ObjectId
from podfit.model.objects import Amount, Autoscaler, VolumeClaim
from podfit.model.pods import Pod


@dataclass(frozen=True)
class RollingUpdate:
    max_surge: Amount
    max_unavailable: Amount
    ref: Ref = field(default=NOWHERE, compare=False)
    """The mapping that holds, or would hold, the two fields."""
    stated: bool = False
    """Whether the file has that mapping."""
    all_at_once: bool = False
    """No old pod stops until the whole surge runs, as in a blue-green Rollout. The file states neither amount."""

    def resolve(self, replicas: int) -> tuple[int, int]:
        """Surge and unavailable pods, as the Deployment controller rounds them."""
        surge = self.max_surge.of(replicas, round_up=True)
        unavailable = self.max_unavailable.of(replicas, round_up=False)
        return (surge, unavailable) if surge or unavailable else (0, 1)


@dataclass(frozen=True, eq=False)
class Workload:
    meta: Meta
    pod: Pod
    """In a cluster's graph, the pod as admission leaves it."""
    replicas: int | None = 1
    """As stated; a Job's parallelism. None for a DaemonSet, or if it does not resolve."""
    replicas_ref: Ref = NOWHERE
    update: RollingUpdate | None = None
    """None where an update never runs old and new pods side by side, or the strategy does not resolve."""
    claim_templates: tuple[VolumeClaim, ...] = ()
    starts_in_order: bool = False
    """A StatefulSet that makes each pod only once the one before it runs."""
    autoscaler: Autoscaler | None = None
    """Admission links it."""
    owners: tuple[tuple[str, str], ...] = ()
    """The kind and name of its controller, in a dump of a live cluster."""
    fragment: bool = False
    """Known only from a chart's values. Its requests and replicas are lower bounds, and its labels a guess."""
    borrows: tuple[str, str] | None = None
    """The kind and name of the workload whose template an Argo Rollout runs."""
    replaces_borrowed: bool = False
    """The Rollout scales that workload down to nothing."""
    custom_resource: ObjectId | None = None
    """The object from which an operator makes these pods. One object may give several workloads."""
    runs_as: str = ""
    """The built-in kind that it behaves as, where that is not its own: a chart's DaemonSet, or an operator's Job."""
    suspended: bool = False
    """A Job or CronJob that makes no pod until something resumes it."""
    ephemeral_claims: tuple[VolumeClaim, ...] = ()
    """Each pod gets its own, which is deleted with it."""
    is_pending: bool = False
    """A pod in a dump that waits for a node."""

    @property
    def is_switched_off(self) -> bool:
        return self.suspended or self.ceiling == 0

    @property
    def from_operator(self) -> bool:
        """The operator fills in more than `pod` shows, such as its security context and service account."""
        return self.custom_resource is not None

    @property
    def is_daemon(self) -> bool:
        return (self.runs_as or self.meta.kind) == "DaemonSet"

    @property
    def is_batch(self) -> bool:
        return (self.runs_as or self.meta.kind) in ("Job", "CronJob")

    @property
    def floor(self) -> int | None:
        """The fewest replicas that it runs with."""
        if self.autoscaler is None:
            return self.replicas
        if self.autoscaler.maximum == 0:
            return 0
        return None if self.autoscaler.minimum is None else max(self.autoscaler.minimum, 1)

    @property
    def ceiling(self) -> int | None:
        return self.replicas if self.autoscaler is None else self.autoscaler.maximum

    @property
    def floor_ref(self) -> Ref:
        return self.replicas_ref if self.autoscaler is None else self.autoscaler.minimum_ref

    @property
    def spellings(self) -> tuple[str, ...]:
        """`name`, `namespace/name`, `kind/name` and `kind/namespace/name`, with the kind in either case."""
        kind, namespace, name = self.meta.id
        names = (name, f"{namespace or 'default'}/{name}")
        return (*names, *(f"{prefix}/{rest}" for prefix in (kind, kind.lower()) for rest in names))

    def __str__(self) -> str:
        return str(self.meta)
