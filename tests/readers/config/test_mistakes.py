import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from podfit.model.settings import UsageError
from podfit.readers.config import read_settings
from podfit.sources.schemas import load_schema
from tests.support.repository import write


def complaint(folder, text, files=None):
    write(folder, {".podfit.yaml": text, **(files or {})})
    with pytest.raises(UsageError) as raised:
        read_settings(folder, None)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exlude: [a]", "1:1: unknown key exlude; did you mean exclude?"),
        (
            "kinds: [{kind: A, template: a, parent: {zzz: 1, kind: B, name: b}}]",
            "1:41: unknown key zzz; the keys here are kind and name",
        ),
        ("inventory: compleet", "1:1: inventory: expected complete or partial, found compleet; did you mean complete?"),
        ("rules: {a: on}", "1:9: rules.a: expected off, note, warning or error, found on"),
        ("rules: {a: 0}", "1:9: rules.a: expected off, note, warning or error, found 0"),
        ("rules: {a: }", "1:9: rules.a: expected off, note, warning or error, found nothing"),
        ("version: true", "1:1: version: expected 1, found true"),
        ("exclude: legacy", "1:1: exclude: expected a list, found text; write [legacy]"),
        ("- a", "1:1: expected a mapping, found a list"),
        ("ignore:\n  - rule: a", "2:5: ignore[0]: the key reason is missing"),
        ("ignore:\n  - {rule: a, reson: b}", "2:15: unknown key reson; did you mean reason?"),
        ("ignore: [{rule: a, reason: ' '}]", '1:20: ignore[0].reason: expected text that is not blank, found " "'),
        (
            "ignore: [{rule: a, reason: b, until: 2030-02-30}]",
            "1:31: ignore[0].until: there is no such day as 2030-02-30",
        ),
        ("ignore: [{rule: a, reason: b, cluster: prod}]", "1:31: ignore[0].cluster: no cluster is named prod"),
        (
            "pools: [{name: a, labels: {gpu: yes}}]",
            '1:28: pools[0].labels.gpu: expected text, found a boolean; write "yes" in quotes',
        ),
        ("pools: [{name: a, max: -1}]", "1:19: pools[0].max: expected at least 0, found -1"),
        ("pools: [{name: a, min: 3, max: 2}]", "1:19: pools[0].min: 3 is above max, which is 2"),
        ("pools:\n- name: a\n- name: a", "3:3: pools[1].name: a is already defined at .podfit.yaml:2"),
        (
            "pools: [{name: a, allocatable: {memory: 4GB}}]",
            "1:33: pools[0].allocatable.memory: expected a quantity such as 500m, 2 or 4Gi, found 4GB",
        ),
        (
            "policyFiles: [clusters/prd]",
            "1:15: policyFiles[0]: clusters/prd does not exist; did you mean clusters/prod?",
        ),
        ("clusters: {a: {paths: []}}", "1:16: clusters.a.paths: it must not be empty"),
        ("policyFiles: [p/*.yaml]", "1:15: policyFiles[0]: p/*.yaml matches no file"),
        ("exclude: [a]\nexclude: [b]", "2:1: exclude is already set on line 1"),
        ("exclude: [a]\n---\nplatform: eks", "3:1: a second document starts here, and only one is read"),
        ("rules:\n  a: b: c", "2:7: it does not parse: mapping values are not allowed in this context"),
        (b"\n\xff", "2:1: it cannot be read: it is not UTF-8, or UTF-16 with a byte-order mark"),
    ],
)
def test_a_mistake_has_its_place_and_a_way_out(tmp_path, text, expected):
    assert complaint(tmp_path, text, {"clusters/prod/a": ""}) == f".podfit.yaml:{expected}"


def test_all_mistakes_are_told_at_once(tmp_path):
    text = """
        platfrom: eks
        pools: [{name: a, taints: ["a=b:NoShedule"]}]
        clusters: {a: {paths: [4242]}}
        policyFiles: [more.yaml]
        """
    heading, *lines = complaint(tmp_path, text, {"more.yaml": "policies: [{id: a, for: pod, require: x}]"}).split("\n")
    assert heading == "the configuration has 4 mistakes:"
    places = [line.split()[0] for line in lines]
    assert places == [".podfit.yaml:1:1:", ".podfit.yaml:2:28:", ".podfit.yaml:3:24:", "more.yaml:1:20:"]


def test_a_file_that_was_asked_for_must_exist(tmp_path):
    with pytest.raises(UsageError, match=r"file gone\.yaml does not exist"):
        read_settings(tmp_path, Path("gone.yaml"))


SCHEMA = load_schema("config")
VALID = {
    "version": 1,
    "exclude": ["a"],
    "rules": {"a": False},
    "ignore": [{"rule": "a", "reason": "b", "object": "A/b", "until": "2030-01-01", "cluster": "a"}],
    "variables": {"A": 1.5},
    "admission": {"PodNodeSelector": True},
    "pools": [
        {"name": "a", "min": 1, "max": 1, "allocatable": {"cpu": 1}},
        {"name": "b", "taints": ["a:NoExecute", {"key": "a", "effect": "NoExecute"}]},
    ],
    "webhooks": [{"name": "a", "selector": {"matchLabels": {"a": "b"}}, "tolerations": [{"key": "a"}]}],
    "drills": [{"name": "a", "events": {"losePool": "a"}, "survive": ["a"]}],
    "clusters": {"a": {"paths": ["."], "helmValues": {".": ["."]}}},
    "kinds": [{"kind": "A", "template": "spec"}],
    "policies": [{"id": "a", "for": "pool", "require": "true", "examples": {"pass": ["a"]}}],
    "policyFiles": [],
}
ODD = [None, True, False, 0, 1, -1, 2.5, "", " ", "a", "a\0*", "off", [], [None], ["a"], [{}], [[]], {}, {"a": None}]


def slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@st.composite
def damaged(draw):
    data = copy.deepcopy(VALID)
    for _ in range(draw(st.integers(1, 2))):
        parent, key = draw(st.sampled_from(list(slots(data))))
        if draw(st.integers(0, 5)):
            parent[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
        else:
            del parent[key]
    return data


@settings(derandomize=True, deadline=None, max_examples=250)
@given(data=damaged())
def test_a_damaged_configuration_is_refused_with_its_line(tmp_path_factory, data):
    valid = Draft202012Validator(SCHEMA).is_valid(data)
    folder = write(tmp_path_factory.getbasetemp() / "damaged", {".podfit.yaml": json.dumps(data, indent=1)})
    try:
        read_settings(folder, None)
    except UsageError as error:
        assert ".podfit.yaml:" in str(error)
    else:
        assert valid


@pytest.mark.parametrize("name", ["config", "check-output", "baseline"])
def test_the_schemas_are_schemas(name):
    Draft202012Validator.check_schema(load_schema(name))
