"""Cluster API: MachineDeployments, MachineSets, MachinePools and kubeadm control planes."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.taints import Taint
from podfit.model.pools import Pool, Size
from podfit.model.verdict import Text
from podfit.readers.fields import UNSTATED, Field, equals, first, or_default, read_meta
from podfit.readers.platforms.draft import MAYBE
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import Group, read_size, spot_if
from podfit.readers.platforms.taints import KUBERNETES_EFFECTS, read_taint
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools import table
from podfit.readers.pools.checks import keep
from podfit.readers.pools.cluster_api import managed_pools
from podfit.readers.pools.distributions.kubeadm import Registration, read_flags, read_registration, unseen_registration
from podfit.readers.pools.found import Found, Siblings
from podfit.sources.documents import Document

_WORKERS = ("MachineDeployment", "MachineSet", "MachinePool")
_SYNCED_DOMAINS = (".node-restriction.kubernetes.io", ".node.cluster.x-k8s.io")
_CLOUDS = {"AWS": "aws", "GCP": "gcp", "Azure": "azure"}
_BOUND = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-{}-size"
_MACHINE_FIELDS = known_fields(
    "bootstrap clusterName deletion failureDomain infrastructureRef minReadySeconds nodeDeletionTimeout "
    "nodeDrainTimeout nodeVolumeDetachTimeout providerID readinessGates taints version",
)
_INFRASTRUCTURE_FIELDS = known_fields(
    "acceleratedNetworking additionalCapabilities additionalDisks additionalLabels additionalMetadata "
    "additionalNetworkTags additionalSecurityGroups additionalTags allocatePublicIP ami capacityReservationGroupID "
    "capacityReservationId cloudInit confidentialCompute dataDisks diagnostics dnsServers enableIPForwarding "
    "iamInstanceProfile identity ignition image imageFamily imageLookupBaseOS imageLookupFormat imageLookupOrg "
    "instanceMetadataOptions instanceType ipForwarding name networkInterfaces nonRootVolumes onHostMaintenance "
    "osDisk placementGroupName preemptible provisioningModel publicIP resourceManagerTags rootDeviceSize "
    "rootDeviceType rootDiskEncryptionKey rootVolume securityGroupOverrides securityProfile serviceAccounts "
    "shieldedInstanceConfig spotMarketOptions spotVMOptions sshKeyName sshPublicKey subnet subnetName "
    "systemAssignedIdentityRole tenancy uncompressedUserData userAssignedIdentities vmExtensions vmSize",
)
"""Of AWS, Azure and GCP machines."""


def read(documents: Sequence[Document]) -> Found:
    found, siblings = Found(), Siblings(documents)
    for document in documents:
        root = Field.of(document)
        owners = {owner["kind"].text() for owner in root.at("metadata", "ownerReferences")}
        if document.kind == "Cluster":
            found.claim("Cluster API cluster", root.at("metadata", "name").text(), document)
            found.add(table.read([document]))
        elif document.kind == "KubeadmControlPlane":
            _read_control_plane(document, siblings, found)
        elif document.kind in _WORKERS and "MachineDeployment" not in owners:
            found.join("Cluster API cluster", root.at("spec", "clusterName").text(), document)
            _read_workers(document, siblings, found)
    return found


def _read_workers(document: Document, siblings: Siblings, found: Found) -> None:
    root, meta = Field.of(document), read_meta(document)
    spec, machine = root["spec"], root.at("spec", "template", "spec")
    group = Group(
        meta,
        meta.name_ref,
        size=_size(root),
        zones=first(machine["failureDomain"], spec["failureDomains"]),
        version=machine["version"],
        unread=unread_fields(machine, _MACHINE_FIELDS),
    )
    reference = machine["infrastructureRef"]
    kind, infrastructure = str(reference["kind"].text()), _referred(reference, document, siblings)
    if kind in managed_pools.READERS and infrastructure:
        keep(found, managed_pools.READERS[kind](group, infrastructure), "its Cluster API provider")
        return
    bootstrap = machine.at("bootstrap", "configRef")
    config, tool = _referred(bootstrap, document, siblings), str(bootstrap["kind"].text())
    if config and tool.startswith("Kubeadm"):
        registration = read_registration(config.at("joinConfiguration", "nodeRegistration"))
    elif config and tool.startswith("EKSConfig"):
        registration = read_flags(config["kubeletExtraArgs"])
    else:
        registration = unseen_registration(bootstrap.ref)
    group = replace(group, taints=_machine_taints(machine))
    pool = _pool(group, spec.at("template", "metadata", "labels"), registration, kind, infrastructure, False)
    keep(found, pool, "Cluster API or the kubelet", registration.keys)


def _read_control_plane(document: Document, siblings: Siblings, found: Found) -> None:
    spec, meta = Field.of(document)["spec"], read_meta(document)
    template, config = spec["machineTemplate"], spec["kubeadmConfigSpec"]
    reference = first(template["infrastructureRef"], template.at("spec", "infrastructureRef"))
    registration = read_registration(
        first(*(config.at(stage, "nodeRegistration") for stage in ("joinConfiguration", "initConfiguration")))
    )
    size = read_size(UNSTATED, UNSTATED, spec["replicas"], default=1)
    group = Group(meta, meta.name_ref, taints=_machine_taints(template["spec"]), size=size, version=spec["version"])
    kind, infrastructure = str(reference["kind"].text()), _referred(reference, document, siblings)
    pool = _pool(group, template.at("metadata", "labels"), registration, kind, infrastructure, True)
    keep(found, pool, "Cluster API or the kubelet", registration.keys)


def _machine_taints(machine: Field) -> tuple[Taint, ...]:
    """One that is set only on initialization is there for something else to remove."""
    taints = ((read_taint(item, KUBERNETES_EFFECTS), item["propagation"]) for item in machine["taints"] if item)
    return tuple(
        taint if equals(propagation, "oninitialization") is False else replace(taint, effect=MAYBE)
        for taint, propagation in taints
    )


def _pool(
    group: Group, machine_labels: Field, registration: Registration, kind: str, machine: Field, control_plane: bool
) -> Pool:
    machine = machine["awsLaunchTemplate"] or machine["template"] or machine
    spot = bool(machine["spotMarketOptions"] or machine["spotVMOptions"]) or equals(
        machine["provisioningModel"], "spot"
    )
    cloud = next((cloud for prefix, cloud in _CLOUDS.items() if kind.startswith(prefix)), None)
    group = replace(
        group,
        labels=(*registration.labels, *(entry for entry in machine_labels.items() if _reaches_node(entry[0]))),
        taints=group.taints + registration.taints,
        types=first(machine["instanceType"], machine["vmSize"]),
        # On Azure a failure domain is a bare number, which is not the zone label's value.
        zones=UNSTATED if cloud == "azure" else group.zones,
        capacity_types=spot_if((spot or machine["preemptible"].boolean()) if machine else None),
        kubelet=registration.kubelet,
        unread=group.unread + unread_fields(machine, _INFRASTRUCTURE_FIELDS) if cloud else group.unread,
    )
    return generic_pool(
        group,
        tool="kubeadm",
        cloud=cloud,
        labels={CONTROL_PLANE: ""} if control_plane else {},
        taints={CONTROL_PLANE: control_plane and registration.default_taints},
    )


def _reaches_node(key: Text) -> bool:
    """The other labels stay on the Machine."""
    domain = f".{str(key).partition('/')[0]}"
    return not isinstance(key, str) or domain == ".node-role.kubernetes.io" or domain.endswith(_SYNCED_DOMAINS)


def _referred(reference: Field, document: Document, siblings: Siblings) -> Field:
    """The spec of what is referred to, or of what a template stamps out."""
    target = siblings.find(reference["kind"].text(), reference["name"].text(), document)
    if target is None:
        return UNSTATED
    spec = Field.of(target)["spec"]
    return or_default(spec.at("template", "spec") if target.kind.endswith("Template") else spec, {})


def _size(root: Field) -> Size:
    low, high = (root.at("metadata", "annotations", _BOUND.format(end)) for end in ("min", "max"))
    return read_size(low, high, root.at("spec", "replicas"), default=1)
