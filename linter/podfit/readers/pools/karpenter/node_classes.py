"""Karpenter's node classes: which provider a pool uses, and what its nodes are given."""

from dataclasses import dataclass, replace

from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Fact, Unread
from podfit.model.quantity import GI
from podfit.model.verdict import Text
from podfit.readers.fields import UNSTATED, Field, equals, first
from podfit.readers.platforms import providers
from podfit.readers.platforms.allocatable import Rules, Sizing, plain_kubelet
from podfit.readers.platforms.kubelet import read_kubelet
from podfit.readers.platforms.providers import Provider
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.platforms.user_data import as_written, read_user_data

PROVIDER_OF_KIND = {
    "EC2NodeClass": providers.EC2,
    "AWSNodeTemplate": providers.EC2,
    "NodeClass": providers.AUTO_MODE,
    "AKSNodeClass": providers.AKS,
}
_FIELDS = known_fields(
    "amiFamily amiSelector amiSelectorTerms artifactStreaming associatePublicIPAddress blockDeviceMappings "
    "capacityReservationSelectorTerms certificateBundles connectionTracking context cpuOptions detailedMonitoring "
    "ephemeralStorage fipsMode imageFamily imageVersion instanceProfile instanceStorePolicy ipPrefixCount kubelet "
    "linuxOSConfig localDNS maxPods metadataOptions networkPolicy networkPolicyEventLogs osDiskSizeGB "
    "placementGroupSelector podSecurityGroupSelectorTerms podSubnetSelectorTerms role security "
    "securityGroupSelector securityGroupSelectorTerms snatPolicy subnetSelector subnetSelectorTerms tags userData "
    "vnetSubnetID advancedNetworking advancedSecurity apiVersion kind",
    networkInterfaces=Fact.PODS,
    launchTemplate=Fact.LABELS | Fact.STORAGE | Fact.PODS,
)
"""Of the node classes of every provider."""


@dataclass(frozen=True)
class NodeClass:
    provider: Provider
    sizing: Sizing
    name: Text = ""
    os: Text | None = None
    """None if no file defines the class."""
    reservations: bool = False
    labels_hidden: bool = False
    """Its user data gives the kubelet labels."""
    image_ref: Ref = NOWHERE
    unread: tuple[Unread, ...] = ()


def read_node_class(provider: Provider, name: Text, spec: Field, pool_kubelet: Field = UNSTATED) -> NodeClass:
    """`spec` is unstated if no file defines the class. Before v1, the pool holds the kubelet's settings."""
    node_class, unread = _read(provider, name, spec, pool_kubelet), unread_fields(spec, _FIELDS)
    sizing, doubted = node_class.sizing, {fact for field in unread for fact in field.facts}
    if Fact.STORAGE in doubted:
        sizing = replace(sizing, disk=None, local_disks=False)
    if Fact.GPUS in doubted:
        sizing = replace(sizing, gpus_known=False)
    if Fact.PODS in doubted and not sizing.kubelet.max_pods:
        sizing = replace(sizing, kubelet=replace(sizing.kubelet, pods_known=False))
    hidden = node_class.labels_hidden or Fact.LABELS in doubted
    return replace(node_class, sizing=sizing, labels_hidden=hidden, unread=unread)


def _read(provider: Provider, name: Text, spec: Field, pool_kubelet: Field) -> NodeClass:
    kubelet = read_kubelet(first(pool_kubelet, spec["kubelet"]), spec["maxPods"])
    reservations = bool(spec["capacityReservationSelectorTerms"])
    if provider is providers.AKS:
        size = spec["osDiskSizeGB"].integer(128) if spec else None
        disk = size * GI if size and size > 0 else None
        return NodeClass(provider, Sizing(providers.azure_rules, kubelet, disk), name)
    if provider is providers.AUTO_MODE:
        # Auto Mode moves ephemeral storage to a type's local disks when they are larger.
        disk = _size(spec.at("ephemeralStorage", "size"), None)
        return NodeClass(provider, Sizing(providers.auto_mode_rules, kubelet, disk, True), name, "linux", reservations)
    if provider is not providers.EC2:
        return NodeClass(provider, Sizing(plain_kubelet, kubelet), name)
    if not spec:
        return NodeClass(provider, Sizing(providers.unseen_class_rules, kubelet), name)

    image = first(spec["amiFamily"], *(term["alias"] for term in spec["amiSelectorTerms"]))
    stated = image.text()
    family = str(stated).lower()
    rules: Rules = providers.karpenter_rules
    if family.startswith("windows"):
        rules = providers.windows_rules
    elif family.startswith("bottlerocket"):
        rules = providers.bottlerocket_rules
        kubelet = replace(kubelet, pods_per_core=0)
    user_data = read_user_data([as_written(spec["userData"])], managed=True)
    sizing = Sizing(
        rules,
        kubelet,
        _ec2_disk(spec["blockDeviceMappings"], family),
        local_disks=equals(spec["instanceStorePolicy"], "raid0") is not False,
        gpus_known=not user_data.gpus_shared,
    )
    os = "windows" if family.startswith("windows") else "linux"
    resolved = isinstance(stated, str) or family.partition("@")[0].isalnum()
    return NodeClass(provider, sizing, name, os if resolved else None, reservations, bool(user_data.labels), image.ref)


def _ec2_disk(mappings: Field, family: str) -> int | None:
    default = (50 if family.startswith("windows") else 20) * GI
    volumes = list(mappings)
    if any(volume.unknown for volume in volumes):
        return None
    device = {"bottlerocket": "/dev/xvdb", "windows": "/dev/sda1", "ubuntu": "/dev/sda1"}.get(
        family.partition("@")[0].rstrip("0123456789"), "/dev/xvda"
    )
    chosen = [volume for volume in volumes if volume["rootVolume"].boolean()]
    if not chosen:
        named = [volume for volume in volumes if volume["deviceName"].text() == device]
        chosen = volumes[-1:] if family == "custom" else named
    return _size(chosen[0].at("ebs", "volumeSize"), default) if chosen else default


def _size(stated: Field, default: int | None) -> int | None:
    size = stated.quantity() if stated else default
    return size if size and size > 0 else None
