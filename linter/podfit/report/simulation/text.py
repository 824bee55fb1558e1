"""`simulate --format text`."""

from collections import Counter
from collections.abc import Iterator

from podfit.engine.drills import Loss, Rehearsal, Rehearsals
from podfit.model.grouping import grouped
from podfit.model.quantity import Resources, format_resources
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO, UNKNOWN, YES
from podfit.report.simulation import NOTICE, workloads
from podfit.report.simulation.layout import Line, bullets, folded, heading, table
from podfit.simulation.drills import DrillResult
from podfit.simulation.results.outcome import AT_ONCE, NodeOutcome, Outcome, PoolOutcome, Stall, Status
from podfit.simulation.simulator import Simulator

_MOST_NODES = 10
_RESULTS = {NO: ("fails", "bad"), UNKNOWN: ("is undecided", "doubtful"), YES: ("holds", "good")}
_TOTALS: dict[Status, str] = {
    "short": "under the floor",
    "degraded": "short of the peak",
    "already-short": "short already",
    "unknown": "unknown",
    "survives": "with every pod running",
}


def render(result: Rehearsals, *, whole: bool = False, colour: bool = False) -> str:
    lines = [line for rehearsal in result.done for line in (*_cluster(rehearsal, whole), Line(""))]
    lines += (Line(f"Cluster {name} is passed over: {why}") for name, why in result.passed_over.items())
    return "".join(f"{line.shown(colour)}\n" for line in (*lines, Line(NOTICE)))


def _cluster(rehearsal: Rehearsal, whole: bool) -> Iterator[Line]:
    simulator, outcome = rehearsal.simulator, rehearsal.outcome
    cluster = simulator.cluster
    if failures := _failures(rehearsal):
        yield Line("Fails", f": {listed(failures, 3)}", "bad")
    size = f"{counted(cluster.pods, 'pod')} of {counted(len(outcome.workloads), 'workload')}"
    yield Line(
        f"Cluster {simulator.graph.name}", f": {size}, packed on {counted(len(cluster.nodes), 'node')}", "strong"
    )
    if outcome.events:
        yield Line("Events", f": {'; '.join(outcome.events)}", "strong")
    if rehearsal.losses:
        yield from _survival(rehearsal.losses, whole)
    else:
        yield from heading("Drains") if outcome.stalls else ()
        yield from folded(outcome.stalls, _stall, whole)
        yield from workloads.section(outcome, whole)
        yield from _placeholders(simulator, outcome, whole)
        yield from _pools(outcome, whole)
    yield from _caveats(simulator, whole)
    yield Line("")
    yield _summary(rehearsal)
    if rehearsal.drill:
        yield from _drill(rehearsal.drill, whole)


def _failures(rehearsal: Rehearsal) -> list[str]:
    if rehearsal.losses:
        return [f"losing {loss.kind} {loss.name}" for loss in rehearsal.losses if loss.outcome.holds is NO]
    outcome = rehearsal.outcome
    stalled = (f"node {stall.node} does not drain" for stall in outcome.stalls[:1])
    return [*stalled, *(f"{each.workload} runs {each.running} of {each.wanted}" for each in outcome.having("short"))]


def _stall(stall: Stall) -> Iterator[Line]:
    yield Line("  stalls", f": node {stall.node} keeps {counted(stall.pods, 'pod')} of {stall.workload}", "bad")
    places = listed(budget.amount_ref.span().position for budget in stall.budgets)
    yield Line(f"      {stall.why}" + (f" ({places})" if places else ""))
    yield from [Line(f"      {stall.then}. {stall.advice}")] if stall.then else ()


def _placeholders(simulator: Simulator, outcome: Outcome, whole: bool) -> Iterator[Line]:
    if not simulator.inputs.placeholders:
        return
    yield from heading("Placeholders")
    if outcome.events:
        waiting = f"; {pods} must wait for a new node" if (pods := outcome.landed("new-node")) else ""
        yield Line(f"  They absorb {counted(outcome.absorbed, 'replica')} without a wait{waiting}.")
        return
    room = simulator.headroom.items()
    texts = [f"They would absorb {counted(pods, 'more replica')} of {item} without a wait." for item, pods in room]
    yield from bullets(texts or ["They hold no room that an autoscaled workload could use."], whole)


def _pools(outcome: Outcome, whole: bool) -> Iterator[Line]:
    yield from heading("Pools")
    pools = sorted(outcome.pools, key=lambda pool: all(node.state == "running" for node in pool.nodes))
    rows = [(pool.pool.name, _size(pool), _room(pool.free) if pool.after else "-", _fragments(pool)) for pool in pools]
    yield from table(("pool", "nodes", "free", "of which too fragmented to use"), rows, whole)
    nodes = [_node(pool, node) for pool in outcome.pools for node in pool.nodes]
    if nodes and (whole or not outcome.events):
        yield from heading("Nodes")
        yield from table(("node", "state", "pool", "machine", "zone", "pods"), nodes, whole, _MOST_NODES)


