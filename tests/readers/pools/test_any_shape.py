"""A wrong shape anywhere in a definition must not stop the readers or the reports."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podfit.model.cluster import Cluster
from podfit.model.labels.taints import EFFECTS, Taint
from podfit.model.location import NOWHERE
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.readers.platforms.taints import parse_taint
from podfit.readers.pools import read_inventory
from podfit.report.pools import render
from podfit.sources.documents import Loaded
from tests.readers.pools import samples
from tests.readers.pools.reading import load

ODD = [
    *(None, True, 0, -1, 10**30, 1.5, float("nan"), "", "x", "²", "-", ":=,", "{", Unknown("${X}")),
    *([], [None], [[]], [1, {}], [Unknown()], {}, {"x": None}, {1: 2}, {Unknown(): Unknown()}, {"name": {"key": []}}),
]
TRIES_PER_FIELD = 3


def variants(value, choose):
    """Copies of `value`, each with one part replaced."""
    yield from choose()
    with suppress(AttributeError):
        for key, item in value.items():
            yield from ({**value, key: other} for other in variants(item, choose))
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], other, *value[index + 1 :]] for other in variants(item, choose))


@pytest.mark.parametrize("name", samples.ALL)
def test_mutations(name):
    chance = random.Random(name)
    documents = load(samples.ALL[name], samples.NODE).documents
    for index, document in enumerate(documents[:-1]):
        for data in variants(document.data, lambda: chance.sample(ODD, TRIES_PER_FIELD)):
            if isinstance(data, dict):
                changed = [*documents[:index], replace(document, data=data), *documents[index + 1 :]]
                inventory, findings = read_inventory(Loaded(changed), ClusterSettings())
                assert len({pool.name for pool in inventory.pools}) == len(inventory.pools)
                assert all(finding.at.span().file == "pools.yaml" for finding in findings)
                assert render([Cluster(inventory=inventory)], chance.choice(("text", "json", "markdown")))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("ab./-", min_size=1), st.text("ab-"), st.sampled_from(EFFECTS), st.text("a=:, $NoSchedule"))
def test_taint_strings(key, value, effect, noise):
    taint = Taint(key, value, effect)
    assert parse_taint(str(taint), NOWHERE) == parse_taint(f"{key}={value}:{effect}", NOWHERE) == taint
    parsed = parse_taint(noise, NOWHERE)
    assert isinstance(parsed.effect, Unknown) or noise.strip().endswith(f":{parsed.effect}")
