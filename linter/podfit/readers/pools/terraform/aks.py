"""The Azure provider's AKS resources."""

from podfit.model.labels.taints import Taint
from podfit.model.pools import Size
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.aks import aks_pool
from podfit.readers.platforms.group import UNSTATED, Group, block, equals, first, read_size, scalar, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels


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
        disk_gib=given(pool["os_disk_size_gb"]),
        kubelet=pod_limit(given(pool["max_pods"])),
    )
    os_type = Field("Windows", *pool.ref) if str(pool["os_sku"].text()).startswith("Windows") else pool["os_type"]
    decisive = (pool[key] for key in ("node_labels", "node_taints", "vm_size", "priority"))
    reading.add(aks_pool(group, mode=mode, os_type=os_type), *decisive, critical, maximum)


def _size(pool: Field) -> tuple[Size, Field]:
    switch = first(pool["auto_scaling_enabled"], pool["enable_auto_scaling"])
    scales = flag(switch)
    if scales is None:
        return Size(known=False), switch
    if scales:
        return read_size(pool["min_count"], pool["max_count"], pool["node_count"]), pool["max_count"]
    return read_size(UNSTATED, UNSTATED, pool["node_count"]), pool["node_count"]
