"""Drills: the events that the configuration says chosen workloads must survive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from podfit.model.findings import Doubt, Finding, Severity
from podfit.model.location import Ref
from podfit.model.results import Undecided
from podfit.model.settings import Stated, UsageError
from podfit.model.wording import counted, listed
from podfit.placement.graph import Graph
from podfit.placement.simulation.breaches import Expectation, breaches
from podfit.placement.simulation.events import BadNameError, Name, Script
from podfit.placement.simulation.names import look_up, one_of, pool_names, why_absent, workloads_named
from podfit.placement.simulation.outcome import Outcome
from podfit.placement.simulation.simulator import Simulator
from podfit.placement.simulation.spill import CAPACITY_ORDER

_MOST_FINDINGS = 10


@dataclass(frozen=True)
class Drill:
    name: str
    ref: Ref
    script: Script
    survive: tuple[Name, ...]
    """Empty: every workload that had its pods before."""
    immediately: bool
    avoid: tuple[Name, ...]
    level: Severity | None
    owner: str


@dataclass(frozen=True)
class DrillResult:
    drill: Drill
    outcome: Outcome
    findings: tuple[Finding, ...]
    undecided: tuple[Undecided, ...]


def read_drill(stated: Stated) -> Drill:
    data: Mapping[str, Any] = stated.data
    events, at = data["events"], stated.ref.child("events")
    script = Script(
        drain_nodes=_names(events, at, "drainNode"),
        lose_pools=_names(events, at, "losePool"),
        lose_zones=_names(events, at, "loseZone"),
        stockouts=_names(events, at, "stockout"),
        taints=_names(events, at, "taint"),
        scale=tuple(
            (Name(str(key), at.child("scale", key)), int(count)) for key, count in events.get("scale", {}).items()
        ),
        peak=events.get("peak", False),
    )
    level = Severity[data["severity"].upper()] if "severity" in data else None
    survive, avoid = (_names(data, stated.ref, key) for key in ("survive", "avoid"))
    return Drill(
        data["name"], stated.ref, script, survive, data.get("immediately", False), avoid, level, data.get("owner", "")
    )


def _names(data: Mapping[str, Any], at: Ref, key: str) -> tuple[Name, ...]:
    written = data.get(key, ())
    if isinstance(written, str):
        return (Name(written, at.child(key)),)
    return tuple(Name(text, at.child(key, index)) for index, text in enumerate(written))


def run_drill(simulator: Simulator, drill: Drill) -> DrillResult:
    """Raises `UsageError`: `BadNameError` for a name that the cluster lacks."""
    events, cluster = look_up(simulator, drill.script), simulator.graph.name
    named = {item: name.ref for name in drill.survive for item in workloads_named(simulator, name)}
    pools = pool_names(simulator)
    avoided = {one_of(name, "pool or capacity type", [*pools, *CAPACITY_ORDER]): name.ref for name in drill.avoid}
    expected = Expectation(drill.name, drill.ref, named, drill.immediately, avoided, pools)
    outcome = simulator.run(events, named or (simulator.cast.turn if drill.immediately or avoided else ()))
    fates = [fate for fate in outcome.fates if expected.covers(fate)]
    findings = [replace(item, level=drill.level, owner=drill.owner) for item in breaches(simulator, expected, outcome)]
    failed = {finding.subject for finding in findings}
    unsure = [(fate.workload, why) for fate in fates for why in expected.unknowns(fate)[:1]]
    unsure += [(item, why) for item in named or simulator.cast.left_out if (why := why_absent(simulator, item))]
    undecided = (
        Undecided(cluster, item.meta.id, f"whether it survives the drill {drill.name} is unknown: {why}")
        for item, why in unsure
        if item.meta not in failed
    )
    return DrillResult(drill, outcome, tuple(findings), tuple(undecided))


def run_drills(graph: Graph) -> Iterator[Finding | Undecided]:
    drills = [drill for drill in map(read_drill, graph.cluster.settings.drills) if drill.level is not Severity.OFF]
    if not drills:
        return
    try:
        simulator = Simulator(graph)
    except UsageError as error:
        yield from (_not_run(graph, drill, error) for drill in drills)
        return
    for drill in drills:
        try:
            result = run_drill(simulator, drill)
        except UsageError as error:
            yield _not_run(graph, drill, error)
        else:
            yield from (*_folded(result), *result.undecided)


def _folded(result: DrillResult) -> list[Finding]:
    """One lost pool can take a thousand workloads along."""
    findings = sorted(result.findings, key=lambda finding: bool(finding.doubts))
    if len(findings) <= _MOST_FINDINGS:
        return findings
    drill, rest = result.drill, findings[_MOST_FINDINGS - 1 :]
    names = listed(finding.subject for finding in rest)
    summary = Finding(
        f"The drill {drill.name} also fails in {counted(len(rest), 'more way')}, for {names}",
        drill.ref.child("name"),
        advice=f"`podfit simulate --drill {drill.name}` shows them all.",
        doubts=rest[0].doubts,
        level=drill.level,
        key=drill.name,
        owner=drill.owner,
    )
    return [*findings[: _MOST_FINDINGS - 1], summary]


def _not_run(graph: Graph, drill: Drill, error: UsageError) -> Finding | Undecided:
    """A drill that cannot run must not pass. Only a run on some of the files has an excuse."""
    if graph.cluster.settings.in_part:
        return Undecided(graph.name, None, f"the drill {drill.name} needs files outside these paths: {error}")
    unread = [item.file for item in graph.cluster.skipped if item.hides_workloads]
    misnamed = isinstance(error, BadNameError)
    return Finding(
        f"The drill {drill.name} cannot run: {error}",
        error.name.ref if isinstance(error, BadNameError) else drill.ref.child("name"),
        label="not in this cluster" if misnamed else "",
        advice="Correct the name. `podfit simulate` lists the cluster's nodes, pools and zones." if misnamed else "",
        doubts=(Doubt("unresolved", f"It may be in {listed(unread, 2)}, which could not be read."),) * bool(unread),
        level=drill.level,
        key=drill.name,
        owner=drill.owner,
    )
