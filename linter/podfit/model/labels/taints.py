"""Taints and tolerations."""

from dataclasses import dataclass, field

from podfit.model.labels.values import as_integer
from podfit.model.location import NOWHERE, Ref
from podfit.model.verdict import NO, UNKNOWN, YES, Text, Unknown, Verdict, same

NO_SCHEDULE, PREFER_NO_SCHEDULE, NO_EXECUTE = "NoSchedule", "PreferNoSchedule", "NoExecute"
EFFECTS = (NO_SCHEDULE, PREFER_NO_SCHEDULE, NO_EXECUTE)
CORDON_KEY = "node.kubernetes.io/unschedulable"
_TRANSIENT_PREFIXES = (
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/",
    "node.cluster.x-k8s.io/uninitialized",
    "node.cluster.x-k8s.io/outdated-revision",
    "readiness.k8s.io/",
    "karpenter.sh/unregistered",
    "karpenter.sh/disrupted",
    "karpenter.sh/disruption",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "cni.istio.io/not-ready",
)


@dataclass(frozen=True)
class Taint:
    """A list of taints that does not resolve is one taint with every part unknown."""

    key: Text
    value: Text = ""
    effect: Text = NO_SCHEDULE
    ref: Ref = field(default=NOWHERE, compare=False)
    added_by: str = field(default="", compare=False)
    """The platform that adds it by itself, if the definition does not state it."""
    purpose: str = field(default="", compare=False)

    @property
    def is_cordon(self) -> bool:
        return self.key == CORDON_KEY

    @property
    def is_transient(self) -> bool:
        """Whether a controller lifts it by itself: a node condition, a scale-down mark or a boot-time taint."""
        key = self.key
        return isinstance(key, str) and (key.startswith(_TRANSIENT_PREFIXES) or key.endswith("/agent-not-ready"))

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


@dataclass(frozen=True)
class Toleration:
    key: Text = ""
    operator: Text = "Equal"
    value: Text = ""
    effect: Text = ""
    seconds: int | None = None
    ref: Ref = field(default=NOWHERE, compare=False)

    def tolerates(self, taint: Taint) -> Verdict:
        key = same(self.key, taint.key) if self.key else YES
        effect = same(self.effect, taint.effect) if self.effect else YES
        value = YES if self.operator == "Exists" else same(self.value, taint.value)
        if self.operator in ("Gt", "Lt") and isinstance(self.value, str) and isinstance(taint.value, str):
            bound, number = as_integer(self.value), as_integer(taint.value)
            is_past = (
                bound is not None
                and number is not None
                and (number > bound if self.operator == "Gt" else number < bound)
            )
            value = YES if is_past else NO
        if value is NO and isinstance(self.operator, Unknown):
            value = UNKNOWN
        return min(key, effect, value)

    def __str__(self) -> str:
        sign = {"Gt": ">", "Lt": "<"}.get(str(self.operator), "=")
        head = f"{self.key or '*'}" if self.operator == "Exists" else f"{self.key}{sign}{self.value}"
        return f"{head}:{self.effect}" if self.effect else head
