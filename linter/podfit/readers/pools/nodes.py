"""Nodes, as `kubectl get nodes -o yaml` lists them."""

from collections.abc import Sequence

from podfit.model.labels.keys import HOSTNAME, INSTANCE_TYPE, NODE_NAME, ON_DEMAND, RESERVED, SPOT, SPOT_VALUES
from podfit.model.labels.taints import CORDON_KEY, NO_SCHEDULE, Taint
from podfit.model.machines import Machine, Machines
from podfit.model.pools import Pool, Size
from podfit.model.verdict import Unknown
from podfit.model.versions import parse_version
from podfit.readers.fields import Field, read_meta
from podfit.readers.platforms.allocatable import Rules, Sizing, describe, plain_kubelet
from podfit.readers.platforms.draft import label_of, stated_labels
from podfit.readers.platforms.tables import find
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_PLATFORM_LABELS = (
    ("openshift", ("node.openshift.io/",)),
    ("generic", ("kops.k8s.io/", "worker.gardener.cloud/", "node-role.kubernetes.io/control-plane")),
    ("eks", ("eks.amazonaws.com/", "alpha.eksctl.io/")),
    ("gke", ("cloud.google.com/gke-",)),
    ("aks", ("kubernetes.azure.com/",)),
)
_PLATFORM_OF_PROVIDER = {"aws": "eks", "gce": "gke", "azure": "aks", "kind": "generic", "k3s": "generic"}


def read(documents: Sequence[Document]) -> Found:
    nodes = {node.name: node for node in map(_read_node, reversed(documents))}
    patches = [document.ref for document in documents if _only_labels(Field.of(document))]
    return Found(list(nodes.values()), joining=patches, defines_cluster=len(patches) < len(documents))


def _only_labels(node: Field) -> bool:
    """It is applied to a Node that already runs, whose kubelet has set the rest."""
    return not (node["status"] or node.at("metadata", "labels", HOSTNAME))


def _read_node(document: Document) -> Pool:
    root, meta = Field.of(document), read_meta(document, namespaced=False)
    labels, all_resolve = stated_labels(tuple(root.at("metadata", "labels").items()))
    labels[NODE_NAME] = label_of([root.at("metadata", "name").text(meta.name)], meta.name_ref)
    stated = {key: str(value) for key, value in meta.labels.items() if isinstance(key, str)}
    platform = _platform(stated, str(root.at("spec", "providerID").text()))
    status = root["status"]
    room = status["allocatable"] if status["allocatable"].value else status["capacity"]
    return Pool(
        meta,
        meta.name,
        meta.name_ref,
        labels,
        () if all_resolve and not _only_labels(root) else ("",),
        _taints(root["spec"]),
        Machines([_machine(stated.get(INSTANCE_TYPE, ""), room, status["capacity"], platform)]),
        room.ref if room else meta.name_ref,
        Size(1, 1, ref=meta.name_ref),
        _capacity_types(stated),
        platform,
        kubernetes_version=parse_version(status.at("nodeInfo", "kubeletVersion").value),
    )


def _taints(spec: Field) -> tuple[Taint, ...]:
    taints = [taint for taint in read_taints(spec["taints"]) if not taint.is_transient]
    cordoned = spec["unschedulable"].boolean()
    if cordoned is not False and not any(taint.is_cordon and taint.effect == NO_SCHEDULE for taint in taints):
        taints.append(Taint(CORDON_KEY, "", NO_SCHEDULE if cordoned else Unknown(), spec["unschedulable"].ref))
    return tuple(taints)


def _machine(name: str, room: Field, capacity: Field, platform: str | None) -> Machine:
    allocatable = room.resources()
    if allocatable:
        whole = allocatable | capacity.resources()
        kept = {resource: whole[resource] - amount for resource, amount in allocatable.items()}
        kept = {resource: amount for resource, amount in kept.items() if amount > 0}
        measured = len(allocatable) == len(room.value)
        return Machine(name, {}, whole, allocatable, (("reserved", kept),) if kept else (), measured)
    kind = find(name) if name else None
    return describe(kind, Sizing(_rules(platform)), {}) if kind else Machine(name, described=False)


def _rules(platform: str | None) -> Rules:
    from podfit.readers.platforms import aks, eks, gke

    by_platform: dict[str | None, Rules] = {"eks": eks.managed_rules, "gke": gke.gke_rules, "aks": aks.aks_rules}
    return by_platform.get(platform, plain_kubelet)


def _platform(labels: dict[str, str], provider_id: str) -> str | None:
    for platform, prefixes in _PLATFORM_LABELS:
        if any(key.startswith(prefixes) for key in labels):
            return platform
    return _PLATFORM_OF_PROVIDER.get(provider_id.partition("://")[0])


def _capacity_types(labels: dict[str, str]) -> frozenset[str]:
    if any(labels.get(key) in values for key, values in SPOT_VALUES.items()):
        return frozenset((SPOT,))
    stated = {labels[key] for key in SPOT_VALUES if key in labels}
    # GKE and AKS mark spot nodes only.
    if stated or "cloud.google.com/gke-nodepool" in labels or "kubernetes.azure.com/agentpool" in labels:
        return frozenset((RESERVED if RESERVED in stated else ON_DEMAND,))
    return frozenset()
