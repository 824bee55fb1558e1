"""What admission adds to a pod, and when it refuses one."""

import json

from tests.conformance.cases import ADMISSION_PLUGINS, Case
from tests.conformance.generators.build import container, given, manifest, node, rolling, steps, workload

GPU = "nvidia.com/gpu"
SCALES = {
    "cpu": ["100m", "250m", "500m", "1", "1500m", "3"],
    "memory": ["128Mi", "256Mi", "512Mi", "1Gi", "2Gi", "6Gi"],
}


def limit_ranges(dice):
    limits = [_container_limits(dice)]
    if dice.chance(0.3):
        bound = dice.choice([{"max": {"cpu": "3"}}, {"max": {"memory": "2Gi"}}, {"min": {"cpu": "250m"}}])
        limits.append({"type": "Pod", **bound})
    nodes = [node(0, cpu="1", memory="2Gi"), node(1, cpu="2", memory="4Gi"), node(2, cpu="8", memory="16Gi")]
    policy = manifest("v1", "LimitRange", "limits", dice.namespace, spec={"limits": limits})
    web = workload(dice.choice(["Deployment", "StatefulSet", "Pod"]), "web", dice.namespace, _pod(dice), 1)
    return Case([*nodes, policy, web], steps("probe", "deploy", "roll"))


def pod_resources(dice):
    """A LimitRange's defaults arrive after the pod's own `resources` have been filled in, and must stay within them."""
    nodes = [node(0, cpu="1", memory="2Gi"), node(1, cpu="2", memory="4Gi"), node(2, cpu="4", memory="8Gi")]
    limits = [{"type": "Container", "default": {"cpu": dice.choice(["500m", "1", "3"]), "memory": "512Mi"}}]
    limits[0] |= given(defaultRequest=dice.maybe(0.7, {"cpu": "100m"}, {"cpu": "500m", "memory": "128Mi"}))
    limits += [{"type": "Pod", "max": {"cpu": "2"}}] * dice.chance(0.25)
    small = [{}, {}, {"requests": {"cpu": "250m"}}, {"limits": {"cpu": "250m", "memory": "256Mi"}}]
    pod = {"containers": [container(f"c{number}", **dice.choice(small)) for number in range(dice.randint(1, 2))]}
    if dice.chance(0.3):
        pod["initContainers"] = [container("init") | given(restartPolicy=dice.maybe(0.5, "Always"))]
    amounts = {"cpu": dice.choice(["500m", "1500m", "2", "3"]), "memory": dice.choice(["512Mi", "3Gi", "6Gi"])}
    chosen = {name: amounts[name] for name in dice.some(amounts, 1, 2)}
    pod["resources"] = dict.fromkeys(dice.some(["requests", "limits"], 1, 2), chosen)
    policy = manifest("v1", "LimitRange", "limits", dice.namespace, spec={"limits": limits})
    return Case(
        [*nodes, policy, workload("Deployment", "web", dice.namespace, pod, 1)], steps("probe", "deploy", "roll")
    )


def quotas(dice):
    """The nodes have room for everything, so only the quota binds."""
    caps = {
        "pods": ["2", "3", "4", "6"],
        "count/pods": ["3", "4"],
        "cpu": ["1", "2"],
        "requests.cpu": ["1", "1500m", "2", "4"],
        "requests.memory": ["1Gi", "2Gi", "4Gi"],
        "limits.cpu": ["2", "4", "8"],
        "limits.memory": ["2Gi", "4Gi"],
    }
    count = dice.randint(1, 4)
    spec = {"hard": {name: dice.choice(caps[name]) for name in dice.some(caps, 1, 2)}}
    if dice.chance(0.4):  # likely to be used up exactly
        spec["hard"] = dice.choice(
            [{"pods": str(count)}, {"requests.cpu": f"{count * 500}m"}, {"limits.cpu": str(count)}]
        )
    if dice.chance(0.2):
        spec["scopes"] = [dice.choice(["NotBestEffort", "NotTerminating", "Terminating"])]
    objects = [node(0, cpu="64", memory="256Gi"), manifest("v1", "ResourceQuota", "quota", dice.namespace, spec=spec)]
    if dice.chance(0.4):
        defaults = {"type": "Container", "default": {"cpu": "500m", "memory": "512Mi"}}
        objects.append(manifest("v1", "LimitRange", "defaults", dice.namespace, spec={"limits": [defaults]}))
    strategy = dice.choice([None, None, rolling(maxUnavailable=0, maxSurge=2), rolling(maxUnavailable=1)])
    web = workload("Deployment", "web", dice.namespace, _quota_pod(dice), count, strategy=strategy)
    others = [workload("StatefulSet", "db", dice.namespace, _quota_pod(dice), dice.randint(1, 2))]
    objects += [web, *(others if dice.chance(0.35) else [])]
    return Case(objects, steps("deploy", "roll"))


