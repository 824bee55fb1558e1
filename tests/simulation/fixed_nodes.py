"""Seeded clusters of fixed nodes, with more pods than room, for comparing `simulate` with a real control plane.

The scheduler breaks ties at random. In `one-node` and `equal-pods` no tie can change how many pods of a workload run,
so any difference is a fault. In `mixed` ties do matter, and agreement can only be measured.
"""

from tests.conformance.generators.build import (
    HOST,
    REQUIRED,
    ZONE,
    Dice,
    app,
    budget,
    manifest,
    node,
    pod_spec,
    pod_term,
    workload,
)

DECIDED = ("one-node", "equal-pods")
FAMILIES = (*DECIDED, "mixed")
_TAINT = {"key": "team", "value": "b", "effect": "NoSchedule"}


def generate(case_id):
    """The objects, with the workloads by falling priority, and the kind of event: scale, lose or drain."""
    dice = Dice(case_id)
    family = case_id.rsplit("-", 2)[0]
    event = "scale" if family == "one-node" else dice.choice(["scale", "lose", "drain"])
    nodes = _nodes(dice, family)
    teams = sorted({item["metadata"]["labels"]["team"] for item in nodes})
    objects = list(nodes)
    if dice.chance(0.3):
        agent = pod_spec("1", priorityClassName="system-node-critical", tolerations=[{"operator": "Exists"}])
        objects.append(workload("DaemonSet", "agent", dice.namespace, agent))
    for number, value in enumerate(sorted(dice.sample(range(-5, 100), dice.randint(3, 5)), reverse=True)):
        name = f"app-{number}"
        # When several workloads lose pods at once, whether a polite one gets the free room is a race.
        polite = (event == "scale" or family == "mixed") and dice.chance(0.2)
        policy = "Never" if polite else None
        objects.append(manifest("scheduling.k8s.io/v1", "PriorityClass", f"{case_id}-{number}", value=value))
        objects[-1] |= {"preemptionPolicy": policy} if policy else {}
        pod = _pod(dice, family, name, dice.choice(teams)) | {"priorityClassName": f"{case_id}-{number}"}
        objects.append(workload("Deployment", name, dice.namespace, pod, dice.randint(1, 4)))
        # A budget's status lags behind preemption, so only one that never allows anything has a sure effect.
        if (event != "lose" or family == "mixed") and dice.chance(0.3):
            objects.append(budget(name, dice.namespace, app(name), maxUnavailable=0))
    return objects, event


def _nodes(dice, family):
    if family == "one-node":
        return [node(0, {"team": "a"}, cpu=str(dice.randint(4, 10)))]
    teams = ["a", "a", *(dice.choice("aab") for _ in range(dice.randint(0, 2)))]
    return [
        node(number, {"team": team, ZONE: f"zone-{number % 2}"}, [_TAINT] * (team == "b"), cpu=str(dice.randint(2, 5)))
        for number, team in enumerate(teams)
    ]


def _pod(dice, family, name, team):
    fields = {"nodeSelector": {"team": team}, "tolerations": [_TAINT]} if team == "b" else {}
    if family == "equal-pods":
        return pod_spec("1", **fields)
    if dice.chance(0.15):
        fields["affinity"] = {"podAntiAffinity": {REQUIRED: [pod_term(f"app-{dice.randrange(3)}", HOST)]}}
    if family == "mixed" and dice.chance(0.2):
        fields["topologySpreadConstraints"] = [pod_term(name, ZONE, maxSkew=1, whenUnsatisfiable="DoNotSchedule")]
    cpu, memory = dice.choice(["500m", "700m", "1", "1500m"]), dice.choice(["256Mi", "512Mi", "2Gi"])
    return pod_spec(cpu, memory, dice.maybe(0.1, 8080), **fields)
