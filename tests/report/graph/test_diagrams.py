"""DOT, drawn by the real Graphviz, and Mermaid."""

import re
import subprocess
from xml.etree import ElementTree

from podfit.report.escaping import printable
from podfit.report.graph import dot, mermaid
from tests.report.graph.clusters import HOSTILE, SHOP, hostile_repository, large
from tests.support.analysis import project_of
from tests.support.tools import require

SVG = "{http://www.w3.org/2000/svg}"
SHOP_ARROWS = {
    ("money/ledger", "node vault", True),
    ("shop/vague", "node vault", False),
    ("shop/preview", "node solo", True),
    *(("shop/web", pool, True) for pool in ("pool cheap", "pool steady")),
    *(("ops/agent", pool, True) for pool in ("pool cheap", "pool steady", "node vault")),
}


def drawn(files):
    """Each box's lines by its first line, and each arrow as its two ends and whether it is solid."""
    require("dot")
    run = subprocess.run(["dot", "-Tsvg"], input=dot.render(project_of(files)), capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    groups = {each.findtext(f"{SVG}title"): each for each in ElementTree.fromstring(run.stdout).iter(f"{SVG}g")}
    boxes = {
        name: [text.text for text in each.iter(f"{SVG}text")]
        for name, each in groups.items()
        if each.get("class") == "node"
    }
    arrows = {
        (*(boxes[end.removesuffix(":e")][0] for end in name.split("->")), "dasharray" not in str(each[1].attrib))
        for name, each in groups.items()
        if each.get("class") == "edge"
    }
    return {lines[0]: lines[1:] for lines in boxes.values()}, arrows


def mermaid_labels(text):
    labels = dict(re.findall(r'^ +(c\d+[wp]\d+)[(\[]+"([^"\n]*)"[)\]]+$', text, re.MULTILINE))
    return {box: label.split("<br>") for box, label in labels.items()}


def test_dot():
    boxes, arrows = drawn(SHOP)
    assert arrows == SHOP_ARROWS
    assert boxes["shop/checkout"] == ["Deployment", "LANDS NOWHERE", "kept out by taints"]
    assert boxes["node vault"] == ["taint pci:NoSchedule"]


def test_hostile_names_stay_text_in_dot():
    boxes, arrows = drawn(hostile_repository())
    assert boxes.keys() == {f"{start}{printable(name)}" for name in HOSTILE for start in ("n/", "node ")}
    assert arrows == set()


def test_workloads_with_the_same_reach_share_a_box():
    text = mermaid.render(project_of(large(60, 3)))
    assert [lines[0] for box, lines in mermaid_labels(text).items() if "w" in box] == ["20 workloads"] * 3
    assert text.count("-->") == 3


def test_mermaid_draws_the_same_arrows():
    text = mermaid.render(project_of(SHOP))
    labels = mermaid_labels(text)
    arrows = re.findall(r"(\w+) (-->|-\.->) (\w+)", text)
    assert {(labels[start][0], labels[end][0], line == "-->") for start, line, end in arrows} == SHOP_ARROWS
    assert [labels[start][0] for start in re.findall(r"(\w+) ~~~", text)] == ["shop/checkout"]


def test_hostile_names_become_entity_codes_in_mermaid():
    text = mermaid.render(project_of(hostile_repository()))
    firsts = [lines[0] for lines in mermaid_labels(text).values()]
    assert all(re.fullmatch(r"(#\d+;|[A-Za-z0-9 ./,()=-])+", line) for line in firsts)
    assert "direction TB" not in text and "#92;n" not in text
    decoded = {re.sub(r"#(\d+);", lambda match: chr(int(match[1])), line).replace("\u2060", "") for line in firsts}
    assert decoded == {f"{start}{printable(name)}" for name in HOSTILE for start in ("n/", "node ")}
