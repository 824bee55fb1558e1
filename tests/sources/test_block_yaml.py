"""The quick reader gives what the full parser gives, or declines."""

import random
from pathlib import Path

import pytest

from podfit.sources.yaml import composer
from podfit.sources.yaml.composer import ParseError, compose_events
from podfit.sources.yaml.splitting import split

KEYS = ["a", "b", "name", "on", "No", "null", "x.y/z-1", "_u", "y", "1", "'q'", "a b", "<<", "? k", "é", "k" * 300]
VALUES = [
    *("", "x", "a b", "a  b ", "a:b", "a: b", "a:", "a #c", "a#c", "# c", "-1", "--flag=1", "-", "- x", "---", "..."),
    *("010", "1e3", "1_000", "0x1F", ".5", ".inf", "~", "yes", "Off", "null", "1.0", "12:30", "=", "+1", "é ü", "a, b"),
    *('"x"', '""', "''", "'it''s'", '"a\\n"', '"a" b', '"a"#c', '"a" # c', '"a: b"', '"open', "'#'", '"a":', "a'b"),
    *("[]", "{}", "[a, 1]", "{a: b}", "{a: b:c}", "[a] # c", "[a", "[a]]", "{a: [on]}", '["*"]', "[a] # ]", "{a}: {}"),
    *("&x 1", "*x", "[&x 1]", "[*x]", "!!str 1", "|", ">-", "%x", "@x", "`x", "a\tb", "a\x85b", "a\u2028b", "\x07"),
    *("a :", "a ::", "::", "a\u00a0", "a]", "?x", "? x", ",x", "a\ufeff", "\U0001f600", "a \U0001f600"),
]


def block(chance, indent, depth, odd):
    """Lines that are mostly well nested."""
    is_list = depth > 0 and chance.random() < 0.4
    for _ in range(chance.randint(1, 3)):
        margin = max(0, indent + (chance.choice((-2, -1, 1, 2)) if chance.random() < odd else 0))
        dash = "-" + " " * chance.choice((1, 1, 1, 3)) if is_list != (chance.random() < odd) else ""
        key = chance.choice(KEYS if chance.random() < odd else KEYS[:9]) + ":"
        key = "" if chance.random() < (0.4 if dash else odd) else key
        if chance.random() < 0.1:
            yield " " * chance.randint(0, 6) + chance.choice(("", "# note", "#"))
        if key and depth < 4 and chance.random() < 0.4:
            yield " " * margin + dash + key + chance.choice(("", "", " ", " # note"))
            yield from block(chance, margin + len(dash) + chance.choice((0, 1, 2, 2, 4)), depth + 1, odd)
        else:
            value = chance.choice(VALUES if chance.random() < 3 * odd else VALUES[:5])
            yield " " * margin + dash + key + " " * (bool(key) and chance.random() > odd) + value
            if dash and key and chance.random() < 0.5:
                yield from block(chance, margin + len(dash), depth + 2, odd)


def is_taken(text):
    quick = composer._BLOCKS.read(text)
    if quick is not None:
        try:
            assert repr(quick) == repr(compose_events(text, False)), text
        except ParseError as error:
            pytest.fail(f"the full parser refuses {text!r}: {error.problem}")
    return quick is not None


def test_random_documents():
    chance = random.Random(1)
    texts = ("\n".join(block(chance, 0, 0, chance.choice((0, 0.02, 0.1, 0.3)))) for _ in range(15_000))
    assert 3_000 < sum(map(is_taken, texts)) < 13_000


@pytest.mark.parametrize("shape", ["k: {}", "k:\n- {}\n- z", "k:\n  - j: {}\n    i: 1\n", "k:\n  {}", "k: 1\n{}"])
def test_each_value_in_each_place(shape):
    assert any([is_taken(shape.replace("{}", value)) for value in VALUES])  # noqa: C419


def test_it_takes_most_of_the_examples():
    files = (Path(__file__).parents[2] / "examples").rglob("*.yaml")
    taken = [is_taken(part) for file in files for part, _ in split(file.read_text()) if "$" not in part]
    assert sum(taken) > len(taken) / 2


def test_documents_share_no_collection():
    first, second = (composer.compose("a: {b: []}\n") for _ in range(2))
    first["a"]["b"].append(1)
    assert second == {"a": {"b": []}}
