import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podfit.model.verdict import Unknown
from podfit.sources.limits import MAX_DEPTH
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.positions import Point, YamlOrigin
from podfit.sources.yaml.scalars import resolve

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
PIECES = [
    *"[]{}:,-?|>'\"#&*!%@`\\ \t\n\x00\x1b\x7f\x85\u2028\u2029\ufeff\ufffe\ud800é😀a1",
    *(
        "\n  ",
        ": ",
        "- ",
        "&a ",
        "*a",
        "<<: ",
        "!!int ",
        "!!merge ",
        "!%ff ",
        "!%c0%80 ",
        "!%ed%a0%80 ",
        "${A}",
        "${",
        "...",
    ),
    *("---\n", "%YAML 1.1\n", "%TAG ! %ff\n", "\\ud83d", "\\U00110000", "1e999", "a:b", "|2", "9" * 5000),
]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


def failure(text):
    with pytest.raises(ParseError) as caught:
        compose(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("y", True), ("Off", False), ("yEs", "yEs"), ("~", None), ("0755", 493), ("089", 89), ("0x1F", 31)),
        *(("1_000", 1000), ("1e3", 1000), ("1.20", 1.2), ("1.0", 1), ("1:30", "1:30"), ("2024-01-01", "2024-01-01")),
        *(("1e999999999", "1e999999999"), ("1" * 5000, "1" * 5000), ("=", "="), ("\u0663", "\u0663")),
    ],
    ids=lambda value: str(value)[:12],
)
def test_plain_scalars_resolve_as_in_kubernetes(text, value):
    assert repr(resolve(text)) == repr(value)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("{a: own, <<: {a: merged, b: 1}, b: 2}", {"a": "merged", "b": 2}),
        ("<<: [{a: 1}, {a: 2}]", {"a": 1}),
        ("!!merge <<: {a: 1}", {"a": 1}),
        ("on: 'on'\n010: ! 1", {"true": "on", "8": "1"}),
        ("{image: app:1, urls: [http://a:80/b], 'c':d}", {"image": "app:1", "urls": ["http://a:80/b"], "c": "d"}),
        ("a: [${A:-x}, b:c]", {"a": [Unknown("${A:-x}"), "b:c"]}),
        ('\t{"a":\t"\\ud83d\\ude00 \\ud83d \u2028"}', {"a": "😀 \ufffd \u2028"}),
        ("# nothing", None),
    ],
)
def test_composes(text, data):
    assert compose(text) == data


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("a: 1\nb: c: d\n", 1, "mapping values"),
        ("a: 1\nb: &b [*b]\n", 1, "names no anchor"),
        ("a: 1\n<<: 2\n", 1, "must merge a mapping"),
        ("a: 1\n[b]: 2\n", 1, "key must be a scalar"),
        ("a: ${A}${B}${C}é\nb: \x00\n\n\n\n\n\n\n", 1, "control characters"),
        ("a: '\u2028\x85'\nb: c: d\n", 1, "mapping values"),
        ("a: 1\nb: \ud800\n", 1, "not Unicode"),
        ("a: 1\nb: " + "[" * 200_000, 1, "levels deep"),
        ("a:\n" + "- " * 200_000, 1, "levels deep"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(999)), MAX_DEPTH - 1, "levels deep"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)), 5, "aliases expand"),
    ],
    ids=range(11),
)
def test_a_fault_has_its_line(text, line, problem):
    error = failure(text)
    assert (error.line, problem in error.problem) == (line, True), error.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:\n\tb: 1\n", "this line is indented with a tab, and YAML allows only spaces"),
        ("a: 1\nb:\u00a02\nc: 3\n", "the line above has a no-break space where YAML needs a plain one"),
        ("a:\u00a01\nb:\u00a02\nc:\n  d: 3\n", "the line above has a no-break space where YAML needs a plain one"),
        ("```yaml\na: 1\n```\n", "this line is a Markdown code fence"),
        ("a: one\u00a0two\tthree\nb: c: d\n", ""),
    ],
)
def test_a_fault_that_is_hard_to_see_is_named(text, cause):
    assert failure(text).problem.partition("; ")[2] == cause


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.binary().map(lambda b: b.decode("latin-1")))
def test_any_text_composes_or_fails_at_a_place_in_it(text):
    origin = YamlOrigin("a.yaml", text)
    try:
        compose(text)
    except ParseError as error:
        assert 0 <= error.column <= len(text.split("\n")[error.line])
        assert origin.span(Point(error.line, error.column)).text in text
    assert origin.locate(("a", 0)).text in text


@SEEDED
@given(JSON_VALUES, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_reads_as_json(value, indent, escaped):
    text = json.dumps({"value": value}, indent=indent, ensure_ascii=escaped, separators=(",", ":"))
    assert compose(text, stand_ins=False) == {"value": value}