def plugins(dice):
    """The same namespaces and pods are tried with the three optional plugins on, and with them off."""
    tolerations = [
        {"key": "dedicated", "operator": "Equal", "value": "batch", "effect": "NoSchedule"},
        {"key": "dedicated", "operator": "Exists"},
        {"key": "spot", "operator": "Exists", "effect": "NoSchedule"},
        {"key": GPU, "operator": "Exists", "effect": "NoSchedule"},
    ]
    notes = {}
    if dice.chance(0.55):
        notes["node-selector"] = dice.choice(["pool=general", "pool=batch", "pool=batch,ssd=true", ""])
    if dice.chance(0.4):
        notes["defaultTolerations"] = json.dumps(dice.some(tolerations, 1, 2))
    if dice.chance(0.4):
        notes["tolerationsWhitelist"] = json.dumps(dice.some(tolerations, 0, 4) + _usual_tolerations(dice))
    annotations = {f"scheduler.alpha.kubernetes.io/{name}": value for name, value in notes.items()}
    pod = given(
        containers=[container(requests=dice.maybe(0.7, {"cpu": "100m"}), limits=dice.maybe(0.35, {GPU: "1"}))],
        nodeSelector=dice.maybe(0.4, {"pool": "general"}, {"pool": "batch"}, {"ssd": "true"}),
        tolerations=dice.some(tolerations, 0, 2) or None,
    )
    namespace = manifest("v1", "Namespace", dice.namespace, annotations=annotations or None)
    objects = [namespace, *(_node(dice, n) for n in range(6)), workload("Deployment", "web", dice.namespace, pod, 1)]
    return Case(objects, steps("probe", "deploy", "roll"), list(ADMISSION_PLUGINS) if dice.chance(0.85) else [])


def _usual_tolerations(dice):
    """Other plugins add these to pods, so a whitelist that forgets them refuses more than it seems to."""
    names = ["not-ready", "unreachable", "memory-pressure"]
    return [{"key": f"node.kubernetes.io/{name}", "operator": "Exists"} for name in names if dice.chance(0.9)]


def _node(dice, number):
    taint = dice.maybe(
        0.7,
        {"key": "dedicated", "value": dice.choice(["batch", "web"]), "effect": "NoSchedule"},
        {"key": "spot", "value": "true", "effect": "NoSchedule"},
        {"key": GPU, "value": "present", "effect": dice.choice(["NoSchedule", "NoSchedule", "NoExecute"])},
    )
    labels = given(pool=dice.choice(["general", "batch"]), ssd=dice.maybe(0.6, "true"))
    gpus = {GPU: "1"} if dice.chance(0.3) or (taint and taint["key"] == GPU) else {}
    return node(number, labels, taint and [taint], **gpus)


def _container_limits(dice):
    item = {"type": "Container"}
    for resource in dice.some(SCALES, 1, 2):
        ascending = sorted(dice.choices(SCALES[resource], k=4), key=SCALES[resource].index)
        for name, amount in zip(("min", "defaultRequest", "default", "max"), ascending, strict=True):
            if dice.chance(0.45):
                item.setdefault(name, {})[resource] = amount
    if dice.chance(0.2) and "min" not in item and "max" not in item:
        item["maxLimitRequestRatio"] = {"cpu": dice.choice(["2", "4"])}
    return item


def _pod(dice):
    pod = {"containers": [_container(dice, f"c{number}") for number in range(dice.choice([1, 1, 2]))]}
    if dice.chance(0.25):
        pod["initContainers"] = [_container(dice, "init") | given(restartPolicy=dice.maybe(0.4, "Always"))]
    return pod


def _container(dice, name):
    requests, limits = {}, {}
    for resource, scale in SCALES.items():
        low, high = sorted(dice.choices(scale, k=2), key=scale.index)
        requests |= given(**{resource: dice.maybe(0.5, low)})
        limits |= given(**{resource: dice.maybe(0.4, high)})
    return container(name, requests, limits)


def _quota_pod(dice):
    requests = given(cpu=dice.maybe(0.85, "250m", "500m"), memory=dice.maybe(0.85, "256Mi", "512Mi"))
    limits = given(cpu=dice.maybe(0.8, "500m", "1"), memory=dice.maybe(0.8, "512Mi", "1Gi"))
    setup = container("init", dice.maybe(0.7, {"cpu": "100m"}), dice.maybe(0.7, {"cpu": "1", "memory": "128Mi"}))
    return given(containers=[container("app", requests, limits)], initContainers=dice.maybe(0.2, [setup]))
