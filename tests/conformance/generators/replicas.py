"""One workload and its own pods: how many land, and whether it can be updated."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import (
    HOST,
    REQUIRED,
    ZONE,
    app,
    expression,
    given,
    node,
    node_affinity,
    pod_spec,
    pod_term,
    rolling,
    steps,
    workload,
)

TAINT = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}
TOLERATION = {"key": "dedicated", "operator": "Exists"}


def replicas(dice):
    pod = constrained_pod(dice)
    kind = dice.choice(["Deployment", "Deployment", "StatefulSet"])
    policy = dice.maybe(0.5, "Parallel") if kind == "StatefulSet" else None
    web = workload(kind, "web", dice.namespace, pod, dice.randint(2, 7), podManagementPolicy=policy)
    objects = [*uneven_nodes(dice, 2, 6), *agents(dice), web]
    return Case(objects, steps("probe", "deploy", "roll"))


def rollouts(dice):
    nodes, pod, count = snug_fit(dice)
    count += dice.chance(0.15)
    if dice.chance(0.08):
        web = workload("StatefulSet", "web", dice.namespace, pod, count)
    else:
        web = workload("Deployment", "web", dice.namespace, pod, count, strategy=_strategy(dice))
    return Case([*nodes, *agents(dice), web], steps("deploy", "roll"))


def spread_rollouts(dice):
    """The little room that is left lies in some zones only, so an update can start and then stall."""
    zones = "abc"[: dice.randint(2, 3)]
    sizes = [dice.choice([1, 1, 2, 2, 3]) for _ in range(dice.randint(len(zones), 4))]
    nodes = [node(number, {ZONE: zones[number % len(zones)]}, cpu=str(size)) for number, size in enumerate(sizes)]
    constraints = [_spread(dice, topology, by_revision=0.6) for topology in dice.some([ZONE, HOST], 1, 2)]
    pod = pod_spec("1", topologySpreadConstraints=constraints)
    strategy = rolling(maxUnavailable=dice.choice([0, 0, 0, 1]), maxSurge=dice.choice([1, 1, 2, "100%"]))
    count = min(6, max(2, sum(sizes) - dice.choice([1, 1, 2, 3])))
    web = workload("Deployment", "web", dice.namespace, pod, count, strategy=strategy)
    return Case([*nodes, web], steps("deploy", "roll"))


def daemon_rollouts(dice):
    pod = pod_spec(dice.choice(["100m", "100m", "1", "1500m"]), **_selection(dice))
    if dice.chance(0.6):
        port = given(containerPort=9100, hostPort=dice.maybe(0.6, 9100), protocol=dice.maybe(0.3, "UDP"))
        pod["containers"][0]["ports"] = [port]
        pod |= given(hostNetwork=dice.maybe(0.4, True))
    if dice.chance(0.1):
        pod.setdefault("affinity", {})["podAntiAffinity"] = {REQUIRED: [pod_term("agent", HOST)]}
    strategy = dice.choice(
        [None, rolling(maxUnavailable="50%"), *(rolling(maxUnavailable=0, maxSurge=n) for n in (1, 2, "10%", "100%"))]
    )
    agent = workload("DaemonSet", "agent", dice.namespace, pod, updateStrategy=strategy)
    return Case([*uneven_nodes(dice, 1, 4), agent], steps("probe", "deploy", "roll"))


def daemon_neighbours(dice):
    """Anti-affinity between a workload and a DaemonSet, from either side, on a node or across a domain."""
    agent, web = pod_spec(nodeSelector=dice.maybe(0.85, {"pool": "batch"})), constrained_pod(dice)
    owner, other = dice.choice([(web, "agent"), (web, "agent"), (agent, "web")])
    repulsion = owner.setdefault("affinity", {}).setdefault("podAntiAffinity", {REQUIRED: []})
    repulsion[REQUIRED].append(pod_term(other, dice.choice([HOST, ZONE, "rack"])))
    apps = [workload("DaemonSet", "agent", dice.namespace, agent)]
    apps.append(workload("Deployment", "web", dice.namespace, web, dice.randint(1, 4), strategy={"type": "Recreate"}))
    return Case([*uneven_nodes(dice, 3, 6, flaws=1.5), *apps], steps("probe", "deploy"))


def uneven_nodes(dice, least, most, flaws=1.0):
    zones, nodes = "abc"[: dice.choice([1, 2, 2, 3, 3])], []
    for number in range(dice.randint(least, most)):
        labels = {"pool": dice.choice(["general", "general", "general", "batch"])}
        if not dice.chance(0.08 * flaws):
            labels[ZONE] = dice.choice(zones)
        if not dice.chance(0.15 * flaws):
            labels["rack"] = dice.choice(["r1", "r2"])  # racks cut across zones
        taints = [TAINT] if dice.chance(0.15 * flaws) else None
        room = {"cpu": dice.choice(["2", "2", "4"]), "pods": dice.maybe(0.1 * flaws, "2", "3") or "110"}
        nodes.append(node(number, labels, taints, dice.chance(0.08 * flaws), **room))
    return nodes


def snug_fit(dice):
    """Nodes, a pod and a number of replicas that mostly land, with little or nothing to spare."""
    nodes = uneven_nodes(dice, 2, 5, flaws=0.4)
    if dice.chance(0.5):
        return nodes, constrained_pod(dice), max(1, len(nodes) - dice.randint(0, 2))
    apart = {"podAntiAffinity": {REQUIRED: [pod_term("web", HOST, **_revision_keys(dice))]}}
    spread = [_spread(dice, dice.choice([ZONE, HOST]))]
    pods = [pod_spec(affinity=apart), pod_spec(host_port=8080), pod_spec("1500m", topologySpreadConstraints=spread)]
    usable = sum(not item["spec"] for item in nodes)
    return nodes, dice.choice(pods), max(1, usable - dice.choice([0, 0, 1]))


def agents(dice):
    if dice.chance(0.75):
        return []
    pod = pod_spec("500m", host_port=dice.maybe(0.15, 8080), nodeSelector=dice.maybe(0.4, {"pool": "batch"}))
    return [workload("DaemonSet", "agent", dice.namespace, pod)]


def constrained_pod(dice):
    pod = pod_spec(dice.choice(["100m", "100m", "700m", "1", "1500m"]), **_selection(dice))
    if dice.chance(0.12):
        pod["containers"][0]["ports"] = [{"containerPort": 8080, "hostPort": 8080}]
    if dice.chance(0.35):
        topologies = dice.choice([[HOST], [HOST], [HOST], [ZONE], ["rack"], [ZONE, "rack"], [HOST, ZONE]])
        terms = [pod_term("web", topology, **_revision_keys(dice)) for topology in topologies]
        pod.setdefault("affinity", {})["podAntiAffinity"] = {REQUIRED: terms}
    if dice.chance(0.15):
        terms = [pod_term("web", topology) for topology in dice.choice([[HOST], [ZONE], [ZONE], [ZONE, "rack"]])]
        pod.setdefault("affinity", {})["podAffinity"] = {REQUIRED: terms}
    if dice.chance(0.55):
        topologies = dice.sample([ZONE, HOST, "rack"], dice.choice([1, 1, 2, 2, 3]))
        pod["topologySpreadConstraints"] = [_spread(dice, topology) for topology in topologies]
    return pod


def _selection(dice):
    fields = given(tolerations=dice.maybe(0.2, [TOLERATION]), nodeSelector=dice.maybe(0.2, {"pool": "general"}))
    if dice.chance(0.12):
        fields["affinity"] = node_affinity({"matchExpressions": [expression(ZONE, "NotIn", dice.choice("abc"))]})
    return fields


def _revision_keys(dice, share=0.2):
    return given(matchLabelKeys=dice.maybe(share, ["pod-template-hash"]))


def _spread(dice, topology, by_revision=0.2):
    hard = dice.chance(0.9)
    selector = dice.choice([app("other"), {}, None]) if dice.chance(0.08) else app("web")
    return given(
        maxSkew=dice.choice([1, 1, 1, 2]),
        topologyKey=topology,
        whenUnsatisfiable="DoNotSchedule" if hard else "ScheduleAnyway",
        labelSelector=selector,
        minDomains=dice.maybe(0.2, 2, 3, 4) if hard else None,
        nodeAffinityPolicy=dice.maybe(0.3, "Ignore", "Ignore", "Honor"),
        nodeTaintsPolicy=dice.maybe(0.3, "Honor", "Honor", "Ignore"),
        **(_revision_keys(dice, by_revision) if selector else {}),
    )


def _strategy(dice):
    if dice.chance(0.15):
        return dice.choice([None, None, None, {"type": "Recreate"}])
    unavailable = dice.choice([0, 0, 0, 0, 0, "0%", "0%", 1, "10%", "10%", "34%", "50%", None])
    surges = [1, 1, 2, "10%", "100%", None] + ([] if unavailable in (0, "0%") else [0, "0%"])
    return rolling(maxUnavailable=unavailable, maxSurge=dice.choice(surges))
