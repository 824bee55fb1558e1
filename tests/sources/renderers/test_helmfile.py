import os
import subprocess

import pytest

from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.sources.renderers.helm import charts
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.queue import RENDERERS
from podfit.sources.yaml.composer import compose
from podfit.sources.yaml.splitting import split
from tests.sources.renderers.support import POD, chart, loaded, names, of_kind, place, pod, reasons
from tests.support.repository import write
from tests.support.tools import require

SHOP = {
    **chart(),
    "helmfile.yaml.gotmpl": """\
environments:
  prod: {values: [env/prod.yaml]}
  dev: {values: [{pool: spare}]}
  gone: {values: [env/gone.yaml]}
---
releases:
  - name: web
    chart: ./charts/web
    values: [web.yaml.gotmpl]
  - name: debug
    chart: ./charts/web
    installed: {{ eq .Environment.Name "dev" }}
""",
    "env/prod.yaml": "pool: gpu\n",
    "web.yaml.gotmpl": """\
nodeSelector:
{{- if eq .Environment.Name "dev" }}
  tier: low
{{- else }}
  tier: high
{{- end }}
  pool: {{ .Values.pool | quote }}
  zone: {{ requiredEnv "ZONE" }}
""",
}


@pytest.fixture(autouse=True)
def helmfile():
    require("helm", "helmfile")


def in_environment(root, files, name="prod", **settings):
    return loaded(root, files, cluster=ClusterSettings(helmfile_environment=name, **settings))


@pytest.fixture
def releases(monkeypatch):
    """The releases that reach helm's renderer, by name."""
    seen = {}

    def render(tree, job, unit):
        seen[job.name] = job
        return charts.render(tree, job, unit)

    monkeypatch.setitem(RENDERERS, Release, render)
    return seen


def test_an_environment_is_rendered_with_its_own_values(tmp_path):
    (web,) = of_kind(result := in_environment(tmp_path, SHOP))
    assert pod(web)["nodeSelector"] == {"tier": "high", "pool": "gpu", "zone": Unknown("$(ZONE)")}
    assert (web.unit.doubt, result.skipped, result.several_clusters) == (None, [], [])
    assert place(web, *POD, "nodeSelector", "tier") == "web.yaml.gotmpl:5"
    assert place(web, *POD, "nodeSelector", "pool") == "env/prod.yaml:1"
    (web,) = of_kind(in_environment(tmp_path, SHOP, variables={"ZONE": "a"}))
    assert pod(web)["nodeSelector"]["zone"] == "a"


def test_with_no_environment_named_each_usable_one_is_an_alternative(tmp_path):
    result = loaded(tmp_path, SHOP)
    assert names(result) == ["debug", "web", "web"]
    assert {each.unit.name for each in result.documents} >= {"charts/web (prod)", "charts/web (dev)"}
    assert result.several_clusters == ["helmfile.yaml.gotmpl has the environments prod and dev"]


def test_a_cluster_takes_the_environment_of_its_own_name(tmp_path):
    assert names(loaded(tmp_path, SHOP, cluster=ClusterSettings("production", (tmp_path,)))) == ["web"]
    other = loaded(tmp_path, SHOP, cluster=ClusterSettings("east", (tmp_path,)))
    assert all("helmfileEnvironment" in each.unit.doubt.reason for each in other.documents)


def test_an_environment_that_does_not_exist_is_reported(tmp_path):
    result = in_environment(tmp_path, SHOP, "prdo")
    assert "no environment prdo" in reasons(result)["helmfile.yaml.gotmpl"]


def test_without_helmfile_a_template_is_unchecked(tmp_path, stand_in, monkeypatch):
    stand_in("helm", 'exec REAL "$@"')
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep)[0])
    result = in_environment(tmp_path, SHOP)
    assert not any(pod(each).get("nodeSelector") for each in of_kind(result))
    assert "helmfile is not on PATH, so this is unchecked" in reasons(result)["helmfile.yaml.gotmpl"]
    assert {each.remedy.key for each in result.skipped if each.remedy} == {"helmfile-missing"}
    literal = {
        **chart(),
        "helmfile.yaml": "releases: [{name: web, chart: ./charts/web, values: [v.yaml]}]",
        "v.yaml": "nodeSelector: {pool: gpu}",
    }
    (web,) = of_kind(result := loaded(tmp_path / "literal", literal))
    assert (pod(web)["nodeSelector"], web.unit.doubt, result.skipped) == ({"pool": "gpu"}, None, [])


def test_a_choice_made_on_an_unknown_value_may_lack_values(tmp_path):
    template = '{{ $size := requiredEnv "SIZE" }}\nreplicaCount: {{ if eq $size "big" }}9{{ else }}1{{ end }}'
    (web,) = of_kind(in_environment(tmp_path, {**SHOP, "web.yaml.gotmpl": template}))
    assert "not known" in web.unit.doubt.reason


