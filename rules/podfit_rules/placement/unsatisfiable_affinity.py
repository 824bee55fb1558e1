from collections.abc import Iterator

from podfit.api import (
    ERROR,
    NO,
    NOTE,
    Clause,
    Finding,
    Fix,
    Graph,
    Pool,
    Related,
    Requirement,
    Rule,
    Workload,
    clauses_of,
    describe,
    describe_label,
    keys,
    label_ref,
    listed,
    pool_doubts,
    shortened,
    to_blame,
)
from podfit_rules.examples import LIMITS, documents, node, workload
from podfit_rules.suggestions import offered, suggest

TEXT = describe(
    "unsatisfiable-affinity",
    ERROR,
    "A node selector, node name or required node affinity matches no pool.",
    """
    The pods stay Pending. The finding names the smallest set of clauses to blame, and the nearest real key or value:
    a typo, another letter case, or the label of another provisioner, such as an EKS node-group label on a Karpenter
    cluster. Clauses that contradict each other are an error whatever the pools are.

    A DaemonSet that selects no pool, such as a Windows agent on a Linux cluster, is a note.
    """,
    documents(node("node-1", "tier: payments"), workload("web", "nodeSelector: {tier: paymnts}", LIMITS)),
    ("paymnts", "payments"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.workloads:
        pod = item.pod
        if item in graph.rejections or pod.has_gap("placement"):
            continue
        obstacle = graph.stranded.get(item)
        if obstacle == "labels" or (not graph.is_judged(item) and (pod.node_selector or pod.node_affinity is not None)):
            clauses = clauses_of(pod, volumes=False)
            if all(clause.contradictory for clause in clauses):
                yield _contradiction(item, clauses)
            elif obstacle == "labels" and (barren := _without_machines(graph, clauses)):
                yield _no_machine(graph, item, barren)
            elif obstacle == "labels":
                yield _no_match(graph, item, [clause for clause in clauses if not clause.contradictory])


def _contradiction(item: Workload, clauses: tuple[Clause, ...]) -> Finding:
    blamed = [together for clause in clauses for together in to_blame(clause, ())]
    if not blamed:
        return Finding(
            f"{item} has only empty node selector terms, which match no node",
            item.pod.ref.child("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
            item.meta,
            advice="Give the term a requirement, or remove the required affinity.",
        )
    *others, last = blamed[0]
    return Finding(
        f"{item} needs {listed(blamed[0])}, which no node can have{' at once' * bool(others)}",
        last.ref,
        item.meta,
        label="this contradicts the other" if others else "no value meets this",
        related=tuple(Related(other.ref, f"it also needs {other}") for other in others),
        evidence=shortened([f"{listed(together)} cannot hold" for together in blamed[1:]]),
        advice="Remove one of them. For either-or, list both values under one `In`, or use two terms."
        if others
        else "",
    )


def _without_machines(graph: Graph, clauses: tuple[Clause, ...]) -> Pool | None:
    """A pool whose labels it selects, but whose own requirements leave no machine type."""
    for pool in graph.pools:
        fitting = (
            all(pool.label(key).admits(wanted) is not NO for key, wanted in clause.by_key.items()) for clause in clauses
        )
        if not pool.machines.types and any(fitting):
            return pool
    return None


def _no_machine(graph: Graph, item: Workload, pool: Pool) -> Finding:
    return Finding(
        f"{item} can select only {pool}, whose own requirements no known machine type meets",
        next((part.ref for part in item.pod.requirements), item.meta.name_ref),
        item.meta,
        related=(Related(pool.machines_ref, "no one type meets all of these"),),
        advice="Loosen the pool's requirements.",
        doubts=pool_doubts(graph, item),
        level=NOTE if item.is_daemon else None,
    )


def _no_match(graph: Graph, item: Workload, clauses: list[Clause]) -> Finding:
    hidden = graph.filters.hidden_from(item)
    sites = [site for site in graph.sites if site.pool not in hidden]
    blamed = list(dict.fromkeys(group for clause in clauses for group in to_blame(clause, [s.shape for s in sites])))
    first = blamed[0]
    guess = suggest(graph, first[0]) if len(first) == 1 else None
    doubts = pool_doubts(graph, item)
    related = [Related(other.ref, f"it also needs {other}") for other in first[1:]]
    if guess and guess.site and guess.ref:
        related.append(Related(guess.ref, f"{guess.site} has {guess}"))
    else:
        key = str(first[0].key)
        nearest = sorted(
            sites, key=lambda site: (not Clause(first[:1]).match(site.shape).possible, key not in site.shape.labels)
        )
        shown = str(first[-1].key)
        related += [
            Related(label_ref(site.shape, shown), f"{site}, for {shown}: {describe_label(site.shape, shown)}")
            for site in nearest[:1]
        ]
    by_name = first[0].key == keys.NODE_NAME and len(first) == 1
    lacking = (
        f"is bound to the node {listed(first[0].values, joiner='or')}, which is not known"
        if by_name
        else f"needs {listed(first)}, which no pool has{' at once' * (len(first) > 1)}"
    )
    return Finding(
        f"{item} {lacking}" + (f"; did you mean {guess}?" if guess else ""),
        first[0].ref,
        item.meta,
        label="no pool matches this",
        related=tuple(related),
        evidence=shortened([line for group in blamed for line in _evidence(graph, group)]),
        advice=f"Select {guess}, or give a pool the label."
        if guess
        else "Change the selector, or add a pool that meets it.",
        fix=Fix(f"select {guess}", guess.edits, safe=guess.plain) if guess and guess.edits else None,
        doubts=doubts,
        level=NOTE if item.is_daemon else None,
    )


def _evidence(graph: Graph, group: tuple[Requirement, ...]) -> Iterator[str]:
    for requirement in group:
        if len(group) > 1:
            meeting = dict.fromkeys(
                site.pool.name for site in graph.sites if Clause((requirement,)).match(site.shape).possible
            )
            yield f"{requirement} holds only on {listed(meeting)}"
            continue
        key = str(requirement.key)
        values = offered(graph, key)
        yield (
            f"{key} is {listed(sorted(values), 8, 'or')} on the known pools"
            if values
            else f"no known pool has the label {key}"
        )


RULE = Rule(TEXT, check)
