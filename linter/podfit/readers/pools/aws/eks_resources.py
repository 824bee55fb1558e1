"""EKS node groups as ACK and Crossplane declare them."""

from collections.abc import Sequence

from podfit.model.pools import Pool
from podfit.readers.fields import read_meta
from podfit.readers.platforms.eks import ami_arch, ami_os, eks_pool
from podfit.readers.platforms.group import UNRESOLVED, Group, block, equals, first, or_default, read_size, spot_if
from podfit.readers.platforms.kubelet import Kubelet
from podfit.readers.platforms.taints import API_EFFECTS, read_taints
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.readers.pools.resources import cloud_name, settings_of
from podfit.sources.documents import Document


def read(documents: Sequence[Document]) -> Found:
    found = Found(platforms=["eks"])
    for document in documents:
        spec, file = settings_of(document), document.ref.origin.file
        if document.kind == "FargateProfile":
            found.gaps.append(f"{file} has a Fargate profile, whose nodes no pool describes")
        elif document.kind == "Cluster":
            found.claim("EKS cluster", cloud_name(document, spec["name"]), document)
            if block(spec["computeConfig"])["enabled"].boolean() is not False:
                found.gaps.append(f"{file} turns on Auto Mode (list its built-in pools under `pools:`)")
        else:
            found.claim("EKS cluster", spec["clusterName"].text(), document)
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
        capacity_types=spot_if(equals(spec["capacityType"], "spot")),
        capacity_ref=spec["capacityType"].ref,
        os=os,
        arch=ami_arch(spec["amiType"]),
        disk_gib=UNRESOLVED if template else or_default(spec["diskSize"], 50 if os == "windows" else 20),
        kubelet=Kubelet(pods_known=not template),
    )
    return eks_pool(group)
