"""The Google provider's GKE resources."""

from dataclasses import replace
from typing import NamedTuple

from podfit.model.pools import Fact, Size
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, block, first, one_or_many, or_default, scalar
from podfit.readers.platforms.gke import gke_pool, is_zone, region_of
from podfit.readers.platforms.group import Group, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.tables import GCP, find
from podfit.readers.platforms.unread import known_fields
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, members, number, taints, unread
from podfit.sources.terraform.catalog import KNOWN_AFTER_APPLY

KIND = "google_container_node_pool"
AUTO_PROVISIONING = "node auto-provisioning, which makes pools as pods need them"
_AUTOPILOT = "Autopilot, which makes nodes as pods need them"
REGIONAL_ZONES = 3
"""How many zones GKE picks for a regional cluster that names none."""
KUBELET_SETTINGS = """cpu_manager_policy cpu_cfs_quota cpu_cfs_quota_period pod_pids_limit allowed_unsafe_sysctls
    insecure_kubelet_readonly_port_enabled image_gc_low_threshold_percent image_gc_high_threshold_percent
    image_minimum_gc_age image_maximum_gc_age max_parallel_image_pulls single_process_oom_kill"""
"""Those that change nothing that the scheduler sees."""
_NODE_CONFIG = known_fields(
    """machine_type labels taint effective_taints taint_config spot preemptible disk_size_gb disk_type boot_disk
    image_type guest_accelerator sandbox_config ephemeral_storage_config ephemeral_storage_local_ssd_config
    local_ssd_count local_nvme_ssd_block_config secondary_boot_disks storage_pools enable_confidential_storage
    oauth_scopes tags metadata resource_labels resource_manager_tags shielded_instance_config workload_metadata_config
    gcfs_config gvnic fast_socket confidential_nodes reservation_affinity linux_node_config windows_node_config
    containerd_config max_run_duration flex_start""",
    advanced_machine_features=known_fields("threads_per_core enable_nested_virtualization"),
    kubelet_config=known_fields(KUBELET_SETTINGS),
    min_cpu_platform=Fact.PLATFORM_LABELS,
    node_group=Fact.PLATFORM_LABELS,
    sole_tenant_config=Fact.PLATFORM_LABELS,
)
_POOL = known_fields(
    """name name_prefix cluster project location node_locations node_count initial_node_count max_pods_per_node version
    management upgrade_settings placement_policy node_drain_config deletion_policy id instance_group_urls
    managed_instance_group_urls operation""",
    autoscaling=known_fields("min_node_count max_node_count total_min_node_count total_max_node_count location_policy"),
    node_config=_NODE_CONFIG,
    network_config=Fact.PLATFORM_LABELS,
    queued_provisioning=known_fields(enabled=Fact.TAINTS),
)
_CLUSTER = known_fields(
    """node_pool node_config node_locations node_version initial_node_count remove_default_node_pool
    default_max_pods_per_node node_pool_auto_config node_pool_defaults enable_shielded_nodes confidential_nodes
    enable_intranode_visibility"""
)


class Zones(NamedTuple):
    names: Field = UNSTATED
    number: int | None = None
    """None if unknown."""


def listed_zones(stated: Field) -> Zones:
    names = one_or_many(stated)
    return Zones(stated, None if any(isinstance(name, Unknown) for name in names) else len(names))


def read_cluster(reading: Reading) -> None:
    cluster = reading.values
    autopilot = flag(cluster["enable_autopilot"])
    if autopilot:
        read_autopilot(reading)
        return
    reading.gap_if(autopilot, _AUTOPILOT)
    reading.gap_if(flag(block(cluster["cluster_autoscaling"])["enabled"]), AUTO_PROVISIONING, "auto-provisioning")
    removed = flag(cluster["remove_default_node_pool"])
    inline = given(cluster["node_pool"])
    if type(inline.value) is dict:
        inline = Field([inline.value], *inline.ref)
    if inline:
        # In state, the cluster also lists the pools that other resources manage.
        taken = _managed_apart(reading) + ["default-pool"] * bool(removed)
        for pool in reading.found.each(inline, "the node pools"):
            if pool["name"].value not in taken:
                _read_pool(reading, pool, cluster, given(pool["name"]))
    elif not removed:
        _read_pool(reading, cluster, cluster, Field("default-pool", *cluster.ref))
        if removed is None:
            reading.gap("may remove its default pool", "known-pool", "default-pool")


def read_autopilot(reading: Reading) -> None:
    reading.gap_if(True, _AUTOPILOT, "autopilot")


def read_node_pool(reading: Reading) -> None:
    _read_pool(reading, reading.values, reading.linked, given(reading.values["name"]))


