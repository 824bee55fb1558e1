"""Label selectors against a naive matcher, with and without values that do not resolve."""

from itertools import product
from random import Random

import pytest

from podfit.model.labels.selectors import LabelSelector, Requirement
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown
from tests.model.naive import EVERY_VALUE, OPERATORS, WORDS, draw_values, holds

SELECTOR_OPERATORS = OPERATORS[:4]


@pytest.mark.parametrize(("first", "second"), list(product(SELECTOR_OPERATORS, repeat=2)))
def test_a_selector_picks_what_each_expression_does(first, second):
    dice = Random(f"{first} {second}")
    for _ in range(100):
        parts = [(dice.choice("xy"), operator, draw_values(dice, operator)) for operator in (first, second)]
        labels = {key: dice.choice(WORDS) for key in "xy" if dice.random() < 0.7}
        picked = all(holds(operator, values, labels.get(key)) for key, operator, values in parts)
        selector = LabelSelector(tuple(Requirement(*part) for part in parts))
        assert selector.matches(labels) is (YES if picked else NO), (parts, labels)


@pytest.mark.parametrize("operator", SELECTOR_OPERATORS)
def test_a_label_that_does_not_resolve_is_decided_only_if_any_value_would_do(operator):
    values = draw_values(Random(operator), operator)
    outcomes = {holds(operator, values, label) for label in EVERY_VALUE if label is not None}
    expected = UNKNOWN if len(outcomes) == 2 else YES if True in outcomes else NO
    assert Requirement("x", operator, values).matches({"x": Unknown()}) is expected


@pytest.mark.parametrize("operator", ["In", "NotIn"])
@pytest.mark.parametrize("label", [None, "a", "b"])
def test_a_value_that_does_not_resolve_never_gives_a_wrong_verdict(operator, label):
    verdict = Requirement("x", operator, ("a", Unknown())).matches({} if label is None else {"x": label})
    outcomes = {holds(operator, ("a", word), label) for word in ("b", "c")}
    assert verdict is UNKNOWN or outcomes == {verdict is YES}


def test_an_empty_selector_picks_all():
    assert LabelSelector().matches({}) is YES
