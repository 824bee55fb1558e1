from collections.abc import Iterator
from dataclasses import replace

from podfit.api import (
    ERROR,
    ORDER,
    WARNING,
    BudgetStatus,
    Doubt,
    Edit,
    Finding,
    Fix,
    Graph,
    PodDisruptionBudget,
    Related,
    Rule,
    Undecided,
    Workload,
    count_doubts,
    counted,
    describe,
    listed,
    mixing_doubts,
    pool_doubts,
    values_doubts,
)
from podfit_rules.helpers.causes import shortage_of
from podfit_rules.helpers.confinement import count_nodes
from podfit_rules.helpers.examples import budget, documents, node, workload
from podfit_rules.helpers.operators import UnseenPods

TEXT = describe(
    "pdb-blocks-drain",
    ERROR,
    "A disruption budget allows no eviction, so every drain of its nodes hangs.",
    """
    The budget is judged at the replica floor of all the workloads that it selects, and again at the number of replicas
    that can land: one Pending pod can use up the whole allowance, and the finding then names that as its cause.
    Percentages round up. A budget with neither `minAvailable` nor `maxUnavailable` allows no eviction either.

    Node upgrades, consolidation and scale-down all wait on such a budget. If a pod really must be moved by hand, waive
    the finding with that reason. It is a warning if the budget covers only a Job's pods, and so ends with the Job, or
    if it allows an eviction only while a Job's pods make up the number.
    """,
    documents(node("node-1"), workload("web", spec="replicas: 2"), budget("web", "minAvailable: 2")),
    ("minAvailable: 2", "maxUnavailable: 1"),
)

_MANY = 10**6


def check(graph: Graph) -> Iterator[Finding | Undecided]:
    unseen = UnseenPods(graph)
    for item in graph.budgets:
        status = graph.budget_status(item)
        if item.resolved and item.selector and not status.selected and _forbids_all(item) and unseen.beside(item.meta):
            yield _over_unseen_pods(item)
        elif not item.resolved or (status.open_ended and not status.members and not _only_daemons(graph, item)):
            yield Undecided(graph.name, item.meta.id, "its amount, its pods or their number does not resolve")
        elif status.members and not status.unscalable and (finding := _judge(graph, status)):
            yield finding


def _over_unseen_pods(item: PodDisruptionBudget) -> Finding:
    instead = ", with this in place of minAvailable" if item.min_available else ""
    return Finding(
        f"{item.meta} allows no eviction, however many pods it selects, so drains hang",
        item.amount_ref,
        item.meta,
        label="0 evictions allowed",
        advice=f"Allow one eviction{instead}:\nmaxUnavailable: 1",
        doubts=(Doubt("values", "podfit cannot see its pods. It blocks nothing if it selects none."),),
    )


def _only_daemons(graph: Graph, item: PodDisruptionBudget) -> bool:
    return all(member.is_daemon for member in graph.budgets[item])


def _judge(graph: Graph, status: BudgetStatus) -> Finding | None:
    landing = {member: count for member in status.members if (count := graph.count(member))}
    short = {member: count for member, count in landing.items() if count.fewest < count.wanted}
    most = status.wanted - sum(count.wanted - count.most for count in short.values())
    fewest = status.wanted - sum(count.wanted - count.fewest for count in short.values())
    if not status.allows(status.wanted):
        return _finding(graph, status, status.wanted, None, ())
    if status.allows(fewest) or not most:
        return _without_jobs(graph, status)
    healthy = fewest if status.allows(most) else most
    needed = status.must_stay + 1
    doubts = [
        doubt
        for member, count in short.items()
        for doubt in count_doubts(graph, member, count, min(count.wanted, count.most + max(needed - most, 0)))
    ]
    return _finding(graph, status, healthy, next(iter(short)), (*doubts, *[ORDER] * (healthy < most)))


def _without_jobs(graph: Graph, status: BudgetStatus) -> Finding | None:
    lasting = replace(
        status, selected={member: pods for member, pods in status.selected.items() if not member.is_batch}
    )
    if not lasting.members or lasting.allows(lasting.wanted):
        return None
    jobs = listed((member for member in status.members if member.is_batch), 2)
    doubt = Doubt("order", f"It allows an eviction only while the pods of {jobs} run.")
    return _finding(graph, lasting, lasting.wanted, None, (doubt,))


