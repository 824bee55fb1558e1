"""Kubernetes' label matching, on one concrete set of labels, with no algebra."""

import re

OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
WORDS = ("", "a", "A", "1.5", "0", "5", "05", "6", "7", "10", "9223372036854775808")
BOUNDS = ("0", "5", "06", "7", "10", "x")
# Every word, one that no expression lists, and an unlisted spelling of each number near a bound.
EVERY_VALUE = (None, *WORDS, "other", "-1", *(f"000{number}" for number in range(13)))


def integer(text):
    return int(text) if re.fullmatch("[+-]?[0-9]+", text) and abs(int(text)) < 2**63 else None


def holds(operator, values, label):
    """`label` is None where it is missing."""
    if operator in ("In", "NotIn"):
        return (label in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist"):
        return (label is not None) == (operator == "Exists")
    if label is None or None in (integer(label), integer(values[0])):
        return False
    return integer(label) > integer(values[0]) if operator == "Gt" else integer(label) < integer(values[0])


def draw_values(dice, operator):
    if operator in ("Gt", "Lt"):
        return (dice.choice(BOUNDS),)
    return tuple(dice.sample(WORDS, dice.randint(1, 4))) if operator in ("In", "NotIn") else ()
