"""A change that makes a chart refuse its values is an error, whoever deploys it and wherever the chart is."""

import json

import pytest

from tests.sources.renderers.support import chart

pytestmark = pytest.mark.usefixtures("renderers")

URL = "https://charts.example.invalid"
FLUX = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {url: "%s"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: flux-system}
spec:
  chart: {spec: {%s}}
  values: {mode: good}
"""
ARGO = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  destination: {namespace: shop}
  source: {%s, helm: {valuesObject: {mode: good}}}
"""
TERRAFORM = 'resource "helm_release" "web" {\n name = "web"\n %s\n values = [yamlencode({mode = "good"})]\n}\n'
HELMFILE = "repositories: [{name: r, url: '%s'}]\nreleases: [{name: web, chart: %s, values: [{mode: good}]}]"
KUSTOMIZE = "helmCharts: [{name: web, %s valuesInline: {mode: good}}]"
LOCAL = {
    "flux.yaml": FLUX % (URL, "chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}"),
    "argo.yaml": ARGO % "repoURL: 'https://git.example.invalid/a', path: charts/web",
    "main.tf": TERRAFORM % 'chart = "./charts/web"',
    "helmfile.yaml": HELMFILE % (URL, "./charts/web"),
    "kustomization.yaml": KUSTOMIZE % "",
}
FETCHED = {
    "flux.yaml": FLUX % (URL, "chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}"),
    "argo.yaml": ARGO % f"repoURL: '{URL}', chart: web, targetRevision: 1.0.0",
    "main.tf": TERRAFORM % f'chart = "web"\n repository = "{URL}"\n version = "1.0.0"',
    "helmfile.yaml": HELMFILE % (URL, "r/web, version: 1.0.0"),
    "kustomization.yaml": KUSTOMIZE % f"repo: '{URL}', version: 1.0.0,",
}
IF_BAD = '{{ if eq .Values.mode "bad" }}\n%s\n{{ end }}\n'
REFUSES = IF_BAD % '{{ fail "no such mode" }}'
LOOKUP = '(lookup "v1" "Secret" "a" "b")'


def errors(repo, file, text, extra, folder="pulled/web", value="bad"):
    files = chart(folder) | {f"{folder}/{name}": content for name, content in extra.items()}
    repo.start({**files, file: text, ".podfit.yaml": "chartFolders: [pulled]", "pulled/.keep": ""})
    repo.edit(file, "good", value)
    return [each.finding.message for each in repo.review().results if str(each.severity) == "error"]


@pytest.mark.parametrize("file", LOCAL)
@pytest.mark.parametrize(("deployers", "folder"), [(LOCAL, "charts/web"), (FETCHED, "pulled/web")])
def test_the_error_quotes_the_chart(repo, file, deployers, folder):
    (message,) = errors(repo, file, deployers[file], {"templates/x.yaml": REFUSES}, folder)
    assert "no such mode" in message


@pytest.mark.parametrize(
    ("templates", "count"),
    [
        ({"x.yaml": IF_BAD % f"a: {{{{ {LOOKUP}.data.key }}}}"}, 0),
        ({"x.yaml": f"{{{{ $s := {LOOKUP} }}}}\n{{{{ if not $s }}}}\n{REFUSES}{{{{ end }}}}"}, 0),
        (
            {
                "_h.tpl": f'{{{{ define "old" }}}}{{{{ with {LOOKUP} }}}}x{{{{ end }}}}{{{{ end }}}}',
                "x.yaml": IF_BAD % 'a: {{ include "old" . | required "no password" }}',
            },
            0,
        ),
        ({"x.yaml": f"# {{{{ {LOOKUP} }}}} {{{{ .Capabilities.KubeVersion }}}}\n{REFUSES}"}, 1),
        (dict.fromkeys(("a.yaml", "z.yaml"), f"a: {{{{ {LOOKUP}.data.key }}}}") | {"x.yaml": REFUSES}, 1),
    ],
)
def test_only_a_failure_that_a_cluster_could_cure_is_excused(repo, templates, count):
    extra = {f"templates/{name}": text for name, text in templates.items()}
    assert len(errors(repo, "flux.yaml", FETCHED["flux.yaml"], extra)) == count


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("flux.yaml", FETCHED["flux.yaml"] + "  valuesFrom: [{kind: Secret, name: more}]\n"),
        ("helmfile.yaml", FETCHED["helmfile.yaml"].replace("{mode:", "{key: 'ref+vault://a', mode:")),
        ("kustomization.yaml", FETCHED["kustomization.yaml"].replace("valuesInline", "valuesFile: x, valuesInline")),
    ],
)
def test_values_out_of_sight_are_an_excuse(repo, file, text):
    assert errors(repo, file, text, {"templates/x.yaml": REFUSES}) == []


def test_a_chart_that_failed_before_is_not_the_changes_fault(repo):
    assert errors(repo, "flux.yaml", FETCHED["flux.yaml"], {"templates/x.yaml": "{{ fail .Values.mode }}"}) == []


@pytest.mark.parametrize(("setting", "count"), [("", 1), ("  install: {disableSchemaValidation: true}\n", 0)])
def test_values_are_held_against_the_schema(repo, setting, count):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"mode": {"pattern": "^g"}}}
    found = errors(repo, "flux.yaml", FETCHED["flux.yaml"] + setting, {"values.schema.json": json.dumps(schema)})
    assert ["mode" in each for each in found] == [True] * count


@pytest.mark.parametrize(("merging", "count"), [("override", 1), ("replace", 1), ("merge", 0)])
def test_kustomize_merges_inline_values_as_it_is_told(repo, merging, count):
    text = KUSTOMIZE % f"valuesFile: charts/web/own.yaml, valuesMerge: {merging},"
    extra = {"templates/x.yaml": REFUSES, "own.yaml": "mode: fine"}
    assert len(errors(repo, "kustomization.yaml", text, extra, "charts/web")) == count


def test_a_broken_values_file_stops_a_fetched_chart_too(repo):
    text = FETCHED["kustomization.yaml"].replace("valuesInline", "valuesFile: own.yaml, valuesInline")
    repo.start({"kustomization.yaml": text, "own.yaml": "a: b\n"})
    repo.edit("own.yaml", "b", "b: c")
    assert [each.place.span.file for each in repo.review().results if str(each.severity) == "error"] == ["own.yaml"]


@pytest.mark.parametrize(
    "files",
    [
        {"argo.yaml": FETCHED["argo.yaml"].replace("valuesObject: {mode: good}", "values: 'mode: good'")},
        {
            "own.yaml": "mode: good",
            "main.tf": FETCHED["main.tf"].replace('yamlencode({mode = "good"})', 'file("own.yaml")'),
        },
        {
            "own.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\ndata: {values.yaml: 'mode: good'}",
            "flux.yaml": FETCHED["flux.yaml"] + "  valuesFrom: [{kind: ConfigMap, name: more}]\n",
        },
    ],
)
def test_so_do_broken_values_in_a_string(repo, files):
    file = next(iter(files))
    repo.start(files).edit(file, "mode: good", "mode: a: b")
    assert [each.place.span.file for each in repo.review().results if str(each.severity) == "error"] == [file]


def test_a_name_with_a_generators_parameter_does_not_stop_the_chart(repo):
    application = LOCAL["argo.yaml"].replace("{name: web}", "{name: 'web-{{.nameNormalized}}.'}")
    (message,) = errors(repo, "argo.yaml", application, {"templates/x.yaml": REFUSES}, "charts/web")
    assert "no such mode" in message
