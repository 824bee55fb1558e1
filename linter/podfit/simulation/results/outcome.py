"""What a simulation shows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from podfit.model.objects import PodDisruptionBudget
from podfit.model.pools import Pool
from podfit.model.quantity import Resources
from podfit.model.reporting.findings import Related
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.simulation.autoscaling.spill import SpillChoice
from podfit.simulation.events import Events
from podfit.simulation.scheduling.scheduler import How

Status = Literal["short", "already-short", "degraded", "unknown", "survives"]
"""`short`: the events leave it under its floor. `already-short`: it was, and is no worse.
`degraded`: it keeps its floor, but not all that it wants. `unknown`: all its pods run, if what is assumed holds."""
AT_ONCE: tuple[How, ...] = ("free-room", "placeholder", "preemption")
NodeState = Literal["running", "added", "lost", "drained", "stalled"]


class Place(NamedTuple):
    pool: Pool
    capacity_type: str | None
    zone: str | None
    first_choice: bool


@dataclass(frozen=True)
class Landing:
    """Pods that moved, or are new, and fared alike."""

    place: Place
    how: How
    onto_spot: bool
    other_zone: bool
    other_region: bool
    pods: int
    nodes: tuple[str, ...]


@dataclass(frozen=True)
class Reason:
    text: str
    places: tuple[Related, ...] = ()


@dataclass(frozen=True)
class WorkloadOutcome:
    """What becomes of one workload."""

    workload: Workload
    status: Status
    placeholder: bool
    floor: int
    wanted: int
    pending: int
    before: dict[Place, int]
    after: dict[Place, int]
    displaced: int
    """Its pods that lost their node, preempted ones included."""
    preempted_by: dict[Workload, int]
    landings: tuple[Landing, ...]
    spill: tuple[SpillChoice, ...]
    reasons: tuple[Reason, ...]
    """What keeps its next pod off the nodes, and keeps pools from growing."""
    doubts: tuple[str, ...]
    """The unknowns that its result rests on."""
    doubted_before: bool
    """It had the same doubts before the events."""
    notes: tuple[str, ...]

    @property
    def running(self) -> int:
        return sum(self.after.values())

    @property
    def is_touched(self) -> bool:
        """Whether the events affect it, or may."""
        moved = self.landings or self.displaced or self.preempted_by or self.after != self.before
        return bool(moved) or self.status in ("short", "degraded") or not self.doubted_before

    def landed(self, *hows: How) -> int:
        return sum(landing.pods for landing in self.landings if landing.how in hows)


@dataclass(frozen=True)
class Stall:
    node: str
    workload: Workload
    pods: int
    budgets: tuple[PodDisruptionBudget, ...]
    why: str
    then: str = ""
    """In an upgrade, what the pool's owner does about it."""
    advice: str = ""


@dataclass(frozen=True)
class NodeOutcome:
    name: str
    state: NodeState
    known: bool
    """A Node list has it."""
    machine: str
    capacity_type: str | None
    zone: str | None
    pods: tuple[tuple[Workload, int], ...]
    free: Resources


@dataclass(frozen=True)
class PoolOutcome:
    pool: Pool
    nodes: tuple[NodeOutcome, ...]
    free: Resources
    """CPU and memory, on the nodes that still take pods. One that is unknown is left out."""
    fragmented: Resources
    """The part of `free` that is on nodes with no room for one pod of `yardstick`."""
    yardstick: Workload | None
    """The smallest Pending pod that the pool would take, or else its median pod."""

    @property
    def before(self) -> int:
        return sum(node.state != "added" for node in self.nodes)

    @property
    def after(self) -> int:
        return sum(node.state != "lost" for node in self.nodes)


@dataclass(frozen=True)
class Outcome:
    events: Events
    workloads: tuple[WorkloadOutcome, ...]
    stalls: tuple[Stall, ...]
    pools: tuple[PoolOutcome, ...]
    leaves_out: bool
    """Some workloads could not be simulated."""

    @property
    def holds(self) -> Verdict:
        if self.stalls or self.having("short"):
            return NO
        return UNKNOWN if self.leaves_out or any(result.doubts for result in self.workloads) else YES

    @property
    def absorbed(self) -> int:
        """The replicas that took the room of placeholder pods, and so did not wait."""
        return self.landed("placeholder")

    def landed(self, *hows: How) -> int:
        return sum(result.landed(*hows) for result in self.workloads if not result.placeholder)

    def having(self, *statuses: Status) -> list[WorkloadOutcome]:
        """Without the placeholders, which are meant to be preempted."""
        return [result for result in self.workloads if result.status in statuses and not result.placeholder]
