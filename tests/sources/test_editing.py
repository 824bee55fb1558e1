import codecs
import copy
import difflib
import io
import json
import random

import pytest
from ruamel.yaml import YAML

from podfit.model.location import Ref
from podfit.model.reporting.findings import Edit
from podfit.sources.editing.edits import NotEditableError, apply_edits
from podfit.sources.yaml.composer import compose
from podfit.sources.yaml.positions import YamlOrigin
from podfit.sources.yaml.splitting import split
from tests.readers.validation.mutations import places

TOLERATION = {"key": "a", "value": "true"}


def edit(text, action, path, value, **origin):
    steps = tuple(int(step) if step.isdigit() else step for step in path.split(".")) if isinstance(path, str) else path
    return Edit(action, Ref(YamlOrigin("a.yaml", text, **origin), steps), value)


def edited(text, *change):
    return apply_edits(text.encode(), [edit(text, *change)]).decode()


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("a:   yes  # note\n", ("set", "a", "yes"), 'a:   "yes"  # note\n'),
        ("a: 'x'\nb: 1.20\n", ("set", "b", "1.20"), "a: 'x'\nb: '1.20'\n"),
        ("a: 'x'\n", ("set", "a", "it's"), "a: 'it''s'\n"),
        ('a: "3"', ("set", "a", 3), "a: 3"),
        ("a: x\n", ("set", "a", "2024-01-01"), 'a: "2024-01-01"\n'),
        ("a: x\n", ("set", "a", "b:NoSchedule"), "a: b:NoSchedule\n"),
        ("a: # note\nb: 1\n", ("set", "a", 2), "a: 2 # note\nb: 1\n"),
        ("a: {} # note\nb: 1\n", ("set", "a.c.d", 2), "a: # note\n  c:\n    d: 2\nb: 1\n"),
        (
            "a:\n    b: 1 # one\n\n# next\nc: 1\n",
            ("set", "a.d.e", 2),
            "a:\n    b: 1 # one\n    d:\n        e: 2\n\n# next\nc: 1\n",
        ),
        ("a:\n  b: |\n    # text\nc: 1\n", ("set", "a.d", 2), "a:\n  b: |\n    # text\n  d: 2\nc: 1\n"),
        ("x: &x 1\na:\n  b: *x\n", ("set", "a.d", 2), "x: &x 1\na:\n  b: *x\n  d: 2\n"),
        ("a: # note\n  b: 1\n  c: 2\nd: 1\n", ("set", "a", 5), "a: 5 # note\nd: 1\n"),
        ("a: 1", ("set", "b", 2), "a: 1\nb: 2"),
        ("a: { b: 1 } # note\n", ("set", "a.c", ["d", "on"]), 'a: { b: 1, c: [d, "on"] } # note\n'),
        ("a: [\n  x, # one\n]\n", ("append", "a", "z"), "a: [\n  x, # one\n  z,\n]\n"),
        ("a:\n- x\n# end\n", ("append", "a", TOLERATION), 'a:\n- x\n- key: a\n  value: "true"\n# end\n'),
        ("a:\n- x\n", ("append", "b", "z"), "a:\n- x\nb:\n- z\n"),
        ("a:\n  - x\nb: []\n", ("append", "b", "z"), "a:\n  - x\nb:\n  - z\n"),
        ("'a': 1 # note\n", ("rename", "a", "b"), "'b': 1 # note\n"),
        ("a: ${A}\nb: 1\n", ("rename", "a", "on"), '"on": ${A}\nb: 1\n'),
        ('{"a":1,"b":[]}', ("append", "b", TOLERATION), '{"a":1,"b":[{"key": "a", "value": "true"}]}'),
        ('{\n\t"a": 1\n}\n', ("set", "b.c", "d"), '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "d"\n\t}\n}\n'),
    ],
)
def test_only_the_edit_shows(before, change, after):
    assert edited(before, *change) == after


