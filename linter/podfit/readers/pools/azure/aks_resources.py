"""AKS node pools as Azure Service Operator and Crossplane declare them."""

from collections.abc import Sequence

from podfit.model.labels.taints import Taint
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.verdict import Text
from podfit.readers.fields import UNSTATED, Field, block, equals, first, read_meta
from podfit.readers.platforms.aks import aks_pool
from podfit.readers.platforms.group import Group, part_meta, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found, Siblings
from podfit.readers.pools.resources import cloud_name, settings_of
from podfit.sources.documents import Document

_CLUSTERS = ("ManagedCluster", "KubernetesCluster")
_FIELDS = known_fields(
    "autoScalingEnabled availabilityZones azureName capacityReservationGroupId capacityReservationGroupReference "
    "count creationData enableAutoScaling enableEncryptionAtHost enableFIPS enableHostEncryption enableNodePublicIP "
    "enableNodePublicIp enableUltraSSD evictionPolicy fipsEnabled gpuDriver gpuInstance gpuInstanceProfile "
    "gpuProfile hostEncryptionEnabled hostGroupId hostGroupReference kubeletConfig kubeletDiskType "
    "kubernetesClusterId kubernetesClusterIdRef kubernetesClusterIdSelector linuxOSConfig linuxOsConfig maxCount "
    "maxPods minCount mode name networkProfile nodeCount nodeLabels nodeNetworkProfile nodePublicIPPrefixReference "
    "nodePublicIpEnabled nodePublicIpPrefixId nodeTaints onlyCriticalAddonsEnabled operatorSpec orchestratorVersion "
    "osDiskSizeGB osDiskSizeGb osDiskType osSKU osSku osType owner podSubnetId podSubnetIdRef podSubnetIdSelector "
    "podSubnetReference powerState priority proximityPlacementGroupId proximityPlacementGroupReference "
    "scaleDownMode scaleSetEvictionPolicy scaleSetPriority securityProfile snapshotId spotMaxPrice tags "
    "temporaryNameForRotation type ultraSsdEnabled upgradeSettings vmSize vnetSubnetId vnetSubnetIdRef "
    "vnetSubnetIdSelector vnetSubnetReference windowsProfile workloadRuntime zones",
)


def read(documents: Sequence[Document]) -> Found:
    found, siblings = Found(platforms=["aks"]), Siblings(documents)
    separate: set[tuple[Document | None, Text]] = set()
    for document in documents:
        if document.kind not in _CLUSTERS:
            spec = settings_of(document)
            owner = first(spec.at("owner", "name"), spec.at("kubernetesClusterIdRef", "name")).text()
            found.join("AKS cluster", owner, document)
            cluster = siblings.find(_CLUSTERS[0], owner, document) or siblings.find(_CLUSTERS[1], owner, document)
            name, meta = cloud_name(document, spec["azureName"]), read_meta(document)
            separate.add((cluster, name))
            pool = _pool(meta, name, spec, settings_of(cluster) if cluster else UNSTATED, spec["mode"])
            keep(found, pool, "AKS", kubelet_keys=True)
    for document in documents:
        if document.kind in _CLUSTERS:
            spec = settings_of(document)
            found.claim("AKS cluster", Field.of(document).at("metadata", "name").text(), document)
            if equals(block(spec["nodeProvisioningProfile"])["mode"], "auto"):
                found.karpenter_installs.append(document.ref.origin.file)
            modes = [(entry, entry["mode"]) for entry in found.each(spec["agentPoolProfiles"], "the agent pools")]
            if default := block(spec["defaultNodePool"]):
                modes.append((default, Field("System", *default.ref)))
            for entry, mode in modes:
                name = entry["name"].text()
                if (document, name) not in separate:
                    pool = _pool(part_meta(document, "AgentPool", name, entry), name, entry, spec, mode)
                    keep(found, pool, "AKS", kubelet_keys=True)
    return found


def _pool(meta: Meta, name: Text, spec: Field, cluster: Field, mode: Field) -> Pool:
    scales = first(spec["enableAutoScaling"], spec["autoScalingEnabled"]).boolean() is not False
    bounds = (spec["minCount"], spec["maxCount"]) if scales else (UNSTATED, UNSTATED)
    priority, only_critical = first(spec["scaleSetPriority"], spec["priority"]), spec["onlyCriticalAddonsEnabled"]
    taints = read_taints(spec["nodeTaints"])
    if only_critical.boolean():
        taints += (Taint("CriticalAddonsOnly", "true", ref=only_critical.ref),)
    group = Group(
        meta,
        spec["name"].ref if spec["name"] else meta.name_ref,
        name,
        labels=tuple(spec["nodeLabels"].items()),
        taints=taints,
        size=read_size(*bounds, first(spec["count"], spec["nodeCount"]), default=1),
        types=spec["vmSize"],
        zones=first(spec["availabilityZones"], spec["zones"]),
        region=cluster["location"],
        capacity_types=spot_if(equals(priority, "spot")),
        capacity_ref=priority.ref,
        disk_gib=first(spec["osDiskSizeGB"], spec["osDiskSizeGb"]),
        kubelet=pod_limit(spec["maxPods"]),
        version=first(spec["orchestratorVersion"], cluster["kubernetesVersion"]),
        gpus_shared=bool(spec["gpuInstanceProfile"] or spec["gpuInstance"]),
        unread=unread_fields(spec, _FIELDS),
    )
    network = block(cluster["networkProfile"])
    return aks_pool(
        group,
        mode=mode,
        os_type=spec["osType"],
        kubelet_disk_type=spec["kubeletDiskType"],
        network_plugin=network["networkPlugin"],
        network_plugin_mode=network["networkPluginMode"],
        pod_subnet=first(*(value for key, value in spec.items() if str(key).startswith("podSubnet")), UNSTATED),
    )
