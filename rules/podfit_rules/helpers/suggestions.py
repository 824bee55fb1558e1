"""The label that a requirement may have been meant to name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from podfit.api import Edit, Fix, Graph, NodeSet, Ref, Related, Requirement, is_slip, keys, label_ref, nearest
from podfit_rules.helpers.spelling import Speller


@dataclass(frozen=True)
class Suggestion:
    key: str
    value: str | None
    """None where only the key is off."""
    at: Ref
    """The part of the requirement that is off."""
    edits: tuple[Edit, ...]
    plain: bool
    """It is the only near miss, and plainly a slip."""
    node_set: NodeSet | None
    """One that has the label."""
    may_be_right: bool = False
    """Some pools are known to be missing, and one may have the label as it is written."""

    @property
    def related(self) -> tuple[Related, ...]:
        return (
            (Related(label_ref(self.node_set.shape, self.key), f"{self.node_set} has {self}"),) if self.node_set else ()
        )

    @property
    def fix(self) -> Fix | None:
        return Fix(f"select {self}", self.edits, safe=self.plain and not self.may_be_right) if self.edits else None

    def __str__(self) -> str:
        return self.key if self.value is None else f"{self.key}={self.value}"


class Suggester:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._spellers: dict[str | None, Speller] = {}

    @cached_property
    def _labels(self) -> dict[str, dict[str, NodeSet]]:
        """Each key's values on the known pools, with a node set that has it."""
        labels: dict[str, dict[str, NodeSet]] = {}
        fleets = set()
        for node_set in self._graph.node_sets:
            shape = node_set.shape
            stated = {
                key: set(label.values.values)
                for key, label in shape.labels.items()
                if label.known and not label.values.complement
            }
            for key in shape.machines.keys if shape.machines not in fleets else ():
                stated[key] = shape.machines.values(key) | stated.get(key, set())
            fleets.add(shape.machines)
            for key, values in stated.items():
                for value in values:
                    labels.setdefault(key, {}).setdefault(value, node_set)
        return labels

    @cached_property
    def _by_value(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in sorted(self._labels):
            for value in self._labels[key]:
                found.setdefault(_folded(value), []).append(key)
        return found

    def offered(self, key: str) -> Mapping[str, NodeSet]:
        """The values that a label has on the known pools."""
        spellings = (key, keys.BETA_KEYS.get(key, key), *(pool.canonical(key) for pool in self._graph.pools[:1]))
        return next((self._labels[each] for each in spellings if each in self._labels), {})

    def suggest(self, requirement: Requirement) -> Suggestion | None:
        cluster, found = self._graph.cluster, self._nearest(requirement)
        unseen = cluster.settings.inventory == "partial" or any(each.hides_nodes for each in cluster.skipped)
        return found and replace(found, may_be_right=unseen and not cluster.inventory.complete)

    def _nearest(self, requirement: Requirement) -> Suggestion | None:
        if not requirement.resolved or requirement.operator not in ("In", "Exists"):
            return None
        key, values = str(requirement.key), [str(value) for value in requirement.values]
        known = self.offered(key)
        for index, value in enumerate(values if known else ()):
            if guesses := self._speller(key).near(value, 0.6):
                plain = len(guesses) == 1 and is_slip(value, guesses[0])
                return self._other_value(requirement, index, guesses[0], plain)
        other = self._other_key(requirement, key, values)
        # The key is a real one, so a value that shares a word with it is likelier than another key that has the value.
        kin = [value for value in sorted(known) if values and _words(value) & _words(values[0])]
        if kin and not (other and other.plain):
            return self._other_value(requirement, 0, nearest(values[0], kin[:20], 0) or kin[0], False)
        return other

    def _speller(self, key: str | None) -> Speller:
        """For a key's values, or with None for the keys."""
        if key not in self._spellers:
            self._spellers[key] = Speller(self._labels if key is None else self.offered(key))
        return self._spellers[key]

    def _other_value(self, requirement: Requirement, index: int, value: str, plain: bool) -> Suggestion:
        key, at = str(requirement.key), requirement.value_ref(index)
        return Suggestion(key, value, at, (Edit("set", at, value),), plain, self.offered(key)[value])

    def _other_key(self, requirement: Requirement, key: str, values: list[str]) -> Suggestion | None:
        spelt_alike = self._speller(None).near(key, 0.8)
        # The same idea under another provisioner's key, such as an EKS node-group label on a Karpenter cluster.
        families = (keys.POOL_NAME_KEYS, tuple(keys.SPOT_VALUES))
        counterparts = [other for family in families if key in family for other in family]
        same_name = sorted(other for other in self._labels if other.rpartition("/")[2] == key.rpartition("/")[2])
        telling = len(values) == 1 and values[0].lower() not in ("true", "false", "yes", "no", "")
        same_value = self._by_value.get(_folded(values[0]), []) if telling else []
        at = requirement.ref if requirement.inline else requirement.ref.child("key")
        for other in dict.fromkeys((*spelt_alike, *counterparts, *same_name, *same_value)):
            known = self.offered(other) if other != key else {}
            rename = Edit("rename" if requirement.inline else "set", at, other)
            exact = next((value for value in values if value in known), None)
            if known and (exact is not None or not values):
                plain = spelt_alike == [other] and is_slip(key, other)
                return Suggestion(other, exact, at, (rename,), plain, known[min(known) if exact is None else exact])
            if alike := sorted(value for value in known if _folded(value) == _folded(values[0])):
                edits = Edit("set", requirement.value_ref(), alike[0]), rename
                return Suggestion(other, alike[0], at, edits, False, known[alike[0]])
        if spelt_alike and not self.offered(key):
            known = self.offered(spelt_alike[0])
            return Suggestion(spelt_alike[0], None, at, (), False, known[min(known)])
        return None


def _words(value: str) -> set[str]:
    return {word for word in _folded(value).split("-") if len(word) > 2}


def _folded(value: str) -> str:
    return value.casefold().replace("_", "-")
