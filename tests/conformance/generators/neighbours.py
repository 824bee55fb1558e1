"""Several workloads that attract, repel, crowd or preempt each other."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import (
    HOST,
    REQUIRED,
    ZONE,
    app,
    budget,
    given,
    manifest,
    node,
    pod_spec,
    pod_term,
    steps,
    workload,
)
from tests.conformance.manifests import key, labels_of

POOLS = ["general", "batch"]


def affinity(dice):
    """Room never binds, and only `nodeSelector` narrows the nodes."""
    nodes = [
        node(number, given(pool=dice.choice(POOLS), **{ZONE: dice.maybe(0.92, "a", "b")}))
        for number in range(dice.choice([2, 3, 3, 4, 4]))
    ]
    teams = {dice.namespace: "shop", f"{dice.namespace}-other": "data"}
    namespaces = [manifest("v1", "Namespace", name, labels={"team": team}) for name, team in teams.items()]
    homes = {f"app-{n}": dice.choices(list(teams), [3, 1])[0] for n in range(dice.randint(2, 3))}
    apps = []
    for number, (name, home) in enumerate(homes.items()):
        terms = {}
        for _ in range(dice.choice([1, 1, 1, 2] if number else [0] * 7 + [1])):
            other = dice.choice([other for other in homes if other != name][: number or None])
            term = pod_term(other, dice.choice([HOST, HOST, ZONE]), **_scope(dice, home, homes[other], teams))
            terms.setdefault(dice.choice(["podAffinity", "podAntiAffinity"]), {REQUIRED: []})[REQUIRED].append(term)
        if dice.chance(0.2):
            terms.setdefault("podAntiAffinity", {REQUIRED: []})[REQUIRED].append(pod_term(name, HOST))
        pod = pod_spec(nodeSelector=_some_pool(dice, nodes, 0.35), affinity=terms or None)
        apps.append(workload("Deployment", name, home, pod, dice.choice([1, 1, 2, 2, 3])))
    dice.shuffle(apps)
    return Case([*namespaces, *nodes, *apps], [{"do": "deploy", "in_turn": dice.chance(0.5)}, *steps("roll")])


def hooks(dice):
    """A Job arrives where a workload already runs, and anti-affinity on one side or the other keeps them apart."""
    nodes = [node(number, {ZONE: dice.choice("ab")}) for number in range(dice.randint(2, 3))]
    terms = {"db": [pod_term("db", HOST)] * dice.chance(0.8), "hook": []}
    owner, other = dice.choice([("hook", "db"), ("hook", "db"), ("db", "hook")])
    terms[owner].append(pod_term(other, dice.choice([HOST, HOST, ZONE])))
    db, hook = (
        pod_spec(affinity={"podAntiAffinity": {REQUIRED: terms[name]}} if terms[name] else None) for name in terms
    )
    apps = [
        workload("StatefulSet", "db", dice.namespace, db, len(nodes) - dice.choice([0, 0, 1])),
        workload("Job", "hook", dice.namespace, hook, 1),
    ]
    return Case([*nodes, *apps], [{"do": "deploy", "in_turn": True}])


def crowding(dice):
    nodes = _pooled_nodes(dice, dice.randint(2, 4))
    apps = [
        workload("Deployment", f"app-{n}", dice.namespace, _sized_pod(dice, nodes), dice.randint(1, 3))
        for n in range(dice.randint(2, 4))
    ]
    agents = [workload("DaemonSet", "agent", dice.namespace, pod_spec("500m"))] if dice.chance(0.3) else []
    return Case([*nodes, *agents, *apps], steps("probe", "deploy", "roll", "alone"))


def packing(dice):
    """The sums fit, with little to spare. Whole pods may not, nor an update's surge pod beside them."""
    sizes = [dice.choice([1630, 1930, 2000, 3000]) for _ in range(dice.randint(1, 3))]
    nodes = [node(number, cpu=f"{size}m") for number, size in enumerate(sizes)]
    left, apps, port = sum(sizes), [], dice.maybe(0.25, 8080)
    for number in range(dice.randint(2, 4)):
        cpu = dice.choice([600, 900, 1000, 1200, 1500])
        if count := min(dice.randint(1, 2), left // cpu):
            left -= count * cpu
            strategy = dice.maybe(0.4, {"type": "Recreate"})
            pod = pod_spec(f"{cpu}m", host_port=port if number < 2 else None)
            apps.append(workload("Deployment", f"app-{number}", dice.namespace, pod, count, strategy=strategy))
    return Case([*nodes, *apps], steps("probe", "deploy", "roll", "alone"))


def daemon_ports(dice):
    """DaemonSets that may want one host port on one node."""
    nodes, agents = _pooled_nodes(dice, 3), []
    for number in range(2):
        pod = pod_spec(host_port=dice.choice([9100, 9100, 9100, 9101]), nodeSelector=_some_pool(dice, nodes, 0.5))
        pod["containers"][0]["ports"][0] |= given(protocol=dice.maybe(0.15, "UDP"))
        agents.append(workload("DaemonSet", f"agent-{number}", dice.namespace, pod))
    return Case([*nodes, *agents], steps("deploy"))


def preemption(dice):
    """A workload is deployed, a more important one joins it, and then grows to its autoscaler's ceiling."""
    nodes = _pooled_nodes(dice, dice.randint(2, 3))
    low, high = f"{dice.namespace}-low", f"{dice.namespace}-high"
    value = dice.choice([1000] * 6 + [100, 10])
    classes = [
        manifest("scheduling.k8s.io/v1", "PriorityClass", low, value=100),
        manifest("scheduling.k8s.io/v1", "PriorityClass", high, value=value, preemptionPolicy=dice.maybe(0.1, "Never")),
    ]
    victim_pod = _sized_pod(dice, nodes, priorityClassName=dice.maybe(0.7, low))
    victim = workload("Deployment", "victim", dice.namespace, victim_pod, dice.randint(2, 3))
    grower = workload("Deployment", "grower", dice.namespace, _sized_pod(dice, nodes, priorityClassName=high), 1)
    ceiling = dice.randint(2, 7)
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "grower"}
    spec = {"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": ceiling}
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "grower", dice.namespace, spec=spec)
    guards = [budget("victim", dice.namespace, app("victim"), maxUnavailable=1)] if dice.chance(0.85) else []
    grow = {"do": "scale", "workload": key(grower), "replicas": ceiling}
    objects = [*classes, *nodes, victim, grower, scaler, *guards]
    return Case(
        objects, [*steps("probe"), {"do": "deploy", "in_turn": True}, *steps("evict"), grow, *steps("roll", "alone")]
    )


