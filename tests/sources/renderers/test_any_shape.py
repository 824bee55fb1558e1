"""A value of the wrong shape anywhere in an entry point, a kustomization or a chart never gives a traceback."""

import json
from copy import deepcopy

import pytest

from podfit.sources.renderers.shapes import at, descendants
from podfit.sources.yaml.composer import compose
from tests.sources.renderers.support import chart, deployment, loaded, patch
from tests.support.repository import write

WRONG = (7, "${X}\0", [[], {"${K}": None}], {"${K}": [], "a": None})

KUSTOMIZATION = """
resources: [web.yaml, example.com/far]
components: [../c]
replicas: [{name: web, count: 1}]
patches: [{path: p.yaml, target: {name: web}}, {patch: "kind: A\\n"}]
patchesStrategicMerge: [p.yaml]
configMapGenerator: [{name: a, files: [a=p.yaml], envs: [p.yaml]}]
transformers: [p.yaml]
helmCharts: [{name: web, valuesFile: p.yaml, additionalValuesFiles: [p.yaml], valuesInline: {nodeSelector: {a: b}}}]
"""
CHART = (
    "{name: web, version: 1.0.0, dependencies: [{name: a, alias: b, repository: 'file://../a', condition: b.enabled}]}"
)
FLUX = """
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: a}
spec:
  path: plain
  targetNamespace: a
  sourceRef: {kind: GitRepository, name: flux-system}
  patches: [{patch: "[{op: add}]", target: {name: web}}]
  postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: a}]}
"""
RELEASE = """
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: a}
spec:
  chart: {spec: {chart: charts/web, valuesFiles: [a], sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom: [{kind: ConfigMap, name: a, targetPath: a.b}]
  values: {a: {nodeSelector: {a: b}, affinity: {nodeAffinity: {}}, tolerations: [{key: a}]}}
"""
APPLICATION_SET = """
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: a}
spec:
  generators:
    - matrix: {generators: [{list: {elements: [{a: b}]}}, {git: {directories: [{path: "charts/*"}]}}]}
    - git: {files: [{path: "plain/*.yaml"}]}
  template:
    metadata: {name: "{{a}}"}
    spec:
      destination: {namespace: a, server: b}
      sources:
        - {path: plain, directory: {include: "{a,b}"}, ref: r}
        - {path: app, kustomize: {replicas: [{name: a}]}}
        - path: charts/web
          helm: {ignoreMissingValueFiles: true, valueFiles: [$r/a], values: "a: b", parameters: [{name: a, value: b}]}
"""
GENERATORS = """
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: a}
spec:
  goTemplate: true
  generators:
    - merge: {mergeKeys: [a], generators: [{list: {elementsYaml: "- a: b", template: {}}}, {clusters: {values: {}}}]}
      selector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [b]}]}
  template: {spec: {source: {path: plain, directory: {jsonnet: {libs: [a], tlas: [{name: a}]}}}}}
  templatePatch: "spec: {project: a}"
"""
HELMFILE = """
environments: {a: {values: [{b: {enabled: true}}], secrets: [plain/web.yaml]}}
bases: [plain/web.yaml]
helmfiles: [{path: helmfile.yaml, values: [{a: b}], selectors: [a=b]}]
repositories: [{name: r, url: u}]
templates: {t: {labels: {a: b}}}
releases:
  - name: a
    chart: r/web
    condition: b.enabled
    inherit: [{template: t, except: [set]}]
    valuesTemplate: [{nodeSelector: {a: "{{ .Release.Name }}"}}]
    set: [{name: a, values: [b]}]
    jsonPatches: [{target: {}}]
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app/kustomization.yaml", KUSTOMIZATION),
        ("charts/web/Chart.yaml", CHART),
        ("flux.yaml", FLUX),
        ("release.yaml", RELEASE),
        ("set.yaml", APPLICATION_SET),
        ("generators.yaml", GENERATORS),
        ("helmfile.yaml", HELMFILE),
    ],
    ids=lambda value: value if value.endswith(".yaml") else "",
)
def test_a_wrong_shape_is_listed_or_passed_over(tmp_path, monkeypatch, name, text):
    # The renderers would only slow this down: what is under test runs before them.
    monkeypatch.setenv("PATH", "")
    others = {"app/kustomization.yaml": "resources: [web.yaml]", "app/web.yaml": deployment(), "app/p.yaml": patch()}
    write(tmp_path, {**chart(), **others, "plain/web.yaml": deployment(), "c/kustomization.yaml": "kind: Component"})
    original = compose(text, stand_ins=False)
    for path, _ in descendants(original):
        for wrong in WRONG:
            data = deepcopy(original)
            at(data, *path[:-1])[path[-1]] = wrong
            result = loaded(tmp_path, {name: json.dumps(data)}, name)
            for document in result.documents:
                assert all(document.ref.child(*where).span().line > 0 for where, _ in descendants(document.data))
