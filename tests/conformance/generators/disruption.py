"""Budgets, and drains that really evict."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import app, budget, expression, node, pod_spec, steps, workload
from tests.conformance.generators.replicas import agents, snug_fit

TIER = {"matchLabels": {"tier": "front"}}


def budgets(dice):
    """There is room for every pod, so only the budgets' arithmetic decides."""
    nodes = [node(number) for number in range(dice.randint(2, 3))]
    kinds = [dice.choice(["Deployment"] * 4 + ["StatefulSet", "ReplicaSet", "Pod"])]
    kinds += dice.choices(["Deployment", "Deployment", "StatefulSet", "Job", "DaemonSet", "Pod"], k=dice.randint(0, 2))
    apps = []
    for number, kind in enumerate(kinds):
        labels = {"tier": "front" if number == 0 or dice.chance(0.8) else "back"}
        count = dice.choice([1, 1, 2, 2, 3, 4] + ([0] if number and kind == "Deployment" else []))
        namespace = f"{dice.namespace}-other" if number and dice.chance(0.1) else dice.namespace
        apps.append(workload(kind, f"app-{number}", namespace, pod_spec(), count, labels))
    pair = {"matchExpressions": [expression("app", "In", "app-0", "app-1")]}
    selectors = [dice.choice([TIER, TIER, TIER, app("app-0"), pair, {}])]
    if dice.chance(0.25):
        selectors.append(dice.choice([app("app-0"), app("app-1"), app("app-1"), TIER]))
    guards = [budget(f"budget-{n}", dice.namespace, s, **_limit(dice, 5)) for n, s in enumerate(selectors)]
    return Case([*nodes, *apps, *guards], steps("deploy", "evict"))


def drains(dice):
    nodes, pod, count = snug_fit(dice)
    count += dice.chance(0.2)
    web = workload(dice.choice(["Deployment", "StatefulSet"]), "web", dice.namespace, pod, count)
    usual = [{"maxUnavailable": 1}, {"maxUnavailable": 1}, {"minAvailable": count - 1}]
    limit = dice.choice(usual) if dice.chance(0.75) else _limit(dice, count)
    objects = [*nodes, *agents(dice), web, budget("web", dice.namespace, app("web"), **limit)]
    return Case(objects, steps("deploy", "evict", "drain", "drain", "roll"))


def _limit(dice, most):
    return dice.choice(
        [
            *[{"minAvailable": dice.randint(0, most)}] * 4,
            *[{"minAvailable": dice.choice(["0%", "34%", "50%", "51%", "67%", "80%", "100%"])}] * 3,
            *[{"maxUnavailable": dice.choice([0, 1, 1, 2])}] * 3,
            *[{"maxUnavailable": dice.choice(["0%", "1%", "25%", "50%", "100%"])}] * 2,
            {},
        ]
    )
