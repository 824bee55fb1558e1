"""`podfit explain`: one workload against every pool, or one pool against every workload."""

import json
from collections.abc import Iterable, Iterator

from podfit.model.grouping import grouped
from podfit.model.labels.keys import HOSTNAME, POOL_NAME_KEYS, is_custom
from podfit.model.labels.taints import CORDON_KEY
from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, PODS, format_resources
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO, UNKNOWN, YES
from podfit.model.workloads import Workload
from podfit.placement.disruption.pressure import eviction_rank, preemption_pairs
from podfit.placement.disruption.rollout import stall
from podfit.placement.explain.blockers import Shortfall
from podfit.placement.explain.evidence import shortage
from podfit.placement.graph import Graph
from podfit.placement.node_sets import NodeSet
from podfit.placement.pending import pending_pods
from podfit.report.escaping import terminal_text, to_json

_MOST_NAMES = 10
_FEW_POOLS = 3


def replica_summary(graph: Graph, workload: Workload) -> str:
    count = graph.count(workload)
    if workload.is_daemon:
        return "one pod on each node that takes it"
    if count is None:
        return "how many replicas land is unknown"
    if count.wanted == 0:
        return "scaled to 0"
    replicas = counted(count.wanted, "replica")
    if count.placed is None and count.most < count.wanted:
        return f"at most {count.most} of {replicas} can land"
    if count.placed is None:
        return f"{replicas}; how many land is unknown"
    if count.at_least is not None and count.at_least < count.placed:
        return f"{count.at_least} to {count.placed} of {replicas} can land, by the scheduler's choices"
    return f"{count.placed} of {replicas} can land"


def request_summary(workload: Workload) -> str:
    return format_resources({name: amount for name, amount in workload.pod.requests.items() if name != PODS}) or "none"


def answer(graph: Graph, workload: Workload) -> list[str]:
    """In a few sentences."""
    for each in pending_pods(graph):
        if workload.meta.id in ((each.owner or each.pods[0]).meta.id, *(pod.meta.id for pod in each.pods)):
            return [f"Pending: {listed((pod.meta.name for pod in each.pods), 3)}", *each.lines, each.remedy]
    verdicts = grouped(graph.pools_seen_by(workload), lambda pool: graph.verdict(workload, pool))
    if YES in verdicts:
        return [f"It can land on {listed(verdicts[YES], 4)}."]
    if UNKNOWN in verdicts or not verdicts:
        return [f"It may land on {listed(verdicts[UNKNOWN], 4)}." if verdicts else "No pool was found."]
    nearest = min(verdicts[NO], key=lambda pool: len(graph.reasons(workload, pool)))
    return [f"It can land nowhere. On {nearest}: {'; '.join(graph.reasons(workload, nearest))}"]


def way_in(pool: Pool) -> dict[str, object]:
    """The fields of a pod's spec that put it on this pool."""
    fixed = {key: value for key, label in pool.labels.items() if label.known and (value := label.values.single)}
    own = {key: value for key, value in fixed.items() if is_custom(key) and not pool.labels[key].added_by}
    named = next(({key: fixed[key]} for key in (*POOL_NAME_KEYS, HOSTNAME) if key in fixed), own)
    tolerations = [
        {"key": str(each.key), "value": str(each.value), "effect": str(each.effect)}
        for each in pool.taints
        if each.key != CORDON_KEY and all(isinstance(part, str) for part in (each.key, each.value, each.effect))
    ]
    return {name: value for name, value in (("nodeSelector", named), ("tolerations", tolerations)) if value}


def as_json(workloads: Iterable[tuple[Graph, Workload]], pools: Iterable[tuple[Graph, Pool]]) -> str:
    def pair(graph: Graph, workload: Workload, pool: Pool) -> dict[str, object]:
        verdict = {"verdict": str(graph.verdict(workload, pool)), "reasons": list(graph.reasons(workload, pool))}
        return {"object": workload.meta.id._asdict(), "pool": pool.name, **verdict}

    of_workloads = [
        {
            "cluster": graph.name,
            "object": each.meta.id._asdict(),
            "answer": answer(graph, each),
            "facts": [{"name": name, "text": text} for name, text in _facts(graph, each)],
            "placements": [pair(graph, each, pool) for pool in graph.pools_seen_by(each)],
        }
        for graph, each in workloads
    ]
    of_pools = [
        {
            "cluster": graph.name,
            "name": each.name,
            "podSpec": way_in(each),
            "placements": [pair(graph, workload, each) for workload in graph.workloads],
        }
        for graph, each in pools
    ]
    return to_json({"version": 1, "workloads": of_workloads, "pools": of_pools})


def explain_workload(graph: Graph, workload: Workload, name_cluster: bool) -> str:
    title = f"{workload}{_where(workload.meta.name_ref)}" + f", in cluster {graph.name}" * name_cluster
    lines = [title, *(f"  {line}" for line in answer(graph, workload)), "", *_rows(_facts(graph, workload)), ""]
    pools = sorted(graph.pools_seen_by(workload), key=lambda pool: -graph.verdict(workload, pool))
    selected = (
        {node_set.pool for node_set in graph.reach(workload).selection.matches} if graph.is_judged(workload) else ()
    )
    folded = [pool for pool in pools if pool not in selected] if selected and len(pools) > _FEW_POOLS else []
    for pool in (each for each in pools if each not in folded):
        lines.append(f"  {graph.verdict(workload, pool)!s:<8}{pool}{_where(pool.ref)}")
        for node_set in graph.node_sets_by_pool[pool]:
            prefix = f"{node_set if node_set.is_node else 'a new node'}: " if pool.nodes else ""
            lines += [f"{'':<12}{prefix}{line}" for line in _on_node_set(graph, workload, node_set)]
    if folded:
        lines.append(f"  {NO!s:<8}its selector rules out {listed((pool.name for pool in folded), _MOST_NAMES)}")
    if not graph.cluster.inventory.complete:
        lines.append(f"  There may be more pools: {listed(graph.cluster.inventory.gaps, 3)}.")
    return terminal_text(lines)


