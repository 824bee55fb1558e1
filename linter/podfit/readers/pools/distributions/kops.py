"""kOps InstanceGroups."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import REGION, SPOT, ZONE
from podfit.model.labels.values import ValueSet
from podfit.model.pools import AutoScalingGroup, Fact, Label, Pool
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, equals, first, one_or_many, or_default, read_meta
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import UNKNOWN_SIZE, Group, mixed_capacity, read_size, spot_if
from podfit.readers.platforms.kubelet import read_kubelet
from podfit.readers.platforms.tables import AWS, cloud_of, find
from podfit.readers.platforms.taints import read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found, Siblings, closest
from podfit.sources.documents import Document

_ROLE_LABELS = {
    "node": "node-role.kubernetes.io/node",
    "master": CONTROL_PLANE,
    "controlplane": CONTROL_PLANE,
    "apiserver": "node-role.kubernetes.io/api-server",
}
_SPOT_WORKER = "node-role.kubernetes.io/spot-worker"
_UNMODELLED = (
    *("kops.k8s.io/kops-controller-pki", "kubernetes.io/role", "node.kubernetes.io/exclude-from-external"),
    *(REGION, ZONE),
)
_FIELDS = known_fields(
    "additionalSecurityGroups associatePublicIP associatePublicIp autoscale autoscalePriority capacityRebalance "
    "cloudLabels compressUserData containerd cpuCredits detailedInstanceMonitoring externalLoadBalancers fileAssets "
    "gcpProvisioningModel iam image instanceInterruptionBehavior instanceMetadata instanceProtection kubelet "
    "machineType manager maxInstanceLifetime maxPrice maxSize minSize mixedInstancesPolicy nodeLabels packages role "
    "rollingUpdate rootVolume rootVolumeDeleteOnTermination rootVolumeEncryption rootVolumeEncryptionKey "
    "rootVolumeIops rootVolumeOptimization rootVolumeSize rootVolumeThroughput rootVolumeType securityGroupOverride "
    "spotDurationInMinutes subnets suspendProcesses sysctlParameters taints tenancy updatePolicy volumes warmPool "
    "zones",
    additionalUserData=Fact.STORAGE,
    guestAccelerators=Fact.GPUS,
    hooks=Fact.STORAGE,
    volumeMounts=Fact.STORAGE,
)


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    clusters = [document for document in documents if document.kind == "Cluster"]
    siblings = Siblings(clusters)
    for document in documents:
        root = Field.of(document)
        if document.kind == "Cluster":
            found.claim("kOps cluster", root.at("metadata", "name").text(), document)
        elif not equals(root.at("spec", "role"), "bastion"):
            name = root.at("metadata", "labels", "kops.k8s.io/cluster").text()
            found.join("kOps cluster", name, document)
            cluster = siblings.find("Cluster", name, document) if name else closest(clusters, document)
            keep(found, _read_group(document, Field.of(cluster)["spec"] if cluster else UNSTATED), "kOps")
    return found


def _read_group(document: Document, cluster: Field) -> Pool:
    meta, spec = read_meta(document, namespaced=False), Field.of(document)["spec"]
    role = _ROLE_LABELS.get(str(spec["role"].text("Node")).lower().replace("-", ""))
    worker, mixed = role == _ROLE_LABELS["node"], spec["mixedInstancesPolicy"]
    shared = cluster["kubelet"] if worker else first(cluster["masterKubelet"], cluster["kubelet"])
    kubelets = [kubelet for kubelet in (shared, spec["kubelet"]) if type(kubelet.value) is dict]
    types = first(mixed["instances"], UNRESOLVED if mixed["instanceRequirements"] else spec["machineType"])
    capacity = mixed_capacity(mixed["onDemandAboveBase"], mixed["onDemandBase"])
    if not mixed["onDemandAboveBase"]:
        capacity = spot_if(bool(spec["maxPrice"]) or equals(spec["gcpProvisioningModel"], "spot"))
    count = 2 if worker else 1
    group = Group(
        meta,
        meta.name_ref,
        labels=tuple(entry for part in (*kubelets, spec) for entry in part["nodeLabels"].items()),
        taints=tuple(dict.fromkeys(taint for part in (*kubelets, spec) for taint in read_taints(part["taints"]))),
        size=UNKNOWN_SIZE
        if equals(spec["manager"], "karpenter")
        else read_size(or_default(spec["minSize"], None if spec["maxSize"] else count), spec["maxSize"], default=count),
        types=types,
        zones=spec["zones"] or _zones(spec["subnets"], cluster),
        capacity_types=capacity,
        disk_gib=or_default(first(spec["rootVolumeSize"], spec.at("rootVolume", "size")), 128 if worker else 64),
        kubelet=read_kubelet(Field({key: v for part in kubelets for key, v in part.value.items()}, *spec.ref)),
        version=cluster["kubernetesVersion"],
        unread=unread_fields(spec, _FIELDS),
    )
    kinds = [kind for name in one_or_many(types) if isinstance(name, str) and (kind := find(name))]
    labels: dict[str, Text | Label] = {"kops.k8s.io/instancegroup": _perhaps(meta.name)}
    taints: dict[str, bool | None] = {}
    if role:
        labels[role], taints[role] = "", not worker
    if SPOT in capacity or not capacity:
        labels[_SPOT_WORKER] = "true" if capacity == {SPOT} else _perhaps("true")
    gpu_support = first(*(part.at("containerd", "nvidiaGPU", "enabled") for part in (spec, cluster)))
    if spec["guestAccelerators"] or any(kind.gpu_vendor == "nvidia" for kind in kinds):
        enabled = gpu_support.boolean() if gpu_support or cluster else None
        taints["nvidia.com/gpu"] = enabled
        if enabled is not False:
            labels["kops.k8s.io/gpu"] = "1" if enabled else _perhaps("1")
    unknown_keys = _UNMODELLED if role else (*_UNMODELLED, "node-role.kubernetes.io/")
    cloud = cloud_of(kinds[0].name) if kinds else None
    pool = generic_pool(group, tool="kOps", cloud=cloud, labels=labels, taints=taints, unknown_keys=unknown_keys)
    return replace(pool, auto_scaling_group=AutoScalingGroup()) if cloud == AWS else pool


def _perhaps(value: str) -> Label:
    return Label(ValueSet(frozenset((value,)), absent=True), known=False)


def _zones(subnets: Field, cluster: Field) -> Field:
    defined = first(cluster["subnets"], cluster.at("networking", "subnets"))
    zones = {subnet["name"].text(): subnet["zone"].text() for subnet in defined}
    return Field([zones.get(name) or Unknown() for name in subnets.texts()], *subnets.ref) if subnets else UNSTATED
