"""Node selectors and affinity against a naive matcher: on Nodes, and on pools as the sets of nodes that they allow."""

from itertools import product
from random import Random

import pytest

from podfit.model.labels.selectors import Requirement, Term
from podfit.model.labels.values import ValueSet
from podfit.model.location import NOWHERE
from podfit.model.meta import Meta, ObjectId, Unit
from podfit.model.pods import Pod
from podfit.model.pools import Label, Pool
from podfit.model.verdict import NO, UNKNOWN, YES
from podfit.placement.filters.node_affinity import NO_MATCH, clauses_of, match_any, to_blame
from podfit.placement.node_set_index import NodeSetIndex
from podfit.placement.node_sets import node_sets_of
from tests.model.naive import OPERATORS, WORDS, draw_values, holds

PAIRS = list(product(OPERATORS, repeat=2))


def pool(choices, known=True):
    """`choices` has the values that each key may have, with None for none."""
    labels = {
        key: Label(ValueSet(frozenset(values) - {None}, absent=None in values), known)
        for key, values in choices.items()
    }
    return Pool(Meta(ObjectId("NodePool", None, "p"), NOWHERE, Unit("")), "p", NOWHERE, labels)


def draw_pool(dice):
    return {key: dice.sample([None, *WORDS], dice.choice([1, 1, 1, 2, 3])) for key in "xy"}


def draw_pod(dice, operators):
    def term(operators):
        return Term(tuple(Requirement(dice.choice("xy"), each, draw_values(dice, each)) for each in operators))

    terms = [term(operators), *(term(dice.sample(OPERATORS, dice.randint(0, 2))) for _ in range(dice.randint(0, 1)))]
    selector = (Requirement(dice.choice("xy"), "In", (dice.choice(WORDS),)),) * (dice.random() < 0.15)
    return Pod(NOWHERE, node_selector=selector, node_affinity=tuple(terms))


def coexist(requirements, labels):
    return all(holds(item.operator, item.values, labels[item.key]) for item in requirements)


def nodes_of(choices):
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def accepts(pod, labels):
    in_a_term = any(term.requirements and coexist(term.requirements, labels) for term in pod.node_affinity)
    return in_a_term and coexist(pod.node_selector, labels)


@pytest.mark.parametrize("operators", PAIRS, ids="-".join)
def test_a_pool_matches_if_one_of_its_nodes_does(operators):
    dice = Random(str(operators))
    for _ in range(40):
        pod, choices = draw_pod(dice, operators), draw_pool(dice)
        outcomes = {accepts(pod, labels) for labels in nodes_of(choices)}
        clauses = clauses_of(pod)
        assert match_any(clauses, pool(choices)).verdict is (YES if True in outcomes else NO), (pod, choices)
        # Where the pool does not choose, a yes must hold for every node; on a single node there is no doubt.
        for verdict in (
            match_any(clauses, pool(choices, known=False)).verdict,
            match_any(clauses, pool(choices), every_node=True).verdict,
        ):
            doubtful = verdict is UNKNOWN and True in outcomes and len(nodes_of(choices)) > 1
            assert doubtful or outcomes == {verdict is YES}, (pod, choices)


@pytest.mark.parametrize("operators", PAIRS, ids="-".join)
def test_the_index_answers_as_each_node_set_would(operators):
    dice = Random(str(operators))
    node_sets = node_sets_of([pool(draw_pool(dice), known=dice.random() < 0.8) for _ in range(25)])
    index = NodeSetIndex(node_sets)
    for every_node in (False, True) * 3:
        clauses = clauses_of(draw_pod(dice, operators))
        each = {node_set: match_any(clauses, node_set.shape, every_node=every_node) for node_set in node_sets}
        assert index.matches(clauses, every_node=every_node) == {s: m for s, m in each.items() if m != NO_MATCH}


def test_what_is_blamed_fails_and_has_no_part_to_spare():
    dice, blamed = Random(1), 0
    for operators in PAIRS * 8:
        clause, choices = clauses_of(draw_pod(dice, operators))[0], draw_pool(dice)
        nodes, found = nodes_of(choices), to_blame(clause, [pool(choices)])
        assert bool(found) == (not any(coexist(clause.requirements, labels) for labels in nodes))
        for parts in found:
            assert not any(coexist(parts, labels) for labels in nodes)
            for spared in range(len(parts)):
                assert any(coexist(parts[:spared] + parts[spared + 1 :], labels) for labels in nodes)
        blamed += len(found)
    assert blamed > 100
