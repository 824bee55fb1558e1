"""Whether workloads that pod affinity or anti-affinity ties together can all land."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import networkx

from podfit.model.labels.keys import HOSTNAME
from podfit.model.labels.selectors import LabelSelector
from podfit.model.labels.values import PRESENT
from podfit.model.meta import Meta
from podfit.model.pods import PodTerm
from podfit.model.quantity import total
from podfit.model.verdict import NO, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.capacity.orders import can_place_all, outcomes
from podfit.placement.disruption.pressure import may_preempt
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.filters.placements import union_of
from podfit.placement.filters.snapshot import PodRevision
from podfit.placement.graph import Graph
from podfit.placement.relations import Targets

_LARGEST_GROUP = 6


def affinity_targets(graph: Graph, workload: Workload) -> dict[Workload, Verdict]:
    """The other workloads whose pods meet all of its required affinity terms, or may."""
    first, *rest = (graph.peers.others(term, workload) for term in workload.pod.affinity)
    verdicts = {other: min([verdict, *(picked.get(other, NO) for picked in rest)]) for other, verdict in first.items()}
    return {other: verdict for other, verdict in verdicts.items() if verdict is not NO and other.floor != 0}


def clashing_terms(graph: Graph, workload: Workload) -> tuple[PodTerm, PodTerm] | None:
    """Two required affinity terms that no pod can meet at once, wherever it comes from. One pod must meet them all."""
    for one, other in combinations(workload.pod.affinity, 2):
        if _contradict(one.selector, other.selector) or not _may_share_a_namespace(graph, workload.meta, one, other):
            return one, other
    return None


def _contradict(one: LabelSelector | None, other: LabelSelector | None) -> bool:
    return one is None or other is None or Clause(one.requirements + other.requirements).contradictory


def _may_share_a_namespace(graph: Graph, meta: Meta, one: PodTerm, other: PodTerm) -> bool:
    def named(term: PodTerm) -> tuple[str | None, ...]:
        return term.namespaces if term.namespaces or term.namespace_selector else (meta.namespace,)

    def covers(term: PodTerm, name: str | None) -> bool:
        labels = graph.directory.namespace_labels(replace(meta, id=meta.id._replace(namespace=name)))
        selected = term.namespace_selector is not None and term.namespace_selector.matches(labels) is not NO
        return selected or name is None or name in named(term) or None in named(term)

    by_name = any(covers(one, name) and covers(other, name) for name in named(one) + named(other))
    return by_name or not _contradict(one.namespace_selector, other.namespace_selector)


def meets_own_affinity(graph: Graph, workload: Workload) -> bool:
    """Whether its first pod needs no other, because it meets its own terms or may."""
    return all(graph.peers.picks(term, workload, workload) is not NO for term in workload.pod.affinity)


def repulsions(graph: Graph, one: Workload, other: Workload) -> list[PodTerm]:
    """The anti-affinity terms, on either side, that keep the two apart."""
    pairs = ((one, other), (other, one))
    return [
        term
        for owner, target in pairs
        for term in owner.pod.anti_affinity
        if graph.peers.picks(term, owner, target) is YES
    ]


def repel(graph: Graph, one: Workload, other: Workload, key: str) -> bool:
    """Whether anti-affinity keeps their pods from sharing a value of this label."""
    coexist = graph.overlays.coexist(one.meta, other.meta)
    return coexist and any(term.topology_key == key for term in repulsions(graph, one, other))


def domains_of(graph: Graph, workload: Workload, key: str) -> frozenset[str] | None:
    """The values of a label on the nodes where it can land; None if unknown, or if some lack the label."""
    placements = graph.placements(workload)
    labelled = all(
        fit.node_set.shape.label(key).values <= PRESENT for placement in placements for fit in placement.fits
    )
    return _possible_domains(graph, workload, key) if labelled else None


def may_share(graph: Graph, one: Workload, other: Workload, key: str) -> bool:
    """Whether pods of the two can be in one domain."""
    if key != HOSTNAME:
        ours, theirs = (_possible_domains(graph, workload, key) for workload in (one, other))
        return ours is None or theirs is None or not ours.isdisjoint(theirs)
    reach = graph.reach(one)
    together = one.pod.requests if other.is_daemon else total((one.pod.requests, other.pod.requests))
    if any(ours.collides(theirs) for ours in one.pod.host_ports for theirs in other.pod.host_ports):
        return False
    return any(
        room.holding(together, at_best=True).possible & fit.at_best & graph.reach(other).on(fit.node_set).at_best
        for fit in reach
        for room in reach.rooms(fit.node_set)
    )


def _possible_domains(graph: Graph, workload: Workload, key: str) -> frozenset[str] | None:
    return union_of(placement.values(key) for placement in graph.placements(workload))


def count_domains(graph: Graph, workloads: Sequence[Workload], key: str) -> int | None:
    """How many domains the workloads reach between them; None if that is unknown or has no bound."""
    if key != HOSTNAME:
        found = union_of(domains_of(graph, workload, key) for workload in workloads)
        return None if found is None else len(found)
    node_sets = {fit.node_set for workload in workloads for fit in graph.fits(workload, at_best=True)}
    if any(node_set.maximum is None or not node_set.shape.label(key).values <= PRESENT for node_set in node_sets):
        return None
    return sum(node_set.maximum or 0 for node_set in node_sets)


def groups(graph: Graph) -> Iterator[list[Workload]]:
    """Workloads that terms tie together, directly or through others, and that each land alone."""
    # The set that a term picks is a node between the workloads, so that many terms with one selector cost no more.
    ties: networkx.Graph[Hashable] = networkx.Graph()
    picked_by: dict[Hashable, list[Workload]] = {}
    for workload in graph.judged:
        terms = workload.pod.affinity + workload.pod.anti_affinity
        for term in terms if terms and always_runs(graph, workload) else ():
            pods = graph.peers.pod_set(term, workload)
            picked = Targets(graph.relations, pods)
            if len(picked) == 1 and workload in picked:
                continue
            if (key := pods.scope) not in picked_by:
                picked_by[key] = [item for item, sure in picked.items() if sure is YES and always_runs(graph, item)]
            if any(item.meta.id != workload.meta.id for item in picked_by[key]):
                ties.add_node(workload)
                ties.add_edges_from((key, item) for item in (*(() if key in ties else picked_by[key]), workload))
    position = {node: index for index, node in enumerate(ties)}
    for component in networkx.connected_components(ties):
        nearest_first = networkx.bfs_tree(ties, min(component, key=position.__getitem__))
        yield [node for node in nearest_first if isinstance(node, Workload)]


class AffinityWaits:
    """The workloads whose first pod can land only beside a pod of another."""

    def __init__(self, graph: Graph, workloads: Iterable[Workload]) -> None:
        alike: dict[tuple[object, ...], list[Workload]] = {}
        for item in workloads:
            if item.pod.affinity and not meets_own_affinity(graph, item):
                picked = (graph.peers.pod_set(term, item) for term in item.pod.affinity)
                alike.setdefault((*picked, len(graph.pod_index.versions(item)) > 1 and item), []).append(item)
        self.targets: dict[Workload, list[Workload]] = {}
        """For each, the workloads beside which it may land."""
        unblocks: networkx.DiGraph[object] = networkx.DiGraph()
        for key, waiting in alike.items():
            targets = list(affinity_targets(graph, waiting[0]))
            self.targets |= dict.fromkeys(waiting, targets)
            unblocks.add_edges_from((target, key) for target in targets)
            unblocks.add_edges_from((key, item) for item in waiting if targets)
        first = [node for node, waits_for in unblocks.in_degree if not waits_for]
        started = {node for layer in networkx.bfs_layers(unblocks, first) for node in layer}
        self.deadlocked = {item for item in self.targets if item in unblocks and item not in started}
        """Those that wait only for workloads that wait in a cycle."""


def always_runs(graph: Graph, workload: Workload) -> bool:
    """Whether it is long-running, and all its replicas land when it is alone."""
    count = None if workload.is_batch or workload.pod.node_name else graph.count(workload)
    return count is not None and count.most == count.wanted > 0


@dataclass(frozen=True)
class JointOutcome:
    """The pods placed by the best order of scheduling; or if that places all, by the worst."""

    placed: dict[Workload, int]
    always: bool


def _is_searchable(graph: Graph, group: Sequence[Workload]) -> bool:
    """Whether the group is small, on a few Nodes, and holds every workload that its members must run beside."""
    if len(group) > _LARGEST_GROUP or not graph.capacity.is_small(group):
        return False
    targets = (target for item in group if item.pod.affinity for target in affinity_targets(graph, item))
    complete = all(target in group or target.is_daemon for target in targets)
    return complete and all(graph.overlays.coexist(one.meta, other.meta) for one, other in combinations(group, 2))


def blocks_surge(graph: Graph, group: Sequence[Workload], workload: Workload, extra: int) -> bool:
    """Whether the group can all land, but in no order with `extra` pods of a new revision of one member."""
    if not _is_searchable(graph, group) or any(may_preempt(workload.pod, other.pod) for other in group):
        return False

    def lands(wanted: dict[PodRevision, int]) -> bool | None:
        snapshot = graph.capacity.snapshot(list(wanted))
        return None if snapshot is None else can_place_all(snapshot, wanted)

    floors = {PodRevision(item): item.floor or 0 for item in group}
    return lands(floors | {PodRevision(workload, 1): extra}) is False and lands(floors) is True


def joint_outcome(graph: Graph, group: Sequence[Workload]) -> JointOutcome | None:
    """Tries every order, on a small cluster whose Nodes are all known. None if all land, or it is not known."""
    if not _is_searchable(graph, group):
        return None
    wanted = {PodRevision(workload): 1 if workload.is_batch else workload.floor or 0 for workload in group}
    snapshot = graph.capacity.snapshot(list(wanted))
    ends = None if snapshot is None else outcomes(snapshot, wanted)
    goal = tuple(wanted.values())
    if ends and any(workload.is_batch for workload in group):
        # A Job that takes another's place only delays it.
        ends = {
            end for end in ends if all(item.is_batch or n == item.floor for item, n in zip(group, end, strict=True))
        }
    if not ends or ends == {goal}:
        return None
    end = (min if goal in ends else max)(sorted(ends), key=sum)
    return JointOutcome(dict(zip(group, end, strict=True)), always=goal not in ends)
