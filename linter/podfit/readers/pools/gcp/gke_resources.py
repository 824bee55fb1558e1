"""GKE node pools as Config Connector and Crossplane declare them."""

from collections.abc import Sequence

from podfit.model.meta import Meta
from podfit.model.pools import Pool, Size
from podfit.model.verdict import Text
from podfit.readers.fields import UNSTATED, Field, block, equals, first, one_or_many, or_default, read_meta
from podfit.readers.platforms.gke import gke_pool, is_zone, region_of
from podfit.readers.platforms.group import Group, part_meta, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import API_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found, Siblings
from podfit.readers.pools.resources import cloud_name, settings_of
from podfit.sources.documents import Document

_REMOVES_DEFAULT_POOL = "cnrm.cloud.google.com/remove-default-node-pool"
_POOL_FIELDS = known_fields(
    "autoscaling cluster clusterRef clusterSelector initialNodeCount location management maxPodsPerNode namePrefix "
    "networkConfig nodeConfig nodeCount nodeLocations placementPolicy project queuedProvisioning resourceID "
    "upgradeSettings version",
)
_NODE_FIELDS = known_fields(
    "advancedMachineFeatures bootDiskKMSCryptoKeyRef bootDiskKmsKey confidentialNodes containerdConfig diskSizeGb "
    "diskType enableConfidentialStorage ephemeralStorageConfig ephemeralStorageLocalSsdConfig fastSocket gcfsConfig "
    "guestAccelerator gvnic hostMaintenancePolicy imageType kubeletConfig labels linuxNodeConfig "
    "localNvmeSsdBlockConfig localSsdCount loggingVariant machineType metadata minCpuPlatform oauthScopes "
    "preemptible reservationAffinity resourceLabels resourceManagerTags sandboxConfig secondaryBootDisks "
    "serviceAccount serviceAccountRef serviceAccountSelector shieldedInstanceConfig spot tags taint "
    "workloadMetadataConfig",
)


def read(documents: Sequence[Document]) -> Found:
    found, siblings = Found(platforms=["gke"]), Siblings(documents)
    for document in documents:
        meta, spec = read_meta(document), settings_of(document)
        if document.kind.endswith("Cluster"):
            _read_cluster(document, found)
            continue
        name = spec.at("clusterRef", "name").text()
        found.join("GKE cluster", name, document)
        cluster = siblings.find("ContainerCluster", name, document) or siblings.find("Cluster", name, document)
        pool = _pool(
            meta, cloud_name(document, spec["resourceID"]), spec, settings_of(cluster) if cluster else UNSTATED
        )
        keep(found, pool, "GKE", kubelet_keys=True)
    return found


def _read_cluster(document: Document, found: Found) -> None:
    metadata, spec, file = Field.of(document)["metadata"], settings_of(document), document.ref.origin.file
    found.claim("GKE cluster", metadata["name"].text(), document)
    if spec["enableAutopilot"].boolean() is not False:
        reason = f"{file} defines an Autopilot cluster, which makes nodes as pods need them"
        found.gap(reason, "autopilot", ref=spec["enableAutopilot"].ref)
        return
    if block(spec["clusterAutoscaling"])["enabled"].boolean() is not False:
        reason = f"{file} turns on node auto-provisioning, which makes pools as pods need them"
        found.gap(reason, "auto-provisioning", ref=spec["clusterAutoscaling"].ref)
    if not (spec["removeDefaultNodePool"].value or equals(metadata.at("annotations", _REMOVES_DEFAULT_POOL), "true")):
        meta = part_meta(document, "NodePool", "default-pool", spec)
        keep(found, _pool(meta, meta.name, spec, spec), "GKE", kubelet_keys=True)


def _pool(meta: Meta, name: Text, spec: Field, cluster: Field) -> Pool:
    config = block(spec["nodeConfig"])
    gpu = block(config["guestAccelerator"])
    location = first(spec["location"], cluster["location"])
    zones = _zones(spec, cluster, location)
    names = one_or_many(zones)
    if zones:
        times = len(names) if all(isinstance(zone, str) for zone in names) else None
    else:
        # A regional cluster has three zones unless it says otherwise.
        times = 3 if cluster and not location.unknown else None
    group = Group(
        meta,
        meta.name_ref if spec is not cluster else spec.ref,
        name,
        labels=tuple(config["labels"].items()),
        taints=read_taints(config["taint"], API_EFFECTS),
        size=_size(spec, times or None),
        types=config["machineType"],
        zones=zones,
        region=region_of(location),
        capacity_types=spot_if(config["spot"].boolean()),
        capacity_ref=first(config["spot"], config["preemptible"]).ref,
        disk_gib=or_default(config["diskSizeGb"], 100),
        kubelet=pod_limit(first(spec["maxPodsPerNode"], cluster["defaultMaxPodsPerNode"])),
        version=first(spec["version"], cluster["minMasterVersion"]),
        gpus_shared=bool(gpu["gpuSharingConfig"] or gpu["gpuPartitionSize"]),
        unread=unread_fields(config, _NODE_FIELDS) + (() if spec is cluster else unread_fields(spec, _POOL_FIELDS)),
    )
    local_ssds = block(first(config["ephemeralStorageLocalSsdConfig"], config["ephemeralStorageConfig"]))
    return gke_pool(
        group,
        preemptible=config["preemptible"].boolean(),
        gpu_type=gpu["type"],
        gpu_count=gpu["count"],
        image_type=config["imageType"],
        sandbox_type=block(config["sandboxConfig"])["sandboxType"],
        local_ssd_count=local_ssds["localSsdCount"],
        threads_per_core=block(config["advancedMachineFeatures"])["threadsPerCore"],
    )


def _zones(spec: Field, cluster: Field, location: Field) -> Field:
    if spec is not cluster and spec["nodeLocations"].value:
        return spec["nodeLocations"]
    more = cluster["nodeLocations"]
    if is_zone(str(location.text())):
        # A zonal cluster's `nodeLocations` are in addition to its own zone.
        return Field([location.text(), *more.texts()], *location.ref)
    return more if more.value else UNSTATED


def _size(spec: Field, zones: int | None) -> Size:
    scaling = block(spec["autoscaling"])
    if scaling["totalMaxNodeCount"].value:
        return read_size(scaling["totalMinNodeCount"], scaling["totalMaxNodeCount"])
    count = first(spec["nodeCount"], spec["initialNodeCount"])
    return read_size(scaling["minNodeCount"], scaling["maxNodeCount"], count, times=zones)
