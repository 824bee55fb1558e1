"""Judges `podfit graph`: where one pod lands, and how many do."""

from tests.conformance.judges.outcomes import Judgement, Outcome
from tests.conformance.judges.placement import may_be_made_elsewhere
from tests.conformance.manifests import of_kind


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


def judge_counts(case, answers, oracle):
    """`placed` is for a workload by itself. It leaves out quotas, missing objects and the pods that it needs."""
    alone = case.fates_alone()
    for name, fate in (case.deployed() | alone).items():
        if "quota" in fate.get("refused", "") or may_be_made_elsewhere(case, fate) or oracle.needs_others(name):
            continue
        count, said = len(fate["running"]), answers.workloads.get(name, {})
        least, most = said.get("placedAtLeast"), said.get("placed")
        if name not in alone and count < fate["wanted"]:  # others may have kept it short
            holds = most is not None and count <= most
        else:
            holds = None not in (least, most) and least <= count <= most
        # No choice of the scheduler's bears on whether a first pod lands.
        if holds and least != most:
            holds = bool(least) and oracle.has_topology(name)
        outcome = Outcome.DIFFERS if not holds else Outcome.AGREED if least == most else Outcome.IN_RANGE
        yield Judgement("count", outcome, f"{name}: {count} of {fate['wanted']} run; podfit: {least} to {most}")
