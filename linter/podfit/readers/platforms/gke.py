"""GKE node pools."""

import re
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import ARCH, SPOT
from podfit.model.labels.taints import Taint
from podfit.model.labels.values import ValueSet
from podfit.model.pools import Pool, Size
from podfit.model.quantity import CPU, GI, MEMORY, MI, STORAGE
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNSTATED, Field, equals, one_or_many, or_default
from podfit.readers.platforms.allocatable import DEFAULT_PODS, Defaults, Sizing, cpu_tiers, memory_tiers
from podfit.readers.platforms.draft import MAYBE, Draft, TypeLabels
from podfit.readers.platforms.group import Group, spot_if
from podfit.readers.platforms.tables import GCP, MachineType

PREFIX = "cloud.google.com/"
FAMILY, ACCELERATOR = f"{PREFIX}machine-family", f"{PREFIX}gke-accelerator"
COMPUTE_CLASS = f"{PREFIX}compute-class"
GPU_TAINT = "nvidia.com/gpu"
UNMODELLED = (
    *(
        f"{PREFIX}gke-{name}"
        for name in (
            *("accelerator-count", "boot-disk", "confidential-", "container-runtime", "cpu-scaling-level"),
            *("ephemeral-storage-", "gcfs", "gpu", "gvnic", "image-streaming", "local-", "logging-variant", "max-"),
            *("memory-gb-scaling-level", "nccl-", "netd-ready", "nvidia-", "os-distribution", "placement-group"),
            *("queued", "flex-start", "stack-type", "threads-per-core", "tpu-", "windows-os-version"),
        )
    ),
    *(f"{PREFIX}{name}" for name in ("private-node", "reservation-", "gce-topology-", "metadata-proxy-ready")),
    "iam.gke.io/",
    "addon.gke.io/",
    "disk-type.gke.io/",
    "node.gke.io/",
    "node.kubernetes.io/masq-agent-ds-ready",
    "node.kubernetes.io/kube-proxy-ds-ready",
    "projectcalico.org/ds-ready",
)

_SHARED_CORE = ("e2-micro", "e2-small", "e2-medium")
_CPU_FOR_MANY_PODS = 400
_LOCAL_SSD_GIB = 375
_HAS_LOCAL_SSDS = re.compile(r"lssd|^(?:a2-ultragpu|a3|a4|a4x|z3)-")
"""Types that come with Local SSDs, which GKE uses for ephemeral storage unasked."""


def _type_labels(kind: MachineType) -> dict[str, str]:
    family = "n1" if kind.name.startswith("custom-") else kind.name.partition("-")[0]
    return {FAMILY: family, ACCELERATOR: kind.gpu_name} if kind.gpu_name else {FAMILY: family}


TYPE_LABELS = TypeLabels((FAMILY, ACCELERATOR), _type_labels)


def gke_pool(
    group: Group,
    *,
    preemptible: bool | None = False,
    gpu_type: Field = UNSTATED,
    gpu_count: Field = UNSTATED,
    image_type: Field = UNSTATED,
    sandbox_type: Field = UNSTATED,
    arm_taint_behavior: Field = UNSTATED,
    local_ssd_count: Field = UNSTATED,
    threads_per_core: Field = UNSTATED,
) -> Pool:
    """`group.capacity_types` says whether the pool is spot; `preemptible` is the older kind of the same.

    `local_ssd_count` is of the Local SSDs that hold ephemeral storage, not of those that pods mount themselves.
    """
    group = group.without_doubted_facts()
    spot = SPOT in group.capacity_types if group.capacity_types else None
    image = image_type.text()
    windows = isinstance(image, str) and image.upper().startswith("WINDOWS")
    group = replace(
        group,
        types=or_default(group.types, "e2-medium"),
        region=group.region or region_of(group.zones),
        os="windows" if windows else group.os,
        capacity_types=group.capacity_types if spot or preemptible is False else spot_if(preemptible),
    )
    draft = Draft(_on_local_ssds(group, local_ssd_count), "gke", "GKE", GCP)
    if threads_per_core.integer() == 1:
        draft.kinds = [kind and _without_smt(kind) for kind in draft.kinds]
    draft.add(f"{PREFIX}gke-nodepool", group.label_name)
    draft.add_if(spot, f"{PREFIX}gke-spot", "true", group.capacity_ref)
    draft.add_if(preemptible, f"{PREFIX}gke-preemptible", "true", group.capacity_ref)
    if spot or preemptible or (spot is False and preemptible is False):
        provisioning = "spot" if spot else "preemptible" if preemptible else "standard"
        draft.add(f"{PREFIX}gke-provisioning", provisioning, ref=group.capacity_ref)
    else:
        draft.add_one_of(f"{PREFIX}gke-provisioning", ValueSet.of("standard", "spot", "preemptible"))

    count = gpu_count.integer(1)
    if gpu_type and count != 0:
        draft.kinds = [kind and with_gpus(kind, str(gpu_type.text()), count) for kind in draft.kinds]
        certain = count is not None and not gpu_type.unknown
        if certain:
            draft.add(ACCELERATOR, gpu_type.text(), ref=gpu_type.ref)
        else:
            draft.add_one_of(ACCELERATOR, ValueSet(complement=True, absent=True), gpu_type.ref)
        draft.taint_if(certain or None, GPU_TAINT, "present", gpu_type.ref)
        if not certain:
            draft.group = replace(draft.group, gpus_shared=True)
    # A type that no table has is taken to be neither a GPU nor an Arm type, or every pod would be in doubt.
    elif any(kind and kind.gpu_count for kind in draft.kinds):
        draft.taint_if(draft.all_types(lambda kind: kind.gpu_count > 0), GPU_TAINT, "present", group.types.ref)
    untainted = equals(arm_taint_behavior, "none")
    if not untainted and any(kind and kind.arch == "arm64" for kind in draft.kinds):
        arm = None if untainted is None else draft.all_types(lambda kind: kind.arch == "arm64")
        draft.taint_if(arm, ARCH, "arm64", group.types.ref)
    gvisor = equals(sandbox_type, "gvisor")
    draft.add_if(gvisor, "sandbox.gke.io/runtime", "gvisor", sandbox_type.ref)
    draft.taint_if(gvisor, "sandbox.gke.io/runtime", "gvisor", sandbox_type.ref)
    draft.taint_if(windows, "node.kubernetes.io/os", "windows", image_type.ref)
    draft.unknown_keys += UNMODELLED
    return draft.finish(gke_rules, TYPE_LABELS)


