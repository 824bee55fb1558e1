"""Which machine a new node is, and how much of it would be wasted."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from podfit.model.labels.keys import HOSTNAME
from podfit.model.machines import Machine, Machines
from podfit.model.quantity import CPU, GI, MEMORY, UNIT, Resources, total
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import match_any
from podfit.placement.filters.node_resources import Room
from podfit.simulation.cluster.nodes import Variant
from podfit.simulation.cluster.state import SimulatedCluster

_LOOK_AHEAD = 200
_MOST_MISSES = 4
_USUAL_ZONES = 3
_ACCELERATORS = ("gpu", "neuron", "tpu", "gaudi")


def sized_for(cluster: SimulatedCluster, variant: Variant, mask: int, batch: Iterable[tuple[Workload, int]]) -> int:
    """The machines that hold as much of the batch as any does. Karpenter adds pods to a node one by one."""
    filters, shape = cluster.inputs.filters, variant.node_set.shape
    used: Resources = {}
    misses = 0
    for workload, pods in islice(batch, _LOOK_AHEAD):
        rooms = filters.rooms(variant.node_set, workload)
        usable = mask & match_any(filters.selection(workload).clauses, shape).possible
        fitting, most = 0, _to_one_node(workload, pods) if usable else 0
        while fitting < most:
            trial = (fitting + most + 1) // 2
            if usable & _holding(rooms, _plus(used, workload, trial)):
                fitting = trial
            else:
                most = trial - 1
        if fitting:
            used = _plus(used, workload, fitting)
            mask = usable & _holding(rooms, used)
        elif (misses := misses + 1) >= _MOST_MISSES:
            break
    return mask


def _to_one_node(workload: Workload, pods: int) -> int:
    pod = workload.pod
    if pod.host_ports or any(term.selector and term.selector.matches(pod.labels) for term in pod.anti_affinity):
        return 1
    shares = (
        spread.max_skew if spread.topology_key == HOSTNAME else -(-pods // _USUAL_ZONES) for spread in pod.spreads
    )
    return min((pods, *shares))


def _plus(used: Resources, workload: Workload, pods: int) -> Resources:
    return total((used, {name: amount * pods for name, amount in workload.pod.requests.items()}))


def _holding(rooms: Sequence[Room], requests: Resources) -> int:
    return sum(room.holding(requests).possible for room in rooms)


def cheapest(machines: Machines, mask: int) -> int:
    """The index of the smallest machine without an accelerator, since podfit knows no prices."""
    return next(index for index in _by_price(machines) if mask >> index & 1)


@lru_cache(maxsize=256)
def _by_price(machines: Machines) -> list[int]:
    def price(index: int) -> tuple[bool, bool, float, str]:
        machine = machines.types[index]
        size = machine.capacity
        accelerated = any(amount and word in name for name, amount in size.items() for word in _ACCELERATORS)
        return CPU not in size, accelerated, size.get(CPU, 0) / UNIT + size.get(MEMORY, 0) / GI / 8, machine.name

    return sorted(range(len(machines.types)), key=price)


def waste(machine: Machine, requests: Resources, pods: int) -> float:
    """The shares of CPU and memory that would stay idle on the nodes made for these pods: the default expander."""
    offers = {name: offered for name in requests if (offered := machine.offers(name))}
    if CPU not in machine.allocatable:
        return 2.0
    each = max(1, min((offered // requests[name] for name, offered in offers.items()), default=pods))
    nodes = -(-pods // each)
    return sum(1 - requests[name] * pods / (offers[name] * nodes) if name in offers else 1 for name in (CPU, MEMORY))
