"""Cluster API's managed machine pools, which are EKS, AKS and GKE pools."""

from collections.abc import Callable
from dataclasses import replace

from podfit.model.pools import Fact, Pool, Size
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field, equals, first, or_default
from podfit.readers.platforms.aks import aks_pool
from podfit.readers.platforms.eks import ami_arch, ami_os, capacity_types, eks_pool
from podfit.readers.platforms.gke import gke_pool
from podfit.readers.platforms.group import UNKNOWN_SIZE, Group, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import KEBAB_EFFECTS, KUBERNETES_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields

_EKS_FIELDS = known_fields(
    "additionalTags amiType amiVersion availabilityZoneSubnetType availabilityZones capacityType diskSize "
    "eksNodegroupName instanceType labels lifecycleHooks nodeRepairConfig providerIDList remoteAccess "
    "roleAdditionalPolicies roleName rolePath rolePermissionsBoundary scaling subnetIDs taints updateConfig",
    awsLaunchTemplate=Fact.STORAGE | Fact.PODS,
)
_AKS_FIELDS = known_fields(
    "additionalTags availabilityZones enableEncryptionAtHost enableFIPS enableNodePublicIP enableUltraSSD "
    "kubeletConfig kubeletDiskType linuxOSConfig maxPods mode name nodeLabels nodePublicIPPrefixID osDiskSizeGB "
    "osDiskType osType providerIDList scaleDownMode scaleSetPriority scaling sku spotMaxPrice subnetName taints",
)
_GKE_FIELDS = known_fields(
    "additionalLabels diskSizeGB diskSizeGb diskType imageType instanceType kubernetesLabels kubernetesTaints "
    "linuxNodeConfig localSsdCount machineType management maxPodsPerNode nodeLocations nodeNetwork nodePoolName "
    "nodeSecurity providerIDList scaling",
)


def _on_eks(group: Group, spec: Field) -> Pool:
    return eks_pool(
        replace(
            group,
            name=spec["eksNodegroupName"].text() or Unknown(),
            labels=tuple(spec["labels"].items()),
            taints=read_taints(spec["taints"], KEBAB_EFFECTS),
            size=_size(group, spec["scaling"]),
            types=first(spec["instanceType"], spec.at("awsLaunchTemplate", "instanceType")),
            zones=spec["availabilityZones"] or group.zones,
            capacity_types=capacity_types(spec["capacityType"]),
            capacity_ref=spec["capacityType"].ref,
            os=ami_os(spec["amiType"]),
            arch=ami_arch(spec["amiType"]),
            disk_gib=spec["diskSize"],
            image_ref=spec["amiType"].ref,
            unread=group.unread + unread_fields(spec, _EKS_FIELDS),
        )
    )


def _on_aks(group: Group, spec: Field) -> Pool:
    group = replace(
        group,
        name=spec["name"].text() or Unknown(),
        labels=tuple(spec["nodeLabels"].items()),
        taints=read_taints(spec["taints"], KUBERNETES_EFFECTS),
        size=_size(group, spec["scaling"]),
        types=spec["sku"],
        zones=spec["availabilityZones"],
        capacity_types=spot_if(equals(spec["scaleSetPriority"], "spot")),
        capacity_ref=spec["scaleSetPriority"].ref,
        disk_gib=spec["osDiskSizeGB"],
        kubelet=pod_limit(spec["maxPods"]),
        unread=group.unread + unread_fields(spec, _AKS_FIELDS),
    )
    return aks_pool(group, mode=spec["mode"], os_type=spec["osType"], kubelet_disk_type=spec["kubeletDiskType"])


def _on_gke(group: Group, spec: Field) -> Pool:
    group = replace(
        group,
        name=spec["nodePoolName"].text() or Unknown(),
        labels=tuple(spec["kubernetesLabels"].items()),
        taints=read_taints(spec["kubernetesTaints"], KUBERNETES_EFFECTS),
        # Whether the bounds hold for each zone or for all depends on the provider's release.
        size=UNKNOWN_SIZE if spec["scaling"] else group.size,
        types=first(spec["machineType"], spec["instanceType"]),
        zones=spec["nodeLocations"],
        disk_gib=or_default(first(spec["diskSizeGb"], spec["diskSizeGB"]), 100),
        kubelet=pod_limit(spec["maxPodsPerNode"]),
        unread=group.unread + unread_fields(spec, _GKE_FIELDS),
    )
    return gke_pool(group, image_type=spec["imageType"])


def _size(group: Group, scaling: Field) -> Size:
    return read_size(scaling["minSize"], scaling["maxSize"]) if scaling else group.size


READERS: dict[str, Callable[[Group, Field], Pool]] = {
    "AWSManagedMachinePool": _on_eks,
    "AzureManagedMachinePool": _on_aks,
    "GCPManagedMachinePool": _on_gke,
}