def _size(pool: PoolOutcome) -> str:
    states = Counter(node.state for node in pool.nodes if node.state != "running")
    changes = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    maximum = "" if pool.pool.is_node or pool.pool.size.maximum is None else f" of {pool.pool.size.maximum}"
    return f"{pool.before} -> {pool.after}{maximum} ({changes})" if changes else f"{pool.before}{maximum}"


def _room(amounts: Resources) -> str:
    return format_resources(amounts) or "unknown"


def _fragments(pool: PoolOutcome) -> str:
    if pool.yardstick is None or not any(pool.fragmented.values()):
        return "-"
    return f"{'all' if pool.fragmented == pool.free else _room(pool.fragmented)}, for {pool.yardstick.meta.name}"


def _node(pool: PoolOutcome, node: NodeOutcome) -> tuple[str, ...]:
    machine = " ".join(filter(None, (node.machine, node.capacity_type))) or "-"
    pods = listed((f"{count} {item.meta.name}" for item, count in node.pods if not item.is_daemon), 4)
    return node.name, node.state, "-" if pool.pool.is_node else pool.pool.name, machine, node.zone or "-", pods or "-"


def _survival(losses: tuple[Loss, ...], whole: bool) -> Iterator[Line]:
    yield from heading("Survival")
    rows = [_loss(loss, whole) for loss in sorted(losses, key=lambda loss: (loss.kind == "pool", loss.outcome.holds))]
    yield from table(("losing", "result", "survive", "pods at once", "pods waiting", "who does not"), rows, whole)
    untouched = {
        result.workload: result for loss in losses for result in loss.outcome.workloads if not result.is_touched
    }
    yield from workloads.as_before(list(untouched.values()), whole)


def _loss(loss: Loss, whole: bool) -> tuple[str, ...]:
    outcome = loss.outcome
    lacking = [*outcome.having("short"), *outcome.having("degraded")]
    who = [f"the drain of {node} stalls" for node in dict.fromkeys(stall.node for stall in outcome.stalls)]
    who += (f"{result.workload.meta.name} ({result.running} of {result.wanted})" for result in lacking)
    who += (f"{result.workload.meta.name} (unknown)" for result in outcome.having("unknown") if result.is_touched)
    survive = len(outcome.having("survives"))
    return (
        f"{loss.kind} {loss.name}",
        _RESULTS[outcome.holds][0].removeprefix("is "),
        f"{survive} of {len(outcome.having(*_TOTALS))}",
        str(outcome.landed(*AT_ONCE)),
        str(outcome.landed("new-node")),
        listed(who, len(who) if whole else 3) or "-",
    )


def _caveats(simulator: Simulator, whole: bool) -> Iterator[Line]:
    if simulator.assumptions:
        yield from heading("Assumed")
        yield from (Line(f"  {text}") for text in simulator.assumptions)
    if left_out := simulator.inputs.left_out:
        alike = sorted(grouped(sorted(left_out, key=str), left_out.__getitem__).items())
        yield from heading("Left out")
        yield from bullets([f"{listed(items, len(items) if whole else 3)}: {why}" for why, items in alike], whole)


def _summary(rehearsal: Rehearsal) -> Line:
    verdicts = Counter(loss.outcome.holds for loss in rehearsal.losses)
    if rehearsal.losses:
        counts = {"failing": verdicts[NO], "undecided": verdicts[UNKNOWN], "survived": verdicts[YES]}
        noun = counted(len(rehearsal.losses), "loss", "losses")
    else:
        counts = {words: len(rehearsal.outcome.having(status)) for status, words in _TOTALS.items()}
        counts["left out"] = len(rehearsal.simulator.inputs.left_out)
        noun = counted(sum(counts.values()), "workload")
    text = f": of {noun}, {listed((f'{count} {words}' for words, count in counts.items() if count), 6) or 'none'}"
    if stalled := {stall.node for stall in rehearsal.outcome.stalls}:
        text += f"; {counted(len(stalled), 'drain stalls', 'drains stall')}"
    return Line("Summary", text, _RESULTS[rehearsal.holds][1])


def _drill(result: DrillResult, whole: bool) -> Iterator[Line]:
    def failure(finding: Finding) -> Iterator[Line]:
        yield Line(f"  {finding.message.removeprefix(f'The drill {result.drill.name} fails: ')}")
        yield from (Line(f"      {line}") for line in finding.evidence)

    word, style = _RESULTS[result.holds]
    yield Line(f"The drill {result.drill.name} {word}", style=style)
    yield from folded(result.findings, failure, whole)
    yield from bullets(result.unknown_lines, whole)
