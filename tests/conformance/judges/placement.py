"""The pods that did not land, and which findings would name each failure."""

import re

from tests.conformance.judges.outcomes import Failure, fitting
from tests.conformance.manifests import key, labels_of, of_kind

AVOIDABLE = "another order places every pod"
NODE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
LABELS = r"node affinity/selector|plugin\(s\) \[NodeAffinity\]|affinity terms conflict"
TAINTS = r"untolerated taint"
CORDON = r"were unschedulable"
ROOM = r"Insufficient|Too many pods"
PORTS = r"free ports"
POD_AFFINITY = r"pod (anti-)?affinity rules|pods anti-affinity|missing required label"
VOLUMES = r"[Vv]olume"
NOT_FOUND = r"(serviceaccount|persistentvolumeclaim) .* not found"


def own_failures(case, oracle):
    """Workloads that fall short with the cluster to themselves, or that admission refuses."""
    probe = case.seen_at("probe")
    fates = {
        name: {"wanted": 1, "running": [], "refused" if probe["lands_on"][name] is None else "why": why}
        for name, why in probe.get("why", {}).items()
    }
    fates = {name: fate for name, fate in case.deployed().items() if "refused" in fate} | case.fates_alone() | fates
    for name, fate in fates.items():
        if is_short(fate):
            why, subjects = fate.get("why", ""), [name]
            if may_be_made_elsewhere(case, fate):
                rules, needs = (
                    ["volume-conflict" if case.family == "static-volumes" else "unknown-reference"],
                    "warning",
                )
            elif "refused" in fate:
                rules, needs = ["admission-rejects-pod"], "error"
                if "exceeded quota" in fate["refused"]:  # the largest share stands for all that share a quota
                    subjects = case.deployed()
            elif not fate["running"]:
                rules, needs = _first_pod_rules(why, probe.get("why_tolerating", {}).get(name)), "error"
                # The scheduler stops at a cordon or a port, so it does not say that the node is too small as well.
                rules += ["requests-exceed-allocatable"] * _is_also_too_large(case, oracle, name, why)
            else:
                rules = ["replicas-exceed-capacity", *["volume-conflict"] * _says(VOLUMES, why)]
                needs = "warning" if oracle.has_topology(name) else "error"
            below = (name, fate["wanted"] * ("replicas-exceed-capacity" in rules))
            yield Failure("deployment", shortfall(name, fate), fitting(rules, subjects), needs, certain_below=below)


def _is_also_too_large(case, oracle, name, why):
    if _says(CORDON, why) and _says(ROOM, case.seen_at("probe").get("why_tolerating", {}).get(name) or ""):
        return True
    return _says(PORTS, why) and oracle.exceeds_a_node(name)


def ignored_annotations(case, oracle):
    """Without its admission plugin, a namespace's selector is never read."""
    nodes = {node["metadata"]["name"]: labels_of(node) for node in of_kind(case.objects, "Node")}
    for space in of_kind(case.objects, "Namespace") if "PodNodeSelector" not in case.admission else ():
        if selector := space["metadata"].get("annotations", {}).get(NODE_SELECTOR):
            wanted = dict(pair.split("=") for pair in selector.split(","))
            own = (name for name in oracle.workloads if name.split("/")[1] == space["metadata"]["name"])
            strays = any(not wanted.items() <= nodes[node].items() for name in own for node in oracle.reach(name))
            yield Failure("reach", "", fitting(["noop-node-selector-annotation"], [key(space)]), observed=strays)


def _first_pod_rules(why, why_tolerating):
    """The scheduler names the first filter that each node fails: cordons, taints, labels, ports, room, the rest."""
    if why_tolerating is not None and _says_only(LABELS, why_tolerating):
        return ["unsatisfiable-affinity"]
    if _says_only(f"{LABELS}|{TAINTS}|{CORDON}", why):
        return [
            *["unsatisfiable-affinity"] * (why_tolerating is None),
            *["missing-toleration"] * _says(f"{TAINTS}|{CORDON}", why),
            *["replicas-exceed-capacity"] * _says(CORDON, why),
        ]
    return [
        *["requests-exceed-allocatable"] * _says(ROOM, why),
        *["replicas-exceed-capacity"] * _says(f"{PORTS}|{CORDON}|topology spread constraints(?! \\()", why),
        *["volume-conflict"] * _says(VOLUMES, why),
        *["unsatisfiable-pod-affinity"] * _says(POD_AFFINITY, why),
    ]


