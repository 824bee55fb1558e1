"""Claims that must bind to a volume made by hand, where none is left that suits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from podfit.api import (
    NO,
    WARNING,
    Attachment,
    Finding,
    Graph,
    Related,
    StorageClass,
    Volume,
    VolumeClaim,
    Workload,
    clauses_of,
    counted,
    format_quantity,
    listed,
    shortened,
)
from podfit_rules.helpers.storage.classes import BUILT_IN, class_of

_NO_PROVISIONER = "kubernetes.io/no-provisioner"


class _Demand(NamedTuple):
    workload: Workload
    use: Attachment
    volumes: list[Volume]
    """Those of its class that no other claim holds."""


def unbound_claims(graph: Graph, users: list[Workload]) -> Iterator[Finding]:
    for item in users:
        for use in graph.attachments(item):
            if use.volume and (reason := _why_not_the_named_volume(graph, use.claim, use.volume)):
                yield _finding(item, use, f"it is tied to {use.volume.meta}, which {reason}", [use.volume])
    for together in graph.overlays.deployable_sets(users):
        demands = list(_demands(graph, together))
        unmet = [demands[index] for index in _unmatched(graph, demands)]
        for demand in {(each.workload, each.use.claim.meta.name): each for each in unmet}.values():
            yield _shortage(graph, demand, demands)


def _demands(graph: Graph, together: list[Workload]) -> Iterator[_Demand]:
    """One for each claim, and for each replica's copy of a template."""
    named = {claim.volume_name for claim in graph.cluster.all(VolumeClaim)}
    seen = set()
    for item in together:
        for use in graph.attachments(item):
            claim = use.claim
            if use.volume or claim.volume_name or claim in seen or (name := _static_class(graph, claim)) is None:
                continue
            seen.add(claim)
            of_class = (volume for volume in graph.cluster.all(Volume) if volume.storage_class == name)
            volumes = graph.overlays.visible(claim.meta, of_class)
            free = [volume for volume in volumes if not volume.claim and volume.meta.name not in named]
            copies = 1 if use.shared else (item.floor or 1) - _provided_for(graph, item, claim)
            if volumes or (use.storage_class and not _may_make_volumes(graph)):
                yield from [_Demand(item, use, free)] * min(copies, len(free) + 1)


def _static_class(graph: Graph, claim: VolumeClaim) -> str | None:
    """The name of its class, if nothing provisions that class."""
    name = claim.storage_class
    if found := class_of(graph, claim):
        return found.name if found.driver == _NO_PROVISIONER else None
    known = any(name in names for names in BUILT_IN.values()) or graph.directory.named(StorageClass, name or "")
    # A name that only volumes carry, unless an unread chart defines it.
    return name if isinstance(name, str) and not known and not (name and graph.cluster.may_hide_objects()) else None


def _provided_for(graph: Graph, item: Workload, template: VolumeClaim) -> int:
    """How many replicas have a claim or a reserved volume written out."""
    prefix = f"{template.meta.name}-{item.meta.name}-"
    names = {claim.meta.name for claim in graph.cluster.all(VolumeClaim)}
    names |= {volume.claim[1] for volume in graph.cluster.all(Volume) if volume.claim}
    return sum(name.startswith(prefix) and name.removeprefix(prefix).isdigit() for name in names)


def _may_make_volumes(graph: Graph) -> bool:
    """The local static provisioner makes a volume for each disk that it finds."""
    images = (container.image for item in graph.workloads if item.is_daemon for container in item.pod.containers)
    return graph.cluster.may_hide_objects() or any("provisioner" in image for image in images)


def _unmatched(graph: Graph, demands: list[_Demand]) -> list[int]:
    """The demands that are left over when as many as possible get a volume each."""
    if not demands:
        return []
    import networkx  # slow to load, and few repositories get here

    numbers: dict[Volume, int] = {}
    pairs: networkx.Graph[int] = networkx.empty_graph(len(demands))
    for index, demand in enumerate(demands):
        for volume in demand.volumes:
            if not _why_unsuitable(graph, demand, volume):
                pairs.add_edge(index, numbers.setdefault(volume, len(demands) + len(numbers)))
    matched = networkx.bipartite.hopcroft_karp_matching(pairs, range(len(demands)))
    return [index for index in range(len(demands)) if index not in matched]


