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
    ValueSet,
    Workload,
    attachments,
    bound_ordinals,
    clauses_of,
    company,
    describe,
    keys,
    listed,
    pool_doubts,
    refusal_lines,
    refusals,
)
from podfit_rules.examples import documents, node, workload

TEXT = describe(
    "volume-conflict",
    ERROR,
    "A pod's volume cannot attach on any node that the pod can land on.",
    """
    A bound volume's node affinity, or a storage class's allowed topologies, narrows where its pod can land. If that
    shares no node with the pod's own constraints, the pod stays Pending. So do all replicas but one over a
    `ReadWriteOncePod` claim.

    Two cases are warnings. An update that must start a new pod before it stops the old one hangs when the new pod lands
    on another node and a `ReadWriteOnce` volume cannot follow. And a zonal class that binds immediately picks its zone
    before the scheduler has seen the pod's zone constraints.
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
)
_SHAREABLE = {"ReadWriteMany", "ReadOnlyMany"}


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.workloads:
        if not (item.pod.claims or item.claim_templates) or item.floor == 0 or item.pod.has_gap("placement"):
            continue
        volumes = attachments(graph.directory, item)
        if graph.stranded.get(item) == "volumes":
            yield _out_of_reach(graph, item, [volume for volume in volumes if volume.topology is not None])
            continue
        if graph.is_judged(item) and item not in graph.stranded:
            bound = bound_ordinals(graph.directory, item)
            stuck = [
                volume for ordinal, sites in graph.ordinal_sites(item).items() if not sites for volume in bound[ordinal]
            ]
            if stuck:
                yield _out_of_reach(graph, item, stuck)
        for volume in volumes:
            if finding := _not_shareable(graph, item, volume) or _bound_too_early(item, volume):
                yield finding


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
        doubts=pool_doubts(graph, item),
    )


def _not_shareable(graph: Graph, item: Workload, volume: Attachment) -> Finding | None:
    modes, floor = set(volume.claim.access_modes), item.floor or 1
    if not volume.shared or not modes or modes & _SHAREABLE:
        return None
    claim = volume.claim.meta
    mode = "ReadWriteOncePod" if "ReadWriteOncePod" in modes else "ReadWriteOnce"
    related = (Related(claim.ref.child("spec", "accessModes"), f"{claim} is {mode}"),)
    if mode == "ReadWriteOncePod" and floor > 1:
        message = f"Only 1 of {floor} replicas of {item} can use {claim}, which is {mode}"
        return Finding(
            message,
            item.floor_ref,
            item.meta,
            related=related,
            advice="Run one replica, or give each its own claim.",
            key=claim.name,
        )
    if item.update is None or item.is_daemon or item.update.resolve(floor)[1]:
        return None
    if mode == "ReadWriteOnce" and _stays_on_one_node(graph, item):
        return None
    return Finding(
        f"An update of {item} can hang: the new pod must start first, while the old one holds {claim}",
        item.update.ref if item.update.stated else volume.ref,
        item.meta,
        label="one node at a time can attach this" if not item.update.stated else "maxUnavailable comes to 0",
        related=related,
        advice="Stop the old pod first:\nstrategy:\n  type: Recreate",
        level=WARNING,
        key=claim.name,
    )


def _stays_on_one_node(graph: Graph, item: Workload) -> bool:
    together = graph.capacity.constraints(item, across_revisions=True).together
    if item.pod.node_name or any(term.topology_key == keys.HOSTNAME for term in together):
        return True
    if all(clause.by_key.get(keys.HOSTNAME, ValueSet()).single for clause in clauses_of(item.pod)):
        return True
    return graph.is_judged(item) and company.count_domains(graph, [item], keys.HOSTNAME) == 1


def _bound_too_early(item: Workload, volume: Attachment) -> Finding | None:
    storage = volume.storage_class
    if not storage or volume.volume or volume.claim.volume_name or storage.topologies or not storage.binds_immediately:
        return None
    regional = any(value == "regional-pd" or value.upper().endswith("_ZRS") for _, value in storage.parameters)
    zonal = [part.ref for part in item.pod.requirements if keys.BETA_KEYS.get(str(part.key), part.key) == keys.ZONE]
    zonal += [term.ref for term in item.pod.anti_affinity + item.pod.keyed_terms if term.topology_key == keys.ZONE]
    if storage.provisioner not in _ZONAL_DRIVERS or regional or not zonal:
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


RULE = Rule(TEXT, check)
