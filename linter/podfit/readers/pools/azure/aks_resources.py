"""AKS node pools as Azure Service Operator and Crossplane declare them."""

from collections.abc import Sequence

from podfit.model.labels.taints import Taint
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.verdict import Text
from podfit.readers.fields import Field, read_meta
from podfit.readers.platforms.aks import aks_pool
from podfit.readers.platforms.group import UNSTATED, Group, block, equals, first, part_meta, read_size, spot_if
from podfit.readers.platforms.kubelet import pod_limit
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found, Siblings
from podfit.readers.pools.resources import cloud_name, settings_of
from podfit.sources.documents import Document

_CLUSTERS = ("ManagedCluster", "KubernetesCluster")


def read(documents: Sequence[Document]) -> Found:
    found, siblings = Found(platforms=["aks"]), Siblings(documents)
    separate: set[tuple[Document | None, Text]] = set()
    for document in documents:
        if document.kind not in _CLUSTERS:
            spec = settings_of(document)
            owner = first(spec.at("owner", "name"), spec.at("kubernetesClusterIdRef", "name")).text()
            found.claim("AKS cluster", owner, document)
            cluster = siblings.find(_CLUSTERS[0], owner, document) or siblings.find(_CLUSTERS[1], owner, document)
            name, meta = cloud_name(document, spec["azureName"]), read_meta(document)
            separate.add((cluster, name))
            pool = _pool(meta, name, spec, settings_of(cluster)["location"] if cluster else UNSTATED, spec["mode"])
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
                    pool = _pool(part_meta(document, "AgentPool", name, entry), name, entry, spec["location"], mode)
                    keep(found, pool, "AKS", kubelet_keys=True)
    return found


def _pool(meta: Meta, name: Text, spec: Field, location: Field, mode: Field) -> Pool:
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
        region=location,
        capacity_types=spot_if(equals(priority, "spot")),
        capacity_ref=priority.ref,
        disk_gib=first(spec["osDiskSizeGB"], spec["osDiskSizeGb"]),
        kubelet=pod_limit(spec["maxPods"]),
    )
    return aks_pool(group, mode=mode, os_type=spec["osType"])
