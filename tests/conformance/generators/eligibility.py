"""Which node takes which pod: selectors, affinity, taints, cordons, runtime classes and every kind of request."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import (
    HOST,
    PREFERRED,
    ZONE,
    container,
    expression,
    given,
    manifest,
    node,
    node_affinity,
    steps,
    workload,
)

NODES, WORKLOADS = 8, 10
LABELS = {
    "pool": ["general", "batch", "Batch"],
    ZONE: ["a", "b", "c"],
    "kubernetes.io/arch": ["amd64", "arm64"],
    "kubernetes.io/os": ["linux", "linux", "windows"],
    "karpenter.sh/capacity-type": ["spot", "on-demand"],
    "generation": ["5", "6", "10", "007", "new", "1.5"],
    "ssd": ["true", ""],
}
# A Node with such a label may belong to a pool that is not in sight, so only pods name it.
ONLY_SELECTED = "karpenter.sh/capacity-type"
# No node conditions: podfit passes over their taints on purpose (docs/conformance.md).
TAINTS = {
    "dedicated": ["web", "batch", None],
    "spot": ["true"],
    "nvidia.com/gpu": ["present", None],
    "CriticalAddonsOnly": ["true", None],
}
EFFECTS = ["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"]
ROOM = {
    "cpu": ["1", "2", "1930m", "3920m", "4"],
    "memory": ["2Gi", "4G", "4Gi", "7291996Ki", "16Gi"],
    "ephemeral-storage": ["18Gi", "20G", "76224326324"],
    "hugepages-2Mi": ["0", "128Mi", "1Gi"],
    "hugepages-1Gi": ["0", "2Gi"],
    "nvidia.com/gpu": ["0", "1", "4"],
    "example.com/dongle": ["2"],
}
# Amounts that sum to the nodes' sizes, or to just over.
DEMANDS = {
    "cpu": ["0", "70m", "100m", "250m", "0.5", "500m", "930m", "1", "1001m", "1.5", "1930m", "2", "0.0001"],
    "memory": ["64Mi", "512Mi", "1G", "1Gi", "1.5Gi", "2Gi", "2147483649", "2e9", "4G", "4Gi", "3906250Ki"],
    "ephemeral-storage": ["1Gi", "9Gi", "18Gi", "20G", "19Gi"],
}
# Requests for these must equal their limits.
WHOLE_DEMANDS = {
    "hugepages-2Mi": ["64Mi", "128Mi", "1Gi"],
    "hugepages-1Gi": ["1Gi", "2Gi"],
    "nvidia.com/gpu": ["0", "1", "2"],
    "example.com/dongle": ["1", "2"],
}


def eligibility(dice):
    classes = [_runtime_class(dice, number) for number in range(dice.randint(0, 2))]
    daemons = [_daemon(dice, number) for number in range(dice.randint(0, 2))]
    nodes = [_node(dice, number, len(daemons)) for number in range(NODES)]
    kinds = ["Deployment", "Deployment", "StatefulSet", "Job", "Pod"]
    apps = [workload(dice.choice(kinds), f"app-{n}", dice.namespace, _pod(dice, classes), 1) for n in range(WORKLOADS)]
    return Case([*classes, *nodes, *daemons, *apps], steps("probe", "deploy", "roll", "alone", "cordon"))


def _node(dice, number, daemons):
    labels = {key: dice.choice(values) for key, values in LABELS.items() if key != ONLY_SELECTED and dice.chance(0.8)}
    taints = [
        given(key=key, value=dice.choice(TAINTS[key]), effect=dice.choice(EFFECTS))
        for key in dice.sample(list(TAINTS), dice.choice([0, 0, 0, 1, 1, 2]))
    ]
    room = {name: dice.choice(sizes) for name, sizes in ROOM.items() if name in DEMANDS or dice.chance(0.6)}
    slots = dice.maybe(0.15, daemons, daemons + 1)
    return node(number, labels, taints, dice.chance(0.08), pods="110" if slots is None else str(slots), **room)


def _runtime_class(dice, number):
    overhead = dice.maybe(0.7, {"cpu": "250m"}, {"cpu": "70m", "memory": "512Mi"})
    scheduling = given(
        nodeSelector=dice.maybe(0.5, {"ssd": "true"}, {"kubernetes.io/arch": "amd64"}),
        tolerations=[_toleration(dice)] if dice.chance(0.5) else None,
    )
    body = {"handler": "runsc", "overhead": overhead and {"podFixed": overhead}, "scheduling": scheduling or None}
    return manifest("node.k8s.io/v1", "RuntimeClass", f"{dice.namespace}-{number}", **body)


def _daemon(dice, number):
    """Small enough that all of them fit on every node, so their order does not matter."""
    amounts = given(cpu=dice.maybe(0.9, "70m", "250m", "500m"), memory=dice.maybe(0.6, "64Mi", "512Mi", "1Gi"))
    ports = [_port(dice, 9100 + number)] if dice.chance(0.4) else None
    agent = container(ports=ports, **{dice.choice(["requests", "requests", "limits"]): amounts})
    pod = {"containers": [agent], **_placement(dice, 0.5), **given(hostNetwork=dice.maybe(0.3, True))}
    return workload("DaemonSet", f"agent-{number}", dice.namespace, pod)


def _port(dice, number):
    address, protocol = dice.maybe(0.4, "0.0.0.0", "10.0.0.1", "10.0.0.2"), dice.maybe(0.4, "TCP", "UDP")
    return given(containerPort=number, hostPort=dice.maybe(0.8, number), hostIP=address, protocol=protocol)


def _pod(dice, classes):
    pod = {"containers": [_container(dice, f"c{n}") for n in range(dice.choice([1, 1, 2, 3]))], **_placement(dice, 1)}
    if dice.chance(0.35):
        pod["initContainers"] = [
            _container(dice, f"i{n}") | given(restartPolicy=dice.maybe(0.5, "Always"))
            for n in range(dice.randint(1, 3))
        ]
    if dice.chance(0.15):
        _move_requests_to_the_pod(dice, pod)
    if dice.chance(0.2):
        dice.choice([*pod["containers"], *pod.get("initContainers", [])])["ports"] = [_port(dice, 9100)]
        pod |= given(hostNetwork=dice.maybe(0.3, True))
    if classes and dice.chance(0.3):
        pod["runtimeClassName"] = dice.choice(classes)["metadata"]["name"]
    return pod


def _container(dice, name):
    requests, limits = {}, {}
    for resource, share in (("cpu", 0.6), ("memory", 0.4), ("ephemeral-storage", 0.08)):
        if dice.chance(share):
            amounts = DEMANDS[resource]
            amount = amounts[min(dice.randrange(len(amounts)), dice.randrange(len(amounts)))]
            (limits if dice.chance(0.25) else requests)[resource] = amount
            if resource in requests and dice.chance(0.2):
                limits[resource] = "64" if resource == "cpu" else "64Gi"
    if dice.chance(0.12):
        resource = dice.choice(list(WHOLE_DEMANDS))
        limits[resource] = dice.choice(WHOLE_DEMANDS[resource])
        if dice.chance(0.5):
            requests[resource] = limits[resource]
        if "memory" not in requests | limits:
            requests["memory"] = "64Mi"  # huge pages are valid only beside CPU or memory
    return container(name, requests, limits)


def _move_requests_to_the_pod(dice, pod):
    """Pod-level resources must cover the containers', so those are made small."""
    for item in (*pod["containers"], *pod.get("initContainers", [])):
        item["resources"] = given(
            **{dice.choice(["requests", "limits"]): given(cpu=dice.maybe(0.3, "100m"), memory=dice.maybe(0.3, "64Mi"))}
        )
    amounts = {"cpu": dice.choice(["1", "1930m", "2", "4"]), "memory": dice.choice(["1Gi", "4G", "4Gi", "8Gi"])}
    chosen = {name: amounts[name] for name in dice.some(amounts, 1, 2)}
    pod["resources"] = dict.fromkeys(dice.some(["requests", "limits"], 1, 2), chosen)


