from collections.abc import Iterator
from dataclasses import replace

from podfit.api import (
    NO,
    NOTE,
    WARNING,
    YES,
    Change,
    Finding,
    Graph,
    Pool,
    Related,
    Rule,
    Taint,
    Workload,
    describe,
    listed,
    mixing_doubts,
    refusal_lines,
    refusals,
    untolerated,
)
from podfit_rules.helpers.examples import documents, node, workload
from podfit_rules.helpers.near_tolerations import NearMiss, as_yaml, fix_for, near_miss
from podfit_rules.helpers.refusing import distinct_places

TEXT = describe(
    "daemonset-misses-pool",
    WARNING,
    "A DaemonSet that seems meant for a pool cannot run there.",
    """
    Its toleration is off from the pool's taint by a slip, the effect, or a value that no pool has; or it is the device
    plugin of a pool whose devices workloads request, and without it those nodes never advertise any.

    Other pools that taints close to a DaemonSet are a note: their nodes run without that agent.
    """,
    documents(
        node("node-1"),
        node("node-2", spec="taints: [{key: dedicated, value: batch, effect: NoExecute}]"),
        workload("logs", "tolerations: [{key: dedicated, operator: Exists, effect: NoSchedule}]", kind="DaemonSet"),
    ),
    ("operator: Exists, effect: NoSchedule", "operator: Exists"),
)

_VENDORS = {"nvidia.com/": "nvidia", "amd.com/": "amd", "aws.amazon.com/neuron": "neuron", "gpu.intel.com/": "intel"}


def check(graph: Graph) -> Iterator[Finding]:
    daemons = [item for item in graph.judged if item.is_daemon]
    starved = _starved_pools(graph, daemons)
    everywhere = {taint for node_set in graph.node_sets for taint in node_set.barriers}
    for item in daemons:
        for pool, user in starved.get(item, {}).items():
            yield _plugin_missing(graph, item, pool, user)
        if item in graph.stranded:
            continue
        shut: dict[Pool, list[Taint]] = {}
        for node_set, match in graph.reach(item).selection.matches.items():
            taints = [taint for taint, verdict in untolerated(item.pod, node_set.barriers) if verdict is NO]
            if (
                taints
                and match.sure
                and graph.verdict(item, node_set.pool) is NO
                and node_set.pool not in starved.get(item, ())
            ):
                shut.setdefault(node_set.pool, taints)
        yield from _shut_out(graph, item, shut, everywhere)


def _shut_out(graph: Graph, item: Workload, shut: dict[Pool, list[Taint]], known: set[Taint]) -> Iterator[Finding]:
    in_use = {found for found in item.pod.tolerations if shut and any(found.tolerates(taint) is YES for taint in known)}
    unseen = not graph.cluster.inventory.complete or bool(item.meta.unit.doubt)

    def was_meant(miss: NearMiss | None) -> bool:
        if miss is None or miss.field == "effect":
            return miss is not None
        return miss.toleration not in in_use and (miss.is_slip or not miss.written or not unseen)

    others = {}
    for pool, taints in shut.items():
        misses = [near_miss(item.pod, taint) for taint in taints]
        if (miss := misses[0]) is None or not all(map(was_meant, misses)):
            others[pool] = taints
            continue
        fix = fix_for(item.pod, taints, miss)
        yield Finding(
            f"{item} does not run on {pool}: {miss}",
            miss.edit.ref,
            item.meta,
            label=f"the taint has {miss.meant or 'no value'}",
            related=(Related(taints[0].ref, f"{pool} has the taint {taints[0]}"),),
            advice=f"Add to its pod spec:\n{as_yaml(taints)}",
            # The toleration may be for a pool that podfit cannot see.
            fix=replace(fix, safe=False) if unseen else fix,
            key=pool.name,
        )
    others = {
        pool: taints
        for pool, taints in others.items()
        if all(doubt.kind != "clusters" for doubt in mixing_doubts(graph, (item.meta, pool.meta)))
    }
    if others:
        yield Finding(
            f"Taints keep {item} off {listed(others, 3)}",
            item.meta.name_ref,
            item.meta,
            label="has no toleration for them",
            related=tuple(
                Related(taints[0].ref, f"{pool} has the taint {taints[0]}") for pool, taints in others.items()
            )[:3],
            advice="If every node needs it:\ntolerations:\n  - operator: Exists",
            level=NOTE,
        )


