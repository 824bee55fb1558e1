"""What a comparison can come to."""

from dataclasses import dataclass
from enum import Enum


class Outcome(Enum):
    AGREED = "agreed"
    IN_RANGE = "count within a range"
    BORNE_OUT = "warned, and it happened"
    NOT_BORNE_OUT = "warned, and it did not happen"
    OUTSIDE = "failure that no rule covers"
    UNTRIED = "error not put to the test"
    DIFFERS = "different answer"
    MISSED = "failure missed"
    UNDERSTATED = "certain failure only warned of"
    FALSE_ERROR = "false error"


DISAGREEMENTS = (Outcome.DIFFERS, Outcome.MISSED, Outcome.UNDERSTATED, Outcome.FALSE_ERROR)


@dataclass(frozen=True)
class Judgement:
    question: str
    outcome: Outcome
    detail: str = ""  # for OUTSIDE and UNTRIED, the class to count it under
    claims: tuple = ()  # the findings that were weighed


def weigh(question, failure, claims, *, certain=False, excuse=None):
    """Holds podfit's findings against what happened.

    `failure` says what went wrong, and is empty if nothing did. `certain` is whether every order of the scheduler
    fails. `excuse` names the class of failure, if it is one that no rule sets out to find.
    """
    errors = [claim for claim in claims if claim.severity == "error"]
    if not failure and errors:
        outcome, detail = Outcome.FALSE_ERROR, quoted(errors[0])
    elif not failure:
        outcome, detail = Outcome.NOT_BORNE_OUT if claims else Outcome.AGREED, ""
    elif errors:
        outcome, detail = Outcome.AGREED, failure
    elif claims:
        outcome, detail = Outcome.UNDERSTATED if certain else Outcome.BORNE_OUT, f"{failure}; {quoted(claims[0])}"
    else:
        outcome, detail = (Outcome.OUTSIDE, excuse) if excuse else (Outcome.MISSED, failure)
    return Judgement(question, outcome, detail, tuple(claims))


def quoted(claim):
    return f"podfit: {claim.severity} {claim.rule} on {claim.subject}: {claim.message}"
