"""Judges rollouts, evictions and drains."""

from tests.conformance.judges.outcomes import weigh
from tests.conformance.judges.placement import shortfall
from tests.conformance.manifests import WORKLOAD_KINDS, key, labels_of, namespace_of, of_kind, selects, template_of

BUDGET_RULES = {"refused": ("pdb-blocks-drain", "pdb-selects-unscalable"), "overlap": ("pdb-overlap",)}


def judge_rollout(case, answers):
    fates = case.seen_at("roll").get("fates")
    if fates is None:
        return
    name = next(step["workload"] for step in case.steps if step["do"] == "roll")
    fate = fates[name]
    old, updated = fate.get("outdated", 0), len(fate["running"]) - fate.get("outdated", 0)
    started = updated > 0 or old < fate["wanted"]
    failure = ""
    if old or shortfall({name: fate}):
        stage = f"stalls midway, with {old} old pods left" if started else "cannot start"
        failure = f"the update of {name} {stage} ({fate.get('refused') or fate.get('why', '')})"
    # A quota does not depend on where pods are, and a DaemonSet's pods have no choice of node.
    certain = "refused" in fate or name.startswith("DaemonSet/")
    claims = [claim for claim in answers.of(["rollout-deadlock"]) if claim.subject == name]
    for claim in answers.of(["admission-rejects-pod"]):
        if claim.subject == name or claim.subject not in fates:  # another workload's surge pod was not tried
            claims.append(claim)
    yield weigh("rollout", failure, claims, certain=certain)


def judge_evictions(case, answers):
    evictions = case.seen_at("evict").get("evictions", {})
    for name, answer in evictions.items():
        if answer == "allowed":
            claims = answers.of([rule for rules in BUDGET_RULES.values() for rule in rules])
            # A budget's finding may be about another of the workloads that it selects.
            claims = [c for c in claims if all(evictions.get(n, answer) == answer for n in _concerned(case, c))]
        else:
            claims = answers.of(BUDGET_RULES[answer])
        claims = [claim for claim in claims if name in _concerned(case, claim)]
        said = answers.workloads.get(name, {})
        certain = not shortfall(case.seen_at("deploy")["fates"]) or said.get("placedAtLeast") == said.get("placed")
        # A Job's pods end by themselves, and the drain then goes on. Here they never end.
        if claims and all(each.startswith("Job/") for claim in claims for each in _concerned(case, claim)):
            certain = False
        yield weigh("eviction", "" if answer == "allowed" else f"evicting {name}: {answer}", claims, certain=certain)


def judge_drains(case, answers):
    """Only where the first eviction is allowed: the rest has been judged as an eviction."""
    drains = [seen for step, seen in zip(case.steps, case.seen, strict=False) if step["do"] == "drain"]
    if not drains or set(case.seen_at("evict")["evictions"].values()) != {"allowed"}:
        return
    stalls = [
        f"the drain {'of' if drain['left'] else 'after that of'} {drain['node']} stalls: {shortfall(drain['fates'])}"
        for drain in drains
        if drain["left"] or "refused" in drain["evictions"].values()
    ]
    claims = answers.of(["drain-has-no-room"]) + (answers.of(["pdb-blocks-drain"], "warning") if stalls else [])
    yield weigh("drain", stalls[0] if stalls else "", claims)


def _concerned(case, claim):
    """The workloads that a finding is about: its object, or those that its budget selects."""
    for budget in of_kind(case.objects, "PodDisruptionBudget"):
        if key(budget) == claim.subject:
            neighbours = [w for w in of_kind(case.objects, *WORKLOAD_KINDS) if namespace_of(w) == namespace_of(budget)]
            return [key(w) for w in neighbours if selects(budget["spec"].get("selector"), labels_of(template_of(w)))]
    return [claim.subject]
