"""Why a workload's next pod finds no node, in words, with the lines that decide it."""

from collections import defaultdict
from collections.abc import Iterator

from podfit.model.labels.keys import HOSTNAME, ZONE
from podfit.model.location import NOWHERE, Ref
from podfit.model.pods import HostPort, Spread
from podfit.model.pools import Pool
from podfit.model.quantity import format_quantity
from podfit.model.reporting.findings import Related
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.disruption.budgets import is_bare
from podfit.placement.explain.blockers import Blocker, blockers_on
from podfit.placement.filters.pod_affinity import Constraint
from podfit.placement.filters.taint_toleration import untolerated
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
from podfit.simulation.autoscaling.growth import Closed
from podfit.simulation.autoscaling.spill import SpillChoice
from podfit.simulation.cluster.disks import VolumeTie
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.cluster.nodes import SimulatedNode
from podfit.simulation.results.outcome import Reason
from podfit.simulation.scheduling.scheduler import Scheduler

_MOST_PLACES = 3
_MOST_ALIKE = 3
_IN_SHORT = {
    "room": "their nodes are too small for the pod",
    "taint": "the pod does not tolerate their taints",
    "label": "they lack the labels that the pod needs",
}


def reasons_for(scheduler: Scheduler, workload: Workload) -> tuple[Reason, ...]:
    if workload.is_daemon:
        return (Reason("a node that it selects has no room for its pod, or holds its host port"),)
    if is_bare(workload) and scheduler.displaced[workload]:
        return (Reason("it is a bare pod, which nothing makes again"),)
    tie, *later = scheduler.ties(workload) or [None]
    found = [*_tie(workload, tie), *_nodes(scheduler, workload, tie), *_growth(scheduler, workload, tie)]
    if later and workload.starts_in_order:
        found.append(Reason("its other pods wait for that one, since the StatefulSet starts them in order"))
    return (*found, *_refusals(scheduler, workload))


def priority_place(graph: Graph, workload: Workload) -> Related:
    found = graph.priority_class_of(workload)
    ref = found.meta.ref.child("value") if found else workload.pod.ref.child("priorityClassName")
    return Related(ref, f"{workload.meta.name} has priority {priority(workload)}")


def _places(*places: tuple[Ref, str]) -> tuple[Related, ...]:
    return tuple(Related(ref, message) for ref, message in places if ref is not NOWHERE)[:_MOST_PLACES]


def _tie(workload: Workload, tie: VolumeTie) -> Iterator[Reason]:
    if tie is not None:
        text = f"its volume is {'on node' if tie[0] == HOSTNAME else 'in zone'} {tie[1]}, and the pod must follow it"
        claims = [item.meta.name_ref for item in workload.claim_templates] + [item.ref for item in workload.pod.claims]
        yield Reason(text, _places((claims[0], "this volume cannot move")))


def _nodes(scheduler: Scheduler, workload: Workload, tie: VolumeTie) -> Iterator[Reason]:
    """The nodes that it selects. For a workload with nothing Pending, those that were there before the events."""
    cluster, pod = scheduler.cluster, workload.pod
    ignored = set() if scheduler.waiting(workload) else scheduler.added
    reach = scheduler.inputs.filters.reach(workload)
    nodes = [
        node
        for node in scheduler.nodes_for(workload, tie)
        if node not in ignored and reach.on(node.variant.source).possible
    ]
    refusing: dict[str | HostPort | Constraint, list[SimulatedNode]] = defaultdict(list)
    for node in nodes:
        if (objection := next(cluster.snapshot.objections(cluster.revisions[workload], node), None)) is not None:
            refusing[objection].append(node)
    for objection, where in refusing.items():
        if isinstance(objection, str):
            most = format_quantity(objection, max(0, *(node.free[objection] for node in where)))
            asked = format_quantity(objection, pod.requests[objection])
            text, ref = f"too little {objection}: {asked} requested, at most {most} free", pod.request_ref(objection)
        else:
            text, ref = _conflict(workload, objection), objection.ref
        yield Reason(f"{_some_nodes(where)}: {text}", _places((ref, text)))
    if any(isinstance(objection, str) for objection in refusing):
        yield _preemption(scheduler, workload, nodes)
    events = scheduler.events
    barred: dict[str, list[SimulatedNode]] = defaultdict(list)
    for node in cluster.nodes if events.taints or events.drain_nodes else ():
        if cluster.snapshot.suits(workload, node.variant.node_set):
            for taint in (taint for taint, verdict in untolerated(pod, node.node_set.barriers) if verdict is NO):
                barred["cordoned" if taint.is_cordon else f"the pod does not tolerate {taint}"].append(node)
    yield from (Reason(f"{_some_nodes(where)}: {text}") for text, where in barred.items())


def _some_nodes(nodes: list[SimulatedNode]) -> str:
    if len(nodes) == 1 or all(node.pool.is_node for node in nodes):
        return f"{'node' if len(nodes) == 1 else 'nodes'} {listed((node.name for node in nodes), 3)}"
    return f"{counted(len(nodes), 'node')} of {listed(dict.fromkeys(node.pool.name for node in nodes), 3)}"


