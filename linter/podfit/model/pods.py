"""The parts of a pod template that decide where it lands."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from podfit.model.frozen import FrozenDict, FrozenFields
from podfit.model.labels.selectors import Labels, LabelSelector, Preference, Requirement, Term
from podfit.model.labels.taints import Toleration
from podfit.model.location import NOWHERE, Ref
from podfit.model.quantity import CPU, MEMORY, PODS, UNIT, Resources, peak, total
from podfit.model.verdict import Text

Aspect = Literal["resources", "tolerations", "topology", "placement"]


@dataclass(frozen=True)
class Gap:
    """Something about a pod that podfit cannot know. A gap in `placement` makes every verdict unknown."""

    aspect: Aspect
    reason: str
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Container(FrozenFields):
    name: str
    requests: Resources
    """With each limit standing in for a request that is not stated."""
    limits: Resources
    role: Literal["main", "init", "sidecar"] = "main"
    unresolved: frozenset[str] = frozenset()
    """Entries that are stated but unknown, as `requests.cpu`; or `requests` or `limits` for all of one."""
    limits_as_requests: frozenset[str] = frozenset()
    """The resources whose request is not written down, but taken from the limit."""
    injected: bool = False
    """A webhook adds it, so the template cannot give it limits."""
    image: str = ""
    arguments: tuple[str, ...] = ()
    """`command` followed by `args`."""
    ref: Ref = NOWHERE
    has_resources: bool = True

    @property
    def resources_ref(self) -> Ref:
        """Its `resources`, or without any its name."""
        return self.ref.child("resources" if self.has_resources else "name")

    def states(self, section: Literal["requests", "limits"], resource: str) -> bool:
        """Whether it has, or for all we know may have, this request or limit."""
        stated = self.requests if section == "requests" else self.limits
        return resource in stated or any(
            name in self.unresolved for part in (section, "limits") for name in (part, f"{part}.{resource}")
        )


@dataclass(frozen=True)
class HostPort:
    port: int
    protocol: str = "TCP"
    address: str = "0.0.0.0"
    ref: Ref = field(default=NOWHERE, compare=False)

    def collides(self, other: "HostPort") -> bool:
        addresses = {self.address, other.address}
        return (self.port, self.protocol) == (other.port, other.protocol) and (
            len(addresses) == 1 or "0.0.0.0" in addresses
        )

    def __str__(self) -> str:
        return f"{self.port}/{self.protocol}"


@dataclass(frozen=True)
class PodTerm:
    """One term of pod affinity or anti-affinity."""

    topology_key: str
    selector: LabelSelector | None
    """None picks no pod."""
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Spread:
    topology_key: str
    max_skew: int
    selector: LabelSelector | None
    hard: bool = True
    min_domains: int = 1
    honours_affinity: bool = True
    honours_taints: bool = False
    match_label_keys: tuple[str, ...] = ()
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Claim:
    """A pod's use of a PersistentVolumeClaim, by name."""

    name: str
    ref: Ref = NOWHERE


@dataclass(frozen=True)
class SecurityBreach:
    """Something about a pod that a Pod Security Standard forbids."""

    level: Literal["baseline", "restricted"]
    """The laxest level that forbids it."""
    what: str
    ref: Ref
    since: int = 0
    """The minor version of Kubernetes whose standard first forbids it."""
    until: int | None = None
    """The minor version that first allows it."""
    omission: bool = False
    """A field is missing, which a controller or a webhook could fill in."""

    def holds_at(self, minor: int) -> bool:
        return self.since <= minor and (self.until is None or minor < self.until)


