"""The algebra of label values: what one key may be, on a pool's nodes or under a pod's constraints."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_INTEGER = re.compile(r"[+-]?[0-9]{1,63}")


def as_integer(value: str) -> int | None:
    """The number that `Gt` and `Lt` see in a label value."""
    number = int(value) if _INTEGER.fullmatch(value) else None
    return number if number is not None and -(2**63) <= number < 2**63 else None


@dataclass(frozen=True)
class ValueSet:
    """The listed values, or with `complement` all others; with a bound, only integers within it."""

    values: frozenset[str] = frozenset()
    complement: bool = False
    absent: bool = False
    """Whether the label may be missing."""
    low: int | None = None
    high: int | None = None

    @staticmethod
    def of(*values: str) -> "ValueSet":
        return ValueSet(frozenset(values))

    @staticmethod
    def from_operator(operator: str, values: Iterable[str] = ()) -> "ValueSet":
        """`Gte` and `Lte` are Karpenter's. What the scheduler cannot parse matches nothing."""
        listed = tuple(values)
        if operator == "In":
            return ValueSet(frozenset(listed))
        if operator == "NotIn":
            return ValueSet(frozenset(listed), complement=True, absent=True)
        if operator in ("Exists", "DoesNotExist"):
            return PRESENT if operator == "Exists" else ABSENT
        bound = as_integer(listed[0]) if len(listed) == 1 else None
        if bound is not None and operator in ("Gt", "Gte"):
            return ValueSet(complement=True, low=bound + (operator == "Gt"))
        if bound is not None and operator in ("Lt", "Lte"):
            return ValueSet(complement=True, high=bound - (operator == "Lt"))
        return NOTHING

    def __contains__(self, value: str | None) -> bool:
        """None asks about the label being missing."""
        if value is None:
            return self.absent
        if (value in self.values) == self.complement:
            return False
        if self.low is None and self.high is None:
            return True
        number = as_integer(value)
        return (
            number is not None
            and (self.low is None or number >= self.low)
            and (self.high is None or number <= self.high)
        )

    def __and__(self, other: "ValueSet") -> "ValueSet":
        absent = self.absent and other.absent
        if not (self.complement and other.complement):
            finite, rest = (other, self) if self.complement else (self, other)
            return ValueSet(frozenset(value for value in finite.values if value in rest), absent=absent)
        low = max((bound for bound in (self.low, other.low) if bound is not None), default=None)
        high = min((bound for bound in (self.high, other.high) if bound is not None), default=None)
        if low is not None and high is not None and low > high:
            return ValueSet(absent=absent)
        return ValueSet(self.values | other.values, True, absent, low, high)

    def __bool__(self) -> bool:
        # Bounds never run out of values: "05" is also 5.
        return self.absent or self.complement or bool(self.values)

    def overlaps(self, other: "ValueSet") -> bool:
        if self.complement:
            return bool(self & other)
        return (self.absent and other.absent) or any(value in other for value in self.values)

    def __le__(self, other: "ValueSet") -> bool:
        if self.absent and not other.absent:
            return False
        if not self.complement:
            return all(value in other for value in self.values)
        return (
            other.complement
            and (other.low is None or (self.low is not None and self.low >= other.low))
            and (other.high is None or (self.high is not None and self.high <= other.high))
            and not any(value in self for value in other.values)
        )

    @property
    def single(self) -> str | None:
        """The value, if there is exactly one and it is always there."""
        if len(self.values) == 1 and not self.complement and not self.absent:
            return next(iter(self.values))
        return None

    def __str__(self) -> str:
        listed = ", ".join(value or '""' for value in sorted(self.values))
        if not self.complement:
            return " or ".join(filter(None, (listed, "absent" * self.absent))) or "nothing"
        bounds = [f"{sign} {bound}" for sign, bound in ((">=", self.low), ("<=", self.high)) if bound is not None]
        return (" and ".join(bounds) or "any value") + (f" but {listed}" if listed else "")


NOTHING = ValueSet()
ABSENT = ValueSet(absent=True)
PRESENT = ValueSet(complement=True)
ANYTHING = ValueSet(complement=True, absent=True)
