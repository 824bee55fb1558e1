"""Judges where pods land, and how many."""

from tests.conformance.judges.oracles import most_alone, overflows, some_order_works
from tests.conformance.judges.outcomes import Judgement, Outcome, quoted, weigh
from tests.conformance.manifests import of_kind

# As errors these say that not one pod lands. As warnings they foretell no failure, so they cover none.
NOWHERE_RULES = ("unsatisfiable-affinity", "missing-toleration", "requests-exceed-allocatable")
OWN_RULES = ("replicas-exceed-capacity", "unsatisfiable-pod-affinity", "admission-rejects-pod")
BIN_PACKING = "the sums fit, but the pods of several workloads did not pack"


def judge_verdicts(case, answers):
    nodes = [node["metadata"]["name"] for node in of_kind(case.objects, "Node")]
    for name, lands_on in case.seen_at("probe").get("lands_on", {}).items():
        pools = answers.workloads.get(name, {}).get("pools", {})
        for node in nodes:
            truth, said = "yes" if node in (lands_on or ()) else "no", pools.get(node, {})
            if said.get("verdict") == truth:
                yield Judgement("verdict", Outcome.AGREED)
            else:
                refused = " (admission refuses the pod)" if lands_on is None else ""
                yield Judgement("verdict", Outcome.DIFFERS, f"{name} on {node}: {truth}{refused}; podfit: {said}")


def judge_first_pods(case, answers):
    """Where the workloads are only probed: each that lands nowhere needs an error, and no other may have one."""
    if case.seen_at("deploy"):
        return
    for name, lands_on in case.seen_at("probe")["lands_on"].items():
        if lands_on or not _is_daemon(name):
            claims = [claim for claim in _placement_claims(answers) if claim.subject == name]
            yield weigh("first pod", "" if lands_on else f"{name} lands nowhere", claims, certain=True)


def judge_counts(case, answers):
    fates = _without_daemons(case.seen_at("deploy").get("fates", {}))
    for name, fate in fates.items():
        if fate.get("refused") or (len(fates) > 1 and case.family == "affinity"):
            continue  # `placed` leaves out quotas and the pods that this one needs
        count, said = len(fate["running"]), answers.workloads.get(name, {})
        least, most = said.get("placedAtLeast"), said.get("placed")
        if None in (least, most) or count > most or (count < least and len(fates) == 1):
            detail = f"{name}: {count} of {fate['wanted']} run; podfit: {least} to {most}"
            yield Judgement("count", Outcome.DIFFERS, detail)
        else:
            yield Judgement("count", Outcome.AGREED if least == count == most else Outcome.IN_RANGE)


def judge_deployment(case, answers):
    fates = case.seen_at("deploy").get("fates")
    if fates is None:
        return
    claims = _placement_claims(answers) + answers.of(["pool-oversubscribed"])
    for claim in answers.of(NOWHERE_RULES, "error"):
        fate = fates.get(claim.subject, {})
        if fate.get("running"):
            yield Judgement("deployment", Outcome.FALSE_ERROR, quoted(claim), (claim,))
        if fate.get("running") or fate.get("wanted") == 0:
            claims.remove(claim)
    failure = shortfall(fates)
    if not failure:  # a quota's surge pod and an autoscaler's ceiling are tried by later steps
        claims = [c for c in claims if not (c.rule == "admission-rejects-pod" and case.seen_at("roll"))]
        claims = [c for c in claims if not (c.severity == "warning" and case.seen_at("scale"))]
        yield weigh("deployment", "", claims)
    elif case.family == "affinity":
        yield _judge_affinity(case, failure, claims)
    elif case.family in ("crowding", "preemption"):
        certain = _must_fall_short(case, fates)
        claims += answers.of(["preemption-risk"]) if any(fate.get("preempted") for fate in fates.values()) else []
        yield weigh("deployment", failure, claims, certain=certain, excuse=None if certain else BIN_PACKING)
    else:
        certain = any(_falls_short_in_any_order(fate, answers.workloads.get(name)) for name, fate in fates.items())
        yield weigh("deployment", failure, claims, certain=certain)


def judge_growth(case, answers):
    """One workload has grown to its ceiling, in a cluster where everything ran."""
    fates = case.seen_at("scale").get("fates")
    if fates is None or shortfall(case.seen_at("deploy")["fates"]):
        return
    lands_on = case.seen_at("probe")["lands_on"]
    grower = next(step["workload"] for step in case.steps if step["do"] == "scale")
    fits_alone = most_alone(case.objects, lands_on, grower) >= fates[grower]["wanted"]
    excuse = "other workloads keep one from its ceiling" if fits_alone else None
    claims = [claim for claim in answers.of(["replicas-exceed-capacity"], "warning") if claim.subject == grower]
    yield weigh("ceiling", shortfall({grower: fates[grower]}), claims, excuse=excuse)

    victims = {name: fate for name, fate in fates.items() if fate.get("preempted")}
    if not of_kind(case.objects, "PodDisruptionBudget"):
        excuse = "a workload with no budget is preempted"
    else:
        excuse = None if _must_fall_short(case, fates) else BIN_PACKING
    yield weigh("preemption", shortfall(victims), answers.of(["preemption-risk"]), excuse=excuse)


def shortfall(fates):
    """Says which workloads lack pods, or nothing."""
    return "; ".join(
        f"{name}: {len(fate['running'])} of {fate['wanted']} run ({fate.get('refused') or fate.get('why', '')})"
        for name, fate in fates.items()
        if len(fate["running"]) < fate["wanted"]
    )


def _judge_affinity(case, failure, claims):
    if not some_order_works(case.objects):
        return weigh("deployment", f"{failure}; no order works", claims, certain=True)
    if errors := [claim for claim in claims if claim.severity == "error"]:
        return Judgement("deployment", Outcome.FALSE_ERROR, f"another order works; {quoted(errors[0])}", tuple(claims))
    return weigh("deployment", failure, claims, excuse="affinity between workloads can hold, but not in this order")


def _placement_claims(answers):
    return answers.of((*NOWHERE_RULES, "volume-conflict"), "error") + answers.of(OWN_RULES)


def _falls_short_in_any_order(fate, said):
    count, most = len(fate["running"]), (said or {}).get("placed")
    return count < fate["wanted"] and (count == 0 or "refused" in fate or (most is not None and most < fate["wanted"]))


def _must_fall_short(case, fates):
    lands_on = case.seen_at("probe")["lands_on"]
    counts = {name: fate["wanted"] for name, fate in _without_daemons(fates).items()}
    too_many = any(most_alone(case.objects, lands_on, name) < count for name, count in counts.items())
    return too_many or overflows(case.objects, lands_on, counts)


def _is_daemon(name):
    return name.startswith("DaemonSet/")


def _without_daemons(fates):
    return {name: fate for name, fate in fates.items() if not _is_daemon(name)}
