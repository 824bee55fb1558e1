"""EKS node groups as ACK and Crossplane declare them."""

from collections.abc import Sequence

from podfit.model.pools import Fact, Pool
from podfit.readers.fields import UNRESOLVED, block, first, or_default, read_meta
from podfit.readers.platforms.eks import ami_arch, ami_os, capacity_types, eks_pool
from podfit.readers.platforms.group import Group, read_size
from podfit.readers.platforms.kubelet import Kubelet
from podfit.readers.platforms.taints import API_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.aws.gaps import fargate_gap, hybrid_nodes_gap
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.readers.pools.resources import cloud_name, settings_of
from podfit.sources.documents import Document

_FIELDS = known_fields(
    "amiType capacityType clientRequestToken clusterName clusterNameRef clusterNameSelector clusterRef diskSize "
    "forceUpdateVersion instanceTypes labels name nodeRepairConfig nodeRole nodeRoleArn nodeRoleArnRef "
    "nodeRoleArnSelector nodeRoleRef nodeRoleSelector region releaseVersion remoteAccess scalingConfig subnetIdRefs "
    "subnetIdSelector subnetIds subnetRefs subnetSelector subnets tags taint taints updateConfig version versionRef "
    "versionSelector",
    launchTemplate=Fact.LABELS | Fact.GPUS,
)


def read(documents: Sequence[Document]) -> Found:
    found = Found(platforms=["eks"])
    for document in documents:
        spec, file = settings_of(document), document.ref.origin.file
        if document.kind == "FargateProfile":
            reason = f"{file} has a Fargate profile, whose nodes no pool describes"
            found.gaps.append(fargate_gap(reason, spec, first(spec["selectors"], spec["selector"])))
        elif document.kind == "Cluster":
            found.claim("EKS cluster", cloud_name(document, spec["name"]), document)
            if block(spec["computeConfig"])["enabled"].boolean() is not False:
                reason = f"{file} turns on Auto Mode (list its built-in pools under `pools:`)"
                found.gap(reason, "auto-mode", ref=spec["computeConfig"].ref)
                if not block(spec["computeConfig"])["nodePools"].value:
                    found.karpenter_installs.append(file)
            if spec["remoteNetworkConfig"].value:
                found.gaps.append(hybrid_nodes_gap(spec["remoteNetworkConfig"]))
        else:
            found.join("EKS cluster", spec["clusterName"].text(), document)
            keep(found, _read_group(document), "EKS", kubelet_keys=True)
    return found


def _read_group(document: Document) -> Pool:
    meta, spec = read_meta(document), settings_of(document)
    scaling, template = block(spec["scalingConfig"]), block(spec["launchTemplate"])
    os = ami_os(spec["amiType"])
    group = Group(
        meta,
        meta.name_ref,
        cloud_name(document, spec["name"]),
        labels=tuple(spec["labels"].items()),
        taints=read_taints(first(spec["taints"], spec["taint"]), API_EFFECTS),
        size=read_size(scaling["minSize"], scaling["maxSize"], scaling["desiredSize"]),
        types=spec["instanceTypes"] or (UNRESOLVED if template else or_default(spec["instanceTypes"], "t3.medium")),
        region=spec["region"],
        capacity_types=capacity_types(spec["capacityType"]),
        capacity_ref=spec["capacityType"].ref,
        os=os,
        arch=ami_arch(spec["amiType"]),
        disk_gib=UNRESOLVED if template else or_default(spec["diskSize"], 50 if os == "windows" else 20),
        kubelet=Kubelet(pods_known=not template),
        image_ref=spec["amiType"].ref,
        version=spec["version"],
        unread=unread_fields(spec, _FIELDS),
    )
    return eks_pool(group)