def _finding(
    graph: Graph, status: BudgetStatus, healthy: int, short: Workload | None, doubts: tuple[Doubt, ...]
) -> Finding:
    item, stay = status.budget, status.must_stay
    evidence: tuple[str, ...] = ()
    if item.min_available is None and item.max_unavailable is None:
        reason = "it sets neither minAvailable nor maxUnavailable"
    else:
        have = (
            f"only {healthy} of {status.wanted} can land"
            if short
            else f"{listed(status.members, 2)} {'runs' if len(status.members) == 1 else 'run'} {healthy}"
        )
        reason = f"{stay} must stay available, and {have}"
        evidence = (
            _arithmetic(item, status.expected),
            f"{healthy} healthy, of which {stay} must stay: 0 evictions allowed",
        )
    if status.open_ended and not _forbids_all(item):
        doubts += _more_pods(graph, status, healthy)
    doubts += values_doubts(status.members)
    edit = Edit("set", item.meta.ref.child("spec", "maxUnavailable"), 1)
    if item.max_unavailable is None and item.min_available is not None:
        edit = Edit("set", item.amount_ref, healthy - 1)
    return Finding(
        f"{item.meta} allows no eviction, so drains hang: {reason}",
        item.amount_ref,
        item.meta,
        label="0 evictions allowed",
        related=tuple(
            Related(member.floor_ref, f"{member} runs {counted(floor, 'replica')}")
            for member, floor in status.members.items()
        )[:4],
        evidence=evidence,
        advice=f"Let all replicas of {short} land." if short else _advice(graph, status),
        fix=None if short else Fix("allow one eviction", (edit,)),
        doubts=tuple(
            dict.fromkeys(doubts + mixing_doubts(graph, (item.meta, *(member.meta for member in status.members))))
        ),
        level=WARNING if all(member.is_batch for member in status.members) else None,
        cause=shortage_of(graph, short) if short else None,
    )


def _arithmetic(item: PodDisruptionBudget, expected: int) -> str:
    name, amount = (
        ("maxUnavailable", item.max_unavailable) if item.max_unavailable else ("minAvailable", item.min_available)
    )
    if amount is None or not amount.percent:
        return f"{name} is {amount}, of {counted(expected, 'pod')}"
    rounding = "rounds up to" if amount.value * expected % 100 else "is"
    return f"{name} {amount} of {counted(expected, 'pod')} {rounding} {amount.of(expected, round_up=True)}"


def _advice(graph: Graph, status: BudgetStatus) -> str:
    item = status.budget
    # `maxUnavailable` needs an owner with a replica count.
    scalable = not any(each.is_batch or each.is_daemon or each.meta.kind == "Pod" for each in graph.budgets[item])
    setting = "maxUnavailable: 1" if scalable else f"minAvailable: {status.wanted - 1}"
    instead = ", with this in place of minAvailable" if scalable and item.min_available else ""
    enough = next((total for total in range(status.wanted, status.wanted + 100) if item.allows(total, total)), None)
    lead = f"Run {counted(enough, 'replica')}, or allow" if enough and scalable else "Allow"
    return f"{lead} one eviction{instead}:\n{setting}"


def _more_pods(graph: Graph, status: BudgetStatus, healthy: int) -> tuple[Doubt, ...]:
    """Whether the pods that it may also select could make up the number. A DaemonSet has at most one to a node."""
    others = [each for each in (*status.selected, *status.possible) if each not in status.members]
    if not all(each.is_daemon and graph.is_judged(each) for each in others):
        return (Doubt("unresolved", "It may select more pods, whose namespace, labels or number no file settles."),)
    more = sum(count_nodes(graph, each, _MANY) for each in others)
    if status.budget.allows(status.expected + more, healthy + more):
        return (Doubt("unresolved", f"It allows an eviction if {listed(others, 2)} runs on enough nodes."),)
    return pool_doubts(graph, *others)


def _forbids_all(item: PodDisruptionBudget) -> bool:
    """Whether no number of replicas would help."""
    return not item.allows(_MANY, _MANY)


RULE = Rule(TEXT, check)
