"""The worker pools of a Gardener Shoot."""

from collections.abc import Sequence

from podfit.model.labels.keys import REGION, ZONE
from podfit.model.pools import Fact, Pool
from podfit.model.quantity import CPU, GI, MEMORY
from podfit.readers.fields import UNSTATED, Field, first
from podfit.readers.platforms.allocatable import Defaults, Sizing, kernel_memory
from podfit.readers.platforms.generic import generic_pool
from podfit.readers.platforms.group import Group, part_meta, read_size
from podfit.readers.platforms.kubelet import read_kubelet
from podfit.readers.platforms.tables import AZURE, CLOUDS, MachineType
from podfit.readers.platforms.taints import KUBERNETES_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_FIELDS = known_fields(
    "annotations caBundle clusterAutoscaler cri dataVolumes kubernetes labels machine machineControllerManager "
    "maxSurge maxUnavailable maximum minimum name priority sysctls systemComponents taints updateStrategy volume "
    "zones",
    kubeletDataVolumeName=Fact.STORAGE,
    providerConfig=Fact.GPUS,
)


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        root = Field.of(document)
        found.claim("Shoot", root.at("metadata", "name").text(), document)
        for worker in found.each(root.at("spec", "provider", "workers"), "the workers"):
            keep(found, _read_worker(document, worker), "Gardener")
    return found


def _read_worker(document: Document, worker: Field) -> Pool:
    spec, name = Field.of(document)["spec"], worker["name"]
    provider, size = str(spec.at("provider", "type").text()), worker.at("volume", "size")
    disk, arch = size.quantity(), worker.at("machine", "architecture")
    group = Group(
        part_meta(document, "Worker", name.text(), worker),
        name.ref,
        labels=tuple(worker["labels"].items()),
        taints=read_taints(worker["taints"], KUBERNETES_EFFECTS),
        size=read_size(worker["minimum"], worker["maximum"]),
        types=worker.at("machine", "type") if provider in CLOUDS else UNSTATED,
        zones=UNSTATED if provider == AZURE else worker["zones"],
        region=spec["region"],
        arch=arch.value if arch.value in ("amd64", "arm64") else None,
        image_ref=arch.ref,
        unread=unread_fields(worker, _FIELDS),
        version=first(worker.at("kubernetes", "version"), spec.at("kubernetes", "version")),
        disk_gib=Field(disk and disk // GI, *size.ref),
        kubelet=read_kubelet(first(worker.at("kubernetes", "kubelet"), spec.at("kubernetes", "kubelet"))),
    )
    labels = dict.fromkeys(("worker.gardener.cloud/pool", "worker.garden.sapcloud.io/group"), name.text())
    return generic_pool(
        group,
        tool="Gardener",
        cloud=provider if provider in CLOUDS else None,
        labels={**labels, "node.kubernetes.io/role": "node"},
        unknown_keys=(REGION, ZONE, "worker.gardener.cloud/", "networking.gardener.cloud/"),
        rules=_rules,
    )


def _rules(kind: MachineType, _: Sizing) -> Defaults:
    return Defaults(kernel_memory(kind), kube_reserved={CPU: 80, MEMORY: GI})
