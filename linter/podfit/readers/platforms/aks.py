"""AKS node pools."""

from bisect import bisect_right
from dataclasses import replace
from functools import partial

from podfit.model.labels.keys import SPOT, ZONE
from podfit.model.labels.values import ValueSet
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, MI
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNSTATED, Field, equals, one_or_many
from podfit.readers.platforms.allocatable import DEFAULT_PODS, Defaults, Sizing, kernel_memory
from podfit.readers.platforms.draft import Draft, TypeLabels
from podfit.readers.platforms.group import Group
from podfit.readers.platforms.tables import AZURE, MachineType

PREFIX = "kubernetes.azure.com/"
PRIORITY = f"{PREFIX}scalesetpriority"
UNMODELLED = (
    *(
        f"{PREFIX}{name}"
        for name in (
            *("azure-cni-overlay", "cluster", "consolidated-", "ebpf-", "fips_enabled", "kata-", "kubelet-"),
            *("localdns-", "managed", "network-", "node-image-version", "nodenetwork-", "nodepool-type", "os-sku"),
            *("podnetwork-", "security-type", "sku-", "storageprofile", "storagetier", "aksnodeclass"),
        )
    ),
    "storageprofile",
    "storagetier",
    "kubernetes.io/role",
    "node-role.kubernetes.io/agent",
)

_CORES = (1, 2, 4, 8, 16, 32, 64)
_CPU_RESERVED = (60, 100, 140, 180, 260, 420, 740)
_ACCELERATOR_KEYS = (f"{PREFIX}accelerator", "accelerator")
TYPE_LABELS = TypeLabels(
    _ACCELERATOR_KEYS, lambda kind: dict.fromkeys(_ACCELERATOR_KEYS, "nvidia") if kind.gpu_vendor == "nvidia" else {}
)


def aks_pool(
    group: Group,
    *,
    mode: Field = UNSTATED,
    os_type: Field = UNSTATED,
    kubelet_disk_type: Field = UNSTATED,
    network_plugin: Field = UNSTATED,
    network_plugin_mode: Field = UNSTATED,
    pod_subnet: Field = UNSTATED,
) -> Pool:
    """`group.zones` are as the API takes them (`"1"`). `group.region` and the network plugin are the cluster's."""
    if equals(kubelet_disk_type, "temporary") is not False:
        group = replace(group, local_disks=not kubelet_disk_type.unknown, disk_gib=UNSTATED)
    region, os = group.region.text(), os_type.text()
    if isinstance(region, str) and region:
        region = region.lower().replace(" ", "")
        group = replace(group, region=Field(region, *group.region.ref))
    if os:
        group = replace(group, os=os.lower() if isinstance(os, str) else os)
    draft = Draft(group, "aks", "AKS", AZURE)
    group = draft.group
    zones = one_or_many(group.zones)
    if zones:
        named = [f"{region}-{zone}" if isinstance(zone, str) else zone for zone in zones]
        draft.add(ZONE, *(named if region and isinstance(region, str) else [Unknown()]), ref=group.zones.ref)
    draft.add("agentpool", group.label_name)
    draft.add(f"{PREFIX}agentpool", group.label_name)
    draft.add(f"{PREFIX}role", "agent")
    stated_mode = mode.text("User")
    draft.add(f"{PREFIX}mode", stated_mode.lower() if isinstance(stated_mode, str) else stated_mode, ref=mode.ref)
    spot = SPOT in group.capacity_types if group.capacity_types else None
    draft.add_if(spot, PRIORITY, "spot", group.capacity_ref)
    draft.taint_if(spot, PRIORITY, "spot", group.capacity_ref)
    if spot is None:
        draft.add_one_of(f"{PREFIX}priority", ValueSet.of("spot", "regular"), group.capacity_ref)
    else:
        draft.add(f"{PREFIX}priority", "spot" if spot else "regular", ref=group.capacity_ref)
    draft.unknown_keys += UNMODELLED
    if equals(network_plugin_mode, "overlay") or equals(network_plugin, "none"):
        return draft.finish(_overlay_rules, TYPE_LABELS)
    on_node_subnet = equals(network_plugin, "azure") and not network_plugin_mode and not pod_subnet
    return draft.finish(_node_subnet_rules if on_node_subnet else aks_rules, TYPE_LABELS)


def aks_rules(kind: MachineType, sizing: Sizing, default_pods: int = DEFAULT_PODS) -> Defaults:
    """As from Kubernetes 1.29. The default pod limit depends on the cluster's network plugin."""
    pods = sizing.kubelet.max_pods or default_pods
    reserved = {
        CPU: _CPU_RESERVED[max(bisect_right(_CORES, kind.vcpu) - 1, 0)],
        MEMORY: min(20 * pods + 50, kind.memory_mib // 4) * MI,
    }
    return Defaults(kernel_memory(kind), pods, reserved, most_pods=250)


_node_subnet_rules = partial(aks_rules, default_pods=30)
_overlay_rules = partial(aks_rules, default_pods=250)