def shared_failures(case, oracle):
    """Workloads that fall short beside others."""
    fates = case.deployed()
    short = [name for name, fate in fates.items() if is_short(fate) and "refused" not in fate and len(fates) > 1]
    for name in short:
        by_affinity = _says(POD_AFFINITY, fates[name].get("why", "")) or oracle.needs_others(name)
        group = oracle.group(name, by_affinity)
        counts = {member: fates[member]["wanted"] for member in group}
        stuck = [member for member in group if member in short]
        fits = fitting(["replicas-exceed-capacity"], stuck)
        if by_affinity:
            fits |= fitting(["unsatisfiable-pod-affinity"], oracle.may_fall_short(counts))
        else:
            fits |= fitting(["pool-oversubscribed"], oracle.nodes_of(group))
            fits |= fitting(["preemption-risk"], [member for member in stuck if fates[member].get("preempted")])
        detail = shortfall(name, fates[name])
        if oracle.can_place(counts):
            yield Failure("deployment", detail, fits, excuse=AVOIDABLE, avoidable=True)
        elif name.startswith("Job/") and not by_affinity:
            yield Failure("deployment", detail, fits, excuse="a Job waits for room")
        else:
            needs = "error" if by_affinity or oracle.overflows(counts) else "warning"
            yield Failure("deployment", f"{detail}; no order works", fits, needs)


def daemon_failures(case, oracle):
    """One finding stands for all the DaemonSets that want the same port."""
    daemons = {
        name: fate for name, fate in case.seen_at("deploy").get("fates", {}).items() if name not in case.deployed()
    }
    for name, fate in daemons.items():
        if is_short(fate):
            subjects = daemons if _says(PORTS, fate["why"]) else [name]
            rules = _first_pod_rules(fate["why"], None)
            yield Failure("deployment", shortfall(name, fate), fitting(rules, subjects), "error")


def growth_failures(case, oracle):
    """One workload has grown to its autoscaler's ceiling. It may never go there, so no error is right."""
    fates = case.seen_at("scale").get("fates", {})
    for step in (step for step in case.steps if step["do"] == "scale"):
        grower, counts = step["workload"], {name: fate["wanted"] for name, fate in fates.items()}
        if is_short(fates[grower]) and not is_short(case.deployed()[grower]):
            fits = fitting(["replicas-exceed-capacity"], [grower])
            needs = "" if oracle.can_place({grower: counts[grower]}) else "warning"
            excuse = "other workloads keep one from its ceiling"
            yield Failure("ceiling", shortfall(grower, fates[grower]), fits, needs, excuse, avoidable=True)
        for name, fate in fates.items():
            if fate.get("preempted"):
                excuse = ""
                if not of_kind(case.objects, "PodDisruptionBudget"):
                    excuse = "a workload with no budget is preempted"
                elif any(map(is_short, case.deployed().values())):
                    excuse = "a workload is preempted where the floors already failed"
                elif oracle.can_place(counts):
                    excuse = AVOIDABLE
                needs = "warning" if is_short(fate) and not excuse else ""
                fits = fitting(["preemption-risk"], [name])
                yield Failure("preemption", shortfall(name, fate), fits, needs, excuse, avoidable=True)


def gaps_in_reach(case, oracle):
    """Nodes that a workload does not reach. That may be meant, so no finding is needed."""
    nodes = of_kind(case.objects, "Node")
    tainted = {node["metadata"]["name"] for node in nodes if node["spec"].get("taints")}
    for name in oracle.workloads:
        reached = set(oracle.reach(name))
        if name.startswith("DaemonSet/") and not reached:
            rules = ["unsatisfiable-affinity", *["missing-toleration"] * bool(tainted)]
            yield Failure("reach", "", fitting(rules, [name]))
        if tainted - reached:
            rules = ["missing-toleration", *["daemonset-misses-pool"] * name.startswith("DaemonSet/")]
            yield Failure("reach", "", fitting(rules, [name]), avoidable=True)
    for budget in of_kind(case.objects, "PodDisruptionBudget"):
        if not oracle.selected_by(budget):
            yield Failure("budget", "", fitting(["pdb-selects-nothing"], [key(budget)]), avoidable=True)


def may_be_made_elsewhere(case, fate):
    """What the pod waits for could exist outside the files, so podfit can only warn."""
    said = fate.get("refused") or fate.get("why", "")
    return _says(NOT_FOUND, said) or (case.family == "static-volumes" and _says(VOLUMES, said))


def is_short(fate):
    return len(fate["running"]) < fate["wanted"]


def shortfall(name, fate):
    return f"{name}: {len(fate['running'])} of {fate['wanted']} run ({fate.get('refused') or fate.get('why', '')})"


def _says(pattern, why):
    return re.search(pattern, why) is not None


def _says_only(pattern, why):
    return all(_says(pattern, reason) for reason in re.split(r", (?=\d)", why))