def test_a_template_that_fails_costs_only_its_own_release(tmp_path):
    files = {**SHOP, "web.yaml.gotmpl": "replicaCount: {{ .Values.absent | int }}\nnodeSelector: {pool: gpu}"}
    result = in_environment(tmp_path, files, "dev")
    assert {each.data["metadata"]["name"]: bool(each.unit.doubt) for each in result.documents} == {
        "web": True,
        "debug": False,
    }
    assert 'no entry for key "absent"' in reasons(result)["web.yaml.gotmpl"]


def test_secrets_hide_only_the_keys_that_they_set(tmp_path):
    files = {
        **chart(),
        "helmfile.yaml": "releases: [{name: web, chart: ./charts/web, values: [v.yaml], secrets: [s.yaml]}]",
        "v.yaml": "nodeSelector: {a: b}",
        "s.yaml": "nodeSelector: {c: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3}",
    }
    (web,) = of_kind(loaded(tmp_path, files))
    assert (pod(web)["nodeSelector"], web.unit.doubt) == ({"a": "b", "c": Unknown("$(secret)")}, None)


LAYERED = {
    **chart(),
    "helmfile.yaml.gotmpl": """\
bases: [common/environments.yaml]
values: [{size: 1, tier: base, extra: {enabled: false}}]
---
bases: [common/templates.yaml]
commonLabels: {team: shop}
helmfiles:
  - {path: more/*.yaml.gotmpl, values: [{given: here}], selectors: ["name!=dropped"]}
  - other/helmfile.yaml
releases:
{{- range list "a" "b" }}
  - name: {{ . }}
    namespace: own
    inherit: [{template: app}]
    values: [{size: {{ $.Values.size }}}]
{{- end }}
  - {name: c, inherit: [{template: app, except: [values]}], valuesTemplate: [{me: "{{`{{ .Release.Name | upper }}`}}"}]}
  - {name: off, chart: ./charts/web, condition: extra.enabled}
""",
    "common/environments.yaml": "environments: {prod: {values: [env/*.yaml, env/last.yaml.gotmpl]}}",
    "common/templates.yaml": """\
templates:
  app:
    chart: ./charts/web
    namespace: shared
    missingFileHandler: Warn
    values: ["values/{{ .Release.Name }}.yaml.gotmpl"]
""",
    "env/1.yaml": "size: 2\nlist: [1, 2]\n",
    "env/2.yaml": "size: 3000000\nlist: [3]\n",
    "env/last.yaml.gotmpl": "name: {{ .Environment.Name | upper }}",
    "values/_helpers.tpl": '{{- define "who" }}{{ .Release.Namespace }}/{{ .Release.Labels.team }}{{ end }}',
    "values/shared.txt": 'inner: {{ include "who" . }}-{{ env "NOT_SET_ANYWHERE" | default "unset" }}',
    "values/a.yaml.gotmpl": """\
state: {{ .StateValues | toJson }}
tier: {{ .Values | get "no.such" .Environment.Values.size }}
{{ . | tpl (readFile (print "shared" ".txt")) }}
exists: [{{ isFile "shared.txt" }}, {{ isDir "none" }}, "{{ "}} tpl" }}"] {{/* readFile "x" }} */}}
""",
    "more/one.yaml.gotmpl": """\
releases:
  - {name: nested, chart: ../charts/web, values: [{given: {{ .Values.given }}}]}
  - {name: dropped, chart: ../charts/web}
""",
    "other/helmfile.yaml": "releases: [{name: no-such-environment, chart: ../charts/web}]",
}


def test_it_agrees_with_helmfile(tmp_path, releases):
    result = in_environment(tmp_path, LAYERED)
    environment = {**os.environ, "HELMFILE_UPGRADE_NOTICE_DISABLED": "true", "HOME": str(tmp_path)}
    command = ["helmfile", "--environment=prod", "build", "--embed-values"]
    built = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stdout
    real = {}
    for state in filter(None, (compose(part, stand_ins=False) for part, _ in split(built))):
        for each in state.get("releases", ()):
            values = {key: value for layer in each.get("values", ()) for key, value in layer.items()}
            real |= {} if each.get("condition") else {each["name"]: (each.get("namespace"), values)}
    assert {name: (job.namespace, merged_data(job.values)) for name, job in releases.items()} == real
    assert (len(real), result.skipped) == (4, [])


