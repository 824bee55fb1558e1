"""The algebra of label values against a naive matcher, for every pair of operators."""

from itertools import product
from random import Random

import pytest

from podfit.model.labels.values import ValueSet
from tests.model.naive import EVERY_VALUE, OPERATORS, draw_values, holds


def draw(dice, operator):
    """A set, and the values that it should hold."""
    values = draw_values(dice, operator)
    return ValueSet.from_operator(operator, values), {label for label in EVERY_VALUE if holds(operator, values, label)}


def members(value_set):
    return {label for label in EVERY_VALUE if label in value_set}


def assert_alike(one, other):
    (left, in_left), (right, in_right) = one, other
    assert members(left) == in_left, left
    assert members(left & right) == members(right & left) == in_left & in_right, (left, right)
    assert bool(left & right) == left.overlaps(right) == bool(in_left & in_right), (left, right)
    assert (left <= right) == (in_left <= in_right), (left, right)


@pytest.mark.parametrize(("first", "second"), list(product(OPERATORS, repeat=2)))
def test_two_expressions(first, second):
    dice = Random(f"{first} {second}")
    for _ in range(40):
        assert_alike(draw(dice, first), draw(dice, second))


@pytest.mark.parametrize(("first", "second"), list(product(OPERATORS, repeat=2)))
def test_an_intersection_against_a_third(first, second):
    dice = Random(f"{first} {second}")
    for third in OPERATORS * 8:
        (left, in_left), (right, in_right), last = draw(dice, first), draw(dice, second), draw(dice, third)
        assert_alike((left & right, in_left & in_right), last)
        assert_alike(last, (left & right, in_left & in_right))


def test_two_values_at_once_is_not_an_absent_label():
    assert not ValueSet.of("a") & ValueSet.of("b")


def test_excluding_a_value_keeps_the_need_for_the_label():
    assert None not in ValueSet.from_operator("Exists") & ValueSet.from_operator("NotIn", ["a"])


@pytest.mark.parametrize(("operator", "inside"), [("Gte", ["5", "6"]), ("Lte", ["4", "5"])])
def test_karpenters_bounds_include_their_ends(operator, inside):
    assert [label for label in "456" if label in ValueSet.from_operator(operator, ["5"])] == inside
