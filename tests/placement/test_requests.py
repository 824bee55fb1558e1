"""What the scheduler charges a node for a pod, and what it cannot be known to."""

import pytest

from podfit.model.quantity import MI
from podfit.model.verdict import NO, UNKNOWN, YES
from tests.conformance.generators.build import container, manifest, node, pod_spec, workload
from tests.placement.support import analysed, web
from tests.support.analysis import results_of


def asking(cpu, name="app", **fields):
    return container(name, {"cpu": cpu}, **fields)


def sidecar(cpu):
    return asking(cpu, "proxy", restartPolicy="Always")


def limit_range(**defaults):
    return manifest("v1", "LimitRange", "limits", "shop", spec={"limits": [{"type": "Container", **defaults}]})


SANDBOX = manifest("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="runsc", overhead={"podFixed": {"cpu": "250m"}})
DEFAULTS = limit_range(default={"cpu": "500m"}, defaultRequest={"cpu": "200m"})
BARE = [container()]
CHARGES = {
    "containers add up": ({"containers": [asking("1"), asking("500m", "b")]}, 1500),
    "a limit stands in": ({"containers": [container(limits={"cpu": "2"})]}, 2000),
    "a request of 0 beats the limit": ({"containers": [container("app", {"cpu": "0"}, {"cpu": "2"})]}, 0),
    "the largest init container": ({"containers": [asking("1")], "initContainers": [asking("3", "init")]}, 3000),
    "a sidecar keeps running": ({"containers": [asking("1")], "initContainers": [sidecar("1")]}, 2000),
    "an init container beside an earlier sidecar": (
        {"containers": [asking("1")], "initContainers": [sidecar("1"), asking("3", "init")]},
        4000,
    ),
    "but not a later one": ({"containers": [asking("1")], "initContainers": [asking("3", "init"), sidecar("1")]}, 3000),
    "the pod's request": ({"containers": [asking("1")], "resources": {"requests": {"cpu": "2"}}}, 2000),
    "the pod's limit": ({"containers": BARE, "resources": {"limits": {"cpu": "2"}}}, 2000),
    "containers before the pod's limit": ({"containers": [asking("1")], "resources": {"limits": {"cpu": "2"}}}, 1000),
    "overhead": ({"containers": [asking("1")], "runtimeClassName": "sandbox"}, 1250),
    "overhead on the pod's request": (
        {"containers": BARE, "resources": {"requests": {"cpu": "2"}}, "runtimeClassName": "sandbox"},
        2250,
    ),
}
DEFAULTED = {
    "each container": ({"containers": [container(), container("b")]}, 400),
    "an init container": ({"containers": [asking("100m")], "initContainers": [container("init")]}, 200),
    "its own limit comes first": ({"containers": [container(limits={"cpu": "300m"})]}, 300),
    "and so does the pod's": ({"containers": BARE, "resources": {"limits": {"cpu": "2"}}}, 2000),
}


@pytest.mark.parametrize(("pod", "millicores"), CHARGES.values(), ids=CHARGES)
def test_effective_requests(pod, millicores):
    _, item = analysed(SANDBOX, web(pod))
    assert item.pod.requests.get("cpu", 0) == millicores


@pytest.mark.parametrize(("pod", "millicores"), DEFAULTED.values(), ids=DEFAULTED)
def test_a_limit_ranges_defaults(pod, millicores):
    _, item = analysed(DEFAULTS, web(pod))
    assert item.pod.requests["cpu"] == millicores


@pytest.mark.parametrize(
    ("resources", "reason"),
    [
        ({"requests": {"cpu": "100m"}}, "with their defaults its containers request 200m cpu, above the pod's 100m"),
        ({"limits": {"cpu": "300m"}}, "a container is given a cpu limit of 500m, above the pod's 300m"),
    ],
)
def test_defaults_must_stay_within_the_pods_own_resources(resources, reason):
    graph, item = analysed(DEFAULTS, web({"containers": BARE, "resources": resources}))
    assert [rejection.reason for rejection in graph.rejections[item]] == [reason]


@pytest.mark.parametrize(
    ("agent", "verdict"),
    [
        (pod_spec("1"), YES),
        (pod_spec("1001m"), NO),
        (pod_spec("2", nodeSelector={"pool": "other"}), YES),
        (pod_spec("5"), YES),  # it stays Pending itself, and takes nothing
    ],
)
def test_daemonsets_take_their_share_first(agent, verdict):
    graph, item = analysed(node(0), workload("DaemonSet", "agent", "ops", agent), web(pod_spec("3")))
    assert graph.verdict(item) is verdict


def test_pods_share_a_reach_only_if_the_same_machines_hold_them():
    sizes = [100, 900, 1024, 1025, 1948, 1949]
    nodes = [node(0, memory="1124Mi"), node(1, memory="2Gi")]
    agent = workload("DaemonSet", "agent", "ops", pod_spec(memory="100Mi"))
    graph, _ = analysed(*nodes, agent, *(web(pod_spec(memory=f"{size}Mi"), 99, f"app-{size}") for size in sizes))
    apps = graph.workloads[1:]
    assert [item.pod.requests["memory"] for item in apps] == [size * MI for size in sizes]
    assert [len(graph.pools_of(item)) for item in apps] == [2, 2, 2, 1, 1, 0]
    assert len({graph.reach(item) for item in apps}) == 3
    assert [graph.count(item).placed for item in apps] == [29, 3, 2, 1, 1, 0]


@pytest.mark.parametrize(
    "field", [{"schedulerName": "volcano"}, {"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]}]
)
def test_custom_schedulers_and_dynamic_resources_are_unknown(field):
    objects = [node(0), web(pod_spec(**field), 2)]
    graph, item = analysed(*objects)
    count = graph.count(item)
    assert graph.verdict(item) is UNKNOWN
    assert count is None or count.placed is None
    assert [result.rule for result in results_of({"objects.yaml": objects})] == []


def test_a_custom_scheduler_is_not_held_to_the_default_ones_filters():
    graph, item = analysed(node(0), web(pod_spec("64", schedulerName="volcano")))
    assert graph.verdict(item) is UNKNOWN
