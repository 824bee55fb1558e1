"""The label that a requirement may have been meant to name."""

from dataclasses import dataclass

from podfit.api import Edit, Graph, Ref, Requirement, Site, is_slip, keys, label_ref, near_misses, nearest


@dataclass(frozen=True)
class Suggestion:
    key: str
    value: str | None
    """None where only the key is off."""
    edits: tuple[Edit, ...]
    plain: bool
    """It is the only near miss, and plainly a slip."""
    site: Site | None
    """One that has the label."""

    @property
    def ref(self) -> Ref | None:
        return label_ref(self.site.shape, self.key) if self.site else None

    def __str__(self) -> str:
        return self.key if self.value is None else f"{self.key}={self.value}"


def suggest(graph: Graph, requirement: Requirement) -> Suggestion | None:
    if not requirement.resolved or requirement.operator not in ("In", "Exists"):
        return None
    key, values = str(requirement.key), [str(value) for value in requirement.values]
    known_values = offered(graph, key)
    if known_values:
        for index, value in enumerate(values):
            if guesses := near_misses(value, known_values, 0.6):
                edit = Edit("set", requirement.value_ref(index), guesses[0])
                plain = len(guesses) == 1 and is_slip(value, guesses[0])
                return Suggestion(key, guesses[0], (edit,), plain, _having(graph, key, guesses[0]))
    other = _other_key(graph, requirement, key, values)
    # The key is a real one, so a value that shares a word with it is likelier than another key that has the value.
    kin = [value for value in sorted(known_values) if values and _words(value) & _words(values[0])]
    if kin and not (other and other.plain):
        guess = nearest(values[0], kin, 0) or kin[0]
        return Suggestion(key, guess, (Edit("set", requirement.value_ref(), guess),), False, _having(graph, key, guess))
    return other


def _words(value: str) -> set[str]:
    return {word for word in _folded(value).split("-") if len(word) > 2}


def _other_key(graph: Graph, requirement: Requirement, key: str, values: list[str]) -> Suggestion | None:
    known = {*graph.known_labels.values, *(name for site in graph.sites for name in site.shape.machines.keys)}
    spelt_alike = near_misses(key, known, 0.8)
    # The same idea under another provisioner's key, such as an EKS node-group label on a Karpenter cluster.
    families = (keys.POOL_NAME_KEYS, tuple(keys.SPOT_VALUES))
    counterparts = [other for family in families if key in family for other in family]
    same_name = sorted(other for other in known if other.rpartition("/")[2] == key.rpartition("/")[2])
    same_value = (
        sorted(known) if len(values) == 1 and values[0].lower() not in ("true", "false", "yes", "no", "") else []
    )
    for other in dict.fromkeys((*spelt_alike, *counterparts, *same_name, *same_value)):
        known_values = offered(graph, other) if other != key else set()
        exact = not values or not known_values.isdisjoint(values)
        alike = [value for value in sorted(known_values) if values and _folded(value) == _folded(values[0])]
        if known_values and (exact or alike):
            value = (
                None if not values else next(value for value in values if value in known_values) if exact else alike[0]
            )
            rename = (
                Edit("rename", requirement.ref, other)
                if requirement.inline
                else Edit("set", requirement.ref.child("key"), other)
            )
            edits = (rename,) if exact else (Edit("set", requirement.value_ref(), value), rename)
            plain = exact and spelt_alike == [other] and is_slip(key, other)
            return Suggestion(other, value, edits, plain, _having(graph, other, value))
    if spelt_alike and not offered(graph, key):
        return Suggestion(spelt_alike[0], None, (), False, _having(graph, spelt_alike[0], None))
    return None


def _folded(value: str) -> str:
    return value.casefold().replace("_", "-")


def offered(graph: Graph, key: str) -> set[str]:
    """The values that a label has on the known pools."""
    key = key if key in graph.known_labels.values else keys.BETA_KEYS.get(key, key)
    fleets = {site.shape.machines for site in graph.sites if key in site.shape.machines.keys}
    return graph.known_labels.values.get(key, set()).union(*(machines.values(key) for machines in fleets))


def _having(graph: Graph, key: str, value: str | None) -> Site | None:
    for site in graph.sites:
        stated = (
            site.shape.machines.values(key) if key in site.shape.machines.keys else site.shape.label(key).values.values
        )
        if value in stated or (value is None and stated):
            return site
    return None
