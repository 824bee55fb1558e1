"""Whose pods an inter-pod affinity term or a spread constraint picks."""

from podfit.model.pods import PodTerm, Spread
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown, Verdict, same
from podfit.model.workloads import Workload
from podfit.placement.links import Directory, PodIndex
from podfit.placement.scope import same_namespace

REVISION_KEYS = frozenset(("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"))
_POD_KEYS = frozenset(("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"))

Constraint = PodTerm | Spread


class Peers:
    def __init__(self, directory: Directory, index: PodIndex) -> None:
        self._directory, self._index = directory, index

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

    def others(self, term: Constraint, owner: Workload) -> dict[Workload, Verdict]:
        """The other workloads whose pods it picks, or may."""
        local = isinstance(term, Spread) or not (term.namespaces or term.namespace_selector)
        matching = self._index.matching(term.selector, owner.meta.namespace if local else None)
        candidates = self._directory.scope.visible(
            owner.meta, (item for item in matching if item.meta.id != owner.meta.id)
        )
        return {item: verdict for item in candidates if (verdict := self.picks(term, owner, item)) is not NO}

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
