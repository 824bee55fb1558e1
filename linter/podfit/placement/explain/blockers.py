"""Why a node set refuses a pod, or may: every reason, as data, worked out only when one is to be shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from podfit.model.labels.selectors import Requirement
from podfit.model.labels.taints import Taint
from podfit.model.labels.values import PRESENT
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import Machine
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, PODS, format_quantity, format_resources
from podfit.model.reporting.wording import listed
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause, clauses_of, match_any, to_blame
from podfit.placement.filters.node_resources import Room
from podfit.placement.filters.reach import Reach, too_few_types
from podfit.placement.filters.taint_toleration import untolerated
from podfit.placement.node_sets import NodeSet

Kind = Literal["label", "taint", "cordon", "room", "port", "daemon", "topology", "size", "admission", "gap"]


@dataclass(frozen=True)
class Shortfall:
    """One resource on the machine that comes nearest to holding the pod."""

    resource: str
    requested: int
    machine: Machine
    room: Room

    @property
    def free(self) -> int:
        return max(0, (self.machine.offers(self.resource) or 0) - self.room.used().get(self.resource, 0))

    def sums(self) -> str:
        """From capacity down to the request, as one line."""
        name, machine = self.resource, self.machine
        steps = [(amounts.get(name, 0), title) for title, amounts in machine.deductions]
        line = f"{format_quantity(name, machine.offers(name) or 0)} allocatable"
        if any(amount for amount, _ in steps) and name in machine.capacity:
            deducted = "".join(f" - {format_quantity(name, amount)} {title}" for amount, title in steps if amount)
            line = f"{format_quantity(name, machine.capacity[name])} capacity{deducted} = {line}"
        if used := self.room.used().get(name, 0):
            daemons = listed((daemon.meta.name for daemon in self.room.daemons if name in daemon.pod.requests), 4)
            line += f" - {format_quantity(name, used)} DaemonSets ({daemons}) = {format_quantity(name, self.free)} free"
        return f"{name}: {line}, {format_quantity(name, self.requested)} requested"


@dataclass(frozen=True)
class Blocker:
    kind: Kind
    verdict: Verdict
    """NO: it refuses the pod. UNKNOWN: it may."""
    message: str
    at: Ref = NOWHERE
    """The pod's side."""
    other: Ref = NOWHERE
    """The pool's side."""
    taint: Taint | None = None
    shortfall: Shortfall | None = None


def blockers_on(node_set: NodeSet, workload: Workload, reach: Reach) -> Iterator[Blocker]:
    pod, shape = workload.pod, node_set.shape
    # Not `reach.selection`: it is shared, and points at the lines of whichever workload came first.
    clauses = clauses_of(pod)
    match = match_any(clauses, shape)
    if match.verdict is not YES:
        yield from dict.fromkeys(_label_blockers(clauses, shape, match.verdict, pod.ref))
    for taint, verdict in untolerated(pod, node_set.barriers):
        yield _taint_blocker(taint, verdict, pod.ref.child("tolerations"))
    for term in pod.keyed_terms:
        verdict = shape.label(term.topology_key).admits(PRESENT)
        if verdict is not YES:
            message = (
                f"it {'has no' if verdict is NO else 'may lack the'} label {term.topology_key}, the pod's topology key"
            )
            yield Blocker("topology", verdict, message, term.ref.child("topologyKey"), shape.ref)
    wanted = match.possible or shape.machines.all
    if not wanted & node_set.launchable:
        yield _size_blocker(node_set)
    yield from _room_blockers(node_set, workload, reach, wanted & node_set.launchable or wanted)
    for gap in pod.gaps:
        if gap.aspect == "resources":
            yield Blocker("gap", UNKNOWN, gap.reason, gap.ref)


def _label_blockers(clauses: tuple[Clause, ...], shape: Pool, verdict: Verdict, pod: Ref) -> Iterator[Blocker]:
    if verdict is NO and all(clause.void for clause in clauses):
        yield Blocker("label", NO, "an empty node selector term matches no node", pod.child("affinity", "nodeAffinity"))
    for clause in clauses:
        if verdict is NO:
            for together in to_blame(clause, [shape]):
                yield _label_blocker(together, shape, NO)
        elif clause.match(shape).possible:
            doubtful: list[tuple[Requirement, ...]] = [
                (item,) for item in clause.requirements if not Clause((item,)).match(shape).sure
            ]
            yield from (_label_blocker(together, shape, UNKNOWN) for together in doubtful or [clause.requirements])


def _label_blocker(together: tuple[Requirement, ...], shape: Pool, verdict: Verdict) -> Blocker:
    first = together[0]
    other = label_ref(shape, str(first.key))
    if len(together) > 1:
        return Blocker("label", verdict, f"no node of it is known to have {listed(together)} at once", first.ref, other)
    if not first.resolved:
        return Blocker("label", verdict, f"the pod needs {first}, which does not resolve", first.ref, other)
    return Blocker(
        "label", verdict, f"the pod needs {first}; {describe_label(shape, str(first.key))}", first.ref, other
    )


