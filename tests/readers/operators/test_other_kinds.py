import pytest

from podfit.model.quantity import parse_quantity
from podfit_rules.helpers.examples import documents, workload
from tests.readers.operators.test_table import NOWHERE, POD, resource
from tests.rules.support import COMPLETE, found, manifest, nodes, one, requests, says
from tests.support.analysis import graph_of

SSD = nodes(2, "disk: ssd")


def test_an_unknown_kind_with_a_pod_template_is_judged_as_warnings_until_it_is_described():
    app = resource("example.com/v1", "App", f"workers: {{replicas: 2, template: {POD}}}")
    says(one("unsatisfiable-affinity", app, *SSD, config=COMPLETE), "warning", "tape", "App shop/db")
    described = f"{COMPLETE}\nkinds: [{{kind: App, template: spec.workers.template}}]"
    says(one("unsatisfiable-affinity", app, *SSD, config=described), "error", "tape", "App shop/db")


def test_an_unknown_kind_with_only_scheduling_fields_is_listed_until_it_is_described():
    cache = resource("example.com/v1", "Cache", f"shards: [{{name: a, {NOWHERE}}}]")
    (listed,) = graph_of(documents(cache, *SSD)).cluster.skipped
    assert "Cache shop/db has scheduling fields" in listed.reason
    row = "{kind: Cache, each: spec.shards.*, name: '{name}', podSpec: ., containers: {cache: {}}}"
    says(one("unsatisfiable-affinity", cache, *SSD, config=f"{COMPLETE}\nkinds: [{row}]"), "error", "tape", "shop/a")


@pytest.mark.parametrize(
    ("api_version", "kind", "spec"),
    [
        ("kyverno.io/v1", "ClusterPolicy", f"rules: [{{validate: {{pattern: {POD}}}}}]"),
        ("cilium.io/v2", "CiliumClusterwideNetworkPolicy", "nodeSelector: {matchLabels: {a: b}}"),
        ("example.com/v1", "App", "nodeSelector: {}, tolerations: []"),
    ],
)
def test_patterns_and_selectors_place_no_pods(api_version, kind, spec):
    graph = graph_of(documents(resource(api_version, kind, spec), *SSD))
    assert (list(graph.workloads), graph.cluster.skipped) == ([], ())


def rollout(strategy, replicas=2):
    text = workload("web", container=requests("cpu: 3"), spec=f"replicas: {replicas}\nstrategy: {strategy}")
    return text.replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout")


@pytest.mark.parametrize(
    ("strategy", "nodes_needed"),
    [
        ("{blueGreen: {activeService: web}}", 4),
        ("{canary: {trafficRouting: {nginx: {}}, steps: [{setWeight: 10}]}}", 4),
        ("{canary: {trafficRouting: {nginx: {}}, dynamicStableScale: true, steps: [{setWeight: 10}]}}", 3),
        ("{canary: {steps: [{setWeight: 10}]}}", 3),
    ],
)
def test_the_room_that_a_rollout_needs(strategy, nodes_needed):
    def deadlocks(count):
        return len(found("rollout-deadlock", rollout(strategy), *nodes(count, cpu="4"), config=COMPLETE))

    assert (deadlocks(nodes_needed - 1), deadlocks(nodes_needed)) == (1, 0)


@pytest.mark.parametrize(
    ("scale_down", "replicas", "kinds"),
    [
        ("", 2, ["Deployment", "Rollout"]),
        ("scaleDown: never", 2, ["Deployment", "Rollout"]),
        ("scaleDown: onsuccess", 2, ["Rollout"]),
        ("", 0, ["Rollout"]),
    ],
)
def test_a_deployment_runs_beside_its_rollout_unless_it_is_scaled_down(scale_down, replicas, kinds):
    reference = f"workloadRef: {{kind: Deployment, name: web, {scale_down}}}"
    borrower = resource("argoproj.io/v1alpha1", "Rollout", reference, "web")
    graph = graph_of(documents(workload("web", spec=f"replicas: {replicas}"), borrower))
    assert sorted(each.meta.kind for each in graph.workloads) == kinds


@pytest.mark.parametrize(("paused", "bounds"), [("1", (1, 1)), ("0", (0, 0))])
def test_keda_holds_a_paused_workload(paused, bounds):
    scaler = resource("keda.sh/v1alpha1", "ScaledObject", "scaleTargetRef: {name: web}, minReplicaCount: 3")
    scaler = scaler.replace("shop}", f"shop, annotations: {{autoscaling.keda.sh/paused-replicas: '{paused}'}}}}")
    (web,) = graph_of(documents(workload("web"), scaler)).workloads
    assert (web.floor, web.ceiling) == bounds


def vpa(policy, mode="Recreate"):
    spec = (
        f"spec:\n  targetRef: {{kind: Deployment, name: web}}\n  updatePolicy: {{updateMode: '{mode}'}}\n"
        f"  resourcePolicy: {{containerPolicies: [{{minAllowed: {{memory: 900Gi}}, {policy}}}]}}"
    )
    return manifest("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web", spec)


def test_a_vpas_minimum_is_reported_at_the_vpa():
    web = workload("web", container=requests("memory: 1Gi"))
    says(one("requests-exceed-allocatable", web, vpa("containerName: '*'"), *SSD, config=COMPLETE), "error", "900Gi")


@pytest.mark.parametrize(
    ("scaler", "memory"),
    [
        (vpa("containerName: '*'", "Off"), "1Gi"),
        (vpa("containerName: other"), "1Gi"),
        (vpa("containerName: '*', mode: 'Off'"), "1Gi"),
        (vpa("containerName: '*', controlledResources: [cpu]"), "1Gi"),
        (vpa("containerName: '*', controlledValues: RequestsOnly"), "2Gi"),
    ],
)
def test_a_vpa_raises_only_what_it_controls(scaler, memory):
    web = workload("web", container="resources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}")
    (read,) = graph_of(documents(web, scaler)).workloads
    assert read.pod.requests["memory"] == parse_quantity(memory)
