from collections.abc import Iterator

from podfit.api import (
    ERROR,
    NO,
    NOTE,
    Clause,
    Doubt,
    Finding,
    Graph,
    NodeSet,
    Pool,
    Related,
    Requirement,
    Rule,
    Workload,
    clauses_of,
    describe,
    describe_label,
    did_you_mean,
    keys,
    label_ref,
    likely,
    listed,
    pool_doubts,
    refusal_lines,
    refusals,
    shortened,
    to_blame,
)
from podfit_rules.helpers.blame import blame, undefined_group, unmet
from podfit_rules.helpers.examples import LIMITS, documents, node, workload
from podfit_rules.helpers.lost_pools import lost_pools
from podfit_rules.helpers.mismatches import fold_mismatches
from podfit_rules.helpers.renames import with_new_name
from podfit_rules.helpers.suggestions import Suggester

TEXT = describe(
    "unsatisfiable-affinity",
    ERROR,
    "A node selector, node name or required node affinity matches no pool.",
    """
    The pods stay Pending. The finding names the smallest set of clauses to blame, and the nearest real key or value:
    a typo, another letter case, or the label of another provisioner, such as an EKS node-group label on a Karpenter
    cluster. Clauses that contradict each other are an error whatever the pools are. So is a value that a cloud's own
    label never has, such as `eks.amazonaws.com/capacityType: ONDEMAND`.

    Under a partial inventory it is a warning if a pool that podfit cannot see could have the label, unless the selector
    is a plain misspelling of a known one. If most of a cluster's pinned workloads match no pool, that is said once.

    A DaemonSet that selects no pool, such as a Windows agent on a Linux cluster, is a note.
    """,
    documents(node("node-1", "tier: payments"), workload("web", "nodeSelector: {tier: paymnts}", LIMITS)),
    ("paymnts", "payments"),
)


def check(graph: Graph) -> Iterator[Finding]:
    labels = Suggester(graph)
    for item in graph.workloads:
        pod = item.pod
        if item in graph.rejections or pod.has_gap("placement"):
            continue
        obstacle = graph.stranded.get(item)
        if obstacle in ("room", "taints") and (group := undefined_group(graph, item)):
            yield _no_such_group(graph, item, group)
        elif obstacle == "labels" or (
            not graph.is_judged(item) and (pod.node_selector or pod.node_affinity is not None)
        ):
            clauses = clauses_of(pod, volumes=False)
            if all(clause.contradictory for clause in clauses):
                yield _contradiction(item, clauses)
            elif never_set := _never_set(graph, clauses):
                yield _no_such_value(graph, labels, item, never_set)
            elif obstacle == "labels" and (barren := _without_machines(graph, clauses)):
                yield _no_machine(graph, item, barren)
            elif obstacle == "labels":
                yield _no_match(graph, labels, item, [clause for clause in clauses if not clause.contradictory])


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


def _never_set(graph: Graph, clauses: tuple[Clause, ...]) -> Requirement | None:
    found = [next(filter(graph.known_labels.is_never_set, clause.requirements), None) for clause in clauses]
    return found[0] if all(found) else None


def _no_such_value(graph: Graph, labels: Suggester, item: Workload, wanted: Requirement) -> Finding:
    key = str(wanted.key)
    values = keys.ONLY_VALUES[keys.BETA_KEYS.get(key, key)]
    guess = labels.suggest(wanted)
    return Finding(
        f"{item} needs {wanted}, which no node has"
        + (f"; did you mean {guess}?" if guess else did_you_mean(str(wanted.values[0]), values)),
        wanted.value_ref(),
        item.meta,
        label="the label never has this value",
        related=guess.related if guess else (),
        advice=f"Select one of its values: {listed(values, 4, 'or')}.",
        fix=guess.fix if guess else None,
        doubts=pool_doubts(graph, item) if item.is_switched_off else (),
    )