@dataclass(frozen=True, eq=False)
class Pod(FrozenFields):
    ref: Ref
    """The pod's `spec`."""
    labels: Labels = field(default_factory=dict)
    annotations: Labels = field(default_factory=dict)
    node_name: Requirement | None = None
    node_selector: tuple[Requirement, ...] = ()
    node_affinity: tuple[Term, ...] | None = None
    """Required terms, of which a node must meet one."""
    volume_affinity: tuple[tuple[Term, ...], ...] = ()
    """The same for each of its volumes. Admission fills it in."""
    preferences: tuple[Preference, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    containers: tuple[Container, ...] = ()
    """Init containers and sidecars first, in the order in which they start."""
    pod_requests: Resources = field(default_factory=dict)
    pod_limits: Resources = field(default_factory=dict)
    overhead: Resources = field(default_factory=dict)
    host_ports: tuple[HostPort, ...] = ()
    host_network: bool = False
    affinity: tuple[PodTerm, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()
    preferred_anti_affinity: tuple[PodTerm, ...] = ()
    spreads: tuple[Spread, ...] = ()
    priority_class: Text = ""
    priority: int | None = 0
    """Admission fills it in; None if the class was not found."""
    preempts: bool = True
    runtime_class: Text = ""
    has_deadline: bool = False
    has_local_storage: bool = False
    """A hostPath, or an emptyDir on disk."""
    claims: tuple[Claim, ...] = ()
    gaps: tuple[Gap, ...] = ()
    service_account: Text = ""
    service_account_ref: Ref = NOWHERE
    security_breaches: tuple[SecurityBreach, ...] = ()

    @cached_property
    def requests(self) -> Resources:
        """What the scheduler charges a node for this pod, its pod slot included."""
        stated = self.container_total("requests")
        # A pod-level limit stands in for a request that neither the pod nor any container states.
        stated = {**self.pod_limits, **stated, **self.pod_requests}
        summed = total((stated, self.overhead, {PODS: UNIT}))
        return FrozenDict(
            {name: amount if name == CPU else -(-amount // UNIT) * UNIT for name, amount in summed.items() if amount}
        )

    @cached_property
    def limits(self) -> Resources:
        """The sum of the stated limits; a container without one adds nothing."""
        stated = self.container_total("limits") | dict(self.pod_limits)
        return FrozenDict(total((stated, {name: amount for name, amount in self.overhead.items() if name in stated})))

    def container_total(self, section: Literal["requests", "limits"]) -> dict[str, int]:
        """The most that runs at one time: each init container runs beside the sidecars that started before it."""
        running: dict[str, int] = {}
        moments = []
        for container in self.containers:
            amounts = container.requests if section == "requests" else container.limits
            if container.role == "init":
                moments.append(total((running, amounts)))
            else:
                running = total((running, amounts))
        return peak((running, *moments)) if moments else running

    @property
    def qos(self) -> Literal["Guaranteed", "Burstable", "BestEffort"]:
        pairs = [(container.requests, container.limits) for container in self.containers]
        if self.pod_requests or self.pod_limits:
            pairs = [({**self.pod_limits, **self.container_total("requests"), **self.pod_requests}, self.pod_limits)]
        amounts = [(asked.get(name, 0), most.get(name, 0)) for asked, most in pairs for name in (CPU, MEMORY)]
        if not any(asked or most for asked, most in amounts):
            return "BestEffort"
        return "Guaranteed" if all(asked == most != 0 for asked, most in amounts) else "Burstable"

    @property
    def hard_spreads(self) -> tuple[Spread, ...]:
        return tuple(spread for spread in self.spreads if spread.hard)

    @property
    def keyed_terms(self) -> tuple[Spread | PodTerm, ...]:
        """Those whose topology key a node must have."""
        return () if self.node_name else (*self.hard_spreads, *self.affinity)

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        """Every clause of `nodeName`, the node selector and required node affinity."""
        in_terms = (requirement for term in self.node_affinity or () for requirement in term.requirements)
        return (*([self.node_name] if self.node_name else ()), *self.node_selector, *in_terms)

    def has_gap(self, aspect: Aspect) -> bool:
        return any(gap.aspect in (aspect, "placement") for gap in self.gaps)

    def request_ref(self, resource: str) -> Ref:
        """The field that asks for most of a resource."""
        if resource in self.pod_requests:
            return self.ref.child("resources", "requests", resource)
        largest = max(self.containers, key=lambda container: container.requests.get(resource, 0), default=None)
        if largest is None:
            return self.ref
        return largest.ref.child(
            "resources", "limits" if resource in largest.limits_as_requests else "requests", resource
        )
