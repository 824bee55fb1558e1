"""From a machine type's advertised size down to an estimate of what pods may request."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from podfit.model.machines import Machine
from podfit.model.quantity import CPU, GI, MEMORY, MI, PODS, STORAGE, UNIT, Resources, parse_quantity
from podfit.readers.platforms.kubelet import Kubelet
from podfit.readers.platforms.tables import MachineType

DEFAULT_PODS = 110
KERNEL = "kernel and firmware"
GPU_RESOURCES = {"nvidia": "nvidia.com/gpu", "amd": "amd.com/gpu"}

_CPU_TIERS = ((1000, 600), (1000, 100), (2000, 50), (10**9, 25))
_MEMORY_TIERS = ((4 * GI, 2500), (4 * GI, 2000), (8 * GI, 1000), (112 * GI, 600), (10**9 * GI, 200))


@dataclass(slots=True)
class Defaults:
    """What a platform sets aside on one machine type unless told otherwise."""

    kernel: int
    """Memory that the kubelet never sees."""
    pods: int = DEFAULT_PODS
    kube_reserved: Resources = field(default_factory=dict)
    system_reserved: Resources = field(default_factory=dict)
    memory_eviction: int = 100 * MI
    most_pods: int = 0
    """What `pods` could rise to through a cluster setting that the pool's definition does not show."""


Rules = Callable[[MachineType, "Sizing"], Defaults]


@dataclass(frozen=True)
class Sizing:
    """All that allocatable depends on, apart from the type."""

    rules: Rules
    kubelet: Kubelet = field(default_factory=Kubelet)
    disk: int | None = None
    """The size of the volume that holds ephemeral storage; None if unknown."""
    local_disks: bool = False
    """A type's local disks, if it has any, hold ephemeral storage instead."""
    gpus_known: bool = True
    """False where GPUs are shared or partitioned, or attached in a way that does not resolve."""
    gpus_attached: bool = False
    """A node may have GPUs that its type lacks. Only Compute Engine attaches any."""


def cpu_tiers(vcpu: int, tiers: Iterable[tuple[int, int]] = _CPU_TIERS) -> int:
    return _tiered(vcpu * UNIT, tiers)


def memory_tiers(memory_mib: int) -> int:
    return _tiered(memory_mib * MI, _MEMORY_TIERS) // MI * MI


def kernel_memory(kind: MachineType) -> int:
    """What the kubelet never sees. The figures are fitted to measured EC2 instances: Nitro takes more than Linux."""
    if kind.hypervisor == "nitro":
        return (kind.memory_mib // 30 + 160) * MI
    return (kind.memory_mib // 64 + 200) * MI


def plain_kubelet(kind: MachineType, _: Sizing) -> Defaults:
    return Defaults(kernel_memory(kind))


def describe(kind: MachineType, sizing: Sizing, labels: Mapping[str, str]) -> Machine:
    return Machine(kind.name, labels, *estimator(sizing)(kind))


def undescribed(name: str, labels: Mapping[str, str], kubelet: Kubelet) -> Machine:
    """A type that no table has. Only a stated pod limit is known of it."""
    pods = {PODS: kubelet.max_pods * UNIT} if kubelet.max_pods else {}
    return Machine(name, labels, pods, pods, described=False)


_Estimate = tuple[Resources, Resources, tuple[tuple[str, Resources], ...]]


@lru_cache(maxsize=256)
def estimator(sizing: Sizing) -> Callable[[MachineType], _Estimate]:
    """Capacity, allocatable and the steps between. Most types in a table have a twin of the same size."""
    by_shape: dict[tuple[object, ...], _Estimate] = {}

    def estimate(kind: MachineType) -> _Estimate:
        # GKE reserves more on shared-core E2 types than on others of their size.
        shape = (
            kind[1:8],
            kind.hypervisor,
            sizing.local_disks and kind.local_disk_gb,
            kind.name.startswith("e2-") and kind.name,
        )
        if shape not in by_shape:
            by_shape[shape] = _estimate(kind, sizing)
        return by_shape[shape]

    return estimate


def _estimate(kind: MachineType, sizing: Sizing) -> _Estimate:
    kubelet, defaults = sizing.kubelet, sizing.rules(kind, sizing)
    capacity = {CPU: kind.vcpu * UNIT, MEMORY: kind.memory_mib * MI}
    local = kind.local_disk_gb * 10**9 * UNIT if sizing.local_disks else 0
    disk = local or sizing.disk
    thresholds = dict(kubelet.eviction_hard)
    seen = capacity[MEMORY] - defaults.kernel
    eviction = {MEMORY: _threshold(thresholds.get("memory.available"), seen, defaults.memory_eviction)}
    if disk:
        capacity[STORAGE] = disk
        eviction[STORAGE] = _threshold(thresholds.get("nodefs.available"), disk, disk // 10)
    steps: list[tuple[str, Resources]] = [
        (KERNEL, {MEMORY: defaults.kernel}),
        ("kube-reserved", {**defaults.kube_reserved, **dict(kubelet.kube_reserved)}),
        ("system-reserved", {**defaults.system_reserved, **dict(kubelet.system_reserved)}),
        ("eviction threshold", eviction),
    ]
    if kubelet.pods_known:
        pods = kubelet.max_pods or defaults.pods
        pods = min(pods, kubelet.pods_per_core * kind.vcpu or pods)
        most = pods if kubelet.max_pods or kubelet.pods_per_core else max(pods, defaults.most_pods)
        capacity[PODS] = most * UNIT
        steps.append(("default pod limit", {PODS: (most - pods) * UNIT}))
    allocatable, deductions = dict(capacity), []
    for step, amounts in steps:
        taken = {name: amount for name, amount in amounts.items() if amount and name in capacity}
        if taken:
            deductions.append((step, taken))
            for name, amount in taken.items():
                allocatable[name] = max(allocatable[name] - amount, 0)
    for vendor, resource in GPU_RESOURCES.items():
        if sizing.gpus_known if vendor == kind.gpu_vendor else not sizing.gpus_attached:
            capacity[resource] = allocatable[resource] = kind.gpu_count * UNIT if vendor == kind.gpu_vendor else 0
    return capacity, allocatable, tuple(deductions)


def _threshold(stated: str | None, whole: int, default: int) -> int:
    if stated is None:
        return default
    amount = parse_quantity(stated.removesuffix("%"))
    if amount is None or amount < 0:
        return default
    if not stated.endswith("%"):
        return amount
    # The kubelet takes 100% to mean that the signal is off.
    return 0 if amount >= 100 * UNIT else whole * amount // (100 * UNIT * UNIT) * UNIT


def _tiered(amount: int, tiers: Iterable[tuple[int, int]]) -> int:
    """Each tier is a width, and the share of it that is reserved, in hundredths of a percent."""
    reserved = 0
    for width, share in tiers:
        reserved += min(amount, width) * share
        amount = max(amount - width, 0)
    return reserved // 10_000
