"""terraform-google-modules/kubernetes-engine, and its private and beta variants."""

from collections.abc import Iterator

from podfit.model.pools import Size
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.gke import gke_pool, region_of
from podfit.readers.platforms.group import UNSTATED, Group, or_default, read_size, scalar, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.pools.terraform.gke import AUTO_PROVISIONING, KIND, REGIONAL_ZONES, Zones, listed_zones
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, taints


def read_cluster(reading: Reading) -> None:
    values = reading.values
    reading.gap_if(flag(values["cluster_autoscaling"]["enabled"]), AUTO_PROVISIONING)
    if given(values["windows_node_pools"]):
        reading.gap("has Windows pools, which podfit does not read")
    if given(values["initial_node_count"]) and flag(values["remove_default_node_pool"]) is not True:
        reading.gap("keeps GKE's default pool, which podfit does not read")
    pools = or_default(values["node_pools"], [{"name": "default-node-pool"}])
    for pool in reading.found.each(pools, "the node pools"):
        _read_pool(reading, pool)


def _read_pool(reading: Reading, pool: Field) -> None:
    values, name = reading.values, pool["name"]
    meta = reading.meta(KIND, name, pool)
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
        disk_gib=or_default(_number(pool["disk_size_gb"]), 100),
        kubelet=pod_limit(_number(pool["max_pods_per_node"]) or values["default_max_pods_per_node"]),
    )
    gpus = given(_number(pool["accelerator_count"]))
    sandboxed = flag(pool["sandbox_enabled"] or values["sandbox_enabled"])
    built = gke_pool(
        group,
        preemptible=flag(pool["preemptible"]),
        gpu_type=pool["accelerator_type"] if gpus else UNSTATED,
        gpu_count=gpus,
        gpus_shared=bool(given(pool["gpu_sharing_strategy"]) or given(pool["gpu_partition_size"])),
        image_type=pool["image_type"],
        sandbox_type=Field("gvisor" if sandboxed else Unknown() if sandboxed is None else None, *pool.ref),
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


def _zones(values: Field, own: Field) -> Zones:
    if own:
        return listed_zones(Field(own.value.split(","), *own.ref) if isinstance(own.value, str) else own)
    if given(values["zones"]):
        return listed_zones(values["zones"])
    return Zones(UNSTATED, REGIONAL_ZONES if flag(values["regional"], True) else None)


def _size(pool: Field, zones: int | None) -> tuple[Size, Field]:
    scales = flag(pool["autoscaling"], True)
    if scales is None:
        return Size(known=False), pool["autoscaling"]
    if not scales:
        return read_size(UNSTATED, UNSTATED, or_default(pool["node_count"], 1), times=zones), pool["node_count"]
    if total := pool["total_max_count"]:
        return read_size(pool["total_min_count"], total), total
    return read_size(or_default(pool["min_count"], 1), or_default(pool["max_count"], 100), times=zones), pool[
        "max_count"
    ]


def _number(stated: Field) -> Field:
    """The pools are maps, in which numbers may have become strings."""
    text = stated.value
    return Field(int(text), *stated.ref) if isinstance(text, str) and text.isdecimal() and len(text) < 10 else stated
