"""Whole checks, of what a deployer's, an operator's or a cloud's own source or docs say that it does."""

import pytest

from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.reporting.findings import Severity
from podfit_rules.helpers.examples import LIMITS, budget, node, node_pool, workload
from tests.sources.renderers.support import chart
from tests.support.repository import write

NODES = "---\n".join(
    (
        *(node(name, "kind: plain, topology.kubernetes.io/zone: one") for name in "ab"),
        node("c", "kind: held, topology.kubernetes.io/zone: one", "taints: [{key: held, effect: NoSchedule}]"),
    )
)
FAR_CLASS = (
    "\n---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: far}, provisioner: x,"
    " volumeBindingMode: WaitForFirstConsumer,"
    " allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [two]}]}]}"
)
HELD, TOLERATES = "nodeSelector: {kind: held}", "tolerations: [{key: held, operator: Exists}]"
STRANDED, UNMET = "error missing-toleration", "error unsatisfiable-affinity"


def found(folder, files):
    results = check(open_project(Request(cwd=write(folder, files)))).results
    serious = (each for each in results if each.severity > Severity.NOTE and each.rule != "pinned-without-limits")
    return ", ".join(sorted({f"{each.severity} {each.rule}" for each in serious} - {"warning evicted-first"}))


def resource(version, kind, spec, metadata="name: x"):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{{metadata}, namespace: shop}}\nspec: {{{spec}}}\n"


def apart(label, more=""):
    term = f"{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{{label}}}}}, {more}}}"
    return f"affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}"


def monitoring(kind, spec):
    return resource("monitoring.coreos.com/v1", kind, spec)


def strimzi(kind, spec, metadata="name: x"):
    return resource("kafka.strimzi.io/v1beta2", kind, spec, metadata)


def spark(conf, executor=""):
    return resource(
        "sparkoperator.k8s.io/v1beta2", "SparkApplication", f"sparkConf: {{{conf}}}, executor: {{{executor}}}"
    )


def workflow(caller, own=""):
    templates = (
        f"{{name: a, {caller}, steps: [[{{name: s, template: b}}]]}}, {{name: b, container: {{image: i}}, {own}}}"
    )
    return resource("argoproj.io/v1alpha1", "Workflow", f"tolerations: [{{key: other}}], templates: [{templates}]")


OPERATORS = [
    (workflow(HELD), STRANDED),
    (workflow(TOLERATES, HELD), ""),
    (workflow(HELD, "nodeSelector: {kind: plain}"), ""),
    (monitoring("Alertmanager", "resources: {requests: {cpu: 1}, limits: {memory: 64Mi}}"), "error invalid-object"),
    (
        monitoring(
            "Prometheus",
            "resources: {requests: {cpu: 9}}, containers: [{name: prometheus, resources: {requests: {cpu: 1}}}]",
        ),
        "",
    ),
    (
        monitoring(
            "Prometheus",
            f"shards: 3, replicas: 2, {apart('prometheus: x', 'matchLabelKeys: [operator.prometheus.io/shard]')}",
        ),
        "",
    ),
    (
        monitoring("Prometheus", "storage: {volumeClaimTemplate: {spec: {storageClassName: far}}}") + FAR_CLASS,
        "error volume-conflict",
    ),
    (
        resource("postgresql.cnpg.io/v1", "Cluster", "instances: 2, storage: {storageClass: far}") + FAR_CLASS,
        "error volume-conflict",
    ),
    (
        strimzi("KafkaBridge", f"replicas: 3, template: {{pod: {{{apart('strimzi.io/name: x-bridge')}}}}}"),
        "error replicas-exceed-capacity",
    ),
    (strimzi("KafkaConnect", f"template: {{pod: {{{HELD}}}}}"), "warning invalid-object"),
    (
        strimzi("Kafka", f"kafka: {{replicas: 2, template: {{pod: {{{apart('strimzi.io/name: x-kafka')}}}}}}}")
        + "---\n"
        + strimzi("KafkaNodePool", "replicas: 2", "name: p, labels: {strimzi.io/cluster: x}"),
        "",
    ),
    (spark("spark.kubernetes.node.selector.kind: none"), UNMET),
    (spark("spark.kubernetes.executor.podTemplateFile: a", HELD), "warning missing-toleration"),
    (
        resource(
            "operator.openshift.io/v1",
            "IngressController",
            "nodePlacement: {nodeSelector: {matchLabels: {kind: held}}}",
        ),
        STRANDED,
    ),
    (resource("imageregistry.operator.openshift.io/v1", "Config", HELD), STRANDED),
    (
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-monitoring-config}\n"
        f"data:\n  config.yaml: |\n    prometheusK8s: {{{HELD}}}\n",
        STRANDED,
    ),
    (workload("w") + "---\n" + budget("b", "maxUnavailable: 1").replace("app:", "gateway.example.com/name:"), ""),
    (
        workload("w", container="resources: {limits: {example.com/card: 1}}")
        + "---\n"
        + resource("resource.k8s.io/v1", "DeviceClass", "extendedResourceName: example.com/card"),
        "",
    ),
    (resource("batch/v1", "Job", "scheduling: {}, template: {spec: {containers: [{name: a, image: a}]}}"), ""),
]


