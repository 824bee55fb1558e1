"""`simulate --format json`. schemas/simulate-output.json describes it."""

from collections.abc import Iterable

from podfit.engine.drills import Loss, Rehearsal, Rehearsals
from podfit.model.reporting.findings import Related
from podfit.report.escaping import to_json
from podfit.report.pools import quantities
from podfit.report.simulation import NOTICE
from podfit.simulation.drills import DrillResult
from podfit.simulation.results.outcome import AT_ONCE, Landing, NodeOutcome, Place, PoolOutcome, Stall, WorkloadOutcome

Json = dict[str, object]


def render(result: Rehearsals) -> str:
    passed_over = [{"name": name, "reason": why} for name, why in result.passed_over.items()]
    clusters = [_cluster(rehearsal) for rehearsal in result.done]
    return to_json(
        {"version": 1, "notice": NOTICE, "holds": str(result.hold), "clusters": clusters, "passedOver": passed_over}
    )


def _cluster(rehearsal: Rehearsal) -> Json:
    simulator, outcome = rehearsal.simulator, rehearsal.outcome
    left_out = sorted(simulator.inputs.left_out.items(), key=lambda item: item[0].meta.id.sort_key)
    return {
        "name": simulator.graph.name,
        "holds": str(rehearsal.holds),
        "events": list(outcome.events),
        "workloads": [_workload(result, simulator.headroom.get(result.workload, 0)) for result in outcome.workloads],
        "pools": [_pool(pool) for pool in outcome.pools],
        "stalls": [_stall(stall) for stall in outcome.stalls],
        "absorbed": outcome.absorbed,
        "survival": [_loss(loss) for loss in rehearsal.losses],
        "drill": rehearsal.drill and _drill(rehearsal.drill),
        "assumptions": simulator.assumptions,
        "leftOut": [{**item.meta.id._asdict(), "reason": why} for item, why in left_out],
    }


def _workload(result: WorkloadOutcome, headroom: int) -> Json:
    return {
        **result.workload.meta.id._asdict(),
        "status": result.status,
        "placeholder": result.placeholder,
        "floor": result.floor,
        "wanted": result.wanted,
        "running": result.running,
        "pending": result.pending,
        "displaced": result.displaced,
        "preempted": sum(result.preempted_by.values()),
        "preemptedBy": [{**item.meta.id._asdict(), "pods": pods} for item, pods in result.preempted_by.items()],
        "atOnce": result.landed(*AT_ONCE),
        "waiting": result.landed("new-node"),
        "headroom": headroom,
        "before": [{**_place(place), "pods": pods} for place, pods in result.before.items()],
        "after": [{**_place(place), "pods": pods} for place, pods in result.after.items()],
        "landings": [_landing(landing) for landing in result.landings],
        "spillOrder": [
            {"rank": item.rank, "pool": item.pool.name, "capacityType": item.capacity_type, "why": item.why}
            for item in result.spill
        ],
        "reasons": [
            {"message": reason.text, "related": _related(reason.places)}
            for reason in result.reasons
            if result.running < result.wanted
        ],
        "doubts": result.doubts,
        "notes": result.notes,
    }


def _place(place: Place) -> Json:
    return {
        "pool": place.pool.name,
        "capacityType": place.capacity_type,
        "zone": place.zone,
        "firstChoice": place.first_choice,
    }


def _landing(landing: Landing) -> Json:
    return {
        **_place(landing.place),
        "pods": landing.pods,
        "how": landing.how,
        "ontoSpot": landing.onto_spot,
        "otherZone": landing.other_zone,
        "otherRegion": landing.other_region,
        "nodes": landing.nodes,
    }


def _related(places: Iterable[Related]) -> list[Json]:
    spans = ((ref.span(), message) for ref, message in places)
    return [{"file": span.file, "line": span.line, "column": span.column, "message": text} for span, text in spans]


def _pool(result: PoolOutcome) -> Json:
    return {
        "name": result.pool.name,
        "nodesBefore": result.before,
        "nodesAfter": result.after,
        "maximum": result.pool.size.maximum,
        "free": quantities(result.free),
        "fragmented": quantities(result.fragmented),
        "yardstick": result.yardstick and result.yardstick.meta.id._asdict(),
        "nodes": [_node(node) for node in result.nodes],
    }


def _node(node: NodeOutcome) -> Json:
    return {
        "name": node.name,
        "state": node.state,
        "known": node.known,
        "machineType": node.machine or None,
        "capacityType": node.capacity_type,
        "zone": node.zone,
        "free": quantities(node.free),
        "pods": {str(item.meta.id): pods for item, pods in node.pods},
    }


def _stall(stall: Stall) -> Json:
    return {
        "node": stall.node,
        "workload": stall.workload.meta.id._asdict(),
        "pods": stall.pods,
        "budgets": [budget.meta.id._asdict() for budget in stall.budgets],
        "reason": stall.why,
        "then": stall.then or None,
        "advice": stall.advice or None,
    }


def _loss(loss: Loss) -> Json:
    outcome = loss.outcome
    return {
        "kind": loss.kind,
        "name": loss.name,
        "holds": str(outcome.holds),
        "survive": len(outcome.having("survives")),
        "atOnce": outcome.landed(*AT_ONCE),
        "waiting": outcome.landed("new-node"),
        "workloads": [
            {
                **result.workload.meta.id._asdict(),
                "status": result.status,
                "running": result.running,
                "wanted": result.wanted,
            }
            for result in outcome.having("short", "already-short", "degraded", "unknown")
        ],
        "stalls": [_stall(stall) for stall in outcome.stalls],
    }


def _drill(result: DrillResult) -> Json:
    return {
        "name": result.drill.name,
        "failures": [
            {"message": item.message, "evidence": item.evidence, "related": _related(item.related)}
            for item in result.findings
        ],
        "undecided": result.unknown_lines,
    }
