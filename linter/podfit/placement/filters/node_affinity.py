"""The NodeName and NodeAffinity filters, over a set of possible nodes."""

from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import NamedTuple

from podfit.model.frozen import FrozenDict
from podfit.model.labels.selectors import UNRESOLVED, Requirement, Term
from podfit.model.labels.values import ABSENT, ANYTHING, NOTHING, ValueSet
from podfit.model.machines import Machines
from podfit.model.pods import Pod
from podfit.model.pools import Pool
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict

_MOST_CLAUSES = 512
_NAMING_SUFFIXES = ("instance-type", "-family", "-generation", "-name", "-series", "-version")


class Match(NamedTuple):
    """Masks over a pool's machines."""

    sure: int
    possible: int

    @property
    def verdict(self) -> Verdict:
        return YES if self.sure else UNKNOWN if self.possible else NO


NO_MATCH = Match(0, 0)


class Clause:
    """Requirements that one node must meet together, merged by key."""

    def __init__(self, requirements: Iterable[Requirement], *, void: bool = False) -> None:
        self.requirements = tuple(requirements)
        self.void = void
        """It comes from an empty term, which matches no node."""
        self.resolved = all(requirement.resolved for requirement in self.requirements)
        by_key: dict[str, ValueSet] = {}
        for requirement in self.requirements:
            if isinstance(key := requirement.key, str):
                by_key[key] = by_key[key] & requirement.allowed if key in by_key else requirement.allowed
        self.by_key = FrozenDict(by_key)

    @property
    def contradictory(self) -> bool:
        return self.void or not all(self.by_key.values())

    def match(self, shape: Pool, *, every_node: bool = False) -> Match:
        """With `every_node`, a match is sure only if it holds whichever labels the pool gives the node."""
        machines = shape.machines
        sure, possible = machines.all if self.resolved else 0, 0 if self.void else machines.all
        for stated_key, wanted in self.by_key.items():
            key = shape.canonical(stated_key)
            label = shape.label(key)
            verdict = label.admits(wanted)
            if verdict is NO:
                return NO_MATCH
            if key in machines.keys:
                having, unknown = machines.labelled(key, wanted)
                # What the definition says of a type also holds for one that no table describes.
                sure &= having | (unknown if label.values <= wanted else 0)
                possible &= machines.all if _may_be_newer(machines, key, wanted & label.values) else having | unknown
            elif verdict is UNKNOWN or (every_node and not label.values <= wanted):
                sure = 0
        return Match(sure & possible, possible)

    def allowed(self, shape: Pool, key: str) -> ValueSet:
        """What it leaves of a key, under either spelling."""
        result = ANYTHING
        for stated_key, wanted in self.by_key.items():
            if shape.canonical(stated_key) == key:
                result &= wanted
        return result


def _may_be_newer(machines: Machines, key: str, wanted: ValueSet) -> bool:
    """A name that the table lacks may be a type that came out since."""
    if machines.catalog is None or wanted.complement or not key.endswith(_NAMING_SUFFIXES):
        return False
    missing = wanted.values - machines.catalog.values(key)
    return bool(missing) and bool(
        {name.casefold() for name in missing} - {name.casefold() for name in machines.catalog.values(key)}
    )


def clauses_of(pod: Pod, *, volumes: bool = True) -> tuple[Clause, ...]:
    """A pod's constraints on node labels, as alternatives of which a node must meet one."""
    common = (pod.node_name, *pod.node_selector) if pod.node_name else pod.node_selector
    choices: list[Sequence[Term]] = [] if pod.node_affinity is None else [pod.node_affinity]
    choices += pod.volume_affinity if volumes else ()
    combinations = list(islice(product(*choices), _MOST_CLAUSES + 1))
    if len(combinations) > _MOST_CLAUSES:
        return (Clause((*common, UNRESOLVED)),)
    return tuple(
        Clause(
            (*common, *(requirement for term in terms for requirement in term.requirements)),
            void=not all(term.requirements for term in terms),
        )
        for terms in combinations
    )


def match_any(clauses: Iterable[Clause], shape: Pool, *, every_node: bool = False) -> Match:
    sure = possible = 0
    for clause in clauses:
        match = clause.match(shape, every_node=every_node)
        sure, possible = sure | match.sure, possible | match.possible
    return Match(sure, possible)


def remaining(clauses: Iterable[Clause], shape: Pool, key: str, machines: int = -1) -> tuple[ValueSet, bool]:
    """What a key may be on the nodes that the clauses accept, and whether the pool can supply each of those values."""
    key = shape.canonical(key)
    label = shape.label(key)
    values, known = NOTHING, label.known
    for clause in clauses:
        mask = clause.match(shape).possible & machines
        if not mask:
            continue
        left = label.values & clause.allowed(shape, key)
        if key in shape.machines.keys:
            absent, unknown = shape.machines.labelled(key, ABSENT)
            known = known and not unknown & mask
            if not unknown & mask:
                left &= ValueSet(frozenset(shape.machines.values(key, mask)), absent=bool(absent & mask))
        values = _widened(values, left)
    return values, (known and not values.complement) or values.single is not None


def _widened(one: ValueSet, other: ValueSet) -> ValueSet:
    """At least the union."""
    if one.complement or other.complement:
        return ValueSet(complement=True, absent=one.absent or other.absent)
    return ValueSet(one.values | other.values, absent=one.absent or other.absent)


def to_blame(clause: Clause, shapes: Sequence[Pool]) -> list[tuple[Requirement, ...]]:
    """Each smallest set of the clause's requirements that no shape meets. With no shapes, that no node could."""

    def fails(requirements: Sequence[Requirement]) -> bool:
        part = Clause(requirements)
        return part.contradictory or (bool(shapes) and not any(part.match(shape).possible for shape in shapes))

    found: list[tuple[Requirement, ...]] = [(item,) for item in clause.requirements if fails((item,))]
    rest = [item for item in clause.requirements if (item,) not in found]
    if rest and fails(rest):
        for index in reversed(range(len(rest))):
            if fails(without := rest[:index] + rest[index + 1 :]):
                rest = without
        found.append(tuple(rest))
    return found
