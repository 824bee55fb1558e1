from collections.abc import Iterator

from podfit.api import (
    ERROR,
    WARNING,
    Count,
    Finding,
    Graph,
    HostPort,
    Related,
    Rule,
    Shortage,
    Spread,
    Workload,
    count_doubts,
    counted,
    describe,
    listed,
    pool_doubts,
    refusal_lines,
    refusal_places,
    refusals,
    shortage,
)
from podfit_rules.examples import apart, documents, node, workload

TEXT = describe(
    "replicas-exceed-capacity",
    ERROR,
    "Fewer replicas can land than the workload runs with.",
    """
    The rest stay Pending, and an update never completes. The count supposes that only DaemonSets share the cluster and
    that pools grow to their maximum, and follows anti-affinity, topology spread, host ports, room, pool sizes and
    Karpenter's limits. The finding names what binds, and the nodes that are lost to taints or cordons.

    The replicas that count are the floor: an autoscaler's minimum, or else `replicas`. It is a warning if only the
    autoscaler's maximum is out of reach, or if some of the scheduler's choices would place them all.
    """,
    documents(
        node("node-1"),
        node("node-2", spec="taints: [{key: maintenance, effect: NoSchedule}]"),
        workload("web", apart("web"), spec="replicas: 2\nstrategy: {type: Recreate}"),
    ),
    ("[{key: maintenance, effect: NoSchedule}]", "[]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        obstacle, count = graph.stranded.get(item), graph.count(item)
        if obstacle == "capacity" and item.floor != 0:
            yield _none_land(graph, item)
        elif obstacle or count is None or not all(graph.ordinal_sites(item).values()):
            continue
        elif count.fewest < count.wanted:
            yield _too_few(graph, item, count, at_ceiling=False)
        elif (
            (item.ceiling or 0) > count.wanted and (peak := graph.count(item, item.ceiling)) and peak.most < peak.wanted
        ):
            yield _too_few(graph, item, peak, at_ceiling=True)


def _none_land(graph: Graph, item: Workload) -> Finding:
    refused = refusals(graph, item, graph.reach(item).selection.matches)
    site, blocker = next(
        (site, b) for site, blockers in refused.items() for b in blockers if b.kind in ("cordon", "size", "port")
    )
    return Finding(
        f"No pod of {item} can land: on {site}, {blocker.message}",
        blocker.at if blocker.kind == "port" else item.floor_ref,
        item.meta,
        label="none can land",
        related=refusal_places(refused),
        evidence=refusal_lines(refused),
        advice={"cordon": "Uncordon the node, or add another.", "port": "Use another host port."}.get(
            blocker.kind, "Let the pool grow."
        ),
        doubts=pool_doubts(graph, item),
    )


def _too_few(graph: Graph, item: Workload, count: Count, *, at_ceiling: bool) -> Finding:
    why = shortage(graph, item, count.wanted)
    lost = [(site, blocker) for site, blockers in why.lost.items() for blocker in blockers if blocker.taint]
    losses = dict.fromkeys(
        f"{site} is cordoned" if blocker.kind == "cordon" else f"{site} has the taint {blocker.taint}"
        for site, blocker in lost
    )
    certain = count.most < count.wanted
    share = f"Only {count.most}" if certain else f"As few as {count.at_least}"
    goal = (
        f"of the {count.wanted} replicas that its autoscaler may ask of"
        if at_ceiling
        else f"of {counted(count.wanted, 'replica')} of"
    )
    return Finding(
        f"{share} {goal} {item} {'can' if certain else 'may'} land, held back by {why.cause}"
        + (f"; {listed(losses, 2)}" if losses else ""),
        item.autoscaler.maximum_ref if at_ceiling and item.autoscaler else item.floor_ref,
        item.meta,
        label=f"{count.most if certain else count.at_least} of {count.wanted} land",
        related=(*why.places, *(Related(part.ref, f"{why.cause} is set here") for part in why.binding[:1])),
        evidence=why.lines,
        advice=_advice(why, bool(lost), count),
        doubts=count_doubts(graph, item, count, count.wanted),
        level=WARNING if at_ceiling else None,
    )


def _advice(why: Shortage, lost_nodes: bool, count: Count) -> str:
    options = ["lift or tolerate the taint or cordon"] * lost_nodes + ["let the pools grow"]
    for part in why.binding[:1]:
        relaxed = "set whenUnsatisfiable: ScheduleAnyway" if isinstance(part, Spread) else "make the term a preference"
        options.append("drop the host port" if isinstance(part, HostPort) else relaxed)
    options += [f"run {counted(count.most, 'replica')}"] * (0 < count.most < count.wanted)
    text = listed(options, joiner="or")
    return f"{text[0].upper()}{text[1:]}."


RULE = Rule(TEXT, check)