def _why_unsuitable(graph: Graph, demand: _Demand, volume: Volume) -> str:
    item, claim = demand.workload, demand.use.claim
    if claim.selector and claim.selector.matches(volume.meta.labels) is NO:
        return "lacks the labels that the claim selects"
    if volume.node_affinity and graph.is_judged(item) and graph.cluster.inventory.complete:
        clauses = clauses_of(replace(item.pod, volume_affinity=(volume.node_affinity,)))
        reached = [fit.node_set.shape for fit in graph.fits(item)]
        if reached and not any(clause.match(shape).possible for clause in clauses for shape in reached):
            return "is on no node that the pod can land on"
    return _mismatch(claim, volume)


def _why_not_the_named_volume(graph: Graph, claim: VolumeClaim, volume: Volume) -> str:
    if claim.volume_name and volume.claim:
        # Kubernetes checks nothing more where each names the other.
        return "" if volume.claim[1] == claim.meta.name or "$" in volume.claim[1] else f"is kept for {volume.claim[1]}"
    found = class_of(graph, claim)
    wanted = found.name if found and not found.doubts else claim.storage_class
    known = isinstance(wanted, str) and isinstance(volume.storage_class, str)
    if claim.volume_name and known and wanted != volume.storage_class:
        return f'has the class "{volume.storage_class}", where the claim has "{wanted}"'
    return _mismatch(claim, volume)


def _mismatch(claim: VolumeClaim, volume: Volume) -> str:
    if claim.size and volume.size and volume.size < claim.size:
        return f"holds {_size(volume.size)}, less than the {_size(claim.size)} that the claim asks for"
    lacking = [mode for mode in claim.access_modes if mode not in volume.access_modes]
    if lacking and all(mode.startswith("Read") for mode in (*lacking, *volume.access_modes)):
        return f"is not {lacking[0]}"
    if {claim.volume_mode, volume.volume_mode} == {"Block", "Filesystem"}:
        return f"has the volumeMode {volume.volume_mode}"
    return ""


def _size(amount: int) -> str:
    return format_quantity("ephemeral-storage", amount)


def _shortage(graph: Graph, demand: _Demand, demands: list[_Demand]) -> Finding:
    reasons = {volume: _why_unsuitable(graph, demand, volume) for volume in demand.volumes}
    suitable = {volume for volume, reason in reasons.items() if not reason}
    rivals = dict.fromkeys(str(other.workload) for other in demands if not suitable.isdisjoint(other.volumes))
    if suitable:
        why = f"the claims of {listed(rivals, 3)} need more than the {counted(len(suitable), 'suitable volume')}"
    elif len(reasons) == 1:
        why = f"{demand.volumes[0].meta}, the only free one of its class, {reasons[demand.volumes[0]]}"
    else:
        why = "no free volume of its class suits it" if reasons else "its class has no free volume, and makes none"
    lines = [f"{volume.meta} {reason}" for volume, reason in reasons.items() if reason and len(reasons) > 1]
    return replace(_finding(demand.workload, demand.use, why, demand.volumes), evidence=shortened(lines))


def _finding(item: Workload, use: Attachment, why: str, volumes: list[Volume]) -> Finding:
    return Finding(
        f"Claim {use.claim.meta.name} of {item} cannot bind: {why}",
        use.claim.meta.name_ref,
        item.meta,
        label="stays Pending",
        related=tuple(Related(volume.meta.name_ref, f"{volume.meta} is defined here") for volume in volumes[:2]),
        advice="Add a volume that suits the claim, or change the claim. Each claim, and each replica's, needs its own.",
        level=WARNING,
        key=f"{use.claim.meta.name}/binding",
    )
