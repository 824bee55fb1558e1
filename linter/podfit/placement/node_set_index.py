"""Node sets by label and taint, so that filters run only on those that might pass, and once for alike ones."""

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
"""For each node set, by its index, the first node set that is like it in some respect."""


class NodeSetIndex:
    def __init__(self, node_sets: Sequence[NodeSet]) -> None:
        self.node_sets = node_sets
        self._by_key: dict[str, tuple[dict[str, int], int]] = {}
        self._by_labels: dict[frozenset[str], Twins] = {}
        self._fixed: dict[frozenset[str], dict[NodeSet, list[str | None]]] = {}

    def matches(self, clauses: Sequence[Clause], *, every_node: bool = False) -> dict[NodeSet, Match]:
        """The node sets that the clauses accept, or may."""
        wanted = [(key, values) for clause in clauses for key, values in clause.by_key.items()]
        keys = frozenset(key for key, _ in wanted)
        named = frozenset[str]().union(*(values.values for _, values in wanted))
        numeric = any(values.low is not None or values.high is not None for _, values in wanted)
        fixed = {} if numeric else self._fixed_labels(keys)
        unnamed: dict[int, Match] = {}

        def match(node_set: NodeSet) -> Match:
            # Values that no clause names are all the same to it.
            if node_set not in fixed or not named.isdisjoint(fixed[node_set]):
                return match_any(clauses, node_set.shape, every_node=every_node)
            if (machines := node_set.shape.machines.all) not in unnamed:
                unnamed[machines] = match_any(clauses, node_set.shape, every_node=every_node)
            return unnamed[machines]

        found = _ask(self._candidates(clauses), self.alike_in(keys), match)
        return {node_set: match for node_set, match in found.items() if match.possible}

    def having(self, keys: Sequence[str], node_sets: Iterable[NodeSet]) -> dict[NodeSet, Verdict]:
        """Whether their nodes have all of these labels."""
        return _ask(
            node_sets,
            self.alike_in(keys),
            lambda node_set: min((node_set.shape.label(key).admits(PRESENT) for key in keys), default=YES),
        )

    def tolerated(self, pod: Pod, node_sets: Iterable[NodeSet], *, stated_only: bool = False) -> dict[NodeSet, Verdict]:
        return _ask(
            node_sets,
            self._by_taints,
            lambda node_set: tolerates_all(pod, node_set.stated_barriers if stated_only else node_set.barriers),
        )

    def tolerations_of(self, pod: Pod) -> tuple[Toleration, ...]:
        """Without those for a key that no taint has."""
        keys = self._taint_keys
        if keys is None:
            return pod.tolerations
        return tuple(item for item in pod.tolerations if isinstance(item.key, Unknown) or item.key in keys)

    def alike_in(self, keys: Iterable[str]) -> Twins:
        def view(node_set: NodeSet) -> Hashable:
            shape = node_set.shape
            canonical = tuple(shape.canonical(key) for key in wanted)
            machines = shape.machines.all if shape.machines.keys.isdisjoint(canonical) else shape.machines
            return canonical, tuple(map(shape.label, canonical)), machines

        wanted = frozenset(keys)
        if wanted not in self._by_labels:
            self._by_labels[wanted] = self._representatives(view)
        return self._by_labels[wanted]

    def _fixed_labels(self, keys: frozenset[str]) -> dict[NodeSet, list[str | None]]:
        """The values of these keys, on each representative that has exactly one for each key on every machine."""
        if keys not in self._fixed:
            self._fixed[keys] = {
                node_set: values
                for node_set in set(self.alike_in(keys))
                if node_set.shape.machines.keys.isdisjoint(map(node_set.shape.canonical, keys))
                if None not in (values := [node_set.shape.label(key).values.single for key in keys])
            }
        return self._fixed[keys]

    @cached_property
    def _by_taints(self) -> Twins:
        return self._representatives(lambda node_set: (node_set.barriers, node_set.stated_barriers))

    @cached_property
    def _taint_keys(self) -> set[str] | None:
        """With the empty key, which tolerates any. None if some key is unknown."""
        keys = {taint.key for node_set in self.node_sets for taint in node_set.shape.taints}
        return None if any(isinstance(key, Unknown) for key in keys) else {"", *map(str, keys)}

    def _representatives(self, view: Callable[[NodeSet], Hashable]) -> Twins:
        first: dict[Hashable, NodeSet] = {}
        return [first.setdefault(view(node_set), node_set) for node_set in self.node_sets]

    def _candidates(self, clauses: Iterable[Clause]) -> Iterator[NodeSet]:
        found = 0
        for clause in clauses:
            mask = (1 << len(self.node_sets)) - 1
            for key, wanted in clause.by_key.items():
                if not wanted.complement and not wanted.absent:
                    by_value, open_ended = self._index(key)
                    for value in wanted.values:
                        open_ended |= by_value.get(value, 0)
                    mask &= open_ended
            found |= mask
        return (self.node_sets[index] for index in bits(found))

    def _index(self, key: str) -> tuple[dict[str, int], int]:
        if key not in self._by_key:
            by_value: dict[str, int] = {}
            open_ended = 0
            for node_set in self.node_sets:
                values = node_set.shape.label(key).values
                if values.complement:
                    open_ended |= 1 << node_set.index
                for value in () if values.complement else values.values:
                    by_value[value] = by_value.get(value, 0) | 1 << node_set.index
            self._by_key[key] = by_value, open_ended
        return self._by_key[key]


def _ask(node_sets: Iterable[NodeSet], representatives: Twins, question: Callable[[NodeSet], T]) -> dict[NodeSet, T]:
    represented = {node_set: representatives[node_set.index] for node_set in node_sets}
    answers = {representative: question(representative) for representative in set(represented.values())}
    return {node_set: answers[representative] for node_set, representative in represented.items()}
