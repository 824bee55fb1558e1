from collections.abc import Iterator

from podfit.api import NOTE, WARNING, Clause, Finding, Fix, Graph, Related, Rule, Workload, describe, listed, to_blame
from podfit_rules.examples import documents, node, workload
from podfit_rules.suggestions import suggest

TEXT = describe(
    "dead-preference",
    WARNING,
    "A preferred node affinity term, or one branch of a required one, matches no pool.",
    """
    Nothing fails, so nobody notices: the pods simply go elsewhere, or lose the fallback that the branch was meant to
    be. The finding names the nearest real label.

    It is a note where the term may well be meant for pools that are out of sight: under a partial inventory, in a
    chart's defaults, or on a DaemonSet, whose terms are often written to suit every platform. A plain typo stays a
    warning.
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


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        pod = item.pod
        terms = [("prefers", preference.term) for preference in pod.preferences]
        if len(pod.node_affinity or ()) > 1 and graph.stranded.get(item) != "labels":
            terms += [("has a branch for", term) for term in pod.node_affinity or ()]
        for verb, term in terms:
            clause = Clause(term.requirements)
            if term.requirements and not graph.filters.select((clause,), graph.filters.hidden_from(item)).matches:
                yield _finding(graph, item, verb, clause)


def _finding(graph: Graph, item: Workload, verb: str, clause: Clause) -> Finding:
    blamed = to_blame(clause, [site.shape for site in graph.sites if site.pool not in graph.filters.hidden_from(item)])[
        0
    ]
    guess = suggest(graph, blamed[0]) if len(blamed) == 1 else None
    inventory = graph.cluster.inventory
    unsure = not inventory.complete or inventory.several_clusters or item.is_daemon or item.meta.unit.provisional
    return Finding(
        f"{item} {verb} {listed(blamed)}, which no pool has" + (f"; did you mean {guess}?" if guess else ""),
        blamed[0].ref,
        item.meta,
        label="no pool matches this",
        related=(Related(guess.ref, f"{guess.site} has {guess}"),) if guess and guess.ref else (),
        advice=f"Select {guess}, or remove the term." if guess else "Remove the term, or add the pool that it is for.",
        fix=Fix(f"select {guess}", guess.edits, safe=guess.plain) if guess and guess.edits else None,
        level=NOTE if unsure and not (guess and guess.plain) and not clause.contradictory else None,
        key=" and ".join(map(str, clause.requirements)),
    )


RULE = Rule(TEXT, check)
