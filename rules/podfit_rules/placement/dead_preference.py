from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from podfit.api import (
    NOTE,
    WARNING,
    Clause,
    Doubt,
    Finding,
    Graph,
    Related,
    Requirement,
    Rule,
    Workload,
    describe,
    keys,
    listed,
    refusal_lines,
    refusals,
)
from podfit_rules.helpers.blame import blame, matches_a_pool, unmet
from podfit_rules.helpers.examples import documents, node, workload
from podfit_rules.helpers.refusing import distinct_places
from podfit_rules.helpers.suggestions import Suggester

TEXT = describe(
    "dead-preference",
    WARNING,
    "A preferred node affinity term, or one branch of a required one, matches no pool.",
    """
    Nothing fails, so nobody notices: the pods simply go elsewhere, or lose the fallback that the branch was meant to
    be. The finding names the nearest real label.

    It is a note where the term may well be meant for pools that podfit cannot see: under a partial inventory with no
    label like it, in a chart's defaults, or on a DaemonSet, whose terms are often written to suit every platform. A
    plain typo stays a warning. A preference for pools that the pod cannot land on, as for want of a toleration, is a
    note too, unless a change brings that about.
    """,
    documents(
        node("node-1", "tier: batch"),
        workload(
            "web",
            """
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 50
                    preference: {matchExpressions: [{key: tier, operator: In, values: [bacth]}]}
            """,
        ),
    ),
    ("bacth", "batch"),
)

_FOR_OTHER_POOLS = Doubt("unresolved", "It may be meant for pools that are defined elsewhere.", likely=True)


def check(graph: Graph) -> Iterator[Finding]:
    labels = Suggester(graph)
    matches: dict[object, bool] = {}
    for item in graph.judged:
        pod = item.pod
        terms = [("prefers", preference.term.requirements) for preference in pod.preferences]
        if len(pod.node_affinity or ()) > 1 and graph.stranded.get(item) not in ("labels", "volumes"):
            branches = (term.requirements for term in pod.node_affinity or () if term.requirements)
            terms += [("has a branch for", branch + pod.node_selector) for branch in branches]
        for verb, requirements in terms:
            key = (requirements, graph.filters.hidden_from(item))
            if key not in matches:
                matches[key] = not requirements or matches_a_pool(graph, item, requirements)
            if not matches[key]:
                dead = _no_pool(graph, labels, item, verb, Clause(requirements))
                yield replace(dead, level=NOTE) if _says_it_again(requirements, terms) else dead
            elif verb == "prefers" and requirements and (finding := _out_of_reach(graph, item, requirements)):
                yield finding


def _says_it_again(requirements: tuple[Requirement, ...], terms: Sequence[tuple[str, tuple[Requirement, ...]]]) -> bool:
    """Another term asks for the same capacity type, in the label of another kind of pool."""
    own = {part.key for part in requirements}
    others = {part.key for _, term in terms for part in term} - own
    return own <= keys.SPOT_VALUES.keys() and not others.isdisjoint(keys.SPOT_VALUES)


def _no_pool(graph: Graph, labels: Suggester, item: Workload, verb: str, clause: Clause) -> Finding:
    blamed = blame(graph, item, clause)[0]
    guess = labels.suggest(blamed[0]) if len(blamed) == 1 else None
    inventory = graph.cluster.inventory
    for_elsewhere = inventory.several_clusters or item.is_daemon or item.meta.unit.doubt
    unsure = (for_elsewhere and not (guess and guess.plain)) or not (inventory.complete or guess)
    fix = guess.fix if guess else None
    if fix and (for_elsewhere or not inventory.complete):
        fix = replace(fix, safe=False)
    return Finding(
        f"{item} {verb} {listed(blamed)}, which no pool {unmet(blamed)}"
        + (f"; did you mean {guess}?" if guess else ""),
        guess.at if guess else blamed[0].ref,
        item.meta,
        label="no pool matches this",
        related=guess.related if guess else tuple(Related(part.ref, f"it also needs {part}") for part in blamed[1:]),
        advice=f"Select {guess}, or remove the term." if guess else "Remove the term, or add the pool that it is for.",
        fix=fix,
        doubts=(_FOR_OTHER_POOLS,) if unsure and not clause.contradictory else (),
        key=" and ".join(map(str, clause.requirements)),
    )


def _out_of_reach(graph: Graph, item: Workload, requirements: tuple[Requirement, ...]) -> Finding | None:
    if item.is_daemon or item.meta.unit.doubt or item in graph.stranded:
        return None
    preferred = graph.filters.select((Clause(requirements),), graph.filters.hidden_from(item)).matches
    if any(graph.reach(item).on(node_set).at_best for node_set in preferred):
        return None
    refused = refusals(graph, item, islice(preferred, 20))
    return Finding(
        f"{item} prefers {listed(requirements)}, but can land on no pool that {unmet(requirements[:1])} it",
        requirements[0].ref,
        item.meta,
        label="this is never met",
        related=distinct_places(refused),
        evidence=refusal_lines(refused),
        advice="Let the pod land there, or remove the term.",
        level=NOTE,
        level_if_caused=WARNING,
        key=" and ".join(map(str, requirements)),
    )


RULE = Rule(TEXT, check)
