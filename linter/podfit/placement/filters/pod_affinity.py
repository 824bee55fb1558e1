"""Whose pods an inter-pod affinity term or a spread constraint picks."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from podfit.model.pods import PodTerm, Spread
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown, Verdict, same
from podfit.model.workloads import Workload
from podfit.placement.links import Directory, PodIndex
from podfit.placement.overlays import same_namespace
from podfit.placement.relations import Edge, Relation, Relations, Targets

REVISION_KEYS = frozenset(("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"))
_POD_KEYS = frozenset(("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"))

Constraint = PodTerm | Spread


@dataclass(frozen=True, eq=False)
class PodSet:
    """The pods that a term picks. Workloads that share the term and the answer share this node of the graph."""

    term: PodTerm
    relation: Relation
    scope: Hashable
    """Equal for terms that pick the same pods, whether they attract or repel."""


class Peers:
    def __init__(self, directory: Directory, index: PodIndex, relations: Callable[[Workload], Relations]) -> None:
        self._directory, self._index, self._relations = directory, index, relations
        self._matching: dict[Hashable, tuple[list[Workload], bool]] = {}
        self._spread_over: dict[Hashable, dict[Workload, Verdict]] = {}

    def edges(self, workloads: Iterable[Workload]) -> Iterator[Edge]:
        drawn: dict[Hashable, PodSet] = {}
        for owner in workloads:
            pod = owner.pod
            stated: dict[Relation, tuple[PodTerm, ...]] = {"attracts": pod.affinity, "repels": pod.anti_affinity}
            for relation, terms in stated.items():
                for term in terms:
                    scope = self._scope(term, owner)
                    if not (pods := drawn.get((relation, scope))):
                        pods = drawn[relation, scope] = PodSet(term, relation, scope)
                        yield from ((pods, "selects", *each) for each in self._select(term, owner).items())
                    yield owner, relation, pods, YES

    def pod_set(self, term: PodTerm, owner: Workload) -> PodSet:
        """The node of one of its own required terms."""
        nodes = self._relations(owner).successors(owner)
        return next(node for node in nodes if isinstance(node, PodSet) and node.term == term)

    def picks(self, term: Constraint, owner: Workload, target: Workload, *, same_revision: bool = True) -> Verdict:
        """Whether a term on one of `owner`'s pods picks another pod, of `target`."""
        if term.selector is None:
            return NO
        # The scheduler counts no pod for a spread whose selector is empty.
        if isinstance(term, Spread) and not term.selector.requirements and not self._keys(term.match_label_keys, owner):
            return NO
        verdict = min(term.selector.matches(target.pod.labels), self._in_namespaces(term, owner, target))
        for key in self._keys(term.match_label_keys, owner):
            verdict = min(verdict, _shares(key, owner, target, same_revision))
        for key in self._keys(term.mismatch_label_keys, owner) if isinstance(term, PodTerm) else ():
            verdict = min(verdict, Verdict(YES - _shares(key, owner, target, same_revision)))
        return verdict

    def others(self, term: Constraint, owner: Workload) -> Mapping[Workload, Verdict]:
        """The other workloads whose pods it picks, or may."""
        versions = self._index.versions(owner)
        if isinstance(term, PodTerm):
            return Targets(self._relations(owner), self.pod_set(term, owner), without=versions)
        if (scope := self._scope(term, owner)) not in self._spread_over:
            self._spread_over[scope] = self._select(term, owner)
        found = dict(self._spread_over[scope])
        for version in versions:
            found.pop(version, None)
        return found

    def _select(self, term: Constraint, owner: Workload) -> dict[Workload, Verdict]:
        visible = self._directory.overlays.visible(owner.meta, self._matching[term, owner.meta.namespace][0])
        return {item: verdict for item in visible if (verdict := self.picks(term, owner, item)) is not NO}

    def _scope(self, term: Constraint, owner: Workload) -> Hashable:
        meta = owner.meta
        local = isinstance(term, Spread) or not (term.namespaces or term.namespace_selector)
        if (term, meta.namespace) not in self._matching:
            matching = list(self._index.matching(term.selector, meta.namespace if local else None))
            # Only an unstated namespace, or an object defined twice, makes it matter where the owner's file is.
            settled = len({item.meta.id for item in matching if item.meta.namespace}) == len(matching)
            self._matching[term, meta.namespace] = matching, settled and meta.namespace is not None
        _, settled = self._matching[term, meta.namespace]
        overlays = self._directory.overlays
        by_label = term.match_label_keys or (isinstance(term, PodTerm) and term.mismatch_label_keys)
        view = owner if by_label else overlays.excluded_variants(meta) if settled else (meta.unit, meta.ref.origin.file)
        return term, meta.namespace, view

    @staticmethod
    def _keys(keys: tuple[str, ...], owner: Workload) -> list[str]:
        return [key for key in keys if key in owner.pod.labels]

    def _in_namespaces(self, term: Constraint, owner: Workload, target: Workload) -> Verdict:
        if isinstance(term, Spread) or not (term.namespaces or term.namespace_selector):
            return same_namespace(owner.meta, target.meta)
        if target.meta.namespace in term.namespaces:
            return YES
        by_name = UNKNOWN if term.namespaces and target.meta.namespace is None else NO
        if term.namespace_selector is None:
            return by_name
        return max(by_name, term.namespace_selector.matches(self._directory.namespace_labels(target.meta)))


def _shares(key: str, owner: Workload, target: Workload, same_revision: bool) -> Verdict:
    if owner is target:
        return NO if key in _POD_KEYS or (key in REVISION_KEYS and not same_revision) else YES
    ours, theirs = owner.pod.labels[key], target.pod.labels.get(key)
    if theirs is None or (key in REVISION_KEYS and isinstance(ours, Unknown)):
        return NO
    return same(ours, theirs)
