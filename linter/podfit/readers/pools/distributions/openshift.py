"""OpenShift MachineSets, with their MachineAutoscalers, and ControlPlaneMachineSets."""

from collections.abc import Sequence

from podfit.model.grouping import grouped
from podfit.model.labels.keys import REGION, ZONE
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, GI, MEMORY
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNSTATED, Field, equals, first, read_meta
from podfit.readers.platforms.allocatable import Defaults, Sizing, kernel_memory
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import Group, read_size, spot_if
from podfit.readers.platforms.tables import MachineType
from podfit.readers.platforms.taints import KUBERNETES_EFFECTS, read_taints
from podfit.readers.platforms.unread import known_fields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found, closest
from podfit.sources.documents import Document

_CLOUDS = {"AWS": "aws", "GCP": "gcp", "Azure": "azure"}
_MASTER = "node-role.kubernetes.io/master"
_PROVIDER_FIELDS = known_fields(
    "acceleratedNetworking ami apiVersion availabilitySet blockDevices canIPForward capacityReservationId "
    "confidentialCompute credentialsSecret dataDisks deletionProtection deviceIndex diagnostics disks gcpMetadata "
    "iamInstanceProfile image instanceType internalLoadBalancer keyName kind labels loadBalancers location "
    "machineType managedIdentity metadata metadataServiceOptions networkInterfaceType networkInterfaces "
    "networkResourceGroup onHostMaintenance osDisk placement placementGroupName preemptible projectID publicIP "
    "publicIp publicLoadBalancer region resourceGroup resourceManagerTags restartPolicy securityGroup "
    "securityGroups securityProfile serviceAccounts shieldedInstanceConfig spotMarketOptions spotVMOptions "
    "sshPublicKey subnet tags targetPools userDataSecret vmSize vnet zone",
)
"""Of AWS, Azure and GCP machines."""


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    scalers = (document for document in documents if document.kind == "MachineAutoscaler")
    autoscalers = grouped(scalers, lambda each: str(Field.of(each).at("spec", "scaleTargetRef", "name").text()))
    for document in documents:
        if document.kind != "MachineAutoscaler":
            metadata = Field.of(document)["metadata"]
            cluster = metadata.at("labels", "machine.openshift.io/cluster-api-cluster").text()
            found.join("OpenShift cluster", cluster, document)
            autoscaler = closest(autoscalers.get(str(metadata["name"].text()), ()), document)
            keep(found, _read_set(document, Field.of(autoscaler)["spec"] if autoscaler else UNSTATED), "OpenShift")
    return found


def _read_set(document: Document, bounds: Field) -> Pool:
    meta, spec = read_meta(document), Field.of(document)["spec"]
    masters = document.kind == "ControlPlaneMachineSet"
    template = spec.at("template", "machines_v1beta1_machine_openshift_io") if masters else spec["template"]
    machine, provider = template["spec"], template.at("spec", "providerSpec", "value")
    types = first(provider["instanceType"], provider["machineType"], provider["vmSize"])
    cloud = next((cloud for name, cloud in _CLOUDS.items() if str(provider["kind"].text()).startswith(name)), None)
    region = first(provider.at("placement", "region"), provider["region"], provider["location"])
    zone = first(provider.at("placement", "availabilityZone"), provider["zone"])
    if provider["vmSize"] and zone:
        resolved = isinstance(region.value, str) and isinstance(zone.value, str) and zone.value
        zone = Field(f"{region.value}-{zone.value}" if resolved else Unknown(), *zone.ref)
    spot = bool(provider["spotMarketOptions"] or provider["spotVMOptions"]) or provider["preemptible"].boolean()
    group = Group(
        meta,
        meta.name_ref,
        labels=tuple(machine.at("metadata", "labels").items()),
        taints=read_taints(machine["taints"], KUBERNETES_EFFECTS),
        size=read_size(bounds["minReplicas"], bounds["maxReplicas"], spec["replicas"], default=3 if masters else 1),
        types=types,
        zones=UNSTATED if masters else zone,
        region=region,
        capacity_types=spot_if(spot),
        os="windows" if equals(template.at("metadata", "labels", "machine.openshift.io/os-id"), "windows") else "linux",
        unread=unread_fields(provider, _PROVIDER_FIELDS) if cloud else (),
    )
    roles = [_MASTER, CONTROL_PLANE] if masters else ["node-role.kubernetes.io/worker"]
    return generic_pool(
        group,
        tool="OpenShift",
        cloud=cloud,
        labels=dict.fromkeys([*roles, *["machine.openshift.io/interruptible-instance"] * bool(spot)], ""),
        # The cluster's Scheduler resource can make masters schedulable.
        taints={_MASTER: None if masters else False},
        unknown_keys=(REGION, ZONE, "node.openshift.io/"),
        platform="openshift",
        rules=_rules,
    )


def _rules(kind: MachineType, _: Sizing) -> Defaults:
    return Defaults(kernel_memory(kind), 250, system_reserved={CPU: 500, MEMORY: GI}, most_pods=2500)
