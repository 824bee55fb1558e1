"""The Google provider's GKE resources."""

from typing import NamedTuple

from podfit.model.pools import Size
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.gke import gke_pool, is_zone, region_of
from podfit.readers.platforms.group import (
    UNRESOLVED,
    UNSTATED,
    Group,
    block,
    first,
    one_or_many,
    or_default,
    read_size,
    scalar,
    spot_if,
)
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, taints
from podfit.sources.terraform.catalog import KNOWN_AFTER_APPLY

KIND = "google_container_node_pool"
AUTO_PROVISIONING = "node auto-provisioning, which makes pools as pods need them"
REGIONAL_ZONES = 3
"""How many zones GKE picks for a regional cluster that names none."""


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
    reading.gap_if(autopilot, "Autopilot, which makes nodes as pods need them")
    if autopilot:
        return
    reading.gap_if(flag(block(cluster["cluster_autoscaling"])["enabled"]), AUTO_PROVISIONING)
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
            reading.gap("may remove its default pool")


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
    group = Group(
        meta,
        (shown or pool).ref,
        scalar(name) or Unknown(),
        labels=labels(config["labels"]),
        taints=taints(config["taint"]),
        size=size,
        types=given(config["machine_type"]),
        zones=zones.names,
        region=region_of(cluster["location"]) or region_of(pool["location"]),
        capacity_types=spot_if(flag(spot)),
        capacity_ref=first(spot, preemptible).ref,
        disk_gib=or_default(disk, 100),
        kubelet=pod_limit(_pod_limit(pool, cluster)),
    )
    built = gke_pool(
        group,
        preemptible=flag(preemptible),
        gpu_type=given(gpu["type"]),
        gpu_count=gpu["count"],
        gpus_shared=bool(given(gpu["gpu_sharing_config"]) or given(gpu["gpu_partition_size"])),
        image_type=given(config["image_type"]),
        sandbox_type=first(given(sandbox["sandbox_type"]), given(sandbox["type"])),
        arm_taint_behavior=block(config["taint_config"])["architecture_taint_behavior"],
    )
    reading.add(built, config["labels"], config["taint"], config["machine_type"], maximum, spot, preemptible)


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
