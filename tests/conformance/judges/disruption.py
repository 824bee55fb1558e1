"""The updates, evictions and drains that did not get through, and which findings would name each."""

from itertools import combinations

from tests.conformance.judges.outcomes import Failure, fitting
from tests.conformance.judges.placement import AVOIDABLE, is_short
from tests.conformance.manifests import key, of_kind


def stalled_updates(case, oracle):
    counts = {name: fate["wanted"] for name, fate in case.deployed().items()}
    for company, updates in case.seen_at("roll").items():
        for name, fate in updates.items():
            old = fate.get("outdated", 0)
            if not old and not is_short(fate):
                continue
            started = len(fate["running"]) > old or old < fate["wanted"]
            stage = f"stalls midway, with {old} old pods left" if started else "cannot start"
            detail = f"the update of {name} ({company}) {stage} ({fate.get('refused') or fate.get('why', '')})"
            fits = fitting(["rollout-deadlock"], [name])
            if "refused" in fate:
                # Where the floors already pass the quota, that is the one finding.
                needs = "error" if company == "together" else ""
                yield Failure("rollout", detail, fitting(["admission-rejects-pod"], [name]), needs)
            elif name.startswith("DaemonSet/"):
                yield Failure("rollout", detail, fits, "error")
            elif company == "alone" or len(counts) == 1:
                yield Failure("rollout", detail, fits, "warning" if oracle.has_topology(name) else "error")
            elif oracle.may_stop_first(name) or oracle.can_place(_surging(name, counts, oracle.group(name))):
                yield Failure("rollout", detail, fits, excuse=AVOIDABLE, avoidable=True)
            else:
                yield Failure("rollout", f"{detail}; no order works", fits, "warning")


def untried_updates(case, oracle):
    """Where the pods did not all run, no update was tried beside them, and a search stands in."""
    counts = {name: fate["wanted"] for name, fate in case.deployed().items()}
    for name in counts:
        if name in case.seen_at("roll").get("together", {}) or oracle.may_stop_first(name):
            continue
        others = [member for member in oracle.group(name) if member != name]
        groups = (
            {member: counts[member] for member in (name, *some)}
            for size in range(len(others) + 1)
            for some in combinations(others, size)
        )
        if any(oracle.can_place(group) and not oracle.can_place(_surging(name, group, group)) for group in groups):
            yield Failure("rollout", "", fitting(["rollout-deadlock"], [name]), observed=False)


def _surging(name, counts, group):
    return {member: counts[member] + (member == name) for member in group}


def refused_evictions(case, oracle):
    seen, fates = case.seen_at("evict"), case.deployed()
    members = {key(budget): oracle.selected_by(budget) for budget in of_kind(case.objects, "PodDisruptionBudget")}
    # A budget may allow nothing and still refuse no eviction: its pods are all Pending, or another budget overlaps.
    for budget, allowed in seen.get("allowed", {}).items():
        if not allowed and members[budget]:
            yield Failure("eviction", "", _budget_findings([budget], members))
    for name, answer in seen.get("evictions", {}).items():
        budgets = [budget for budget in members if name in members[budget]]
        if answer == "overlap":
            yield Failure("eviction", f"evicting {name}: overlap", fitting(["pdb-overlap"], budgets), "error")
        elif answer == "refused":
            guarded = [member for budget in budgets for member in members[budget]]
            by_chance = any(
                is_short(fates[member]) and oracle.has_topology(member) for member in guarded if member in fates
            )
            # A Job's pods end by themselves, and the drain then goes on. Here they never end.
            needs = "warning" if by_chance or all(member.startswith("Job/") for member in guarded) else "error"
            fits, below = _budget_findings(budgets, members), (name, (len(fates[name]["running"]) + 1) * by_chance)
            yield Failure("eviction", f"evicting {name}: refused", fits, needs, certain_below=below)


def _budget_findings(budgets, members):
    unscalable = ("Pod/", "Job/", "DaemonSet/")
    return fitting(["pdb-blocks-drain"], budgets) | fitting(
        ["pdb-selects-unscalable"], [b for b in budgets if any(name.startswith(unscalable) for name in members[b])]
    )


def ignored_cordons(case, oracle):
    """A pod that has only one node to go to is no better off without its toleration."""
    for name, lands_on in case.seen_at("cordon").items():
        if lands_on:
            fits, needs = fitting(["node-never-drains"], [name]), "warning" * (len(lands_on) > 1)
            yield Failure("drain", f"{name} lands on cordoned nodes", fits, needs, avoidable=True)


def stalled_drains(case, oracle):
    """Only where the first eviction is allowed: the rest has been judged as an eviction."""
    if set(case.seen_at("evict").get("evictions", {}).values()) != {"allowed"}:
        return
    drains = [seen for step, seen in zip(case.steps, case.seen, strict=True) if step["do"] == "drain" and seen]
    for drain in [drain for drain in drains if drain["left"] or "refused" in drain["evictions"].values()][:1]:
        detail = f"the drain {'of' if drain['left'] else 'after that of'} {drain['node']} stalls"
        budgets = list(map(key, of_kind(case.objects, "PodDisruptionBudget")))
        yield Failure("drain", detail, fitting(["drain-has-no-room"], budgets), "warning")
        yield Failure("drain", detail, fitting(["pdb-blocks-drain"], budgets), avoidable=True)
