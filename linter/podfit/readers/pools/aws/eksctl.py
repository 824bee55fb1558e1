"""eksctl's ClusterConfig."""

import re
from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import ARCH, KARPENTER_CAPACITY_TYPE, ON_DEMAND, RESERVED
from podfit.model.labels.selectors import Requirement
from podfit.model.labels.taints import Taint
from podfit.model.meta import Meta
from podfit.model.pools import TEMPLATE_TAG, Fact, Pool, Size
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, equals, first, one_or_many, or_default
from podfit.readers.platforms.eks import ami_os, eks_pool
from podfit.readers.platforms.group import Group, LabelEntries, mixed_capacity, part_meta, read_size, spot_if
from podfit.readers.platforms.kubelet import read_kubelet
from podfit.readers.platforms.tables import AWS, find
from podfit.readers.platforms.taints import read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.platforms.user_data import as_written, read_bottlerocket, read_user_data
from podfit.readers.pools.aws.gaps import fargate_gap, hybrid_nodes_gap
from podfit.readers.pools.found import ClusterClaim, Found
from podfit.sources.documents import Document

_BUILT_IN_ARCHITECTURES = {"general-purpose": ("amd64",), "system": ("amd64", "arm64")}
_OWN_FLAGS = re.compile(r"--(?:node-labels|register-with-taints)=\$\{?NODE_(?:LABELS|TAINTS)\b\}?(?![,}])")
"""They pass on the group's own labels and taints, from variables that eksctl sets."""
_GROUP_FIELDS = known_fields(
    "additionalVolumes amiFamily ami asgMetricsCollection asgSuspendProcesses availabilityZones bottlerocket "
    "capacityReservation classicLoadBalancerNames clusterDNS containerRuntime cpuCredits desiredCapacity "
    "disableASGTagPropagation disableIMDSv1 disablePodIMDS ebsOptimized efaEnabled enableDetailedMonitoring "
    "enclaveEnabled iam instanceMarketOptions instanceName instancePrefix instanceSelector instanceType "
    "instanceTypes instancesDistribution kubeletExtraConfig labels localZones maxInstanceLifetime maxPodsPerNode "
    "maxSize minSize name nodeRepairConfig outpostARN overrideBootstrapCommand placement preBootstrapCommands "
    "privateNetworking propagateASGTags releaseVersion scalingConfig securityGroups spot ssh subnets tags taints "
    "targetGroupARNs updateConfig volumeEncrypted volumeIOPS volumeKmsKeyID volumeName volumeSize volumeThroughput "
    "volumeType",
    launchTemplate=Fact.STORAGE | Fact.GPUS | Fact.LABELS,
)


def read(documents: Sequence[Document]) -> Found:
    found = Found(platforms=["eks"])
    for document in documents:
        root, file = Field.of(document), document.ref.origin.file
        pools = [
            _read_group(document, entry, managed)
            for key, managed in (("nodeGroups", False), ("managedNodeGroups", True))
            for entry in found.each(root[key], f"the {key}")
        ]
        auto_mode = root["autoModeConfig"]
        if auto_mode["enabled"].boolean() is not False:
            names = or_default(auto_mode["nodePools"], list(_BUILT_IN_ARCHITECTURES))
            pools += (_built_in(document, name) for name in names if name.text() in _BUILT_IN_ARCHITECTURES)
            if any(name.unknown for name in names):
                reason = f"the Auto Mode pools in {file} do not resolve (list them under `pools:`)"
                found.gap(reason, "auto-mode", ref=names.ref)
            if not names.value:
                found.karpenter_installs.append(file)
        if root["remoteNetworkConfig"].value:
            found.gaps.append(hybrid_nodes_gap(root["remoteNetworkConfig"]))
        for profile in root["fargateProfiles"]:
            reason = f"{file} has Fargate profiles, whose nodes no pool describes"
            found.gaps.append(fargate_gap(reason, profile, profile["selectors"]))
        if root["karpenter"]:
            found.karpenter_installs.append(file)
        found.pools += pools
        name = " in ".join(filter(None, (str(root.at("metadata", key).text()) for key in ("name", "region"))))
        found.defines_cluster = True
        found.clusters.append(ClusterClaim("eksctl cluster", name, file, frozenset(pool.name for pool in pools)))
    return found


