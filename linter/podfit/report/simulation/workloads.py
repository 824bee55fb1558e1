"""What the text format says of each workload."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from podfit.model.grouping import grouped
from podfit.model.labels.keys import SPOT
from podfit.model.reporting.wording import counted, listed
from podfit.report.simulation.layout import Line, bullets, folded, heading
from podfit.simulation.results.outcome import Landing, Outcome, Place, WorkloadOutcome

WORDS = {
    "short": ("under its floor", "bad"),
    "degraded": ("short of its peak", "doubtful"),
    "already-short": ("short already", "doubtful"),
    "unknown": ("unknown", "doubtful"),
    "survives": ("survives", "good"),
}
_HOW = {
    "free-room": "at once",
    "placeholder": "at once, in the room of placeholders",
    "preemption": "at once, by preempting",
    "new-node": "after a wait for a new node",
}
_MOST_DETAILS = 8


def section(outcome: Outcome, whole: bool) -> Iterator[Line]:
    """The worst first. After events, only those that they touch, or may."""
    order = list(WORDS)
    stalled = {stall.workload for stall in outcome.stalls}
    told: list[WorkloadOutcome] = []
    rest: list[WorkloadOutcome] = []
    for result in outcome.workloads:
        matters = result.is_touched or result.workload in stalled if outcome.events else result.wanted
        (told if whole or matters else rest).append(result)
    told.sort(key=lambda result: (order.index("survives" if result.placeholder else result.status), result.placeholder))
    yield from heading("Workloads") if outcome.workloads else ()
    yield from folded(told, lambda result: _workload(result, bool(outcome.events), whole), whole)
    if rest:
        why = "not touched" if outcome.events else "no pods wanted"
        yield Line(f"  {counted(len(rest), 'other workload' if told else 'workload')}: {why}")
        yield from as_before(rest, whole)


def as_before(results: Sequence[WorkloadOutcome], whole: bool) -> Iterator[Line]:
    """Those whose trouble owes nothing to the events."""
    for status in ("already-short", "unknown"):
        names = [result.workload.meta.name for result in results if result.status == status and not result.placeholder]
        if names:
            words = "short" if status == "already-short" else "not certain"
            yield Line(f"  {words} with no event too: {listed(names, len(names) if whole else 3)}")


def _workload(result: WorkloadOutcome, after_events: bool, whole: bool) -> Iterator[Line]:
    word, style = WORDS[result.status]
    if result.placeholder:
        word, style = "gives way" if result.preempted_by else "placeholder", "strong"
    elif result.status == "survives" and not after_events:
        word = "runs"
    where = f", on {_places(result.after)}" if result.after else ""
    yield Line(f"  {word}", f": {result.workload}: {result.running} of {result.wanted} running{where}", style)
    yield from bullets(list(_details(result)), whole, 2 * _MOST_DETAILS, "      ")


def _details(result: WorkloadOutcome) -> Iterator[str]:
    preempted = sum(result.preempted_by.values())
    if result.displaced > preempted:
        yield f"{counted(result.displaced - preempted, 'pod')} displaced from {_places(result.before)}"
    if preempted:
        yield f"{counted(preempted, 'pod')} preempted by {listed((item.meta.name for item in result.preempted_by), 3)}"
    alike = grouped(result.landings, lambda landing: (landing.place._replace(zone=None), landing.how))
    yield from map(_landings, alike.values())
    if result.running < result.wanted:
        lacking = result.wanted - result.running
        yield f"{lacking} {'Pending' if result.pending else 'gone'}:"
        for reason in result.reasons[:_MOST_DETAILS]:
            span = reason.places[0].ref.span() if reason.places else None
            yield f"  {reason.text}" + (f" ({span.position})" if span and span.file else "")
        if len(result.reasons) > _MOST_DETAILS:
            yield f"  and {len(result.reasons) - _MOST_DETAILS} more, in --format json"
    if len(result.spill) > 1 and (result.pending or result.landed("new-node")):
        yield f"spill order: {listed((f'{choice} by {choice.why}' for choice in result.spill), 4, 'then')}"
    yield from (f"not certain: {doubt}" for doubt in result.doubts)
    yield from result.notes


def _landings(landings: list[Landing]) -> str:
    """Those that differ only in their zones."""
    place, pods = landings[0].place, sum(item.pods for item in landings)
    crossings = {
        "onto spot": sum(item.pods for item in landings if item.onto_spot),
        "into another zone": sum(item.pods for item in landings if item.other_zone),
        "into another region": sum(item.pods for item in landings if item.other_region),
    }
    crossed = listed(f"{count} {words}" for words, count in crossings.items() if count)
    nodes = listed(dict.fromkeys(name for item in landings for name in item.nodes), 3)
    target = f"{_pool(place)}, {'its first choice' if place.first_choice else 'as spill'}"
    on = "" if place.pool.is_node else f" ({nodes})"
    return f"{pods} to {target}, {_HOW[landings[0].how]}{on}" + (f"; {crossed}" if crossed else "")


def _pool(place: Place) -> str:
    return f"{place.pool.name} (spot)" if place.capacity_type == SPOT else place.pool.name


def _places(shares: Mapping[Place, int]) -> str:
    pools: Counter[str] = Counter()
    for place, pods in shares.items():
        pools[_pool(place)] += pods
    return next(iter(pools)) if len(pools) == 1 else listed((f"{name} x{pods}" for name, pods in pools.items()), 4)
