import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podfit.model.quantity import GI, MI, format_quantity, parse_quantity

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)
LARGEST = (2**63 - 1) * 1000
SUFFIXES = {"": 1, "n": Fraction(1, 10**9), "m": Fraction(1, 1000), "k": 1000, "G": 10**9, "Mi": 2**20, "e2": 100}


@pytest.mark.parametrize(
    ("value", "thousandths"),
    [
        *(("500m", 500), (0.1, 100), (2, 2000), ("0.1m", 1), ("-0.1m", -1), ("1.5Gi", 1536 * MI), (" 1Gi ", GI)),
        *(("5.", 5000), (".5", 500), ("Gi", 0), ("1E3", 10**6), ("1E", 10**21), (1e-7, 1)),
        *(
            ("1e999999999999", LARGEST),
            ("1e-999999999999", 1),
            ("9999Ei", LARGEST),
            pytest.param(10**9999, LARGEST, id="huge"),
        ),
    ],
)
def test_quantities_are_exact(value, thousandths):
    assert parse_quantity(value) == thousandths


@pytest.mark.parametrize(
    "value", ["1K", "1ki", "1GB", "1 Gi", "1Gi\n", "1e1.5", "", "\u0663", True, [], math.inf, math.nan]
)
def test_what_the_api_server_refuses_is_none(value):
    assert parse_quantity(value) is None


@SEEDED
@given(st.integers(0, 10**6), st.text("0123456789", max_size=6), st.sampled_from(list(SUFFIXES)))
def test_parsing_agrees_with_fractions(whole, fraction, suffix):
    exact = Fraction(f"{whole}.{fraction}0") * SUFFIXES[suffix]
    assert parse_quantity(f"{whole}.{fraction}{suffix}") == math.ceil(exact * 1000)


@SEEDED
@given(st.text("0123456789.+-eEKMGim \n", max_size=12) | st.floats())
def test_any_value_parses_within_bounds_or_not_at_all(value):
    assert abs(parse_quantity(value) or 0) <= LARGEST


@SEEDED
@given(st.integers(0, 10**16))
def test_a_formatted_amount_reads_back(amount):
    assert parse_quantity(format_quantity("cpu", amount)) == amount
    assert abs(parse_quantity(format_quantity("memory", amount)) - amount) <= (MI // 2 if amount >= 10 * MI else 0)