def _serves(item: Workload, vendor: str) -> bool:
    names = " ".join((item.meta.name, *(container.image for container in item.pod.containers))).lower()
    return vendor in names and any(role in names for role in ("device-plugin", "deviceplugin", "gpu-plugin"))


def _starved_pools(graph: Graph, daemons: list[Workload]) -> dict[Workload, dict[Pool, Workload]]:
    """For a vendor's device plugin, the pools that none of its plugins reach, each with a workload that needs one."""
    starved: dict[Workload, dict[Pool, Workload]] = {}
    for prefix, vendor in _VENDORS.items():
        plugins = [item for item in daemons if _serves(item, vendor)]
        for user in graph.judged if plugins else ():
            if not any(name.startswith(prefix) for name in user.pod.requests):
                continue
            beside = [plugin for plugin in plugins if graph.overlays.coexist(user.meta, plugin.meta)]
            for pool, verdict in graph.pools_of(user).items():
                if beside and verdict is YES and all(graph.verdict(plugin, pool) is NO for plugin in beside):
                    starved.setdefault(beside[0], {}).setdefault(pool, user)
    return starved


def _plugin_missing(graph: Graph, item: Workload, pool: Pool, user: Workload) -> Finding:
    refused = refusals(graph, item, graph.node_sets_by_pool[pool])
    blockers = [blocker for found in refused.values() for blocker in found]
    taints = list(dict.fromkeys(blocker.taint for blocker in blockers if blocker.taint and blocker.kind == "taint"))
    return Finding(
        f"The device plugin {item} cannot run on {pool}, whose devices {user} requests",
        blockers[0].at if blockers else item.meta.name_ref,
        item.meta,
        related=(*distinct_places(refused), Related(user.meta.name_ref, f"{user} needs the devices")),
        evidence=refusal_lines(refused),
        advice=f"Let it run there:\n{as_yaml(taints)}" if taints else "Let it select that pool.",
        doubts=mixing_doubts(graph, (item.meta, pool.meta)),
        key=pool.name,
        cause=("missing-toleration", item.meta),
    )


def compare(change: Change) -> Iterator[Finding]:
    for item in change.predecessors:
        if item.is_daemon:
            yield from _newly_shut_out(change, item)


def _newly_shut_out(change: Change, daemon: Workload) -> Iterator[Finding]:
    """In one revision this is only a note, since a DaemonSet may never have been meant for the pool."""
    now = change.now
    if not now.is_judged(daemon) or daemon in now.stranded:
        return
    left = {
        pool: taint
        for old in change.former_pools(daemon)
        if (pool := change.successors.get(old)) and now.verdict(daemon, pool) is NO
        for node_set in now.node_sets_by_pool.get(pool, ())
        for taint, verdict in untolerated(daemon.pod, node_set.barriers)
        if verdict is NO
    }
    if left:
        yield Finding(
            f"{daemon} ran on {listed(left, 3)}, and a taint now keeps it off",
            daemon.pod.ref.child("tolerations"),
            daemon.meta,
            label="has no toleration for it",
            related=tuple(Related(taint.ref, f"{pool} has the taint {taint}") for pool, taint in left.items())[:3],
            advice="Tolerate the taint, if the pods on those nodes need its volumes, network, logs or metrics.",
            key="(shut out)",
        )


RULE = Rule(TEXT, check, compare=compare)
