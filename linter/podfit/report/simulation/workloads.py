"""What the text format says of each workload."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from podfit.model.labels.keys import SPOT
from podfit.model.wording import counted, listed
from podfit.report.check.details import position
from podfit.report.simulation.layout import Line, folded, heading, more
from podfit.simulation.results.outcome import Fate, Landing, Outcome, Place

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
    told: list[Fate] = []
    rest: list[Fate] = []
    for fate in outcome.fates:
        matters = fate.is_touched or fate.workload in stalled if outcome.events else fate.wanted
        (told if whole or matters else rest).append(fate)
    told.sort(key=lambda fate: (order.index("survives" if fate.placeholder else fate.status), fate.placeholder))
    shown, hidden = folded(told, whole)
    yield from heading("Workloads") if outcome.fates else ()
    for fate in shown:
        yield from _workload(fate, bool(outcome.events), whole)
    yield from more(hidden)
    if rest:
        why = "not touched" if outcome.events else "no pods wanted"
        yield Line(f"  {counted(len(rest), 'other workload' if told else 'workload')}: {why}")
        yield from as_before(rest, whole)


def as_before(fates: Sequence[Fate], whole: bool) -> Iterator[Line]:
    """Those whose trouble owes nothing to the events."""
    for status in ("already-short", "unknown"):
        names = [fate.workload.meta.name for fate in fates if fate.status == status and not fate.placeholder]
        if names:
            words = "short" if status == "already-short" else "not certain"
            yield Line(f"  {words} with no event too: {listed(names, len(names) if whole else 3)}")


def _workload(fate: Fate, after_events: bool, whole: bool) -> Iterator[Line]:
    word, style = WORDS[fate.status]
    if fate.placeholder:
        word, style = "gives way" if fate.preempted_by else "placeholder", "strong"
    elif fate.status == "survives" and not after_events:
        word = "runs"
    where = f", on {_places(fate.after)}" if fate.after else ""
    yield Line(f"  {word}", f": {fate.workload}: {fate.running} of {fate.wanted} running{where}", style)
    details, hidden = folded(list(_details(fate)), whole, 2 * _MOST_DETAILS)
    yield from (Line(f"      {detail}") for detail in details)
    yield from more(hidden, "      ")


def _details(fate: Fate) -> Iterator[str]:
    preempted = sum(fate.preempted_by.values())
    if fate.displaced > preempted:
        yield f"{counted(fate.displaced - preempted, 'pod')} displaced from {_places(fate.before)}"
    if preempted:
        yield f"{counted(preempted, 'pod')} preempted by {listed((item.meta.name for item in fate.preempted_by), 3)}"
    alike: dict[tuple[object, ...], list[Landing]] = {}
    for landing in fate.landings:
        alike.setdefault((landing.place._replace(zone=None), landing.how), []).append(landing)
    yield from map(_landings, alike.values())
    if fate.running < fate.wanted:
        lacking = fate.wanted - fate.running
        yield f"{lacking} {'Pending' if fate.pending else 'gone'}:"
        for reason in fate.reasons[:_MOST_DETAILS]:
            span = reason.places[0].ref.span() if reason.places else None
            yield f"  {reason.text}" + (f" ({position(span)})" if span and span.file else "")
        if len(fate.reasons) > _MOST_DETAILS:
            yield f"  and {len(fate.reasons) - _MOST_DETAILS} more, in --format json"
    if len(fate.spill) > 1 and (fate.pending or fate.landed("new-node")):
        yield f"spill order: {listed((f'{choice} by {choice.why}' for choice in fate.spill), 4, 'then')}"
    yield from (f"not certain: {doubt}" for doubt in fate.doubts)
    yield from fate.notes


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