def _some_node_sets(node_sets: list[NodeSet]) -> str:
    nouns = {"nodes" if node_set.is_node else "pools" for node_set in node_sets}
    if len(node_sets) == 1 or len(nouns) > 1:
        return listed(node_sets, 3)
    return f"{nouns.pop()} {listed((node_set.shape.name for node_set in node_sets), 3)}"


def _conflict(workload: Workload, objection: HostPort | Constraint) -> str:
    if isinstance(objection, HostPort):
        return f"host port {objection} is taken"
    key = objection.topology_key
    if isinstance(objection, Spread):
        return f"its topology spread over {key} (maxSkew {objection.max_skew}) allows no more there"
    if any(objection is term for term in workload.pod.affinity):
        return f"its pod affinity finds no pod with {objection.selector} in that {key}"
    whose = "its" if any(objection is term for term in workload.pod.anti_affinity) else "another pod's"
    return f"{whose} anti-affinity on {key} keeps it out"


def _preemption(scheduler: Scheduler, workload: Workload, nodes: list[SimulatedNode]) -> Reason:
    graph, own = scheduler.inputs.graph, priority(workload)
    places = [priority_place(graph, workload)] if workload.pod.priority_class else []
    if workload.pod.node_name:
        return Reason("it preempts nothing, since nodeName bypasses the scheduler")
    if not workload.pod.preempts:
        return Reason("it preempts nothing, since its preemptionPolicy is Never", tuple(places))
    if any(node.lowest < own for node in nodes):
        return Reason(f"preempting the pods below its priority of {own} would not make room", tuple(places))
    return Reason(f"it preempts nothing, since no pod there is below its priority of {own}", tuple(places))


def _growth(scheduler: Scheduler, workload: Workload, tie: VolumeTie) -> Iterator[Reason]:
    closed: dict[str, dict[Pool, Ref]] = defaultdict(dict)
    for choice in scheduler.inputs.spill.order(workload):
        supply = scheduler.growth.supply(workload, choice)
        if isinstance(supply, int) and scheduler.waiting(workload):
            supply = _no_use(scheduler, workload, choice, supply, tie)
        if isinstance(supply, Closed):
            closed[supply.why][choice.pool] = supply.ref
    for why, pools in closed.items():
        places = _places(*((ref, f"{pool}: {why}") for pool, ref in pools.items()))
        yield Reason(f"no new node in {listed((pool.name for pool in pools), 3)}: {why}", places)


def _no_use(scheduler: Scheduler, workload: Workload, choice: SpillChoice, mask: int, tie: VolumeTie) -> Closed:
    """The pool could grow, and did not."""
    zones = {variant.zone for variant, _ in scheduler.growth.variants(workload, choice, mask, {})}
    if tie is not None and not any(tie == (ZONE, zone) for zone in zones):
        return Closed("it can make none where the volume is")
    if not zones and scheduler.events.lose_zones:
        return Closed("it has no other zone that the pod may use", choice.pool.label(ZONE).ref)
    pod = workload.pod
    stated = (*pod.keyed_terms, *pod.anti_affinity)
    terms = [term for term in stated if term.topology_key != HOSTNAME or term not in pod.anti_affinity]
    if zones and terms:
        return Closed(f"there too, {_conflict(workload, terms[0])}", terms[0].ref)
    return Closed("a new node would not take the pod either")


def _refusals(scheduler: Scheduler, workload: Workload) -> Iterator[Reason]:
    """The pools and Nodes that would refuse it whatever else ran."""
    inputs, events = scheduler.inputs, scheduler.events
    reach = inputs.filters.reach(workload)
    selected = reach.selection.matches
    refused: dict[str, dict[str, dict[NodeSet, Blocker]]] = defaultdict(lambda: defaultdict(dict))
    lost = []
    for node_set in selected or inputs.node_sets:
        if not reach.on(node_set).possible:
            blockers = [item for item in blockers_on(node_set, workload, reach) if item.verdict is NO]
            for blocker in [item for item in blockers if item.kind in ("label", "taint")] or blockers:
                refused[blocker.kind][blocker.message][node_set] = blocker
        elif node_set.is_node and (
            node_set.pool in events.lose_pools or node_set.shape.label(ZONE).values.single in events.lose_zones
        ):
            lost.append(node_set)
    if lost:
        yield Reason(f"{_some_node_sets(lost)}: lost")
    for kind in sorted(refused, key=lambda kind: (kind == "taint", kind == "label")):
        alike = refused[kind]
        if len(alike) > _MOST_ALIKE and kind in _IN_SHORT:
            merged = {node_set: blocker for where in alike.values() for node_set, blocker in where.items()}
            needs = f" ({listed(workload.pod.requirements, 3)})" if kind == "label" else ""
            alike = {_IN_SHORT[kind] + needs: merged}
        for message, where in alike.items():
            places = _places(
                *((blocker.other, f"{node_set}: {blocker.message}") for node_set, blocker in where.items())
            )
            yield Reason(f"{_some_node_sets(list(where))}: {message}", places)
    chosen = {node_set.pool for node_set in selected}
    if selected and (others := [pool.name for pool in inputs.pools if pool not in chosen]):
        requirements = workload.pod.requirements
        text = f"its {'node selector or affinity rules' if requirements else 'volumes rule'} out {listed(others, 3)}"
        yield Reason(text, _places(*((item.ref, f"the pod needs {item}") for item in requirements[:1])))
