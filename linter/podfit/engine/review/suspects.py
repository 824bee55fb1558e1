"""The edits that a change makes to one cluster's model, and what the rules say with one of them undone."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from podfit.api.rule import Rule
from podfit.engine.review.differences import Comparer, Difference
from podfit.engine.review.lines import Lines
from podfit.model.location import Ref
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Place
from podfit.placement.graph import Graph
from podfit.placement.pairing import objects_of, pair_objects

_TRIED_WORKLOADS = 8000
"""Bounds the work on a large change: trials, times the workloads in each."""
_FEWEST_TRIALS = 6


@dataclass(eq=False)
class Suspect:
    """The differences that one changed line makes, to one object or several. They are undone together."""

    place: Place | None
    parts: list[tuple[Any, Any, Difference]] = field(default_factory=list)
    """The old object and the new one, of which either may be None."""


def suspects_of(then: Graph, now: Graph, comparer: Comparer, lines: Lines) -> list[Suspect]:
    by_line: dict[Hashable, Suspect] = {}
    for old, new, difference in differences_between(then, now, comparer):
        if old is None or new is None:
            place = lines.added(difference.now) or lines.removed(difference.then)
        else:
            place = lines.of(difference)
        key = (place.span.file, place.span.line) if place else (id(old), id(new), difference.steps[:1])
        by_line.setdefault(key, Suspect(place)).parts.append((old, new, difference))
    return list(by_line.values())


def differences_between(then: Graph, now: Graph, comparer: Comparer) -> Iterator[tuple[Any, Any, Difference]]:
    olds, news = objects_of(then), objects_of(now)
    pairs = pair_objects(olds, news)
    for index, new in enumerate(news):
        if index in pairs:
            old = olds[pairs[index]]
            yield from ((old, new, difference) for difference in comparer.between(old, new))
        else:
            yield None, new, Difference((), None, _name_ref(new), new.meta.ref, frozenset((new.meta.name,)))
    for index in sorted(set(range(len(olds))) - set(pairs.values())):
        old = olds[index]
        yield old, None, removal_of(old)


def removal_of(old: Any) -> Difference:
    return Difference((), _name_ref(old), None, old.meta.ref, frozenset((old.meta.name,)))


def _name_ref(item: Any) -> Ref:
    ref: Ref = item.ref if isinstance(item, Pool) else item.meta.name_ref
    return ref


class Trials:
    """Runs the rules again with some edits undone."""

    def __init__(self, graph: Graph, comparer: Comparer, rules: Sequence[Rule]) -> None:
        self._cluster, self._comparer, self._rules = graph.cluster, comparer, rules
        self._left = max(_FEWEST_TRIALS, _TRIED_WORKLOADS // max(len(graph.workloads), 40))
        self._found: dict[tuple[Suspect, ...], dict[Hashable, list[Finding]] | None] = {}

    def without(self, *suspects: Suspect) -> dict[Hashable, list[Finding]] | None:
        """The findings by rule, object and key. None if the trials are used up, or this one fails."""
        if suspects not in self._found and self._left > 0:
            self._left -= 1
            try:
                self._found[suspects] = self._findings(self._undone(suspects))
            except Exception:
                # Undoing part of a change can make a model that no file could give. Then this edit is not blamed.
                self._found[suspects] = None
        return self._found.get(suspects)

    def _undone(self, suspects: Sequence[Suspect]) -> Graph:
        chosen: dict[tuple[Any, Any], set[Any]] = {}
        for old, new, difference in (part for suspect in suspects for part in suspect.parts):
            chosen.setdefault((old, new), set()).add(difference.steps)
        swaps = {new: old and self._comparer.undo(old, new, steps) for (old, new), steps in chosen.items() if new}
        cluster = self._cluster
        items = [swaps.get(item, item) for item in (*cluster.inventory.pools, *cluster.objects)]
        items += [old for old, new in chosen if new is None]
        inventory = replace(cluster.inventory, pools=tuple(item for item in items if isinstance(item, Pool)))
        objects = tuple(item for item in items if item is not None and not isinstance(item, Pool))
        return Graph(replace(cluster, inventory=inventory, objects=objects))

    def _findings(self, graph: Graph) -> dict[Hashable, list[Finding]]:
        found: dict[Hashable, list[Finding]] = {}
        for rule in self._rules:
            for item in rule.check(graph) if rule.check else ():
                if isinstance(item, Finding):
                    found.setdefault(about(rule.id, item), []).append(item)
        return found


def about(rule: str, finding: Finding) -> Hashable:
    subject = finding.subject
    return rule, subject and (subject.id, subject.unit.name), finding.key
