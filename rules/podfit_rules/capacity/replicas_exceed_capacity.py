from collections.abc import Iterator

from podfit.api import (
    ERROR,
    NOTE,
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
    format_resources,
    listed,
    pool_doubts,
    refusal_lines,
    refusals,
    shortage,
)
from podfit_rules.helpers.examples import apart, documents, node, workload
from podfit_rules.helpers.neighbours.overflows import joint_doubts
from podfit_rules.helpers.refusing import distinct_places, shortage_places

TEXT = describe(
    "replicas-exceed-capacity",
    ERROR,
    "Fewer replicas can land than the workload runs with.",
    """
    The rest stay Pending, and an update never completes. The count supposes that only DaemonSets share the cluster and
    that pools grow to their maximum, and follows anti-affinity, topology spread, host ports, room, pool sizes and
    Karpenter's limits. The finding names what binds, and the nodes that are lost to taints or cordons.

    The replicas that count are the floor: an autoscaler's minimum, or else `replicas`. It is a warning if only the
    autoscaler's maximum is out of reach, if some of the scheduler's choices would place them all, or for a Job, whose
    other pods wait their turn.
    """,
    documents(
        node("node-1"),
        node("node-2", spec="taints: [{key: maintenance, effect: NoSchedule}]"),
        workload("web", apart("web"), spec="replicas: 2\nstrategy: {type: Recreate}"),
    ),
    ("[{key: maintenance, effect: NoSchedule}]", "[]"),
)

_REMEDIES = {
    "cordon": "Uncordon the node, or add another.",
    "port": "Use another host port.",
    "size": "Let the pool grow.",
}


def check(graph: Graph) -> Iterator[Finding]:
    reported: set[Workload] = set()
    for item in graph.judged:
        obstacle, count = graph.stranded.get(item), graph.count(item)
        if obstacle == "capacity" and item.floor != 0:
            if item not in reported:
                rivals = _daemons_on_its_port(graph, item)
                reported.update(rivals)
                yield _one_port(graph, item, rivals) if rivals else _none_land(graph, item)
        elif obstacle or count is None or not all(graph.ordinal_node_sets(item).values()):
            continue
        elif count.fewest < count.wanted:
            yield _too_few(graph, item, count, at_ceiling=False)
        elif (
            (item.ceiling or 0) > count.wanted and (peak := graph.count(item, item.ceiling)) and peak.most < peak.wanted
        ):
            yield _too_few(graph, item, peak, at_ceiling=True)


def _daemons_on_its_port(graph: Graph, item: Workload) -> dict[Workload, HostPort]:
    """For a DaemonSet, the others that it keeps off every node just as they keep it off."""
    daemons = graph.filters.daemons_beside(item) if item.is_daemon and item.pod.host_ports else ()
    return {
        other: theirs
        for other in daemons
        for theirs in other.pod.host_ports
        if graph.stranded.get(other) == "capacity" and any(map(theirs.collides, item.pod.host_ports))
        if not graph.reach(other).selection.matches.keys().isdisjoint(graph.reach(item).selection.matches)
    }


def _one_port(graph: Graph, item: Workload, rivals: dict[Workload, HostPort]) -> Finding:
    port = next(port for port in item.pod.host_ports if any(map(port.collides, rivals.values())))
    daemons = [item, *rivals]
    return Finding(
        f"{listed(daemons, 3)} need host port {port} on the same nodes, so only one of them can run on each",
        port.ref,
        item.meta,
        label="one pod to a node",
        related=tuple(Related(theirs.ref, f"{other} needs it too") for other, theirs in rivals.items())[:3],
        advice="Use another host port, or select different nodes.",
        doubts=joint_doubts(graph, daemons),
        harms=tuple(other.meta for other in rivals),
    )


def _none_land(graph: Graph, item: Workload) -> Finding:
    refused = refusals(graph, item, graph.reach(item).selection.matches)
    found = [(node_set, blocker) for node_set, blockers in refused.items() for blocker in blockers]
    node_set, blocker = min(found, key=lambda pair: pair[1].kind not in _REMEDIES)
    return Finding(
        f"No pod of {item} can land: on {node_set}, {blocker.message}",
        blocker.at if blocker.kind == "port" else item.floor_ref,
        item.meta,
        label="none can land",
        related=distinct_places(refused),
        evidence=refusal_lines(refused),
        advice=_REMEDIES.get(blocker.kind, _REMEDIES["size"]),
        doubts=pool_doubts(graph, item),
        # A DaemonSet loses nothing by a pool that has no nodes.
        level=NOTE if item.is_daemon and blocker.kind == "size" else None,
    )


def _too_few(graph: Graph, item: Workload, count: Count, *, at_ceiling: bool) -> Finding:
    why = shortage(graph, item, count.wanted)
    lost = [(node_set, blocker) for node_set, blockers in why.lost.items() for blocker in blockers if blocker.taint]
    losses = dict.fromkeys(
        f"{node_set} is cordoned" if blocker.kind == "cordon" else f"{node_set} has the taint {blocker.taint}"
        for node_set, blocker in lost
    )
    cause = why.cause if why.binding else _lack_of_room(graph, item)
    certain = count.most < count.wanted
    share = f"Only {count.most}" if certain else f"As few as {count.at_least}"
    goal = (
        f"of the {count.wanted} replicas that its autoscaler may ask of"
        if at_ceiling
        else f"of {counted(count.wanted, 'replica')} of"
    )
    return Finding(
        f"{share} {goal} {item} {'can' if certain else 'may'} land, because of {cause}"
        + (f"; {listed(losses, 2)}" if losses else ""),
        item.autoscaler.maximum_ref if at_ceiling and item.autoscaler else item.floor_ref,
        item.meta,
        label=f"{count.most if certain else count.at_least} of {count.wanted} land",
        related=shortage_places(why),
        evidence=why.lines,
        advice=_advice(why, {blocker.kind for _, blocker in lost}, count, at_ceiling),
        doubts=count_doubts(graph, item, count, count.wanted),
        level=WARNING if at_ceiling or item.is_batch else None,
    )


def _lack_of_room(graph: Graph, item: Workload) -> str:
    pools = list(graph.pools_of(item))
    if len(pools) == 1 and (karpenter := pools[0].karpenter) and karpenter.limits:
        return f"the limits of {pools[0]} ({format_resources(karpenter.limits)})"
    if len(pools) == 1 and not pools[0].is_node and pools[0].size.maximum is not None:
        return f"a lack of room on {pools[0]}, whose maximum is {counted(pools[0].size.maximum, 'node')}"
    return f"a lack of room on {listed(pools, 3)}"


def _advice(why: Shortage, lost_to: set[str], count: Count, at_ceiling: bool) -> str:
    options = ["uncordon the node"] * ("cordon" in lost_to) + ["remove the taint", "tolerate it"] * ("taint" in lost_to)
    options.append("add nodes")
    for part in why.binding[:1]:
        relaxed = "set whenUnsatisfiable: ScheduleAnyway" if isinstance(part, Spread) else "make the term a preference"
        options.append("drop the host port" if isinstance(part, HostPort) else relaxed)
    options += [f"run {'at most ' * at_ceiling}{counted(count.most, 'replica')}"] * (0 < count.most < count.wanted)
    text = listed(options, 9, "or")
    return f"{text[0].upper()}{text[1:]}."


RULE = Rule(TEXT, check)
