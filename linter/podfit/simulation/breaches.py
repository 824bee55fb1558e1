"""Compares an outcome with what a drill expects, and says where it falls short."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from podfit.model.doubts import Doubt
from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding, Related
from podfit.model.reporting.wording import counted, listed
from podfit.model.workloads import Workload
from podfit.placement.explain.doubts import pool_doubts
from podfit.simulation.autoscaling.spill import CAPACITY_ORDER, SpillChoice
from podfit.simulation.cluster.inputs import priority
from podfit.simulation.results.outcome import Outcome, Place, Stall, WorkloadOutcome
from podfit.simulation.results.reasons import priority_place
from podfit.simulation.simulator import Simulator

_MOST_LINES = 10
_MOST_PLACES = 5


@dataclass(frozen=True)
class Expectation:
    drill: str
    ref: Ref
    named: Mapping[Workload, Ref]
    immediately: bool
    avoided: Mapping[str, Ref]
    pools: Mapping[str, Sequence[Pool]]

    def covers(self, result: WorkloadOutcome) -> bool:
        if self.named:
            return result.workload in self.named
        return not result.placeholder and result.status != "already-short"

    def forbids(self, place: Place | SpillChoice) -> str | None:
        """The entry of `avoid` that the place falls under."""
        names = (name for name in self.avoided if name == place.capacity_type or place.pool in self.pools.get(name, ()))
        return next(names, None)

    def unknowns(self, result: WorkloadOutcome) -> list[str]:
        unstated = [place.pool for place in result.after if place.capacity_type is None]
        if unstated and not result.workload.is_daemon and not self.avoided.keys().isdisjoint(CAPACITY_ORDER):
            return [*result.doubts, f"no file states the capacity type of {unstated[0]}"]
        return list(result.doubts)


class _Fault(NamedTuple):
    problem: str
    at: Ref
    label: str
    places: Sequence[Related] = ()


def command_for(drill: str) -> str:
    return f"`podfit simulate --drill {shlex.quote(drill)}`"


def breaches(simulator: Simulator, expected: Expectation, outcome: Outcome) -> Iterator[Finding]:
    """At most one finding for each workload, since its other faults follow from the first."""
    for stall in outcome.stalls:
        yield _stalled(expected, stall)
    for result in filter(expected.covers, outcome.workloads):
        if fault := _first_fault(expected, result):
            yield _finding(simulator, expected, outcome, result, fault)


def _first_fault(expected: Expectation, result: WorkloadOutcome) -> _Fault | None:
    workload = result.workload
    if result.running < result.wanted:
        share = f"{result.running} of {result.wanted}"
        before = " even before the events" if result.status == "already-short" else ""
        at = expected.named.get(workload, expected.ref.child("name"))
        return _Fault(f"{workload} runs {share} pods{before}", at, f"{share} run")
    if not workload.is_daemon and (strays := {key: n for key, n in result.after.items() if expected.forbids(key)}):
        return _strayed(expected, result, strays)
    if expected.immediately and (pods := result.landed("new-node")):
        problem = f"{counted(pods, 'pod')} of {workload} must wait for a new node"
        return _Fault(problem, expected.ref.child("immediately"), f"{pods} must wait")
    return None


def _strayed(expected: Expectation, result: WorkloadOutcome, strays: Mapping[Place, int]) -> _Fault:
    name = expected.forbids(next(iter(strays))) or ""
    pools = listed(dict.fromkeys(place.pool.name for place in strays))
    where = f"pool {pools}" if name in expected.pools else f"{name} capacity, in {pools}"
    problem = f"{result.workload} has {counted(sum(strays.values()), 'pod')} on {where}"
    # The first choice that it must avoid, and the first acceptable one that loses to it.
    later = next((result.spill[index:] for index, choice in enumerate(result.spill) if expected.forbids(choice)), ())
    rivals = [*later[:1], *[choice for choice in later if not expected.forbids(choice)][:1]]
    turns = zip(rivals, ("is tried first", "is tried later") if len(rivals) > 1 else ("is tried",), strict=False)
    places = [Related(choice.ref, f"{choice} {turn}: {choice.why}") for choice, turn in turns]
    return _Fault(problem, expected.avoided[name], "it lands here", places)


def _finding(
    simulator: Simulator, expected: Expectation, outcome: Outcome, result: WorkloadOutcome, fault: _Fault
) -> Finding:
    graph, workload = simulator.graph, result.workload
    lines, related = [f"events: {listed(outcome.events) or 'none'}"], list(fault.places)
    if result.preempted_by:
        stronger = (f"{item.meta.name} (priority {priority(item)})" for item in result.preempted_by)
        pods = counted(sum(result.preempted_by.values()), "pod")
        lines.append(f"{listed(stronger, 3)} preempts {pods} of it (priority {priority(workload)})")
        related.append(priority_place(graph, workload))
    # A placeholder frees its room only for pods of a higher priority.
    pools = {place.pool for place in result.before}
    for other in outcome.workloads:
        outranks = other.placeholder and priority(other.workload) >= priority(workload)
        if outranks and other is not result and any(place.pool in pools for place in other.after):
            lines.append(f"the placeholder {other.workload} is not below it, at priority {priority(other.workload)}")
            related.append(priority_place(graph, other.workload))
    lines += (reason.text for reason in result.reasons)
    related += (place for reason in result.reasons for place in reason.places)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
    if len(result.spill) > 1:
        lines.append(f"new nodes are tried in this order: {listed(f'{item} by {item.why}' for item in result.spill)}")
    by_ref = {place.ref: place for place in reversed(related) if place.ref is not NOWHERE}
    doubts = (Doubt("unresolved", f"It is not certain: {why}.") for why in result.doubts[:2])
    return Finding(
        f"The drill {expected.drill} fails: {fault.problem}",
        fault.at,
        workload.meta,
        fault.label,
        tuple(by_ref[ref] for ref in dict.fromkeys(place.ref for place in related) if ref in by_ref)[:_MOST_PLACES],
        tuple(lines),
        f"{command_for(expected.drill)} shows where each pod goes.",
        doubts=(*pool_doubts(graph, workload), *doubts),
        key=expected.drill,
    )


def _stalled(expected: Expectation, stall: Stall) -> Finding:
    return Finding(
        f"The drill {expected.drill} fails: the drain of {stall.node} stalls on {stall.workload}",
        expected.ref.child("events", "upgradePool" if stall.then else "drainNode"),
        stall.workload.meta,
        f"{counted(stall.pods, 'pod')} cannot be evicted",
        tuple(Related(budget.amount_ref, f"{budget.meta} holds it") for budget in stall.budgets),
        tuple(filter(None, (stall.why, stall.then))),
        stall.advice or "Let the budget allow a disruption, or give the evicted pods somewhere to go.",
        key=f"{expected.drill}/{stall.node}",
    )
