"""Looks up the nodes, pools, zones, machine types and workloads that events name."""

from collections.abc import Collection

from podfit.model.grouping import grouped
from podfit.model.labels.keys import POOL_NAME_KEYS, SPOT
from podfit.model.pools import Pool
from podfit.model.reporting.wording import did_you_mean, listed
from podfit.model.workloads import Workload
from podfit.simulation.events import BadNameError, Events, Name, Script, parse_taint
from podfit.simulation.simulator import Simulator

_MOST_LISTED = 12


def look_up(simulator: Simulator, script: Script) -> Events:
    """Raises `BadNameError`, with the nearest name."""
    nodes = [node.name for node in simulator.cluster.nodes]
    node_sets = simulator.inputs.node_sets if script.stockouts else ()
    types = {
        SPOT,
        *(machine.name for node_set in node_sets for machine in node_set.shape.machines.types if machine.name),
    }
    taints = map(parse_taint, script.taints)
    return Events(
        tuple(dict.fromkeys(one_of(name, "node", nodes) for name in script.drain_nodes)),
        tuple(dict.fromkeys(pool for name in script.lose_pools for pool in pools_named(simulator, name))),
        tuple(dict.fromkeys(_zone(simulator, name) for name in script.lose_zones)),
        tuple(dict.fromkeys(one_of(name, "machine type", types) for name in script.stockouts)),
        tuple(dict.fromkeys((pool, taint) for name, taint in taints for pool in pools_named(simulator, name))),
        {_scalable(simulator, name): replicas for name, replicas in script.scale},
        script.peak,
        {label: pools for name in script.upgrades for label, pools in _upgraded(simulator, name).items()},
    )


def _upgraded(simulator: Simulator, name: Name) -> dict[str, list[Pool]]:
    if name.text != "all" or "all" in pool_names(simulator):
        return {name.text: pools_named(simulator, name)}

    def group_of(pool: Pool) -> str:
        groups = (pool.label(key).values.single for key in POOL_NAME_KEYS if pool.is_node)
        return next(filter(None, groups), pool.name)

    return grouped(simulator.inputs.pools, group_of)


def one_of(name: Name, noun: str, known: Collection[str], doubt: str = "") -> str:
    if name.text not in known:
        choices = f"; there {'is' if len(known) == 1 else 'are'} {listed(sorted(known), _MOST_LISTED)}"
        hint = did_you_mean(name.text, known) or (choices if known else f", nor any other {noun}")
        raise BadNameError(name, f"there is no {noun} {name.text}{hint}", doubt)
    return name.text


def _zone(simulator: Simulator, name: Name) -> str:
    unstated = [node_set.pool for node_set in simulator.inputs.unzoned]
    doubt = f"No file states the zones of {listed(unstated, 2)}. A Node list would." if unstated else ""
    return one_of(name, "zone", simulator.zones, doubt)


def pool_names(simulator: Simulator) -> dict[str, list[Pool]]:
    """Nodes that no file defines a pool for also go by the group that their labels name."""
    named: dict[str, list[Pool]] = {}
    for pool in simulator.inputs.pools:
        groups = (pool.label(key).values.single for key in POOL_NAME_KEYS if pool.is_node)
        for name in dict.fromkeys(filter(None, (pool.name, pool.meta.name, *groups))):
            named.setdefault(name, []).append(pool)
    return named


def pools_named(simulator: Simulator, name: Name) -> list[Pool]:
    named = pool_names(simulator)
    inventory = simulator.graph.cluster.inventory
    return named[one_of(name, "pool", named, "" if inventory.complete else "There may be more pools than podfit sees.")]


def workloads_named(simulator: Simulator, name: Name) -> list[Workload]:
    """Those of the simulated overlays, or if there are none, those of the alternatives."""
    named = [(spelling, item) for item in simulator.graph.workloads for spelling in item.spellings]
    found = list(dict.fromkeys(item for spelling, item in named if spelling == name.text))
    if not found:
        one_of(name, "workload", {spelling for spelling, _ in named if _form(spelling) == _form(name.text)})
    return [item for item in found if item in simulator.inputs.turn or item in simulator.inputs.left_out] or found


def _form(spelling: str) -> int:
    return min(spelling.count("/"), 2)


def why_absent(simulator: Simulator, workload: Workload) -> str | None:
    if workload in simulator.inputs.turn:
        return None
    return simulator.inputs.left_out.get(
        workload, f"it is in {workload.meta.unit.name}, and an alternative overlay is simulated in its place"
    )


def _scalable(simulator: Simulator, name: Name) -> Workload:
    workload, *others = workloads_named(simulator, name)
    if others:
        choices = listed((item.meta.id for item in (workload, *others)), joiner="or")
        raise BadNameError(name, f"{name.text} names several workloads: say {choices}")
    if why := why_absent(simulator, workload):
        raise BadNameError(name, f"{workload} cannot be scaled, since it is not simulated: {why}")
    if workload.is_daemon or workload.meta.kind == "Pod":
        raise BadNameError(name, f"{workload} has no replica count to scale")
    return workload
