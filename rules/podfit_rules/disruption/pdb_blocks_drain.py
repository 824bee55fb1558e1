from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ORDER,
    WARNING,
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
from podfit_rules.helpers.budget_sums import Sums, shortage_of, sums_of, unscalable
from podfit_rules.helpers.confinement import count_nodes
from podfit_rules.helpers.examples import budget, documents, node, workload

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
    for item in graph.budgets:
        sums = sums_of(graph, item)
        if not item.resolved or (sums.open_ended and not sums.members and not _only_daemons(graph, item)):
            yield Undecided(graph.name, item.meta.id, "its amount, its pods or their number does not resolve")
        elif sums.members and not unscalable(graph, item) and (finding := _judge(graph, item, sums)):
            yield finding


def _only_daemons(graph: Graph, item: PodDisruptionBudget) -> bool:
    return all(member.is_daemon for member in graph.budgets[item])


def _judge(graph: Graph, item: PodDisruptionBudget, sums: Sums) -> Finding | None:
    landing = {member: count for member in sums.members if (count := graph.count(member))}
    short = {member: count for member, count in landing.items() if count.fewest < count.wanted}
    most = sums.expected - sum(count.wanted - count.most for count in short.values())
    fewest = sums.expected - sum(count.wanted - count.fewest for count in short.values())
    expected = _expected(item, sums)
    if not item.allows(expected, sums.expected):
        return _finding(graph, item, sums, sums.expected, None, ())
    if item.allows(expected, fewest) or not most:
        return _without_jobs(graph, item, sums)
    healthy = fewest if item.allows(expected, most) else most
    needed = item.must_stay(expected) + 1
    doubts = [
        doubt
        for member, count in short.items()
        for doubt in count_doubts(graph, member, count, min(count.wanted, count.most + max(needed - most, 0)))
    ]
    return _finding(graph, item, sums, healthy, next(iter(short)), (*doubts, *[ORDER] * (healthy < most)))


def _expected(item: PodDisruptionBudget, sums: Sums) -> int:
    """A bare pod has no owner to ask, so it counts as healthy but not as expected."""
    return sum(
        floor
        for member, floor in sums.members.items()
        if not item.needs_scale or member.meta.kind != "Pod" or member.owners
    )


def _without_jobs(graph: Graph, item: PodDisruptionBudget, sums: Sums) -> Finding | None:
    lasting = Sums({member: floor for member, floor in sums.members.items() if not member.is_batch}, sums.open_ended)
    if not lasting.members or item.allows(_expected(item, lasting), lasting.expected):
        return None
    jobs = listed((member for member in sums.members if member.is_batch), 2)
    doubt = Doubt("order", f"It allows an eviction only while the pods of {jobs} run.")
    return _finding(graph, item, lasting, lasting.expected, None, (doubt,))


def _finding(
    graph: Graph, item: PodDisruptionBudget, sums: Sums, healthy: int, short: Workload | None, doubts: tuple[Doubt, ...]
) -> Finding:
    expected = _expected(item, sums)
    stay = item.must_stay(expected)
    evidence: tuple[str, ...] = ()
    if item.min_available is None and item.max_unavailable is None:
        reason = "it sets neither minAvailable nor maxUnavailable"
    else:
        have = (
            f"only {healthy} of {sums.expected} can land"
            if short
            else f"{listed(sums.members, 2)} {'runs' if len(sums.members) == 1 else 'run'} {healthy}"
        )
        reason = f"{stay} must stay available, and {have}"
        evidence = (_arithmetic(item, expected), f"{healthy} healthy, of which {stay} must stay: 0 evictions allowed")
    if sums.open_ended and not _forbids_all(item):
        doubts += _more_pods(graph, item, sums, healthy)
    doubts += values_doubts(sums.members)
    replaceable = item.max_unavailable is not None or item.min_available is None
    edit = (
        Edit("set", item.meta.ref.child("spec", "maxUnavailable"), 1)
        if replaceable
        else Edit("set", item.amount_ref, healthy - 1)
    )
    return Finding(
        f"{item.meta} allows no eviction, so drains hang: {reason}",
        item.amount_ref,
        item.meta,
        label="0 evictions allowed",
        related=tuple(
            Related(member.floor_ref, f"{member} runs {counted(floor, 'replica')}")
            for member, floor in sums.members.items()
        )[:4],
        evidence=evidence,
        advice=f"Let all replicas of {short} land." if short else _advice(graph, item, sums),
        fix=None if short else Fix("allow one eviction", (edit,)),
        doubts=tuple(
            dict.fromkeys(doubts + mixing_doubts(graph, (item.meta, *(member.meta for member in sums.members))))
        ),
        level=WARNING if all(member.is_batch for member in sums.members) else None,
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


def _advice(graph: Graph, item: PodDisruptionBudget, sums: Sums) -> str:
    # `maxUnavailable` needs an owner with a replica count.
    scalable = not any(each.is_batch or each.is_daemon or each.meta.kind == "Pod" for each in graph.budgets[item])
    setting = "maxUnavailable: 1" if scalable else f"minAvailable: {sums.expected - 1}"
    instead = ", with this in place of minAvailable" if scalable and item.min_available else ""
    enough = next((total for total in range(sums.expected, sums.expected + 100) if item.allows(total, total)), None)
    lead = f"Run {counted(enough, 'replica')}, or allow" if enough and scalable else "Allow"
    return f"{lead} one eviction{instead}:\n{setting}"


def _more_pods(graph: Graph, item: PodDisruptionBudget, sums: Sums, healthy: int) -> tuple[Doubt, ...]:
    """Whether the pods that it may also select could make up the number. A DaemonSet has at most one to a node."""
    others = [each for each in graph.budgets[item] if each not in sums.members and each.floor != 0]
    if not all(each.is_daemon and graph.is_judged(each) for each in others):
        return (Doubt("unresolved", "It may select more pods, whose namespace, labels or number no file settles."),)
    more = sum(count_nodes(graph, each, _MANY) for each in others)
    if item.allows(_expected(item, sums) + more, healthy + more):
        return (Doubt("unresolved", f"It allows an eviction if {listed(others, 2)} runs on enough nodes."),)
    return pool_doubts(graph, *others)


def _forbids_all(item: PodDisruptionBudget) -> bool:
    """Whether no number of replicas would help."""
    return not item.allows(_MANY, _MANY)


RULE = Rule(TEXT, check)
