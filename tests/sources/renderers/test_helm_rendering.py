"""A release is rendered as its cluster would render it."""

import pytest

from tests.sources.remote.server import packed
from tests.sources.renderers.support import chart
from tests.support.analysis import graph_of, results_of

pytestmark = pytest.mark.usefixtures("renderers")

POOLS = "inventory: complete\npools: [{name: general, labels: {pool: general}, min: 2, max: 2}]\n"
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scalers.example.com}
spec: {group: example.com, names: {kind: Scaler}, versions: [{name: v2}]}
"""
EKSCTL = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1, version: "1.29"}
managedNodeGroups: [{name: general, instanceType: m6i.large}]
"""


def application(source="path: charts/web", helm="{}", name="shop"):
    spec = f"{{source: {{repoURL: 'https://example.com', {source}, helm: {helm}}}}}"
    return f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec: {spec}\n"


def renders_if(condition, files):
    """Whether a Deployment behind this condition is there."""
    own, template = chart(), "charts/web/templates/deployment.yaml"
    own[template] = f"{{{{- if {condition} }}}}\n{own[template]}{{{{- end }}}}"
    graph = graph_of({".podfit.yaml": POOLS, "app.yaml": application()} | own | files)
    assert graph.cluster.skipped == ()
    return any(each.meta.name == "shop" for each in graph.workloads)


@pytest.mark.parametrize(
    ("resource", "files", "served"),
    [
        ("policy/v1/PodDisruptionBudget", {}, True),
        ("example.com/v2/Scaler", {}, False),
        ("example.com/v2/Scaler", {"definitions.yaml": CRD}, True),
        ("example.com/v2", {"one.yaml": "{apiVersion: example.com/v2, kind: Scaler, metadata: {name: a}}"}, True),
        (
            "example.com/v2",
            {**chart("operator"), "operator/crds/a.yaml": CRD, "b.yaml": application("path: operator", name="b")},
            True,
        ),
    ],
    ids=["built in", "absent", "defined", "in use", "another release's"],
)
def test_api_versions(resource, files, served):
    assert renders_if(f'.Capabilities.APIVersions.Has "{resource}"', files) is served


@pytest.mark.parametrize(
    "files",
    [
        {".podfit.yaml": POOLS + "kubernetesVersion: '1.29'"},
        {"cluster.yaml": EKSCTL},
        {"app.yaml": application(helm="{kubeVersion: 1.29.4}"), ".podfit.yaml": POOLS + "kubernetesVersion: '1.31'"},
    ],
    ids=["configured", "pools", "release"],
)
def test_the_kubernetes_version(files):
    assert renders_if('eq .Capabilities.KubeVersion.Minor "29"', files)


def faults(files, rule="unsatisfiable-affinity"):
    results = results_of({".podfit.yaml": POOLS} | files, rule)
    return [f"{each.severity} {each.place.span.file}:{each.place.span.line}" for each in results]


def test_every_document_of_a_values_file_counts():
    files = {"prod.yaml": "replicaCount: 1\n---\nnodeSelector: {pool: gpu}\n---\n"}
    files[".podfit.yaml"] = POOLS + "helmValues: {charts/web: [prod.yaml]}"
    assert faults(chart() | files) == ["error prod.yaml:3"]


def pulled(files, helm):
    return {
        ".podfit.yaml": POOLS + "chartFolders: [pulled]",
        "pulled/web-1.0.0.tgz": packed(chart("web") | files),
        "app.yaml": application("chart: web, targetRevision: 1.0.0", helm),
    }


def test_a_values_file_inside_a_remote_chart():
    files = pulled({"web/values-gpu.yaml": "nodeSelector: {pool: gpu}"}, "{valueFiles: [values-gpu.yaml]}")
    assert faults(files) == ["error app.yaml:4"]


@pytest.mark.parametrize(("switch", "found"), [("true", ["warning app.yaml:4"]), ("false", [])])
def test_values_that_reach_no_workload_in_the_output_are_still_judged(switch, found):
    chart_files = {
        "web/templates/jobs.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: jobs}, "
        "data: {jobs: {{ toJson .Values.jobs | quote }} } }",
        "web/values.yaml": f"jobs: {{enabled: {switch}}}",
    }
    assert faults(pulled(chart_files, "{valuesObject: {jobs: {nodeSelector: {pool: gpu}}}}")) == found


def test_a_selector_that_the_chart_adds_to_is_shown_in_the_values():
    defaults = {"web/values.yaml": "replicaCount: 1\nnodeSelector: {kubernetes.io/os: linux}"}
    files = pulled(defaults, "{valuesObject: {nodeSelector: {pool: general}}}")
    (workload,) = graph_of(files).workloads
    spans = [each.ref.span() for each in workload.pod.node_selector]
    assert [span.text[span.column - 1 :][:5] for span in spans] == ["nodeS", "pool:"]


def test_of_two_branches_a_field_is_traced_through_the_one_that_was_taken():
    template = "charts/web/templates/deployment.yaml"
    files = chart()
    line = "  replicas: {{ .Values.replicaCount }}\n"
    files[template] = files[template].replace(line, "{{- if false }}\n  replicas: 1\n{{- end }}\n" + line)
    files[template] = files[template].replace("replicaCount", "replicas")
    (workload,) = graph_of(files | {"charts/web/values.yaml": "replicas: 3"}).workloads
    assert workload.replicas_ref.span().file == "charts/web/values.yaml"


def test_a_template_over_helms_limit_is_reported():
    files = chart() | {"charts/web/templates/large.yaml": "#" * (5 * 2**20 + 1)}
    (skipped,) = graph_of(files).cluster.skipped
    assert "templates/large.yaml is larger than 5 MiB" in skipped.reason


@pytest.mark.parametrize(
    "file",
    [
        "charts/web/values-prod.yaml",
        "charts/web/prod.values.yaml",
        "charts/web/values/prod.yaml",
        "charts/web/envs/prod/values.yaml",
        "charts/config/prod.yaml",
    ],
)
def test_a_local_chart_is_rendered_with_each_environments_values(file):
    files = {file: "nodeSelector: {pool: gpu}", file.replace("prod", "staging"): "replicaCount: 1"}
    assert faults(chart() | files) == [f"warning {file}:1"]
    units = [each.meta.unit.name for each in graph_of(chart() | files).workloads]
    assert units == ["charts/web (prod)", "charts/web (staging)"]


def test_common_values_lie_under_each_environments_and_other_files_are_not_values():
    files = {
        "charts/web/values-common.yaml": "replicaCount: 7",
        "charts/web/values-prod.yaml": "nodeSelector: {pool: general}",
        "charts/web/values-example.yaml": "replicaCount: 1",
        "charts/config/server.yaml": "port: 80",
    }
    assert [(each.meta.unit.name, each.replicas) for each in graph_of(chart() | files).workloads] == [
        ("charts/web (prod)", 7)
    ]


def test_an_app_of_apps_is_followed_with_each_environments_values_and_gives_no_error():
    files = {
        "charts/apps/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0",
        "charts/apps/templates/web.yaml": application(helm="{valuesObject: {{ toJson .Values.web }} }"),
        "charts/apps/values-prod.yaml": "web:\n  nodeSelector: {pool: gpu}",
        "charts/apps/values-staging.yaml": "web:\n  nodeSelector: {pool: general}",
    }
    assert faults(chart() | files) == ["warning charts/apps/values-prod.yaml:2"]
