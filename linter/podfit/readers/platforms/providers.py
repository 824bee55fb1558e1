"""Karpenter's cloud providers: the labels that each gives a node, and how it reckons allocatable."""

import re
from dataclasses import dataclass, replace
from functools import cache, partial

from podfit.model.machines import FRACTIONAL_GPU_TYPES
from podfit.model.quantity import CPU, MEMORY, MI, STANDARD_RESOURCES, UNIT
from podfit.readers.platforms import aks
from podfit.readers.platforms.allocatable import DEFAULT_PODS, Defaults, Sizing, cpu_tiers, memory_tiers
from podfit.readers.platforms.catalogs import Catalog
from podfit.readers.platforms.draft import CLOUD_KEYS, TypeLabels
from podfit.readers.platforms.eks import aws_defaults
from podfit.readers.platforms.tables import AWS, AZURE, MachineType

MEMORY_OVERHEAD = 75
"""In thousandths. It is Karpenter's own margin, and more than the kernel takes."""

_EC2_RESOURCES = (
    *("nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "habana.ai/gaudi"),
    *("vpc.amazonaws.com/pod-eni", "vpc.amazonaws.com/efa", "vpc.amazonaws.com/PrivateIPv4Address"),
    "eks.amazonaws.com/nitro-sandbox",
)
_AZURE_CPU_TIERS = ((1000, 600), (1000, 400), (2000, 200), (10**9, 100))
_AWS_NAMES = (
    *("category", "family", "generation", "size", "cpu", "cpu-manufacturer", "memory", "hypervisor", "local-nvme"),
    *("gpu-name", "gpu-manufacturer", "gpu-count"),
)
_AWS_UNMODELLED = (
    *("instance-cpu-sustained-clock-speed-mhz", "instance-ebs-bandwidth", "instance-network-bandwidth"),
    *("instance-encryption-in-transit-supported", "instance-capability-", "instance-tenancy", "instance-gpu-memory"),
    *("instance-accelerator-", "instance-pods", "capacity-reservation-", "placement-group-", "nitro-"),
)
_AWS_FAMILY = re.compile(r"([a-z]*)(?:-[0-9]+tb)?([0-9]*)(.*)")
_DISKS_BEFORE_NVME = ("c1", "c3", "d2", "g2", "h1", "i2", "m1", "m2", "m3", "r3", "x1", "x1e")
_AMD_WITHOUT_THE_LETTER = ("g5", "g6", "g6e", "g6f", "gr6", "gr6f", "inf2", "p5", "p5e", "f2")
_AZURE = "karpenter.azure.com/sku-"
_AZURE_NAMES = ("name", "family", "version", "cpu", "memory", "gpu-count", "gpu-manufacturer")
_AZURE_VERSION = re.compile(r"_v([0-9]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Provider:
    name: str
    platform: str | None
    class_key: str
    """The label that holds the node class's name."""
    catalog: Catalog | None
    unmodelled: tuple[str, ...]
    """Prefixes of the other labels that it adds."""
    well_known_keys: tuple[str, ...] = ("",)
    """Prefixes of the keys that it launches a node for unasked."""
    resources: frozenset[str] | None = None
    """Those that it knows machine types to have. None if unknown."""
    labels: tuple[tuple[str, str], ...] = ()


def _memory_overhead(memory_mib: int) -> int:
    return -(-memory_mib * MEMORY_OVERHEAD // UNIT) * MI


def _ec2_defaults(kind: MachineType, pods: int, reserved_for: int, most_pods: int = 0) -> Defaults:
    firmware = 64 if kind.arch == "arm64" else 0
    kernel = firmware * MI + _memory_overhead(kind.memory_mib - firmware)
    return replace(aws_defaults(kind, pods, reserved_for, most_pods), kernel=kernel)


def karpenter_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    return _ec2_defaults(kind, kind.max_pods, kind.max_pods)


def unseen_class_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    """A node class that is in no file may well raise the pod limit."""
    return _ec2_defaults(kind, kind.max_pods, kind.max_pods, 250)


def bottlerocket_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    return _ec2_defaults(kind, kind.max_pods, sizing.kubelet.max_pods or kind.max_pods)


def windows_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    return _ec2_defaults(kind, DEFAULT_PODS, sizing.kubelet.max_pods or DEFAULT_PODS)


def auto_mode_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    pods = min(kind.max_pods, DEFAULT_PODS)
    return _ec2_defaults(kind, pods, pods, DEFAULT_PODS)


def azure_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    """Karpenter still reserves what AKS did before Kubernetes 1.29."""
    reserved = {CPU: cpu_tiers(kind.vcpu, _AZURE_CPU_TIERS), MEMORY: memory_tiers(kind.memory_mib)}
    return Defaults(_memory_overhead(kind.memory_mib), DEFAULT_PODS, reserved, memory_eviction=750 * MI, most_pods=250)


@cache
def _family_values(family: str, arch: str) -> tuple[str, str, str, str]:
    match = _AWS_FAMILY.match(family)
    category, generation, options = match.groups() if match else (family, "", "")
    amd = options.startswith("a") or family in _AMD_WITHOUT_THE_LETTER
    return category, family, generation, "aws" if arch == "arm64" else "amd" if amd else "intel"


def _aws_labels(keys: tuple[str, ...], kind: MachineType) -> dict[str, str]:
    family, _, size = kind.name.partition(".")
    category, family, generation, maker = _family_values(family, kind.arch)
    always = (category, family, generation, size, str(kind.vcpu), maker, str(kind.memory_mib), kind.hypervisor)
    labels = dict(zip(keys, always, strict=False))
    if kind.local_disk_gb and family not in _DISKS_BEFORE_NVME:
        labels[keys[8]] = str(kind.local_disk_gb)
    if kind.gpu_count:
        count = 0 if kind.name.startswith(FRACTIONAL_GPU_TYPES) else kind.gpu_count
        labels.update(zip(keys[9:], (kind.gpu_name, kind.gpu_vendor, str(count)), strict=True))
    return labels


def _azure_labels(kind: MachineType) -> dict[str, str]:
    version = _AZURE_VERSION.search(kind.name)
    values = [kind.name, kind.name.partition("_")[2][:1], version[1] if version else "1"]
    values += str(kind.vcpu), str(kind.memory_mib), str(kind.gpu_count)
    if kind.gpu_count:
        values.append(kind.gpu_vendor)
    labels = {f"{_AZURE}{name}": value for name, value in zip(_AZURE_NAMES, values, strict=False)}
    return {**labels, **aks.TYPE_LABELS.of(kind)}


def _on_aws(name: str, domain: str, class_name: str) -> Provider:
    keys = tuple(f"{domain}/instance-{name}" for name in _AWS_NAMES)
    naming_keys = (f"{domain}/instance-family", f"{domain}/instance-gpu-name")
    catalog = Catalog(AWS, TypeLabels(keys, partial(_aws_labels, keys)), naming_keys)
    unmodelled = (*(f"{domain}/{name}" for name in _AWS_UNMODELLED), *CLOUD_KEYS[AWS], "bottlerocket.aws/")
    return Provider(
        name, "eks", f"{domain}/{class_name}", catalog, unmodelled, (f"{domain}/", "topology.k8s.aws/zone-id")
    )


EC2 = replace(
    _on_aws("Karpenter", "karpenter.k8s.aws", "ec2nodeclass"),
    resources=frozenset((*STANDARD_RESOURCES, *_EC2_RESOURCES)),
)
AUTO_MODE = replace(
    _on_aws("EKS Auto Mode", "eks.amazonaws.com", "nodeclass"), labels=(("eks.amazonaws.com/compute-type", "auto"),)
)
AKS = Provider(
    "Karpenter",
    "aks",
    "karpenter.azure.com/aksnodeclass",
    Catalog(
        AZURE,
        TypeLabels((*(f"{_AZURE}{name}" for name in _AZURE_NAMES), *aks.TYPE_LABELS.keys), _azure_labels),
        (f"{_AZURE}name",),
    ),
    (
        *(f"{_AZURE}{name}" for name in ("series", "gpu-name", "networking-", "storage-", "encryptionathost-")),
        f"{_AZURE}hyperv-generation",
        "karpenter.azure.com/placement-scope",
        "karpenter.azure.com/zone",
        aks.PREFIX,
        *aks.UNMODELLED,
        *CLOUD_KEYS[AZURE],
    ),
    ("karpenter.azure.com/", aks.PREFIX),
)


def other_provider(group: str) -> Provider:
    """Nothing is known of its machines, or of the labels in its domain. Without a group, it could be any."""
    domains = (group,) if group else ("karpenter.k8s.aws", "karpenter.azure.com", "eks.amazonaws.com")
    clouds = (prefix for prefixes in CLOUD_KEYS.values() for prefix in prefixes)
    extra = ("cloud.google.com/",) if "gcp" in group else ()
    return Provider("Karpenter", None, "", None, (*(f"{domain}/" for domain in domains), *clouds, *extra))
