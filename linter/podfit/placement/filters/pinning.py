"""Whether a workload is pinned, and to what."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from podfit.model.frozen import FrozenDict
from podfit.model.labels.keys import BETA_KEYS, HOSTNAME, NODE_NAME, ONLY_VALUES, POOL_NAME_KEYS, is_custom, is_generic
from podfit.model.labels.selectors import Requirement
from podfit.model.pods import Pod
from podfit.model.reporting.wording import is_slip
from podfit.placement.filters.node_affinity import clauses_of
from podfit.placement.node_sets import NodeSet


def names_a_pool(requirement: Requirement) -> bool:
    """Whether it asks for a pool or node by name, or for a custom label."""
    key = requirement.key
    named = isinstance(key, str) and (key in (NODE_NAME, HOSTNAME, *POOL_NAME_KEYS) or is_custom(key))
    return named and requirement.operator in ("In", "Exists")


def pin(pod: Pod) -> Requirement | None:
    """A requirement that ties the pod to some pools. An OS, architecture, zone or capacity type alone does not."""
    pins = [
        next((item for item in clause.requirements if _pins(item)), None)
        for clause in clauses_of(pod, volumes=False)
        if not clause.void
    ]
    return pins[0] if pins and all(pins) else None


def _pins(requirement: Requirement) -> bool:
    # Keeping off some nodes, as in `compute-type NotIn [fargate]`, ties a pod to none.
    return isinstance(requirement.key, str) and not is_generic(requirement.key) and not requirement.allowed.absent


class KnownLabels:
    def __init__(self, node_sets: Iterable[NodeSet]) -> None:
        self._node_sets = node_sets
        self._misspelt: dict[Requirement, bool] = {}

    @cached_property
    def values(self) -> Mapping[str, frozenset[str]]:
        """Each label that a definition or Node states, with its values."""
        known: dict[str, set[str]] = {}
        for node_set in self._node_sets:
            for key, label in node_set.shape.labels.items():
                if label.known and not label.values.complement and label.values.values:
                    known.setdefault(key, set()).update(label.values.values)
        return FrozenDict({key: frozenset(values) for key, values in known.items()})

    def selects_known_pool(self, pod: Pod) -> bool:
        """Whether each alternative names a known pool, or misspells one, so that no other pool is meant."""
        clauses = clauses_of(pod, volumes=False)
        return bool(clauses) and all(
            any(self._is_known(part) or self._is_misspelt(part) for part in clause.requirements) for clause in clauses
        )

    def is_misspelt(self, pod: Pod) -> bool:
        """Whether one of its selectors is a plain slip for a known label."""
        return any(map(self._is_misspelt, pod.requirements))

    def is_never_set(self, requirement: Requirement) -> bool:
        """Whether it asks for a value that a platform's own label never has, and that no file gives it either."""
        key = BETA_KEYS.get(str(requirement.key), str(requirement.key))
        # An empty value is most likely a default that the real values fill in.
        if key not in ONLY_VALUES or requirement.operator != "In" or not requirement.resolved:
            return False
        return {"", *ONLY_VALUES[key], *self.values.get(key, ())}.isdisjoint(requirement.values)

    def _is_known(self, requirement: Requirement) -> bool:
        known = self.values.get(str(requirement.key))
        return (
            known is not None and requirement.resolved and names_a_pool(requirement) and known >= {*requirement.values}
        )

    def _is_misspelt(self, requirement: Requirement) -> bool:
        if requirement not in self._misspelt:
            self._misspelt[requirement] = requirement.resolved and self._is_slip(requirement)
        return self._misspelt[requirement]

    def _is_slip(self, requirement: Requirement) -> bool:
        key, values = str(requirement.key), [str(value) for value in requirement.values]
        # The names of nodes often differ by one letter.
        if requirement.operator not in ("In", "Exists") or key in (NODE_NAME, HOSTNAME):
            return False
        if self.is_never_set(requirement):
            return True
        if key not in self.values:
            return any(is_slip(key, other) and known >= {*values} for other, known in self.values.items())
        known = self.values[key]
        slips = (any(is_slip(value, other) for other in known) for value in values)
        return bool(values) and known.isdisjoint(values) and all(slips)