def _scope(dice, home, target, teams):
    scopes = [
        {"namespaces": [target]},
        {"namespaceSelector": {}},
        {"namespaceSelector": {"matchLabels": {"team": teams[target]}}},
        {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": target}}},
        {"namespaces": [home], "namespaceSelector": {"matchLabels": {"team": "data"}}},
    ]
    return dice.choice(scopes) if dice.chance(0.25 if home == target else 0.88) else {}


def _some_pool(dice, nodes, share):
    return {"pool": labels_of(dice.choice(nodes))["pool"]} if dice.chance(share) else None


def _pooled_nodes(dice, count):
    sizes = [{"cpu": "2", "memory": "4Gi"}, {"cpu": "2", "memory": "8Gi"}, {"cpu": "4", "memory": "8Gi"}]
    return [
        node(number, {"pool": dice.choice(POOLS)}, pods=dice.maybe(0.15, "3") or "110", **dice.choice(sizes))
        for number in range(count)
    ]


def _sized_pod(dice, nodes, **fields):
    cpu, memory = dice.choice(["250m", "500m", "1", "1", "1500m"]), dice.choice(["256Mi", "1Gi", "2Gi", "3Gi"])
    return pod_spec(cpu, memory, nodeSelector=_some_pool(dice, nodes, 0.5), **fields)