@pytest.mark.parametrize(
    ("text", "change", "reason"),
    [
        ("a: &x 1\n", ("set", "a", 2), "shared"),
        ("x: &x {b: 1}\na: *x\n", ("set", "a.b", 2), "shared"),
        ("x: &x {b: 1}\na: {<<: *x}\n", ("rename", "a.b", "c"), "shared"),
        ("a: [&x 1]\nb: *x\n", ("set", "a", 2), "would not parse"),
        ("a: ${A}\n", ("set", "a", 2), "variable"),
        ("a:\n  b: x-${B}\n", ("set", "a", 2), "variable"),
        ("a: ${A}\n", ("append", "a", 2), "not what the edit expects"),
        ("a: 1\nb: 2\n", ("rename", "a", "b"), "not what the edit expects"),
        ("a: [1]\n", ("set", "a.1", 2), "not what the edit expects"),
        ("a: 1\na: 2\n", ("rename", "a", "b"), "cannot be edited safely"),
    ],
)
def test_refuses(text, change, reason):
    with pytest.raises(NotEditableError, match=reason):
        edited(text, *change)


def test_refuses_other_text_than_was_checked():
    with pytest.raises(NotEditableError, match="does not hold"):
        apply_edits(b"a: 3\n", [edit("a: 1\n", "set", "a", 2)])


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_several_documents_keep_their_encoding_and_line_endings(mark, encoding):
    text = "a: é\r\n--- # second\nb: 1\n---\r\nc: 1"
    edits = [edit(part, "set", key, 2, first_line=line) for part, line in split(text.replace("\r", "")) for key in "xz"]
    expected = "a: é\r\nx: 2\r\nz: 2\r\n--- # second\nb: 1\nx: 2\nz: 2\n---\r\nc: 1\r\nx: 2\r\nz: 2"
    assert apply_edits(mark + text.encode(encoding), edits) == mark + expected.encode(encoding)


def test_a_document_inside_a_block_scalar_keeps_its_margin():
    inner = edit("a:\n\n  b: 1\n", "set", "a.c", 2, first_line=2, indent=2)
    assert apply_edits(b"p: |\n  a:\n\n    b: 1\nq: 1\n", [inner]) == b"p: |\n  a:\n\n    b: 1\n    c: 2\nq: 1\n"


def random_value(rng, depth):
    roll = rng.random()
    if depth and roll < 0.35:
        return {key: random_value(rng, depth - 1) for key in rng.sample("abcde", rng.randint(0, 3))}
    if depth and roll < 0.6:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice([None, True, 7, 1.5, "word", "true", "1.20", "", "a: b", "# c", "it's", "é", "a\nb", "[", "a:b"])


def random_text(rng, data):
    if rng.random() < 0.3:
        return json.dumps(data, indent=rng.choice([None, 2, "\t"]))
    yaml, stream = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = rng.choice([False, False, None, True]), 1000
    yaml.indent(*rng.choice([(2, 2, 0), (2, 4, 2), (4, 6, 4)]))
    yaml.dump(data, stream)
    return "".join(line + rng.choice(["\n", " # note\n", "\n\n# apart\n"]) for line in stream.getvalue().splitlines())


def test_any_edit_of_plain_data_succeeds_and_changes_nothing_else():
    rng = random.Random(1)
    for _ in range(600):
        text = random_text(rng, {key: random_value(rng, 3) for key in "ab"})
        expected, value = copy.deepcopy(compose(text)), random_value(rng, 2)
        path, parent = rng.choice(list(places(expected)))
        old, action = parent[path[-1]], "set"
        if isinstance(parent, dict) and rng.random() < 0.2:
            action, value, parent["z"] = "rename", "z", parent.pop(path[-1])
        elif isinstance(old, list) and rng.random() < 0.7:
            action, parent[path[-1]] = "append", [*old, value]
        elif isinstance(old, dict) and rng.random() < 0.7:
            path, old["z"] = (*path, "z", "w"), {"w": value}
        else:
            parent[path[-1]] = value
        result = edited(text, action, path, value)
        assert YAML(typ="safe", pure=True).load(result.replace("\t", " ")) == expected, (text, result)
        if action != "set" or "z" in path:
            removed = [line for line in difflib.ndiff(text.split("\n"), result.split("\n")) if line.startswith("- ")]
            assert len(removed) <= 1 and result.count("#") >= text.count("#"), (text, result)