def _read_group(document: Document, entry: Field, managed: bool) -> Pool:
    root, name = Field.of(document), entry["name"]
    mixed, template = entry["instancesDistribution"], entry["launchTemplate"]
    types = first(mixed["instanceTypes"], entry["instanceTypes"], entry["instanceType"])
    if types.value == "mixed" or (not types and (template or entry["instanceSelector"].value)):
        types = UNRESOLVED
    kubelet = read_kubelet(entry["kubeletExtraConfig"], entry["maxPodsPerNode"])
    if not kubelet.max_pods and template:
        kubelet = replace(kubelet, pods_known=False)
    group = Group(
        part_meta(document, "ManagedNodeGroup" if managed else "NodeGroup", name.text(), entry),
        name.ref,
        name.text() or UNRESOLVED.text(),
        labels=tuple(entry["labels"].items()),
        taints=read_taints(entry["taints"]),
        size=_size(entry, managed),
        types=or_default(types, "m5.large"),
        zones=first(entry["localZones"], entry["availabilityZones"]) or _cluster_zones(root, entry),
        region=root.at("metadata", "region"),
        capacity_types=_capacity_types(entry, managed),
        capacity_ref=entry["spot"].ref if entry["spot"] else name.ref,
        os=ami_os(entry["amiFamily"]),
        arch=_image_arch(entry, types),
        image_ref=types.ref,
        disk_gib=UNRESOLVED if template else or_default(entry["volumeSize"], 80),
        kubelet=kubelet,
        version=root.at("metadata", "version"),
        unread=unread_fields(entry, _GROUP_FIELDS),
    )
    commands = map(as_written, (*entry["preBootstrapCommands"], entry["overrideBootstrapCommand"]))
    scripts = (Field(_OWN_FLAGS.sub("", command.value), *command.ref) for command in commands)
    group = read_user_data(scripts, managed=managed).applied_to(group)
    group = read_bottlerocket(entry.at("bottlerocket", "settings")).applied_to(group)
    added = {
        "alpha.eksctl.io/cluster-name": root.at("metadata", "name").text() or UNRESOLVED.text(),
        "alpha.eksctl.io/nodegroup-name": group.label_name,
    }
    # Only the older shell bootstrap of self-managed groups sets these two.
    unknown_keys: tuple[str, ...] = () if managed else ("node-lifecycle", "alpha.eksctl.io/instance-id")
    tags = (*root.at("metadata", "tags").items(), *entry["tags"].items())
    if entry["propagateASGTags"].boolean() is not False:
        tags += _as_template_tags((*entry["labels"].items(), *((key, name) for key in added)))
    return eks_pool(group, managed=managed, added=added, unknown_keys=unknown_keys, tags=tags)


def _as_template_tags(labels: LabelEntries) -> LabelEntries:
    return tuple((f"{TEMPLATE_TAG}label/{key}" if isinstance(key, str) else key, value) for key, value in labels)


def _capacity_types(entry: Field, managed: bool) -> frozenset[str]:
    capacity_block = equals(entry.at("instanceMarketOptions", "marketType"), "capacity-block")
    if capacity_block is not False:
        return frozenset((RESERVED,) if capacity_block else ())
    if managed:
        return spot_if(entry["spot"].boolean())
    mixed = entry["instancesDistribution"]
    return mixed_capacity(mixed["onDemandPercentageAboveBaseCapacity"], mixed["onDemandBaseCapacity"])


def _image_arch(entry: Field, types: Field) -> str | None:
    """eksctl picks one image for the whole group: for its first type with a GPU, or else its first."""
    kinds = [find(str(name), AWS) for name in one_or_many(types)]
    if kinds and all(kinds):
        return max(filter(None, kinds), key=lambda kind: kind.gpu_count > 0).arch
    selected = str(entry.at("instanceSelector", "cpuArchitecture").text())
    return {"x86_64": "amd64", "amd64": "amd64", "arm64": "arm64"}.get(selected)


def _size(entry: Field, managed: bool) -> Size:
    scaling = entry if any(entry[key] for key in ("minSize", "maxSize", "desiredCapacity")) else entry["scalingConfig"]
    low, high, desired = scaling["minSize"], scaling["maxSize"], scaling["desiredCapacity"]
    low = or_default(first(low, desired), 2 if high.integer() is None else min(2, high.integer() or 0))
    derived = first(desired, low)
    if not high and managed and derived.integer() == 0:
        derived = Field(1, *derived.ref)
    return read_size(low, high or derived, desired)


def _cluster_zones(root: Field, entry: Field) -> Field:
    if entry["subnets"] or entry["outpostARN"]:
        return UNSTATED
    subnets = root.at("vpc", "subnets", "private" if entry["privateNetworking"].boolean() else "public")
    if root["availabilityZones"] or not subnets:
        return root["availabilityZones"]
    # A subnet is keyed by its zone, or by a name of the user's with the zone inside.
    region = str(root.at("metadata", "region").text())
    zones = [
        subnet["az"].text() or (key if region and str(key).startswith(region) else UNRESOLVED.value)
        for key, subnet in subnets.items()
    ]
    return Field(zones, *subnets.ref)


def _built_in(document: Document, name: Field) -> Pool:
    return auto_mode_pool(part_meta(document, "NodePool", name.text(), name))


def auto_mode_pool(meta: Meta) -> Pool:
    """One of the two pools that EKS Auto Mode defines by itself, as `meta.name` says."""
    from podfit.readers.platforms.providers import AUTO_MODE
    from podfit.readers.pools.karpenter.node_classes import read_node_class
    from podfit.readers.pools.karpenter.node_pools import karpenter_pool

    requirements = [
        Requirement(ARCH, "In", _BUILT_IN_ARCHITECTURES[meta.name], meta.ref),
        Requirement(KARPENTER_CAPACITY_TYPE, "In", (ON_DEMAND,), meta.ref),
        Requirement("eks.amazonaws.com/instance-category", "In", ("c", "m", "r"), meta.ref),
        Requirement("eks.amazonaws.com/instance-generation", "Gt", ("4",), meta.ref),
    ]
    pool = karpenter_pool(meta, meta.ref, meta.name, requirements, read_node_class(AUTO_MODE, "default", UNSTATED))
    taints = (Taint("CriticalAddonsOnly", ref=meta.ref, added_by=AUTO_MODE.name),) if meta.name == "system" else ()
    return replace(pool, taints=taints)
