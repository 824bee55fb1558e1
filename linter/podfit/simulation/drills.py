"""Drills: the events that the configuration says chosen workloads must survive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from podfit.model.doubts import Doubt
from podfit.model.location import Ref
from podfit.model.meta import ObjectId
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Undecided
from podfit.model.reporting.wording import counted, listed
from podfit.model.settings import Stated, UsageError
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.placement.graph import Graph
from podfit.simulation.autoscaling.spill import CAPACITY_ORDER
from podfit.simulation.breaches import Expectation, breaches, command_for
from podfit.simulation.events import BadNameError, Name, Script
from podfit.simulation.names import look_up, one_of, pool_names, why_absent, workloads_named
from podfit.simulation.results.outcome import Outcome
from podfit.simulation.simulator import Simulator

_MOST_FINDINGS = 10
_MOST_UNKNOWNS = 5
_Unknown = tuple[ObjectId | None, str]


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
    unknowns: tuple[_Unknown, ...]
    """Why it is undecided, for a workload or as a whole."""

    @property
    def holds(self) -> Verdict:
        return NO if self.findings else UNKNOWN if self.unknowns else YES

    @property
    def unknown_lines(self) -> list[str]:
        return [f"{subject}: {why}" if subject else why for subject, why in self.unknowns]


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
        upgrades=_names(events, at, "upgradePool"),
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
    events = look_up(simulator, drill.script)
    if not events:
        raise BadNameError(Name("", drill.ref.child("events")), "it has no event")
    named = {item: name.ref for name in drill.survive for item in workloads_named(simulator, name)}
    pools = pool_names(simulator)
    avoided = {one_of(name, "pool or capacity type", [*pools, *CAPACITY_ORDER]): name.ref for name in drill.avoid}
    expected = Expectation(drill.name, drill.ref, named, drill.immediately, avoided, pools)
    outcome = simulator.run(events, named or (simulator.inputs.turn if drill.immediately or avoided else ()))
    results = [result for result in outcome.workloads if expected.covers(result)]
    findings = [replace(item, level=drill.level, owner=drill.owner) for item in breaches(simulator, expected, outcome)]
    failed = {finding.subject for finding in findings}
    unsure = [(result.workload, why) for result in results for why in expected.unknowns(result)[:1]]
    unsure += [(item, why) for item in named or simulator.inputs.left_out if (why := why_absent(simulator, item))]
    unknowns: list[_Unknown] = [(item.meta.id, why) for item, why in unsure if item.meta not in failed]
    if not named and (unread := _unread(simulator.graph)):
        unknowns.append((None, f"it covers every workload, and {unread} could not be read"))
    return DrillResult(drill, outcome, tuple(findings), tuple(unknowns))


def _unread(graph: Graph) -> str:
    return listed(dict.fromkeys(item.file for item in graph.cluster.skipped if item.hides_objects), 2)


def run_drills(graph: Graph) -> Iterator[Finding | Undecided]:
    drills = [drill for drill in map(read_drill, graph.cluster.settings.drills) if drill.level is not Severity.OFF]
    if not drills or graph.cluster.settings.in_part:
        # Part of a cluster could pass a drill that the whole fails, and the other way round.
        yield from (Undecided(graph.name, None, f"the drill {item.name} needs the whole cluster") for item in drills)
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
            yield from _folded(result)
            yield from _undecided(graph, result)


def _undecided(graph: Graph, result: DrillResult) -> Iterator[Finding | Undecided]:
    """A drill was asked for, so one that is undecided gets a finding, not only a line under coverage."""
    drill = result.drill
    for subject, why in result.unknowns:
        yield Undecided(graph.name, subject, f"whether the drill {drill.name} holds is unknown: {why}")
    if result.holds is UNKNOWN:
        yield Finding(
            f"The drill {drill.name} is undecided",
            drill.ref.child("name"),
            evidence=tuple(result.unknown_lines[:_MOST_UNKNOWNS]),
            advice=f"State what is missing, or name fewer workloads. {command_for(drill.name)} shows the rest.",
            level=min(drill.level or Severity.WARNING, Severity.WARNING),
            key=drill.name,
            owner=drill.owner,
        )


def _folded(result: DrillResult) -> list[Finding]:
    """Sums up all but the first few, since one lost pool can fail a thousand workloads."""
    findings = sorted(result.findings, key=lambda finding: bool(finding.doubts))
    if len(findings) <= _MOST_FINDINGS:
        return findings
    drill, rest = result.drill, findings[_MOST_FINDINGS - 1 :]
    names = listed(finding.subject for finding in rest)
    summary = Finding(
        f"The drill {drill.name} also fails in {counted(len(rest), 'more way')}, for {names}",
        drill.ref.child("name"),
        advice=f"{command_for(drill.name)} shows them all.",
        doubts=rest[0].doubts,
        level=drill.level,
        key=drill.name,
        owner=drill.owner,
    )
    return [*findings[: _MOST_FINDINGS - 1], summary]


def _not_run(graph: Graph, drill: Drill, error: UsageError) -> Finding:
    """A drill that cannot run must not pass."""
    problem, at, doubts = str(error), drill.ref.child("name"), []
    if isinstance(error, BadNameError):
        problem, at, doubts = error.problem, error.name.ref, [error.doubt]
    if unread := _unread(graph):
        doubts.append(f"What it needs may be in {unread}, which could not be read.")
    return Finding(
        f"The drill {drill.name} cannot run: {problem}",
        at,
        advice="`podfit simulate --all` lists the cluster's workloads, pools, nodes and zones.",
        doubts=tuple(Doubt("unresolved", why) for why in doubts if why),
        level=drill.level,
        key=drill.name,
        owner=drill.owner,
    )