def explain_pool(graph: Graph, pool: Pool, name_cluster: bool) -> str:
    facts = [("taint", f"{taint}{_where(taint.ref)}") for taint in pool.taints]
    facts += [("nodes", listed((node.name for node in pool.nodes), _MOST_NAMES))] if pool.nodes else []
    lines = [f"{pool}{_where(pool.ref)}" + f", in cluster {graph.name}" * name_cluster, *_rows(facts), ""]
    if fields := way_in(pool):
        lines += ["  To put a pod there:", *(f"    {name}: {json.dumps(value)}" for name, value in fields.items()), ""]
    workloads = sorted(graph.workloads, key=lambda item: (-graph.verdict(item, pool), item.meta.id.sort_key))
    for workload in workloads:
        lines.append(f"  {graph.verdict(workload, pool)!s:<8}{workload}")
        lines += [f"{'':<12}{reason}" for reason in graph.reasons(workload, pool)]
    return terminal_text(lines if workloads else [*lines, "  No workload was found."])


def _where(ref: Ref) -> str:
    return "" if ref is NOWHERE else f" ({ref.span().file}:{ref.span().line})"


def _rows(facts: Iterable[tuple[str, str]]) -> Iterator[str]:
    previous = None
    for title, text in facts:
        yield f"  {title if title != previous else '':<14}{text}"
        previous = title


def _facts(graph: Graph, workload: Workload) -> Iterator[tuple[str, str]]:
    pod = workload.pod
    yield "requests", request_summary(workload)
    yield from (("selects", str(item)) for item in (*filter(None, [pod.node_name]), *pod.node_selector))
    if pod.node_affinity is not None:
        yield "selects", ", or ".join(map(str, pod.node_affinity)) or "nothing"
    yield from (("tolerates", str(item)) for item in pod.tolerations if item.ref is not NOWHERE)
    yield from (("unknown", gap.reason) for gap in pod.gaps)
    yield from _replicas(graph, workload)
    count = graph.count(workload)
    for budget in graph.budgets_of.get(workload, ()):
        alone = count is not None and count.placed is not None and len(graph.budgets[budget]) == 1 and budget.resolved
        evictions = graph.budget_status(budget).allows(count.most) if count else 0
        allows = f" allows {counted(evictions, 'eviction')}" if alone else ""
        yield "budget", f"{budget.meta}{allows}{_where(budget.meta.name_ref)}"
    if not workload.fragment:
        yield from _pressure(graph, workload)


def _replicas(graph: Graph, workload: Workload) -> Iterator[tuple[str, str]]:
    yield "replicas", replica_summary(graph, workload) + ", if no other pod were there" * bool(graph.cluster.live_pods)
    count = graph.count(workload)
    if scaler := workload.autoscaler:
        yield "replicas", f"{scaler.meta} scales it from {workload.floor or '?'} to {workload.ceiling or '?'}"
    if count is None or not count.wanted or graph.verdict(workload) is NO:
        return
    if count.most < count.wanted:
        yield from (("replicas", line) for line in shortage(graph, workload, count.wanted).lines)
    elif workload.update is not None:
        surge, unavailable = workload.update.resolve(count.wanted)
        stuck = stall(graph.capacity, workload, count.wanted)
        outcome = f"; it {'stalls' if stuck.always else 'can stall'} {stuck.when}" if stuck else ""
        yield "update", f"surges by {surge}, with {unavailable} unavailable{outcome}"


def _pressure(graph: Graph, workload: Workload) -> Iterator[tuple[str, str]]:
    pod = workload.pod
    yield "QoS class", "unknown" if any(container.unresolved for container in pod.containers) else pod.qos
    named = f" ({pod.priority_class})" if pod.priority_class else ""
    yield "priority", f"{'unknown' if pod.priority is None else pod.priority}{named}"
    rank = eviction_rank(graph, workload)
    yield "eviction", rank.reason
    if rank.before or rank.after:
        order = f"{counted(rank.before, 'workload')} before it and {rank.after} after"
        yield "eviction", f"with every pod on its nodes at its limit, the kubelet takes {order}"
    victims, preemptors = preemption_pairs(graph, workload)
    nobody = "none" if pod.priority is not None and graph.is_judged(workload) else "unknown"
    yield "can preempt", (listed(victims, _MOST_NAMES) or nobody) if pod.preempts else "none: preemptionPolicy is Never"
    yield "preempted by", listed(preemptors, _MOST_NAMES) or nobody


def _on_node_set(graph: Graph, workload: Workload, node_set: NodeSet) -> Iterator[str]:
    blockers = graph.blockers(workload, node_set)
    for blocker in blockers:
        yield f"{blocker.message}{_where(blocker.other)}"
    if not blockers and graph.is_judged(workload) and graph.reach(workload).on(node_set).sure:
        reach = graph.reach(workload)
        fitting = [
            (room, machine)
            for room in reach.rooms(node_set)
            for machine in room.machines.pick(room.mask & reach.on(node_set).sure)
        ]
        room, smallest = min(
            fitting, key=lambda pair: (pair[1].offers(CPU) or 0, pair[1].offers(MEMORY) or 0, pair[1].name)
        )
        if len(fitting) > 1:
            yield f"{len(fitting)} machine types hold it; the smallest is {smallest.name}"
        sums = [
            Shortfall(name, amount, smallest, room).sums()
            for name, amount in workload.pod.requests.items()
            if name != PODS
        ]
        yield from sums or ["it fits"]
