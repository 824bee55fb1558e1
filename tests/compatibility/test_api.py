"""`api.txt` lists what the manual shows of `podfit.api`. Those names are promised, and no others."""

import re
from inspect import get_annotations, signature
from pathlib import Path

import pytest

from podfit import api
from podfit_rules.helpers.examples import node
from tests.support.analysis import graph_of

PROMISED = Path(__file__).with_name("api.txt").read_text().splitlines()
MANUAL = (Path(__file__).parents[2] / "docs/rule-packs.md").read_text()
SHOWN = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", MANUAL))))
EXPORTED = vars(api).keys() - {"rule"}  # That one is a module of the package.


@pytest.mark.parametrize("line", PROMISED)
def test_a_promised_name_is_there_with_its_first_parameters(line):
    path, _, listed = line.rstrip(")").partition("(")
    class_name, _, name = path.rpartition(".")
    owner = getattr(api, class_name) if class_name else api
    if owner is api.Graph:
        owner = graph_of(node("a"))
    assert hasattr(owner, name) or name in get_annotations(owner)
    if listed:
        present = [each for each in signature(getattr(owner, name)).parameters if each != "self"]
        promised = listed.split(", ")
        assert present[: len(promised)] == promised


def test_the_list_and_the_manual_agree():
    names = {line.partition("(")[0].rpartition(".")[2] for line in PROMISED}
    assert names - SHOWN == set(), "these are promised, so docs/rule-packs.md must show them"
    assert SHOWN.intersection(EXPORTED) - names == set(), "add these to api.txt"
