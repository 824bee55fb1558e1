"""Sites by label and taint, so that a question is put only to the sites that might say yes, and once for alike ones."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from podfit.model.labels.taints import Toleration
from podfit.model.labels.values import PRESENT
from podfit.model.machines import bits
from podfit.model.pods import Pod
from podfit.model.verdict import YES, Unknown, Verdict
from podfit.placement.filters.node_affinity import Clause, Match, match_any
from podfit.placement.filters.taint_toleration import tolerates_all
from podfit.placement.node_sets import NodeSet

T = TypeVar("T")
Twins = Sequence[NodeSet]
"""For each site, by its index, the first site that is like it in some respect."""


class NodeSetIndex:
    def __init__(self, sites: Sequence[NodeSet]) -> None:
        self.sites = sites
        self._by_key: dict[str, tuple[dict[str, int], int]] = {}
        self._label_twins: dict[frozenset[str], Twins] = {}
        self._fixed: dict[frozenset[str], dict[NodeSet, list[str | None]]] = {}

    def matches(self, clauses: Sequence[Clause], *, every_node: bool = False) -> dict[NodeSet, Match]:
        """The sites that the clauses accept, or may."""
        wanted = [(key, values) for clause in clauses for key, values in clause.by_key.items()]
        keys = frozenset(key for key, _ in wanted)
        named = frozenset[str]().union(*(values.values for _, values in wanted))
        numeric = any(values.low is not None or values.high is not None for _, values in wanted)
        fixed = {} if numeric else self._fixed_labels(keys)
        unnamed: dict[int, Match] = {}

        def match(site: NodeSet) -> Match:
            # Values that no clause names are all the same to it.
            if site not in fixed or not named.isdisjoint(fixed[site]):
                return match_any(clauses, site.shape, every_node=every_node)
            if (machines := site.shape.machines.all) not in unnamed:
                unnamed[machines] = match_any(clauses, site.shape, every_node=every_node)
            return unnamed[machines]

        found = _ask(self._candidates(clauses), self.alike_in(keys), match)
        return {site: match for site, match in found.items() if match.possible}

    def having(self, keys: Sequence[str], sites: Iterable[NodeSet]) -> dict[NodeSet, Verdict]:
        """Whether their nodes have all of these labels."""
        return _ask(
            sites,
            self.alike_in(keys),
            lambda site: min((site.shape.label(key).admits(PRESENT) for key in keys), default=YES),
        )

    def tolerated(self, pod: Pod, sites: Iterable[NodeSet], *, stated_only: bool = False) -> dict[NodeSet, Verdict]:
        return _ask(
            sites,
            self._taint_twins,
            lambda site: tolerates_all(pod, site.stated_barriers if stated_only else site.barriers),
        )

    def tolerations_of(self, pod: Pod) -> tuple[Toleration, ...]:
        """Without those for a key that no taint has."""
        keys = self._taint_keys
        if keys is None:
            return pod.tolerations
        return tuple(item for item in pod.tolerations if isinstance(item.key, Unknown) or item.key in keys)

    def alike_in(self, keys: Iterable[str]) -> Twins:
        def view(site: NodeSet) -> Hashable:
            shape = site.shape
            canonical = tuple(shape.canonical(key) for key in wanted)
            machines = shape.machines.all if shape.machines.keys.isdisjoint(canonical) else shape.machines
            return canonical, tuple(map(shape.label, canonical)), machines

        wanted = frozenset(keys)
        if wanted not in self._label_twins:
            self._label_twins[wanted] = self._twins(view)
        return self._label_twins[wanted]

    def _fixed_labels(self, keys: frozenset[str]) -> dict[NodeSet, list[str | None]]:
        """The values of these keys, on the twins that have exactly one for each whatever the machine."""
        if keys not in self._fixed:
            self._fixed[keys] = {
                site: values
                for site in set(self.alike_in(keys))
                if site.shape.machines.keys.isdisjoint(map(site.shape.canonical, keys))
                if None not in (values := [site.shape.label(key).values.single for key in keys])
            }
        return self._fixed[keys]

    @cached_property
    def _taint_twins(self) -> Twins:
        return self._twins(lambda site: (site.barriers, site.stated_barriers))

    @cached_property
    def _taint_keys(self) -> set[str] | None:
        """With the empty key, which tolerates any. None if some key is unknown."""
        keys = {taint.key for site in self.sites for taint in site.shape.taints}
        return None if any(isinstance(key, Unknown) for key in keys) else {"", *map(str, keys)}

    def _twins(self, view: Callable[[NodeSet], Hashable]) -> Twins:
        first: dict[Hashable, NodeSet] = {}
        return [first.setdefault(view(site), site) for site in self.sites]

    def _candidates(self, clauses: Iterable[Clause]) -> Iterator[NodeSet]:
        found = 0
        for clause in clauses:
            mask = (1 << len(self.sites)) - 1
            for key, wanted in clause.by_key.items():
                if not wanted.complement and not wanted.absent:
                    by_value, open_ended = self._index(key)
                    for value in wanted.values:
                        open_ended |= by_value.get(value, 0)
                    mask &= open_ended
            found |= mask
        return (self.sites[index] for index in bits(found))

    def _index(self, key: str) -> tuple[dict[str, int], int]:
        if key not in self._by_key:
            by_value: dict[str, int] = {}
            open_ended = 0
            for site in self.sites:
                values = site.shape.label(key).values
                if values.complement:
                    open_ended |= 1 << site.index
                for value in () if values.complement else values.values:
                    by_value[value] = by_value.get(value, 0) | 1 << site.index
            self._by_key[key] = by_value, open_ended
        return self._by_key[key]


def _ask(sites: Iterable[NodeSet], twins: Twins, question: Callable[[NodeSet], T]) -> dict[NodeSet, T]:
    standing_in = {site: twins[site.index] for site in sites}
    answers = {twin: question(twin) for twin in set(standing_in.values())}
    return {site: answers[twin] for site, twin in standing_in.items()}
