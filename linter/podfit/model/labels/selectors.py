"""Constraints on labels: node selectors and affinity, and the selectors that pick pods and namespaces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from podfit.model.labels.values import ANYTHING, PRESENT, ValueSet
from podfit.model.location import NOWHERE, Ref
from podfit.model.verdict import NO, UNKNOWN, YES, Text, Unknown, Verdict, all_of

Labels = Mapping[Text, Text]


@dataclass(frozen=True)
class Requirement:
    key: Text
    operator: Text = "In"
    values: tuple[Text, ...] = ()
    ref: Ref = field(default=NOWHERE, compare=False)
    inline: bool = field(default=False, compare=False)
    """Written as `key: value`, not as an expression."""

    @cached_property
    def resolved(self) -> bool:
        return not any(isinstance(part, Unknown) for part in (self.key, self.operator, *self.values))

    @cached_property
    def allowed(self) -> ValueSet:
        """All that may satisfy it. If it is not `resolved`, that is more than what does."""
        if self.resolved:
            return ValueSet.from_operator(str(self.operator), map(str, self.values))
        return PRESENT if self.operator in ("In", "Gt", "Lt") and isinstance(self.key, str) else ANYTHING

    def matches(self, labels: Labels) -> Verdict:
        value = labels.get(self.key)
        if value is None and any(isinstance(key, Unknown) for key in labels):
            return UNKNOWN
        if isinstance(value, Unknown):
            return {"Exists": YES, "DoesNotExist": NO}.get(str(self.operator), UNKNOWN)
        if value not in self.allowed:
            return NO
        return YES if self.resolved else UNKNOWN

    def value_ref(self, index: int = 0) -> Ref:
        return self.ref if self.inline else self.ref.child("values", index)

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        listed = f" [{', '.join(map(str, self.values))}]" if self.values else ""
        return f"{self.key} {self.operator}{listed}"


UNRESOLVED = Requirement(Unknown(), Unknown())


@dataclass(frozen=True)
class Term:
    """Requirements that one node must meet together. A term with none matches no node."""

    requirements: tuple[Requirement, ...]
    ref: Ref = field(default=NOWHERE, compare=False)

    def __str__(self) -> str:
        return " and ".join(map(str, self.requirements)) or "an empty term"


@dataclass(frozen=True)
class Preference:
    weight: int
    term: Term


@dataclass(frozen=True)
class LabelSelector:
    """Picks pods or namespaces. One with no requirements picks all."""

    requirements: tuple[Requirement, ...] = ()
    ref: Ref = field(default=NOWHERE, compare=False)

    def matches(self, labels: Labels) -> Verdict:
        return all_of(requirement.matches(labels) for requirement in self.requirements)

    def __str__(self) -> str:
        return ", ".join(map(str, self.requirements)) or "every pod"
