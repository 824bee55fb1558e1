import codecs

import pytest

from podfit.model.meta import Unit
from podfit.sources.files.workspace import decode
from podfit.sources.yaml.manifests import parse_manifests
from podfit.sources.yaml.positions import YamlOrigin


def marked(text, *path):
    span = YamlOrigin("a.yaml", text).locate(path)
    return span.line, span.text[span.column - 1 : span.end_column - 1]


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("a:\n  b: c # note\n", ("a", "b"), (2, "b: c")),
        ("a:\n  b: c\n", ("a",), (1, "a")),
        ("a:\n  b: c\n", ("a", "missing", 0), (1, "a")),
        ("a:\n- x\n- k: 1\n  l: 2\n", ("a", 1), (3, "k: 1")),
        ("on: 1\n", ("true",), (1, "on: 1")),
        ("x: &x\n  k: 1\na:\n  <<: *x\n", ("a", "k"), (2, "k: 1")),
        ("x: &x\n  k: 1\na: *x\n", ("a", "k"), (2, "k: 1")),
        ("{é: 😀, a: ${A:-b}, c: d:e, f: g}", ("f",), (1, "f: g")),
        ("x: '\u2028\x85\u2029'\na: b\n", ("a",), (2, "a: b")),
        ('{"x":"\\ud83d\\ude00\u2028","a":[1,22]}', ("a", 1), (1, "22")),
        ('{\n\t"a":\t1\n}', ("a",), (2, '"a":\t1')),
        ("a: b\nc: [\n", ("a",), (1, "a: b")),
    ],
)
def test_a_path_marks_its_field(text, path, expected):
    assert marked(text, *path) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_encoding_and_line_endings_move_nothing(mark, encoding, ending):
    text = "# é\n---\napiVersion: v1\nkind: Pod\nspec: {é: 1, nodeName: a}\n".replace("\n", ending)
    (document,) = parse_manifests("a.yaml", decode(mark + text.encode(encoding)), Unit("."), {}).documents
    span = document.ref.child("spec", "nodeName").span()
    assert (document.data["spec"], span.line, span.column, span.end_column) == ({"é": 1, "nodeName": "a"}, 5, 14, 25)
