"""Three-valued logic, and the marker for a value that the repository does not settle."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum


class Verdict(IntEnum):
    """Ordered, so that `min` is "and" and `max` is "or"."""

    NO = 0
    UNKNOWN = 1
    YES = 2

    def __str__(self) -> str:
        return self.name.lower()


NO, UNKNOWN, YES = Verdict.NO, Verdict.UNKNOWN, Verdict.YES


@dataclass(frozen=True)
class Unknown:
    """Stands for a scalar, a key or a whole subtree. `text` is what the file says, such as `${REGION}`."""

    text: str = "?"

    def __str__(self) -> str:
        return self.text


Text = str | Unknown


def same(left: Text, right: Text) -> Verdict:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return UNKNOWN
    return YES if left == right else NO


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, default=YES)


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, default=NO)
