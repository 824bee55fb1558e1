from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ESTIMATE,
    ORDER,
    Doubt,
    Edit,
    Finding,
    Fix,
    Graph,
    NodeSet,
    Related,
    RollingUpdate,
    Rule,
    Stall,
    Workload,
    count_doubts,
    counted,
    describe,
    mixing_doubts,
    pool_doubts,
    shortage,
    stall,
)
from podfit_rules.helpers.examples import apart, documents, node, workload
from podfit_rules.helpers.refusing import shortage_places

TEXT = describe(
    "rollout-deadlock",
    ERROR,
    "All replicas land, but a rolling update cannot get through.",
    """
    `maxUnavailable` rounds down and `maxSurge` up, so with the default of 25% a Deployment of up to three replicas may
    stop no old pod until a new one runs. If that surge pod has no place, the update never starts. Where both come to
    0, Kubernetes uses a `maxUnavailable` of 1. A DaemonSet that surges is stuck in the same way when its pod has a
    host port, or when a node cannot hold two.

    On a small cluster whose Nodes are all known, podfit also tries every order of an update, and reports one that
    stalls midway: as an error if no order gets through, and as a warning if some do.
    """,
    documents(
        node("node-1"),
        node("node-2"),
        workload("web", apart("web"), spec="replicas: 2\nstrategy: {type: RollingUpdate}"),
    ),
    ("{type: RollingUpdate}", "{rollingUpdate: {maxUnavailable: 1}}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.workloads:
        if item.update is None or item in graph.stranded:
            continue
        if item.is_daemon:
            yield from _surging_daemon(graph, item, item.update)
        elif (
            (count := graph.count(item))
            and count.most == count.wanted
            and (found := stall(graph.capacity, item, count.wanted))
        ):
            yield _finding(graph, item, item.update, found)


def _finding(graph: Graph, item: Workload, update: RollingUpdate, found: Stall) -> Finding:
    surge = graph.capacity.count(item, found.replicas + 1, across_revisions=True)
    no_room = found.unavailable == 0 and surge.most <= found.replicas
    why = shortage(graph, item, found.replicas + 1, across_revisions=no_room)
    sums = (
        f"of {counted(found.replicas, 'replica')}, maxUnavailable "
        f"{update.max_unavailable} comes to {found.unavailable} "
        f"and maxSurge {update.max_surge} to {found.surge}"
    )
    if no_room:
        message = f"An update of {item} cannot start: no old pod may stop first, " + (
            f"and {why.cause} leaves no place for a new one" if why.binding else "and there is no room for a new one"
        )
        doubts = count_doubts(graph, item, surge, found.replicas + 1)
    else:
        stalls = "stalls" if found.always else "can stall"
        message = f"An update of {item} {stalls} {found.when}: old pods hold the places that new ones need"
        doubts = pool_doubts(graph, item) + (() if found.always else (ORDER,))
    section, needed = update.ref.path[-1], f"maxUnavailable: {found.unavailable + 1}"
    return Finding(
        message,
        update.ref.child("maxUnavailable") if update.stated else item.floor_ref,
        item.meta,
        label=f"maxUnavailable comes to {found.unavailable}" + ("" if update.stated else ", by default"),
        related=shortage_places(why),
        evidence=(sums, *why.lines),
        advice=f"Make room for one more pod, or let an old pod stop first:\nstrategy:\n  {section}:\n    {needed}",
        fix=Fix("set maxUnavailable to 1", (Edit("set", update.ref.child("maxUnavailable"), 1),)) if no_room else None,
        doubts=doubts,
    )


def _surging_daemon(graph: Graph, item: Workload, update: RollingUpdate) -> Iterator[Finding]:
    if not update.max_surge.value or item.pod.has_gap("placement"):
        return
    doubts: tuple[Doubt, ...] = ()
    if item.pod.host_ports:
        port = item.pod.host_ports[0]
        reason, other = (
            f"the old pod still holds host port {port}",
            Related(port.ref, "only one pod on a node can hold this port"),
        )
    elif graph.is_judged(item) and (tight := _too_small_for_two(graph, item)):
        node_set, estimated = tight
        reason, other = (
            f"{node_set} cannot hold a new pod beside the old one",
            Related(node_set.shape.ref, f"{node_set} holds one such pod"),
        )
        doubts = mixing_doubts(graph, (item.meta, node_set.pool.meta)) + (ESTIMATE,) * estimated
    else:
        return
    edits = Edit("set", update.ref.child("maxSurge"), 0), Edit("set", update.ref.child("maxUnavailable"), 1)
    yield Finding(
        f"An update of {item} cannot get through: it surges, and {reason}",
        update.ref.child("maxSurge"),
        item.meta,
        label="the new pod must start before the old one stops",
        related=(other,),
        advice="Stop the old pod first:\nupdateStrategy:\n  rollingUpdate:\n    maxSurge: 0\n    maxUnavailable: 1",
        fix=Fix("stop the old pod first", edits),
        doubts=doubts,
    )


def _too_small_for_two(graph: Graph, item: Workload) -> tuple[NodeSet, bool] | None:
    """A node set on whose every machine the second pod has no place, and whether that rests on an estimate."""
    reach = graph.reach(item)
    twice = {name: 2 * amount for name, amount in item.pod.requests.items()}
    repels_itself = bool(graph.capacity.constraints(item, across_revisions=True).apart)
    for fit in reach:
        rooms = reach.rooms(fit.node_set)
        if fit.sure and (repels_itself or not any(room.holding(twice).possible & fit.possible for room in rooms)):
            return fit.node_set, not repels_itself and any(
                room.holding(twice, at_best=True).possible & fit.possible for room in rooms
            )
    return None


RULE = Rule(TEXT, check)
