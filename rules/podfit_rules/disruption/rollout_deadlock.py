import re
from collections.abc import Iterator
from dataclasses import replace

from podfit.api import (
    ERROR,
    ESTIMATE,
    Doubt,
    Edit,
    Finding,
    Fix,
    Graph,
    NodeSet,
    Related,
    RollingUpdate,
    Rule,
    Workload,
    counted,
    describe,
    mixing_doubts,
)
from podfit_rules.helpers.examples import apart, documents, node, workload
from podfit_rules.helpers.neighbours.surges import Cause, Surges

TEXT = describe(
    "rollout-deadlock",
    ERROR,
    "All replicas land, but a rolling update cannot get through.",
    """
    `maxUnavailable` rounds down and `maxSurge` up, so with the default of 25% a Deployment of up to three replicas may
    stop no old pod until a new one runs. If that surge pod has no place, the update never starts. Where both come to
    0, Kubernetes uses a `maxUnavailable` of 1. A DaemonSet that surges is stuck in the same way when its pod has a
    host port, or when a node cannot hold two. A blue-green Rollout, or a canary with traffic routing, needs room for
    two full sets of pods.

    The surge pod must also fit beside the other workloads that can land only on the same nodes, each at its floor, and
    keep away from those that repel it. That is how an update freezes when every GPU is taken. Pods that it can preempt
    do not count. It is a warning if podfit's search finds no packing, but has no proof that none exists, and
    for one of a `blue` and `green` pair whose twin is scaled to zero.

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
_COLOUR = re.compile(r"\b(?:blue|green)\b")


def check(graph: Graph) -> Iterator[Finding]:
    surges = Surges(graph)
    resting = {_without_colour(item): item for item in graph.workloads if item.floor == 0}
    for item in graph.workloads:
        if item.update is None or item in graph.stranded:
            continue
        if item.is_daemon:
            yield from _surging_daemon(graph, item, item.update)
        elif cause := surges.cause(item, item.update):
            finding = (_two_sets if item.update.all_at_once else _finding)(item, item.update, item.floor or 0, cause)
            twin = resting.get(_without_colour(item)) if _COLOUR.search(item.meta.name) else None
            doubts = (Doubt("order", f"It may never be updated while it runs, if {twin} takes over."),) * bool(twin)
            yield replace(finding, doubts=finding.doubts + doubts)


def _without_colour(item: Workload) -> tuple[str | None, str]:
    return item.meta.namespace, _COLOUR.sub("*", item.meta.name)


def _two_sets(item: Workload, update: RollingUpdate, replicas: int, cause: Cause) -> Finding:
    surge, _ = update.resolve(replicas)
    return Finding(
        f"An update of {item} cannot get through: it starts {counted(surge, 'new pod')} before it stops an old one, "
        f"and {cause.words}",
        update.ref,
        item.meta,
        label="runs old and new pods side by side",
        related=cause.related,
        evidence=cause.evidence,
        advice=f"Make room for {replicas + surge} pods, or use a canary with no trafficRouting and a maxUnavailable.",
        doubts=cause.doubts,
    )


def _finding(item: Workload, update: RollingUpdate, replicas: int, cause: Cause) -> Finding:
    surge, unavailable = update.resolve(replicas)
    sums = (
        f"of {counted(replicas, 'replica')}, maxUnavailable {update.max_unavailable} comes to {unavailable} "
        f"and maxSurge {update.max_surge} to {surge}"
    )
    predicate = cause.words if cause.midway else f"cannot start: no old pod may stop first, and {cause.words}"
    section, needed = update.ref.path[-1], f"maxUnavailable: {unavailable + 1}"
    edit = Edit("set", update.ref.child("maxUnavailable"), 1)
    return Finding(
        f"An update of {item} {predicate}",
        edit.ref if update.stated else item.floor_ref,
        item.meta,
        label=f"maxUnavailable comes to {unavailable}" + ("" if update.stated else ", by default"),
        related=cause.related,
        evidence=(sums, *cause.evidence),
        advice=f"Make room for one more pod, or let an old pod stop first:\nstrategy:\n  {section}:\n    {needed}",
        fix=None if cause.midway else Fix("set maxUnavailable to 1", (edit,)),
        doubts=cause.doubts,
    )


def _surging_daemon(graph: Graph, item: Workload, update: RollingUpdate) -> Iterator[Finding]:
    if not update.max_surge.value or item.pod.has_gap("placement"):
        return
    doubts: tuple[Doubt, ...] = ()
    if item.pod.host_ports:
        port = item.pod.host_ports[0]
        reason = f"the old pod still holds host port {port}"
        other = Related(port.ref, "only one pod on a node can hold this port")
    elif graph.is_judged(item) and (tight := _too_small_for_two(graph, item)):
        node_set, estimated = tight
        reason = f"{node_set} cannot hold a new pod beside the old one"
        other = Related(node_set.shape.ref, f"{node_set} holds one such pod")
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
