"""Valid HCL that tree-sitter's grammar, left to itself, would read wrongly."""

from tests.sources.terraform.support import evaluate

EXPECTED = {
    'true ? "a" : false ? "b" : "c"': "a",
    'false ? "a" : false ? "b" : true ? "c" : "d"': "c",
    '(true ? false : true) ? "a" : "b"': "b",
    "(1 + 2) * -3": -9,
    '[for k in ["x"] : {\n  a = k\n  (k) = 1\n}]': [{"a": "x", "x": 1}],
    "[{ a = [1, 2] }, { a = [3] }].*.a[0]": [1, 2],
    "[{ a = [1, 2] }, { a = [3] }][*].a[0]": [1, 3],
    '" é ${"#"} // b "': " é # // b ",
}


def test_expressions(tmp_path):
    assert dict(zip(EXPECTED, evaluate(tmp_path, list(EXPECTED)), strict=True)) == EXPECTED