def _managed_apart(reading: Reading) -> list[object]:
    pools = (Field.of(document) for document in reading.siblings if document.kind == KIND)
    return [pool.at("values", "name").value for pool in pools if pool["linked"].value is reading.values.value]


def _read_pool(reading: Reading, pool: Field, cluster: Field, name: Field) -> None:
    shown = name if isinstance(name.value, str) else given(pool["name_prefix"]) or name
    meta = reading.meta(KIND, shown, pool)
    config = block(pool["node_config"])
    own_zones = UNSTATED if pool is cluster else given(pool["node_locations"])
    zones = listed_zones(own_zones) if own_zones else _cluster_zones(cluster)
    size, maximum = _size(pool, zones.number)
    gpu, spot, preemptible = block(config["guest_accelerator"]), config["spot"], config["preemptible"]
    sandbox = block(config["sandbox_config"])
    disk = first(given(block(config["boot_disk"])["size_gb"]), given(config["disk_size_gb"]))
    ssds = block(config["ephemeral_storage_local_ssd_config"]) or block(config["ephemeral_storage_config"])
    own = unread(_NODE_CONFIG, config) if pool is cluster else unread(_POOL, pool)
    group = Group(
        meta,
        (shown or pool).ref,
        scalar(name) or Unknown(),
        labels=labels(config["labels"]),
        taints=taints(config["taint"]),
        size=_within_limits(size, cluster, config["machine_type"]),
        types=given(config["machine_type"]),
        zones=zones.names,
        region=region_of(cluster["location"]) or region_of(pool["location"]),
        capacity_types=spot_if(flag(spot)),
        capacity_ref=first(spot, preemptible).ref,
        disk_gib=or_default(number(disk), 100),
        version=reading.version(pool["version"]),
        gpus_shared=bool(given(gpu["gpu_sharing_config"]) or given(gpu["gpu_partition_size"])),
        unread=own + reading.unread_of_cluster(_CLUSTER),
        kubelet=pod_limit(number(_pod_limit(pool, cluster))),
    )
    built = gke_pool(
        group,
        preemptible=flag(preemptible),
        gpu_type=given(gpu["type"]),
        gpu_count=number(gpu["count"]),
        image_type=given(config["image_type"]),
        sandbox_type=first(given(sandbox["sandbox_type"]), given(sandbox["type"])),
        arm_taint_behavior=block(config["taint_config"])["architecture_taint_behavior"],
        local_ssd_count=given(number(ssds["local_ssd_count"])),
        threads_per_core=given(number(block(config["advanced_machine_features"])["threads_per_core"])),
    )
    reading.add(built, config["labels"], config["taint"], config["machine_type"], maximum, spot, preemptible)


def _within_limits(size: Size, cluster: Field, machine_type: Field) -> Size:
    """Auto-provisioning's limits count every node of the cluster, so no one pool grows past them."""
    scaling, kind = block(cluster["cluster_autoscaling"]), find(str(machine_type.value), GCP)
    for limit in members(scaling["resource_limits"]) if kind and flag(scaling["enabled"]) else ():
        each = (
            {"cpu": kind.vcpu, "memory": kind.memory_mib // 1024}.get(str(limit["resource_type"].value)) if kind else 0
        )
        most = number(limit["maximum"]).integer()
        if each and most and size.maximum is not None and size.minimum <= most // each < size.maximum:
            size = replace(size, maximum=most // each, ref=limit["maximum"].ref)
    return size


def _pod_limit(pool: Field, cluster: Field) -> Field:
    inherited = given(cluster["default_max_pods_per_node"]) if cluster else UNRESOLVED
    return given(pool["max_pods_per_node"]) or inherited


def _cluster_zones(cluster: Field) -> Zones:
    """A zonal cluster's `node_locations` are in addition to its own zone."""
    location, more = cluster["location"], given(cluster["node_locations"])
    if not isinstance(location.value, str):
        return Zones()
    if is_zone(location.value):
        return listed_zones(Field([location.value, *one_or_many(more)], *(more or location).ref))
    return listed_zones(more) if more else Zones(UNSTATED, REGIONAL_ZONES)


def _size(pool: Field, zones: int | None) -> tuple[Size, Field]:
    """With the field that sets the maximum."""
    scaling = block(pool["autoscaling"])
    if total := given(scaling["total_max_node_count"]):
        return read_size(scaling["total_min_node_count"], total), total
    if scaling:
        maximum = scaling["max_node_count"]
        return read_size(scaling["min_node_count"], maximum, times=zones), maximum
    count = first(pool["node_count"], pool["initial_node_count"])
    if count.value == KNOWN_AFTER_APPLY and given(pool["initial_node_count"]):
        count = pool["initial_node_count"]
    return read_size(UNSTATED, UNSTATED, count, times=zones), count
