"""No rule is quadratic in workloads. Function calls are counted, so a busy machine changes nothing."""

import sys

import pytest

from podfit.engine.check import check
from podfit.engine.packs import installed_rules
from podfit_rules.helpers.examples import annotated, apart, budget, documents, node, priority_class, workload
from tests.rules.support import TAINTED, autoscaler, claim, manifest, pools, preferred, quota, requests, term
from tests.support.analysis import project_of

CPU = requests("cpu: 100m")
ROOMY = pools("name: general, max: 1000, allocatable: {cpu: 64, memory: 256Gi}")


def one_quota(numbers):
    apps = (workload(f"app-{n}", "", CPU) + "---\n" + budget(f"app-{n}", "minAvailable: 1") for n in numbers)
    return documents(quota(f"cpu: {len(numbers) * 100}m"), *apps, config=ROOMY)


def every_budget_astray(numbers):
    apps = (workload(f"app-{n}") + "---\n" + budget(f"guard-{n}", "minAvailable: 1", f"apq-{n}") for n in numbers)
    operators = (manifest("example.com/v1", "Thing", f"thing-{n}", "", "other") for n in numbers)
    return documents(*apps, *operators, config=ROOMY)


def a_pool_each(numbers):
    config = pools(
        *(f"name: p{n}, labels: {{team: team-{n}}}, min: 1, max: 1, allocatable: {{cpu: 1}}" for n in numbers)
    )
    wishes = "nodeSelector: {{team: team-{0}}}\n", "nodeSelector: {{team: taem-{0}}}\n"
    apps = (
        workload(f"app-{n}-{m}", wishes[m == 2].format(n), requests("cpu: 600m"), "strategy: {type: Recreate}")
        for n in numbers
        for m in range(3)
    )
    return documents(*apps, config=config)


def distinct_constraints(numbers):
    pods = (
        f"tolerations: [{{key: dedicated, value: batch}}, {{key: k{n}}}]\n" + preferred(term("tier", "In", f"t{n}"))
        for n in numbers
    )
    apps = (workload(f"app-{n}", pod, requests(f"cpu: {n + 1}m")) for n, pod in enumerate(pods))
    return documents(node("a", "tier: web"), node("b", "", TAINTED), *apps)


def a_chain_of_affinity(numbers):
    return documents(
        *(workload(f"app-{n}", apart(f"app-{n - 1}", "podAffinity") * bool(n)) for n in numbers), config=ROOMY
    )


def all_apart(numbers):
    apps = (workload(f"app-{n}", apart("x")).replace(f"{{app: app-{n}}}", "{app: x}") for n in numbers)
    return documents(*apps, config=ROOMY)


def all_beside_many(numbers):
    hosts = (workload(f"cache-{n}").replace(f"{{app: cache-{n}}}", "{app: x}") for n in numbers)
    return documents(*hosts, *(workload(f"app-{n}", apart("x", "podAffinity")) for n in numbers), config=ROOMY)


def a_priority_each(numbers):
    parts = (
        (
            priority_class(f"class-{n}", n),
            workload(f"app-{n}", f"priorityClassName: class-{n}", CPU),
            autoscaler(f"app-{n}", 2, 20),
            budget(f"app-{n}", "maxUnavailable: 1"),
        )
        for n in numbers
    )
    return documents(
        node("a", cpu=str(len(numbers))).replace('"110"', '"9999"'), *(text for part in parts for text in part)
    )


def a_volume_each(numbers):
    parts = (
        (
            manifest(
                "v1", "PersistentVolume", f"disk-{n}", f"spec: {{claimRef: {{namespace: shop, name: data-{n}}}}}", ""
            ),
            claim().replace("name: data", f"name: data-{n}"),
            workload(f"app-{n}", f"volumes: [{{name: data, persistentVolumeClaim: {{claimName: data-{n}}}}}]"),
        )
        for n in numbers
    )
    return documents(*(text for part in parts for text in part), config=ROOMY)


def a_waiver_each(numbers):
    apps = (annotated(workload(f"app-{n}", "nodeName: a"), "podfit/ignore: 'pdb-overlap: no'") for n in numbers)
    waivers = "".join(
        f"  - {{rule: pinned-without-limits, object: Deployment/shop/app-{n}, reason: tiny}}\n" for n in numbers
    )
    return documents(*apps, config=f"ignore:\n{waivers}")


def calls_of(text):
    project, calls = project_of(text), 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        check(project, installed_rules())
    finally:
        sys.setprofile(None)
    return calls


SHAPES = (
    *(one_quota, every_budget_astray, a_pool_each, distinct_constraints, a_chain_of_affinity, all_apart),
    *(all_beside_many, a_priority_each, a_volume_each, a_waiver_each),
)


@pytest.mark.parametrize("shape", SHAPES)
def test_three_times_the_workloads_cost_about_three_times_the_calls(shape):
    calls_of(shape(range(5)))  # loads what is imported late
    assert calls_of(shape(range(210))) < 3.75 * calls_of(shape(range(70)))
