"""The Azure provider's AKS resources."""

from podfit.model.labels.taints import Taint
from podfit.model.pools import Fact, Size
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNSTATED, Field, block, equals, first, scalar
from podfit.readers.platforms.aks import aks_pool
from podfit.readers.platforms.group import Group, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import read_taints
from podfit.readers.platforms.unread import known_fields
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, number, unread

_POOL = known_fields(
    """name kubernetes_cluster_id node_labels node_taints only_critical_addons_enabled node_count min_count max_count
    auto_scaling_enabled enable_auto_scaling zones availability_zones vm_size priority os_type os_sku mode max_pods
    os_disk_size_gb os_disk_type kubelet_disk_type gpu_instance gpu_driver orchestrator_version type tags id
    eviction_policy spot_max_price scale_down_mode upgrade_settings temporary_name_for_rotation snapshot_id
    node_public_ip_enabled enable_node_public_ip node_public_ip_prefix_id node_network_profile ultra_ssd_enabled
    fips_enabled host_group_id proximity_placement_group_id capacity_reservation_group_id linux_os_config
    windows_profile custom_ca_trust_enabled message_of_the_day node_image_version pod_subnet_id""",
    kubelet_config=known_fields(
        """cpu_manager_policy cpu_cfs_quota_enabled cpu_cfs_quota_period image_gc_high_threshold image_gc_low_threshold
        topology_manager_policy allowed_unsafe_sysctls pod_max_pid"""
    ),
    workload_runtime=Fact.PLATFORM_LABELS,
)
_CLUSTER = known_fields(
    """default_node_pool node_provisioning_profile node_resource_group node_resource_group_id node_os_upgrade_channel
    node_os_channel_upgrade"""
)


def read_cluster(reading: Reading) -> None:
    cluster = reading.values
    provisions = equals(block(cluster["node_provisioning_profile"])["mode"], "auto")
    reading.gap_if(provisions, "node auto-provisioning, which makes nodes as pods need them")
    if virtual := block(cluster["aci_connector_linux"]):
        reading.gap_if(None if virtual.unknown else True, "virtual nodes, which no pool describes")
    pool = block(cluster["default_node_pool"])
    if isinstance(pool.value, dict):
        _read_pool(reading, pool, cluster, Field("System", *pool.ref))
    else:
        reading.gap("has a default pool that does not resolve")


def read_node_pool(reading: Reading) -> None:
    _read_pool(reading, reading.values, reading.linked, given(reading.values["mode"]))


def _read_pool(reading: Reading, pool: Field, cluster: Field, mode: Field) -> None:
    name, critical = pool["name"], pool["only_critical_addons_enabled"]
    taints = read_taints(pool["node_taints"])
    if (reserved := flag(critical)) is not False and not any(taint.key == "CriticalAddonsOnly" for taint in taints):
        taints += (
            Taint("CriticalAddonsOnly", "true", "NoSchedule" if reserved else Unknown("NoSchedule?"), critical.ref),
        )
    size, maximum = _size(pool)
    group = Group(
        reading.meta("azurerm_kubernetes_cluster_node_pool", name, pool),
        name.ref,
        scalar(name),
        labels=labels(pool["node_labels"]),
        taints=taints,
        size=size,
        types=given(pool["vm_size"]),
        zones=first(given(pool["zones"]), given(pool["availability_zones"])),
        region=cluster["location"],
        capacity_types=spot_if(equals(pool["priority"], "spot")),
        capacity_ref=pool["priority"].ref,
        disk_gib=given(number(pool["os_disk_size_gb"])),
        kubelet=pod_limit(given(number(pool["max_pods"]))),
        version=reading.version(pool["orchestrator_version"]),
        gpus_shared=bool(given(pool["gpu_instance"])),
        unread=unread(_POOL, pool) + reading.unread_of_cluster(_CLUSTER),
    )
    os_type = Field("Windows", *pool.ref) if str(pool["os_sku"].text()).startswith("Windows") else pool["os_type"]
    decisive = (pool[key] for key in ("node_labels", "node_taints", "vm_size", "priority"))
    network = block(cluster["network_profile"])
    built = aks_pool(
        group,
        mode=mode,
        os_type=os_type,
        kubelet_disk_type=given(pool["kubelet_disk_type"]),
        network_plugin=given(network["network_plugin"]),
        network_plugin_mode=given(network["network_plugin_mode"]),
        pod_subnet=given(pool["pod_subnet_id"]),
    )
    reading.add(built, *decisive, critical, maximum)


def _size(pool: Field) -> tuple[Size, Field]:
    switch = first(pool["auto_scaling_enabled"], pool["enable_auto_scaling"])
    scales = flag(switch)
    if scales is None:
        return Size(known=False), switch
    if scales:
        return read_size(pool["min_count"], pool["max_count"], pool["node_count"]), pool["max_count"]
    return read_size(UNSTATED, UNSTATED, pool["node_count"]), pool["node_count"]