@pytest.mark.parametrize(("text", "expected"), OPERATORS)
def test_operators(tmp_path, text, expected):
    assert found(tmp_path, {"nodes.yaml": NODES, "app.yaml": text}) == expected


def flux(spec, text="a: b", template=None):
    release = resource(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        f"chart: {{spec: {{chart: ./charts/web, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}, {spec}",
    )
    values = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: v, namespace: shop}}, data: {{{text}}}}}"
    return {"flux.yaml": f"{release}---\n{values}"} | ({"charts/web/templates/more.yaml": template} if template else {})


def hook(name):
    metadata = f"name: h, annotations: {{helm.sh/hook: {name}}}"
    return resource("batch/v1", "Job", f"template: {{spec: {{{HELD}, containers: [{{name: a, image: a}}]}}}}", metadata)


def terraform(arguments):
    return {"main.tf": f'resource "helm_release" "web" {{\nname = "web"\nchart = "./charts/web"\n{arguments}\n}}\n'}


SETS, WHOLE = "{kind: ConfigMap, name: v, valuesKey: a, targetPath: nodeSelector.kind", "{kind: ConfigMap, name: v}"
REMOVES = "[{op: remove, path: /spec/template/spec/nodeSelector}]"
PATCH = f"postRenderers: [{{kustomize: {{patches: [{{target: {{kind: Job}}, patch: '{REMOVES}'}}]}}}}]"
LOOKS_UP = workload("w", HELD + '\n{{ if lookup "v1" "Node" "" "c" }}\n' + TOLERATES + "\n{{ end }}")
ASKS = budget("b", "maxUnavailable: 1", "web").replace(
    "policy/v1", 'policy/v1{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}beta1{{ end }}'
)
DEPLOYERS = [
    (flux(f"valuesFrom: [{SETS}}}, {WHOLE}]", "a: held, values.yaml: 'nodeSelector: {kind: plain}'"), ""),
    (flux(f"valuesFrom: [{SETS}}}], values: {{nodeSelector: {{kind: plain}}}}", "a: held"), STRANDED),
    (flux(f"valuesFrom: [{SETS}, literal: true}}]", "a: 'true'"), UNMET),
    (flux(f"valuesFrom: [{WHOLE}]", f'values.yaml: "a: b\\n---\\n{HELD}"'), ""),
    (flux(f"postRenderStrategy: nohooks, {PATCH}", template=hook("pre-install")), STRANDED),
    (flux(PATCH, template=hook("pre-install")), ""),
    (flux("test: {enable: true}", template=hook("test")), STRANDED),
    (flux("test: {enable: false}", template=hook("test")), ""),
    (flux("values: {}", template=LOOKS_UP), "warning missing-toleration"),
    (flux("values: {}", template=ASKS) | {".podfit.yaml": "kubernetesVersion: '1.31'"}, ""),
    (terraform(f'values = ["a: b\\n---\\n{HELD}"]'), ""),
    (terraform('set = [{ name = "nodeSelector", type = "literal", value = "{kind: held}" }]'), STRANDED),
]