def _no_such_group(graph: Graph, item: Workload, group: Requirement) -> Finding:
    refused = refusals(graph, item, graph.reach(item).selection.matches)
    pools = listed(dict.fromkeys(node_set.pool for node_set in refused), 3)
    return Finding(
        f"{item} needs {group}, which no file gives to any pool",
        group.value_ref(),
        item.meta,
        label="no pool is known to have this",
        evidence=(f"{pools} may have it, but would refuse the pod all the same", *refusal_lines(refused)),
        advice="Select a pool that is defined, or add this one's definition.",
        doubts=pool_doubts(graph, item) or (Doubt("inventory", "A Node list would show which pool has the label."),),
        level=NOTE if item.is_daemon else None,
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


def _no_match(graph: Graph, labels: Suggester, item: Workload, clauses: list[Clause]) -> Finding:
    hidden = graph.filters.hidden_from(item)
    node_sets = [node_set for node_set in graph.node_sets if node_set.pool not in hidden]
    blamed = list(dict.fromkeys(group for clause in clauses for group in blame(graph, item, clause)))
    guesses = {group: labels.suggest(group[0]) if len(group) == 1 else None for group in blamed}
    first = max(blamed, key=lambda group: bool((guess := guesses[group]) and guess.plain))
    guess, (lead, *others) = guesses[first], first
    if lead.key == keys.NODE_NAME and not others and lead.operator == "In":
        lacking = f"is bound to the node {listed(lead.values, joiner='or')}, which is not known"
    else:
        lacking = f"needs {listed(first)}, which no pool {unmet(first)}"
    doubts = pool_doubts(graph, item)
    # Karpenter's controller keeps off its own nodes, and repositories often define no others.
    is_usual = bool(doubts) and lead.key in keys.POOL_NAME_KEYS and lead.operator == "DoesNotExist"
    known_key = not others and lead.operator == "In" and len(lead.values) == 1 and labels.offered(str(lead.key))
    return Finding(
        f"{item} {lacking}" + (f"; did you mean {guess}?" if guess else ""),
        guess.at if guess else lead.value_ref() if known_key else lead.ref,
        item.meta,
        label="no pool matches this",
        related=(
            *(Related(other.ref, f"it also needs {other}") for other in others),
            *(guess.related if guess else (_nearest_pool(node_sets, first),)),
        ),
        evidence=shortened([line for group in blamed for line in _evidence(labels, node_sets, group, len(blamed) > 1)]),
        advice=f"Select {guess}, or give a pool the label."
        if guess and lead.key != keys.NODE_NAME
        else "Change the selector, or add a pool that meets it.",
        fix=guess.fix if guess else None,
        doubts=likely(doubts) if is_usual else doubts,
        level=NOTE if item.is_daemon else None,
        level_if_caused=ERROR if is_usual and not item.is_daemon else None,
    )


def _nearest_pool(node_sets: list[NodeSet], group: tuple[Requirement, ...]) -> Related:
    key = str(group[-1].key)
    meeting = _meeting(node_sets, group[0]) if len(group) > 1 else node_sets
    node_set = next((node_set for node_set in meeting if key in node_set.shape.labels), (meeting or node_sets)[0])
    return Related(
        label_ref(node_set.shape, key), f"{node_set}, for the label {key}: {describe_label(node_set.shape, key)}"
    )


def _meeting(node_sets: list[NodeSet], requirement: Requirement) -> list[NodeSet]:
    clause = Clause((requirement,))
    return [node_set for node_set in node_sets if clause.match(node_set.shape).possible]


def _evidence(
    labels: Suggester, node_sets: list[NodeSet], group: tuple[Requirement, ...], several: bool
) -> Iterator[str]:
    for requirement in group:
        if len(group) > 1:
            meeting = dict.fromkeys(node_set.pool.name for node_set in _meeting(node_sets, requirement))
            yield f"{requirement} holds only on {listed(meeting)}"
            continue
        key = str(requirement.key)
        values = [value or '""' for value in sorted(labels.offered(key))]
        what = "node names" if key == keys.NODE_NAME else f"values of {key}"
        known = f"known {what}: {listed(values, 8)}" if values else f"no known pool has the label {key}"
        yield f"{requirement} matches no pool; {known}" if several and values else known


RULE = Rule(TEXT, check, compare=lost_pools, reword=with_new_name, fold=fold_mismatches)
