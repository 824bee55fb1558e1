"""Whether anti-affinity with long-running workloads leaves a domain for a Job's pod, or for a surge pod."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice

from podfit.model.pods import PodTerm
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.capacity.affinity_groups import always_runs, count_domains, repel, repulsions
from podfit.placement.disruption.pressure import may_preempt
from podfit.placement.filters.pod_affinity import PodSet
from podfit.placement.graph import Graph
from podfit.placement.relations import Targets, edges_from, sources

_MOST_REPELLERS = 30
_HOOKS_WITHOUT_THE_RELEASE = {"helm.sh/hook": {"pre-install", "post-delete"}, "argocd.argoproj.io/hook": {"PostDelete"}}
"""These run while the rest of their release has no pods."""
_Side = tuple[str, list[Workload], int]
"""A term's topology key, the running workloads on one side of it, and the number of their pods."""


@dataclass(frozen=True)
class DomainsTaken:
    """Workloads that repel each other and the pod, and between them take every domain that any of them reaches."""

    term: PodTerm
    taken: Mapping[Workload, int]
    domains: int


class Repulsions:
    def __init__(self, graph: Graph, absent: Container[Workload] = ()) -> None:
        """The pods of the `absent` workloads are known not to run."""
        self._graph, self._absent = graph, absent
        self._sides = cache(self._sides_of)
        self._position = {item: index for index, item in enumerate(graph.judged)}

    def _sides_of(self, pods: PodSet) -> tuple[tuple[int, int], list[_Side]]:
        """Where the term is first written; then those that have it, and those that it picks."""
        picked = Targets(self._graph.relations, pods)
        alone = next(iter(picked)) if len(picked) == 1 else None
        having = self._graph.relations.predecessors(pods)
        owners = [item for item in having if item in self._position and item is not alone]
        if not owners:
            return (0, 0), []
        sides = []
        for side in (owners, [item for item in picked if picked[item] is YES]):
            running = [item for item in side if item not in self._absent and always_runs(self._graph, item)]
            sides.append((pods.term.topology_key, running, sum(item.floor or 0 for item in running)))
        return (self._position[owners[0]], owners[0].pod.anti_affinity.index(pods.term)), sides

    def _opposite(self, workload: Workload) -> list[_Side]:
        """The running workloads whose terms pick it, and those that its own terms pick."""
        relations = self._graph.relations
        selecting = sources(relations, workload, "selects").items()
        facing = [(pods, 0) for pods, verdict in selecting if verdict is YES and pods.relation == "repels"]
        facing += [
            (pods, 1)
            for pods, _ in edges_from(relations, workload, "repels")
            if workload in self._position
            and not (relations.out_degree(pods) == 1 and relations.has_edge(pods, workload))
        ]
        facing.sort(key=lambda each: self._sides(each[0])[0])
        return [sides[side] for pods, side in facing if (sides := self._sides(pods)[1])]

    def repellers(self, workload: Workload) -> list[Workload]:
        """The long-running workloads that its pod must keep away from, and cannot preempt."""
        found = (other for _, others, _ in self._opposite(workload) for other in others)
        staying = (other for other in found if self._stays(other, workload))
        return list(dict.fromkeys(islice(staying, 2 * _MOST_REPELLERS)))[:_MOST_REPELLERS]

    def domains_taken(self, workload: Workload, running: int = 0, extra: int = 1) -> DomainsTaken | None:
        """Why `extra` more pods have no domain, though the others and its own `running` pods have one each."""
        entries = self._opposite(workload)
        for key in dict.fromkeys(key for key, others, _ in entries if others not in ([], [workload])):
            reached = count_domains(self._graph, [workload], key)
            if reached is None or reached >= running + extra + sum(pods for _, _, pods in entries):
                continue
            for clique in self._cliques(workload, key):
                taken = {item: (item.floor or 0) if repel(self._graph, item, item, key) else 1 for item in clique}
                domains = count_domains(self._graph, [workload, *clique], key)
                if domains is not None and 0 <= domains - running - sum(taken.values()) < extra:
                    terms = repulsions(self._graph, workload, clique[0])
                    return DomainsTaken(next(term for term in terms if term.topology_key == key), taken, domains)
        return None

    def _cliques(self, workload: Workload, key: str) -> Iterator[list[Workload]]:
        """Each of its repellers alone, and then with more and more that all repel each other."""
        waiting = [other for other in self.repellers(workload) if repel(self._graph, workload, other, key)]
        yield from ([other] for other in waiting)
        while waiting:
            clique: list[Workload] = []
            for other in waiting:
                if all(repel(self._graph, other, member, key) for member in clique):
                    clique = [*clique, other]
                    yield clique
            waiting = [other for other in waiting if other not in clique]

    def _stays(self, other: Workload, workload: Workload) -> bool:
        if other is workload or may_preempt(workload.pod, other.pod):
            return False
        if other.meta.unit == workload.meta.unit and _runs_without_its_release(workload):
            return False
        return self._graph.overlays.coexist(workload.meta, other.meta)


def _runs_without_its_release(job: Workload) -> bool:
    stated = ((str(job.meta.annotations.get(key, "")), hooks) for key, hooks in _HOOKS_WITHOUT_THE_RELEASE.items())
    return any(hooks.issuperset(map(str.strip, text.split(","))) for text, hooks in stated)