@pytest.mark.usefixtures("renderers")
@pytest.mark.parametrize(("files", "expected"), DEPLOYERS)
def test_deployers(tmp_path, files, expected):
    priority = "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}"
    assert found(tmp_path, chart() | {"nodes.yaml": NODES + priority} | files) == expected


@pytest.mark.usefixtures("renderers")
@pytest.mark.parametrize("is_on", [True, False])
def test_a_dependency_that_is_off_spawns_no_pods(tmp_path, is_on):
    entry = "dependencies: [{name: jupyterhub, version: 1.0.0, repository: 'https://example.invalid', condition: hub}]"
    values = f"values: {{hub: {str(is_on).lower()}, jupyterhub: {{hub: {{}}, singleuser: {{{HELD}}}}}}}"
    assert ("missing-toleration" in found(tmp_path, chart(extra=entry) | flux(values) | {"n.yaml": NODES})) == is_on


def gke(pool="", config="", cluster=""):
    return (
        'resource "google_container_cluster" "c" {\nname = "c"\nlocation = "us-east1-b"\n'
        f"remove_default_node_pool = true\n{cluster}\n}}\n"
        'resource "google_container_node_pool" "p" {\nname = "p"\ncluster = google_container_cluster.c.id\n'
        f"autoscaling {{\nmin_node_count = 1\nmax_node_count = 9\n}}\n{pool}\n"
        f'node_config {{\nmachine_type = "n2-standard-8"\n{config}\n}}\n}}\n'
    )


def asking(cpu, replicas=1, name="w"):
    return workload(name, "", f"resources: {{requests: {{cpu: {cpu}, memory: 1Gi}}}}", f"replicas: {replicas}")


def compute_class(priority):
    return resource(
        "cloud.google.com/v1", "ComputeClass", f"nodePoolAutoCreation: {{enabled: true}}, priorities: [{priority}]"
    )


CAPPED = 'cluster_autoscaling {\nenabled = true\nresource_limits {\nresource_type = "cpu"\nmaximum = 16\n}\n}'
ON_CLASS = "nodeSelector: {cloud.google.com/compute-class: x, %s}"
CLOUDS = [
    (gke(), asking("7700m"), ""),
    (gke("max_pods_per_node = 111"), asking("7700m"), "warning requests-exceed-allocatable"),
    (gke(), asking(8), "error requests-exceed-allocatable"),
    (gke(cluster=CAPPED), asking(6, 3), "warning replicas-exceed-capacity"),
    (gke(config='labels = { "node-role.kubernetes.io/a" = "b" }'), asking(1), "error invalid-object"),
    (gke(config="labels = { a = basename(path.cwd) }\ndisk_size_gb = 1e2"), asking(1), ""),
    (
        gke('placement_policy {\npolicy_name = "a"\n}'),
        workload("w", "nodeSelector: {cloud.google.com/placement-policy-name: a}", LIMITS),
        "",
    ),
    (
        "",
        compute_class("{spot: false}") + "---\n" + workload("w", ON_CLASS % "cloud.google.com/machine-family: c3"),
        "",
    ),
    (
        "",
        compute_class("{machineFamily: n2}") + "---\n" + workload("w", ON_CLASS % "held: a" + f"\n{TOLERATES}"),
        "warning unsatisfiable-affinity",
    ),
    ("", compute_class("{machineFamily: n2}") + "---\n" + workload("w", ON_CLASS % "held: a"), UNMET),
]


@pytest.mark.parametrize(("code", "text", "expected"), CLOUDS)
def test_clouds(tmp_path, code, text, expected):
    assert found(tmp_path, {"infra/main.tf": code, "app.yaml": text}) == expected


@pytest.mark.parametrize(("limit", "is_stuck"), [(11, True), (12, False)])
def test_a_karpenter_limit_buys_whole_nodes(tmp_path, limit, is_stuck):
    one_type = "{key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}"
    pool = node_pool("p", spec=f"limits: {{cpu: {limit}}}", requirements=one_type)
    files = {"pool.yaml": pool, "a.yaml": asking(3, name="a"), "b.yaml": asking(3, name="b")}
    assert ("rollout-deadlock" in found(tmp_path, files)) == is_stuck
