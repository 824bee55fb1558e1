"""Whether workloads that pod affinity or anti-affinity ties together can all land."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from podfit.model.labels.keys import HOSTNAME
from podfit.model.labels.selectors import LabelSelector
from podfit.model.labels.values import PRESENT
from podfit.model.meta import Meta
from podfit.model.pods import PodTerm
from podfit.model.quantity import total
from podfit.model.verdict import NO, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.capacity.orders import outcomes
from podfit.placement.filters.node_affinity import Clause
from podfit.placement.filters.snapshot import PodRevision
from podfit.placement.graph import Graph

_LARGEST_GROUP = 6


def hosts_of(graph: Graph, workload: Workload) -> dict[Workload, Verdict]:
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


def hosts_itself(graph: Graph, workload: Workload) -> bool:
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


def domains_of(graph: Graph, workload: Workload, key: str) -> frozenset[str] | None:
    """The values of a label on the nodes where it can land; None if unknown, or if some lack the label."""
    placements = graph.placements(workload)
    found = [placement.values(key) for placement in placements]
    labelled = all(
        fit.node_set.shape.label(key).values <= PRESENT for placement in placements for fit in placement.fits
    )
    return None if None in found or not labelled else frozenset[str]().union(*filter(None, found))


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
    found = [placement.values(key) for placement in graph.placements(workload)]
    return None if None in found else frozenset[str]().union(*filter(None, found))


def count_domains(graph: Graph, workloads: Sequence[Workload], key: str) -> int | None:
    """How many domains the workloads reach between them; None if that is unknown or has no bound."""
    if key != HOSTNAME:
        found = [domains_of(graph, workload, key) for workload in workloads]
        return None if None in found else len(frozenset[str]().union(*filter(None, found)))
    node_sets = {fit.node_set for workload in workloads for fit in graph.reach(workload) if fit.at_best}
    if any(node_set.maximum is None or not node_set.shape.label(key).values <= PRESENT for node_set in node_sets):
        return None
    return sum(node_set.maximum or 0 for node_set in node_sets)


def groups(graph: Graph) -> Iterator[list[Workload]]:
    """Workloads that terms tie together, directly or through others, and that each land alone."""
    # Workloads are tied through the sets that their terms pick, so that a set which many pick is walked once.
    crowds: dict[int, list[Workload]] = {}
    owners: dict[int, list[Workload]] = {}
    crowds_of: dict[Workload, list[int]] = {}
    for workload in graph.judged:
        terms = workload.pod.affinity + workload.pod.anti_affinity
        for term in terms if terms and _lasts(graph, workload) else ():
            picked = graph.peers.picked(term, workload)
            if (key := id(picked)) not in crowds:
                crowds[key] = [item for item, verdict in picked.items() if verdict is YES and _lasts(graph, item)]
            if any(item.meta.id != workload.meta.id for item in crowds[key]):
                for member in (workload,) if key in owners else (workload, *crowds[key]):
                    crowds_of.setdefault(member, []).append(key)
                owners.setdefault(key, []).append(workload)
    seen: set[Workload] = set()
    for start in crowds_of:
        group = [] if start in seen else [start]
        seen.add(start)
        for member in group:
            for key in crowds_of[member]:
                joining = dict.fromkeys((*crowds.pop(key, ()), *owners.pop(key, ())))
                group += [other for other in joining if other not in seen]
                seen.update(joining)
        if group:
            yield group


def _lasts(graph: Graph, workload: Workload) -> bool:
    count = None if workload.is_batch or workload.pod.node_name else graph.count(workload)
    return count is not None and count.most == count.wanted > 0


@dataclass(frozen=True)
class Crowding:
    """The end of scheduling that places most, or if all can land, the one that places fewest."""

    placed: dict[Workload, int]
    always: bool


def crowding(graph: Graph, group: Sequence[Workload]) -> Crowding | None:
    """Tries every order, on a small cluster whose Nodes are all known. None if all land, or there is no telling."""
    scope = graph.directory.scope
    if len(group) > _LARGEST_GROUP or not graph.capacity.is_small(group):
        return None
    complete = all(
        host in group or host.is_daemon for item in group if item.pod.affinity for host in hosts_of(graph, item)
    )
    if not complete or not all(scope.meets(a.meta, b.meta) for a in group for b in group):
        return None
    wanted = {PodRevision(workload): workload.floor or 0 for workload in group}
    snapshot = graph.capacity.snapshot(list(wanted))
    ends = None if snapshot is None else outcomes(snapshot, wanted)
    goal = tuple(wanted.values())
    if ends is None or ends == {goal}:
        return None
    end = (min if goal in ends else max)(sorted(ends), key=sum)
    return Crowding(dict(zip(group, end, strict=True)), always=goal not in ends)
