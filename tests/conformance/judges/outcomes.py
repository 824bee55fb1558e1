"""What Kubernetes was seen to do wrong, and what a comparison with podfit can come to."""

from dataclasses import dataclass
from enum import Enum


class Outcome(Enum):
    AGREED = "same verdict or count"
    IN_RANGE = "count within a range"
    CONFIRMED = "error, and it happened"
    PROVED = "error, and a search of every placement proves it"
    BORNE_OUT = "warned, and it happened"
    NOT_BORNE_OUT = "warned, and it did not happen"
    ADVICE = "warning that a control plane cannot test"
    UNREPORTED = "failure that needs no finding"
    DIFFERS = "different answer"
    MISSED = "failure missed"
    UNDERSTATED = "certain failure only warned of"
    FALSE_WARNING = "false warning"
    FALSE_ERROR = "false error"


DISAGREEMENTS = (Outcome.DIFFERS, Outcome.MISSED, Outcome.UNDERSTATED, Outcome.FALSE_WARNING, Outcome.FALSE_ERROR)


@dataclass(frozen=True)
class Judgement:
    question: str
    outcome: Outcome
    detail: str = ""  # for UNREPORTED, the class to count it under


@dataclass(frozen=True)
class Failure:
    question: str
    detail: str
    fits: frozenset  # the findings that would name it, each a rule and an object
    needs: str = ""  # the mildest severity that is right; empty if podfit may pass over it
    excuse: str = ""  # why it may, for the totals
    avoidable: bool = False  # another order of the scheduler succeeds, so an error would be false
    observed: bool = True  # False if only a search shows it
    # A workload and a count. If podfit itself says that fewer land in any order, only an error is right.
    certain_below: tuple = ("", 0)


def fitting(rules, subjects):
    return frozenset((rule, subject) for rule in rules for subject in subjects)
