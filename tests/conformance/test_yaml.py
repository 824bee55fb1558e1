"""podfit and kubectl read the same data from the same text."""

import itertools
import json
import random
import subprocess

import pytest

from podfit.model.meta import Unit
from podfit.sources.files.workspace import decode
from podfit.sources.yaml.manifests import parse_manifests
from tests.support.tools import require

HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n"
JSON = '{"apiVersion":"example.com/v1","kind":"Sample","metadata":{"name":"a"},"data":%s}'
WORDS = "y Y n N yes Yes YES yEs no on On OFF oN true True tRUE null Null nULL ~ 2024-01-01 1:30 = 1.20 1e3 1E+3 0o17"
EDGES = "0755 089 0x1F 0X1f -0x1 0b11 -0b11 1_000 1__0 0_7 .5 -.5 5. +1 -0 0.0 1e-7 1e400 ._5 .1_0 0x 1e 1e21 1.5e20"
HUGE = [str(2**63 - 1), str(2**63), str(2**64), "1" + "0" * 30, "0x" + "f" * 16, "0x" + "f" * 17, "0" + "7" * 25]
BODIES = [
    "data: {a: own, <<: {a: merged}}",
    "data: {<<: {a: merged}, a: own}",
    "x: &a {k: 1}\nz: &b {k: 2, l: 2}\ndata: {<<: [*a, *b]}",
    "data: {'<<': {a: 1}, b: <<}",
    "data: {<<: 1}",
    "data: {!!merge <<: {a: 1}}",
    "data: {a: 1, a: 2}",
    "data: {on: 1, n: 2, 010: 3, 1.5: 4, 'yes': 5}",
    "data: {[a]: 1}",
    "data: *nowhere",
    "data: &a [*a]",
    "x: &a 1\nz: &a 2\ndata: *a",
    "data: [!!str 1, !!int '1', !!float '1', !!bool 'yes', !!null '', !custom 1, ! 1]",
    "data: {image: app:1, url: http://a.example:80/b, at: 1:30, list: [a:b, 'c':d]}",
    'data: "\\u00e9 \\U0001F600 \\x41 \\_"',
    "data: \U0001f600 é",
    "data: 'a\u2028b'\nafter: 1",
    "data: a\tb\t# c",
    "data:\n\t- a",
    "data: |+\n  a\n\nmore: >-\n  b\n  c\n",
    r"""data: ["it\'s", "\\'", a\'b, 'c\']""",
    "data: a: b",
    "data: \x00",
    f"---\n# nothing\n--- # comment\n{HEAD}data: 2\n---#c\n{HEAD}",
    f"data: 1\n...\n{HEAD}data: 2",
    f"data: &a 1\n---\n{HEAD}data: *a",
    "data: |\n  a\n  ---\n  b\n",
]
FILES = [
    *((HEAD + body).encode() for body in BODIES),
    ("\ufeff" + HEAD + "data: |\n  a\n  b\n").replace("\n", "\r\n").encode(),
    (HEAD + "data: é\n").encode("utf-16"),
    (JSON % '["\\ud83d\\ude00", "\\ud83d", "\\/", "\u2028\x85\x7f", 1e3, 1.0, -0, "yes"]').encode(),
    ("\t" + JSON % '\t{\n\t"a":\t[\n\t\t1\n\t]\n}').encode(),
]


@pytest.fixture
def kubectl(control_plane):
    """The objects that kubectl makes of a file, or None if it refuses it. It sends them nowhere."""
    require("kubectl")

    def read(content):
        command = ["kubectl", f"--kubeconfig={control_plane.kubeconfig}", "label", "--local", "-f-", "x-", "-ojson"]
        done = subprocess.run(command, input=content, capture_output=True, timeout=60)
        objects, text = [], done.stdout.decode()
        while text:
            item, end = json.JSONDecoder().raw_decode(text)
            objects.append(item)
            text = text[end:].lstrip()
        return None if done.returncode else objects

    return read


def podfit(content):
    loaded = parse_manifests("a.yaml", decode(content), Unit("."), {})
    return None if loaded.unreadable else [document.data for document in loaded.documents]


def typed(value):
    """Go holds large numbers as floats."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items() if key != "metadata"}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return float(value) if type(value) is int else repr(value) if type(value) is bool else value


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_a_file_reads_alike(kubectl, content):
    assert typed(podfit(content)) == typed(kubectl(content))


def test_plain_scalars_resolve_alike(kubectl):
    rng = random.Random(1)
    short = ("".join(letters) for letters in itertools.product("018_.+-exb", repeat=3))
    long = ("".join(rng.choices("00178_.+-eExXoObf", k=rng.randint(4, 7))) for _ in range(4000))
    scalars = [*WORDS.split(), *EDGES.split(), *HUGE, *short, *long]
    content = (HEAD + "data:\n" + "".join(f"  - v: {scalar}\n" for scalar in scalars)).encode()
    ours, theirs = (typed(read(content)[0]["data"]) for read in (podfit, kubectl))
    assert [row for row in zip(scalars, ours, theirs, strict=True) if row[1] != row[2]] == []