def _on_local_ssds(group: Group, stated: Field) -> Group:
    count = stated.integer(0)
    if count is None or any(_HAS_LOCAL_SSDS.search(str(name)) for name in one_or_many(group.types)):
        return replace(group, disk_gib=UNSTATED)
    if count <= 0:
        return group
    return replace(group, disk_gib=Field(count * _LOCAL_SSD_GIB, *stated.ref), local_disks=True)


def _without_smt(kind: MachineType) -> MachineType:
    single_threaded = kind.arch == "arm64" or kind.name.startswith(("t2d-", "h3-", "h4d-", *_SHARED_CORE))
    return kind if single_threaded else kind._replace(vcpu=max(kind.vcpu // 2, 1))


def with_gpus(kind: MachineType, model: str, count: int | None) -> MachineType:
    return kind._replace(gpu_count=max(count or 1, 1), gpu_vendor="nvidia", gpu_name=model)


def in_one_cluster(pools: Sequence[Pool]) -> list[Pool]:
    """Applies what depends on the cluster's other pools."""
    defined = [pool for pool in pools if not pool.is_node and not pool.spill_steps]
    only_gpu_pools = all(any(_is_added_gpu_taint(taint) for taint in pool.taints) for pool in defined)
    served = {pool.label(COMPUTE_CLASS).values.single for pool in defined}

    def settled(pool: Pool) -> Pool:
        if pool.spill_steps:
            # A class that creates no pools has no nodes of its own, once a defined pool carries its label.
            stands_in = not pool.size.known and pool.meta.name in served
            return replace(pool, size=Size(0, 0, ref=pool.size.ref)) if stands_in else pool
        if only_gpu_pools and not pool.is_node:
            # GKE taints a GPU pool only if the cluster has a pool without GPUs.
            doubted = (replace(t, effect=MAYBE) if _is_added_gpu_taint(t) else t for t in pool.taints)
            return replace(pool, taints=tuple(doubted))
        return pool

    return [settled(pool) for pool in pools]


def _is_added_gpu_taint(taint: Taint) -> bool:
    return taint.key == GPU_TAINT and bool(taint.added_by)


def is_zone(location: str) -> bool:
    """`europe-west1-b`, as against the region `europe-west1`."""
    return location.count("-") == 2


def region_of(locations: Field) -> Field:
    """The region of a location, or of a list of zones."""
    names = one_or_many(locations)
    regions = {name.rpartition("-")[0] if is_zone(name) else name for name in names if not isinstance(name, Unknown)}
    return Field(regions.pop(), locations.origin, locations.path) if len(regions) == 1 else UNSTATED


def gke_rules(kind: MachineType, sizing: Sizing) -> Defaults:
    reserved = {
        CPU: 1060 if kind.name in _SHARED_CORE else cpu_tiers(kind.vcpu),
        MEMORY: 255 * MI if kind.memory_mib < 1024 else memory_tiers(kind.memory_mib),
    }
    if (sizing.kubelet.max_pods or 0) > DEFAULT_PODS:
        reserved[CPU] += _CPU_FOR_MANY_PODS
    if sizing.disk and sizing.local_disks:
        reserved[STORAGE] = min(25 + 25 * sizing.disk // (_LOCAL_SSD_GIB * GI), 100) * GI
    elif sizing.disk:
        reserved[STORAGE] = min(sizing.disk // 2, sizing.disk * 35 // 100 + 6 * GI, 100 * GI)
    return Defaults((kind.memory_mib // 64 + 80) * MI, kube_reserved=reserved, most_pods=256)
