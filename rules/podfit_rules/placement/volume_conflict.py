from collections.abc import Iterator

from podfit.api import (
    ERROR,
    WARNING,
    Attachment,
    Finding,
    Graph,
    Meta,
    Related,
    Rule,
    VolumeClaim,
    Workload,
    clauses_of,
    describe,
    listed,
    mixing_doubts,
    pool_doubts,
    refusal_lines,
    refusals,
    values_doubts,
)
from podfit_rules.helpers.examples import documents, node, workload
from podfit_rules.helpers.storage.disks import unattachable_disk, unshareable_disk
from podfit_rules.helpers.storage.recreate_lines import lost_recreate
from podfit_rules.helpers.storage.single_attach import contended, shared_between, unless_unsafe_before
from podfit_rules.helpers.storage.static_volumes import unbound_claims

TEXT = describe(
    "volume-conflict",
    ERROR,
    "A pod's claim never binds, or its volume cannot attach where the pod lands.",
    """
    A bound volume's node affinity, or a storage class's allowed topologies, narrows where its pod can land. If that
    shares no node with the pod's own constraints, the pod stays Pending. So do all pods but one over a
    `ReadWriteOncePod` claim, an update's surge pod included. A `ReadWriteMany` file system is never provisioned on a
    block disk: EBS, a Compute Engine or Azure disk, or Ceph RBD.

    These are warnings:

    - A second replica, or an update's surge pod, hangs on another node, where a `ReadWriteOnce` volume cannot follow.
      Under `--base`, a change that brings that hang to the updates of a workload which was safe is an error.
      Where the workload cannot be built, taking `Recreate` from settings that have a disk beside it is a warning.
    - Two workloads mount one `ReadWriteOnce` claim, and nothing keeps them on one node.
    - A zonal class that binds immediately picks its zone before the scheduler has seen the pod's zone constraints.
    - The volumes that were made by hand are too few or too small for their claims, or of another mode or class.
    - The pod can land on a machine that does not take the disk's type, such as `pd-balanced` on N4, or an Azure premium
      disk on a size without an `s`.
    """,
    documents(
        node("node-1", "topology.kubernetes.io/zone: a"),
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: data}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]
        """,
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, namespace: shop}
        spec: {volumeName: data, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        """,
        workload(
            "db", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", spec="strategy: {type: Recreate}"
        ),
    ),
    ("zone: a", "zone: b"),
)

_ZONAL_DRIVERS = (
    *("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs"),
    *("pd.csi.storage.gke.io", "kubernetes.io/gce-pd", "disk.csi.azure.com", "kubernetes.io/azure-disk"),
    *("cinder.csi.openstack.org", "diskplugin.csi.alibabacloud.com"),
)


def check(graph: Graph) -> Iterator[Finding]:
    mounting = [item for item in graph.workloads if item.pod.claims or item.claim_templates]
    users = [item for item in mounting if item.floor != 0 and not item.pod.has_gap("placement")]
    yield from unbound_claims(graph, users)
    # Something unread, such as a chart, may mount the other claims.
    mounted = {use.name for item in mounting for use in item.pod.claims}
    for claim in graph.cluster.all(VolumeClaim):
        if claim.meta.name not in mounted:
            yield from unshareable_disk(graph, claim.meta, claim)
    for item in graph.workloads:
        yield from (each for claim in item.ephemeral_claims for each in unshareable_disk(graph, item.meta, claim))
    for item in users:
        volumes = graph.attachments(item)
        if graph.stranded.get(item) == "volumes":
            yield _out_of_reach(graph, item, [volume for volume in volumes if volume.topology is not None])
            continue
        if graph.is_judged(item) and item not in graph.stranded:
            bound = graph.bound_ordinals(item)
            stuck = [
                volume
                for ordinal, node_sets in graph.ordinal_node_sets(item).items()
                if not node_sets
                for volume in bound[ordinal]
            ]
            if stuck:
                yield _out_of_reach(graph, item, stuck)
        for volume in volumes:
            yield from unshareable_disk(graph, item.meta, volume.claim)
            yield from unattachable_disk(graph, item, volume)
        yield from filter(None, (contended(graph, item), *(_bound_too_early(item, volume) for volume in volumes)))
    yield from shared_between(graph, users)


def _out_of_reach(graph: Graph, item: Workload, volumes: list[Attachment]) -> Finding:
    def holder(volume: Attachment) -> Meta:
        return (volume.volume or volume.storage_class or volume.claim).meta

    def needs(volume: Attachment) -> str:
        return ", or ".join(map(str, volume.topology or ())) or "a node that no term describes"

    selected = graph.filters.selection(item, volumes=False).matches
    return Finding(
        f"{item} selects no node where "
        f"{listed((f'claim {volume.claim.meta.name}' for volume in volumes), 3)} can attach",
        volumes[0].ref,
        item.meta,
        label=f"needs {needs(volumes[0])}",
        related=(
            *(
                Related(term.ref, f"{holder(volume)} needs {term}")
                for volume in volumes[:2]
                for term in (volume.topology or ())[:1]
            ),
            *(Related(part.ref, f"the pod needs {part}") for part in item.pod.requirements[:2]),
        ),
        evidence=refusal_lines(refusals(graph, item, selected)),
        advice="Let the pod reach a pool where the volume is, or move the data.",
        doubts=(
            *pool_doubts(graph, item),
            *mixing_doubts(graph, (item.meta, *map(holder, volumes))),
            *values_doubts(volume.volume or volume.storage_class or volume.claim for volume in volumes),
        ),
    )


def _bound_too_early(item: Workload, volume: Attachment) -> Finding | None:
    storage = volume.storage_class
    if not storage or volume.volume or volume.claim.volume_name or not storage.binds_immediately:
        return None
    regional = any(value == "regional-pd" or value.upper().endswith("_ZRS") for _, value in storage.parameters)
    zonal = [part.ref for part in item.pod.requirements if _is_zone(part.key)]
    zonal += [term.ref for term in item.pod.anti_affinity + item.pod.keyed_terms if _is_zone(term.topology_key)]
    offered = [part for term in storage.topologies or () for part in term.requirements if _is_zone(part.key)]
    zones = {zone for part in offered for zone in part.values}
    if zones and (len(zones) == 1 or _accepts_all(item, {str(zone) for zone in zones})):
        return None
    if not (zones or storage.provisioner in _ZONAL_DRIVERS) or regional or not zonal:
        return None
    return Finding(
        f"{storage.meta} picks a zone for claim {volume.claim.meta.name} without "
        f"regard to the zone constraints of {item}",
        storage.meta.ref.child("volumeBindingMode"),
        item.meta,
        label="binds immediately",
        related=(Related(zonal[0], "the pod's zone constraint"), Related(volume.ref, "its claim")),
        advice="Use a class that waits for the pod:\nvolumeBindingMode: WaitForFirstConsumer",
        level=WARNING,
        key=volume.claim.meta.name,
    )


def _is_zone(key: object) -> bool:
    return str(key).endswith("/zone")


def _accepts_all(item: Workload, zones: set[str]) -> bool:
    pod = item.pod
    if any(_is_zone(term.topology_key) for term in pod.anti_affinity + pod.keyed_terms):
        return False
    clauses = clauses_of(pod, volumes=False)
    return all(
        any(all(zone in wanted for key, wanted in clause.by_key.items() if _is_zone(key)) for clause in clauses)
        for zone in zones
    )


RULE = Rule(TEXT, check, reword=unless_unsafe_before, account=lost_recreate)