def _placement(dice, weight):
    fields = {}
    if dice.chance(0.3 * weight):
        fields["nodeSelector"] = {key: dice.choice(LABELS[key]) for key in dice.some(LABELS, 1, dice.choice([1, 1, 2]))}
    if dice.chance(0.55 * weight):
        fields["affinity"] = node_affinity(*(_term(dice) for _ in range(dice.choice([1, 1, 2, 3]))))
    if dice.chance(0.1):
        preference = {"weight": 50, "preference": {"matchExpressions": [_expression(dice)]}}
        fields.setdefault("affinity", {"nodeAffinity": {}})["nodeAffinity"][PREFERRED] = [preference]
    if dice.chance(0.75):
        fields["tolerations"] = [_toleration(dice) for _ in range(dice.randint(1, 3))]
    return fields


def _term(dice):
    if dice.chance(0.05):
        return dice.choice([{}, {"matchExpressions": []}])
    term = {"matchExpressions": [_expression(dice) for _ in range(dice.choice([1, 1, 1, 2, 3]))]}
    if dice.chance(0.15):
        field = expression("metadata.name", dice.choice(["In", "NotIn"]), f"node-{dice.randint(0, NODES)}")
        return {"matchFields": [field], **(term if dice.chance(0.5) else {})}
    return term


def _expression(dice):
    operator = dice.choice(["In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
    if operator in ("Gt", "Lt"):
        return expression(dice.choice(["generation"] * 5 + ["pool"]), operator, dice.choice(["5", "6", "07", "10"]))
    labels = {**LABELS, HOST: [f"node-{number}" for number in range(NODES)]}
    key = dice.choice(list(labels))
    return expression(key, operator, *(dice.some(labels[key], 1, 3) if operator in ("In", "NotIn") else []))


def _toleration(dice):
    effect = dice.maybe(0.5, *EFFECTS)
    seconds = dice.maybe(0.3, 0, 60) if effect == "NoExecute" else None
    if dice.chance(0.15):
        return given(operator="Exists", effect=effect, tolerationSeconds=seconds)
    key = dice.choice([*TAINTS, "dedicated", "spot", "node.kubernetes.io/unschedulable"])
    if dice.chance(0.5):
        return given(key=key, operator="Exists", effect=effect, tolerationSeconds=seconds)
    value = dice.choice(TAINTS.get(key, [None]))
    return given(key=key, operator=dice.maybe(0.5, "Equal"), value=value, effect=effect, tolerationSeconds=seconds)