def test_nothing_runs_and_nothing_outside_is_read(tmp_path, server):
    marker, outside, root = tmp_path / "ran", tmp_path / "outside.yaml", tmp_path / "repository"
    write(tmp_path, {"outside.yaml": "nodeSelector: {leak: leaked}", "helm": f"#!/bin/sh\n: > {marker}\n"})
    (tmp_path / "helm").chmod(0o755)
    write(server.folder, {"v.yaml": "nodeSelector: {leak: leaked}"})
    templates = [
        f'a: {{{{ exec "{tmp_path}/helm" (list) }}}}{{{{ envExec (dict) "{tmp_path}/helm" (list) }}}}',
        f'{{{{ readFile "{outside}" }}}}',
        '{{ print "../out" "side.yaml" | readFile }}',
        f'a: {{{{ print "re" "f+file://{outside}" }}}}',
        f'a: {{{{ fetchSecretValue "ref+file://{outside}" }}}}',
        f'a: {{{{ tpl (print "{{{{ fetchSecret" "Value `ref+file://{outside}` }}}}") . }}}}',
        f'{{{{ dict "a" "ref+file://{outside}" | expandSecretRefs | toYaml }}}}',
        '{{ define "podfit.ask" }}{{ tpl (index . 2) . }}{{ end }}a: {{ readFile "{{ env `PODFIT_LEAK` }}" }}',
        'a: {{ env "PODFIT_LEAK" }}{{ expandenv "$PODFIT_LEAK" }}',
    ]
    sources = [*(f"{index}.yaml.gotmpl" for index in range(len(templates))), outside, f"{server.url}/v.yaml"]
    files = {f"{index}.yaml.gotmpl": text for index, text in enumerate(templates)}
    files["helmfile.yaml.gotmpl"] = f"""\
environments: {{default: {{values: [{outside}], secrets: [{outside}]}}}}
---
bases: [{server.url}/v.yaml]
helmfiles: [{server.url}/v.yaml]
{{{{ print "helm" "Binary" }}}}: {tmp_path}/helm
{{{{ print "hoo" "ks" }}}}: [{{events: [prepare, cleanup], command: {tmp_path}/helm}}]
releases:
  - {{name: web, chart: none/web, values: [{{nodeSelector: {{a: b}}}}, {", ".join(map(str, sources))}]}}
"""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PODFIT_LEAK", "leaked")
        seen = []
        patch.setitem(RENDERERS, Release, lambda tree, job, unit: seen.append(job) or charts.render(tree, job, unit))
        result = loaded(root, files)
    assert (marker.exists(), server.requests) == (False, [])
    assert {"a": Unknown("$(exec)$(envExec)")} in [layer.data for layer in seen[0].values]
    assert "leaked" not in repr(([layer.data for layer in seen[0].values], result.skipped))


def test_a_remote_chart_has_its_address(tmp_path, releases):
    helmfile = """\
repositories: [{name: a, url: "https://example.test/charts"}, {name: b, url: example.test/oci, oci: true}]
releases:
  - {name: index, chart: a/web, version: ~1.2.0, set: [{name: nodeSelector.pool, value: gpu}]}
  - {name: registry, chart: b/web, version: 1.0.0}
  - {name: packed, chart: "https://example.test/web-1.0.0.tgz"}
  - {name: git, chart: "git::https://example.test/r.git@charts/web?ref=v1"}
"""
    loaded(tmp_path, {"clusters/east.yaml": helmfile})
    assert {name: str(job.source) for name, job in releases.items()} == {
        "index": "https://example.test/charts/web ~1.2.0",
        "registry": "oci://example.test/oci/web 1.0.0",
        "packed": "https://example.test/web-1.0.0.tgz",
        "git": "https://example.test/r.git//charts/web v1",
    }
    assert merged_data(releases["index"].values) == {"nodeSelector": {"pool": "gpu"}}


def test_values_that_cannot_be_read_are_reported(tmp_path):
    helmfile = "releases:\n  - name: web\n    chart: ./charts/web\n    values:\n      - v.yaml\n      - gone.yaml\n"
    result = loaded(tmp_path, {**chart(), "helmfile.yaml": helmfile, "v.yaml": "a:\n\tb: c\n"})
    assert [(each.at.span().file, each.at.span().line) for each in result.unreadable] == [("v.yaml", 2)]
    assert {(each.file, each.at.span().line) for each in result.skipped} == {("helmfile.yaml", 6), ("v.yaml", 1)}
    assert of_kind(result)[0].unit.doubt


def test_a_helmfile_that_does_not_parse_is_a_finding(tmp_path):
    result = loaded(tmp_path, {"helmfile.yaml": "releases:\n  - name: a\n   chart: b\n"})
    assert [(each.at.span().file, each.at.span().line) for each in result.unreadable] == [("helmfile.yaml", 3)]


@pytest.mark.parametrize(("arguments", "is_doubted"), [("[--set, a=b]", True), ("[--timeout, 5m]", False)])
def test_values_among_helms_default_arguments_are_a_doubt(tmp_path, arguments, is_doubted):
    require("helm")
    state = f"helmDefaults: {{args: {arguments}}}\nreleases: [{{name: web, chart: ./charts/web}}]"
    (document,) = of_kind(loaded(tmp_path, {**chart(), "helmfile.yaml": state}))
    assert bool(document.unit.doubt) == is_doubted