def label_ref(shape: Pool, key: str) -> Ref:
    """Where a pool states a label, or the pool itself."""
    stated = shape.label(key).ref
    if stated is NOWHERE and shape.canonical(key) in shape.machines.keys:
        stated = shape.machines_ref
    return shape.ref if stated is NOWHERE else stated


def describe_label(shape: Pool, key: str) -> str:
    label = shape.label(key)
    if shape.canonical(key) in shape.machines.keys and any(machine.described for machine in shape.machines.types):
        values = sorted(shape.machines.values(shape.canonical(key)))
        return f"its machines have {listed(values, joiner='or')}" if values else "its machines have no such label"
    if not label.values.values and not label.values.complement:
        return "it has no such label"
    if label.values.complement and (not label.known or shape.canonical(key) in shape.machines.keys):
        return "no file says what it has"
    if len(label.values.values) > 1 and not label.values.complement:
        return f"it has {listed(sorted(label.values.values), joiner='or')}"
    return f"it has {label.values}"


def _taint_blocker(taint: Taint, verdict: Verdict, at: Ref) -> Blocker:
    if taint.is_cordon:
        return Blocker("cordon", verdict, "it is cordoned", at, taint.ref, taint)
    adder = f", which {taint.added_by} adds" if taint.added_by else ""
    message = f"the pod {'does' if verdict is NO else 'may'} not tolerate its taint {taint}{adder}"
    return Blocker("taint", verdict, message, at, taint.ref, taint)


def _size_blocker(node_set: NodeSet) -> Blocker:
    pool = node_set.pool
    if node_set.maximum == 0:
        return Blocker("size", NO, "its maximum size is 0", other=pool.size.ref)
    if not pool.machines.types or pool.karpenter is None:
        return Blocker("size", NO, "no machine type meets its requirements", other=pool.ref)
    message = f"its limits ({format_resources(pool.karpenter.limits)}) leave room for no such node"
    return Blocker("size", NO, message, other=pool.karpenter.limits_ref)


def _room_blockers(node_set: NodeSet, workload: Workload, reach: Reach, machines: int) -> Iterator[Blocker]:
    pod = workload.pod
    rooms = [room for room in reach.rooms(node_set) if room.mask & machines]
    friendly = [room for room in rooms if not room.port_clashes(pod.host_ports) and not reach.repellers(node_set, room)]
    if rooms and not friendly:
        for port, daemon, theirs in rooms[0].port_clashes(pod.host_ports):
            yield Blocker("port", NO, f"{daemon} holds host port {port}", port.ref, theirs.ref)
        for daemon, domain in sorted(reach.repellers(node_set, rooms[0]), key=lambda item: (str(item[0]), item[1])):
            who = "it" if daemon in rooms[0].daemons else f"another node of its {domain}"
            message = f"{who} runs {daemon}, from which anti-affinity keeps the pod"
            yield Blocker("daemon", NO, message, pod.ref.child("affinity", "podAntiAffinity"), daemon.meta.name_ref)
    rooms = friendly or rooms
    holding = [room.holding(pod.requests) for room in rooms]
    possible = sum(match.possible for match in holding) & machines
    where = node_set.shape.ref if node_set.shape.machines_ref is NOWHERE else node_set.shape.machines_ref
    if rooms and not possible:
        for shortfall in shortfalls(workload, rooms, machines):
            on = f"{shortfall.machine.name}, " if shortfall.machine.name and not node_set.is_node else ""
            yield Blocker(
                "room", NO, on + shortfall.sums(), pod.request_ref(shortfall.resource), where, shortfall=shortfall
            )
    elif rooms and not any(match.sure & machines for match in holding):
        machine = next(node_set.shape.machines.pick(possible))
        unknown = [name for name in pod.requests if name != PODS and machine.offers(name) is None]
        of_type = f" on {machine.name}" if machine.name and not machine.described else ""
        yield Blocker("room", UNKNOWN, f"its {listed(unknown)}{of_type} is unknown", pod.request_ref(unknown[0]), where)
    if key := too_few_types(node_set.shape, possible):
        yield Blocker(
            "size", NO, f"the pod leaves fewer values of {key} than its minValues", other=label_ref(node_set.shape, key)
        )


def shortfalls(workload: Workload, rooms: list[Room], machines: int) -> list[Shortfall]:
    """What is lacking on the machine that lacks least."""

    def lacking(room: Room, machine: Machine) -> list[Shortfall]:
        each = (Shortfall(name, amount, machine, room) for name, amount in workload.pod.requests.items())
        return [item for item in each if machine.offers(item.resource) is not None and item.free < item.requested]

    def distance(lacks: list[Shortfall]) -> tuple[float, int, int, str]:
        machine = lacks[0].machine
        missing = sum(1 - item.free / item.requested for item in lacks)
        return missing, -(machine.offers(CPU) or 0), -(machine.offers(MEMORY) or 0), machine.name

    candidates = (lacking(room, machine) for room in rooms for machine in room.machines.pick(room.mask & machines))
    return min(filter(None, candidates), key=distance, default=[])
