"""terraform-google-modules/kubernetes-engine, and its private and beta variants."""

from collections.abc import Iterator

from podfit.model.pools import Fact, Size
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNSTATED, Field, first, or_default, scalar
from podfit.readers.platforms.gke import gke_pool, region_of
from podfit.readers.platforms.group import Group, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.unread import known_fields
from podfit.readers.pools.terraform import gke
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, number, taints, unread

_POOL = known_fields(
    f"""name version machine_type node_locations autoscaling min_count max_count total_min_count total_max_count
    node_count initial_node_count location_policy spot preemptible disk_size_gb disk_type max_pods_per_node image_type
    accelerator_count accelerator_type gpu_sharing_strategy max_shared_clients_per_gpu gpu_partition_size
    gpu_driver_version sandbox_enabled threads_per_core local_ssd_ephemeral_count local_ssd_ephemeral_storage_count
    local_ssd_count local_nvme_ssd_count ephemeral_storage_local_ssd_data_cache_count secondary_boot_disk
    secondary_boot_disk_mode storage_pools provisioned_iops provisioned_throughput auto_repair auto_upgrade strategy
    max_surge max_unavailable batch_node_count batch_percentage batch_soak_duration node_pool_soak_duration
    enable_gcfs enable_gvnic enable_fast_socket enable_secure_boot enable_confidential_nodes enable_confidential_storage
    enable_nested_virtualization enable_private_nodes node_metadata pod_range placement_policy policy_name tpu_topology
    consume_reservation_type reservation_affinity_key reservation_affinity_values max_run_duration flex_start
    total_egress_bandwidth_tier respect_pdb_during_node_pool_deletion {gke.KUBELET_SETTINGS}""",
    min_cpu_platform=Fact.PLATFORM_LABELS,
    node_affinity=Fact.PLATFORM_LABELS,
    queued_provisioning=Fact.TAINTS,
)
_CLUSTER = known_fields(
    """node_pools windows_node_pools node_pools_labels node_pools_taints node_pools_tags node_pools_metadata
    node_pools_oauth_scopes node_pools_resource_labels node_pools_resource_manager_tags node_pools_cgroup_mode
    node_pools_linux_node_configs_sysctls node_pools_transparent_hugepage_enabled node_pools_transparent_hugepage_defrag
    node_pools_hugepage_size_2m node_pools_hugepage_size_1g initial_node_count remove_default_node_pool node_version
    default_max_pods_per_node node_metadata enable_private_nodes enable_shielded_nodes enable_confidential_nodes
    enable_default_node_pools_metadata enable_intranode_visibility insecure_kubelet_readonly_port_enabled"""
)


def read_cluster(reading: Reading) -> None:
    values = reading.values
    reading.gap_if(flag(values["cluster_autoscaling"]["enabled"]), gke.AUTO_PROVISIONING, "auto-provisioning")
    if given(values["windows_node_pools"]):
        reading.gap("has Windows pools, which podfit does not read", "unread-format")
    if given(values["initial_node_count"]) and flag(values["remove_default_node_pool"]) is not True:
        reading.gap("keeps GKE's default pool, which podfit does not read", "unread-format")
    pools = or_default(values["node_pools"], [{"name": "default-node-pool"}])
    for pool in reading.found.each(pools, "the node pools"):
        _read_pool(reading, pool)


def _read_pool(reading: Reading, pool: Field) -> None:
    values, name = reading.values, pool["name"]
    meta = reading.meta(gke.KIND, name, pool)
    stated_labels = _for_pool(values["node_pools_labels"], name)
    stated_taints = _for_pool(values["node_pools_taints"], name)
    zones = _zones(values, given(pool["node_locations"]))
    size, maximum = _size(pool, zones.number)
    renamed = "update-variant" in str(Field.of(reading.document)["source"].text())
    group = Group(
        meta,
        name.ref,
        Unknown() if renamed else scalar(name),
        labels=(*_default_labels(values, name), *(entry for each in stated_labels for entry in labels(each))),
        taints=tuple(taint for each in stated_taints for taint in taints(each)),
        size=size,
        types=given(pool["machine_type"]),
        zones=zones.names,
        region=region_of(values["region"]),
        capacity_types=spot_if(flag(pool["spot"])),
        capacity_ref=(pool["spot"] or pool["preemptible"]).ref,
        disk_gib=or_default(number(pool["disk_size_gb"]), 100),
        kubelet=pod_limit(number(pool["max_pods_per_node"]) or values["default_max_pods_per_node"]),
        version=reading.version(pool["version"]),
        gpus_shared=bool(given(pool["gpu_sharing_strategy"]) or given(pool["gpu_partition_size"])),
        unread=unread(_POOL, pool) + reading.unread_of_cluster(_CLUSTER),
    )
    gpus = given(number(pool["accelerator_count"]))
    sandboxed = flag(pool["sandbox_enabled"] or values["sandbox_enabled"])
    built = gke_pool(
        group,
        preemptible=flag(pool["preemptible"]),
        gpu_type=pool["accelerator_type"] if gpus else UNSTATED,
        gpu_count=gpus,
        image_type=pool["image_type"],
        sandbox_type=Field("gvisor" if sandboxed else Unknown() if sandboxed is None else None, *pool.ref),
        local_ssd_count=first(*(given(number(pool[f"local_ssd_ephemeral{part}_count"])) for part in ("_storage", ""))),
        threads_per_core=given(number(pool["threads_per_core"])),
    )
    reading.add(built, *stated_labels, *stated_taints, pool["machine_type"], maximum, pool["spot"], pool["preemptible"])


def _for_pool(by_pool: Field, name: Field) -> list[Field]:
    own = by_pool[name.value] if isinstance(name.value, str) else Field(by_pool.value and name.text(), *by_pool.ref)
    return [by_pool] if by_pool.unknown else [by_pool["all"], own]


def _default_labels(values: Field, name: Field) -> Iterator[tuple[Text, Field]]:
    switches = values["node_pools_labels"]["default_values"]
    for key, value in (("cluster_name", values["name"]), ("node_pool", name)):
        if flag(switches[key], True):
            yield key, value


def _zones(values: Field, own: Field) -> gke.Zones:
    if own:
        return gke.listed_zones(Field(own.value.split(","), *own.ref) if isinstance(own.value, str) else own)
    if given(values["zones"]):
        return gke.listed_zones(values["zones"])
    return gke.Zones(UNSTATED, gke.REGIONAL_ZONES if flag(values["regional"], True) else None)


def _size(pool: Field, zones: int | None) -> tuple[Size, Field]:
    scales = flag(pool["autoscaling"], True)
    if scales is None:
        return Size(known=False), pool["autoscaling"]
    if not scales:
        return read_size(UNSTATED, UNSTATED, or_default(pool["node_count"], 1), times=zones), pool["node_count"]
    if total := given(pool["total_max_count"]):
        return read_size(pool["total_min_count"], total), total
    maximum = pool["max_count"]
    return read_size(or_default(pool["min_count"], 1), or_default(maximum, 100), times=zones), maximum
