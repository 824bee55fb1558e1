"""Settings that do nothing."""

import pytest

from podfit_rules.helpers.examples import apart, node, node_pool, workload
from tests.rules.support import found, required, term
from tests.support.analysis import graph_of, results_of
from tests.support.tools import require

RULE = "ignored-setting"
SELECTOR = "{nodeSelector: {tier: edge}}"
PLACED = "{{- with .Values.web.pod.nodeSelector }}\nnodeSelector: {{ toJson . }}\n{{- end }}"


def release(name, values, chart="c"):
    return (
        f'resource "helm_release" "{name}" {{\nname = "{name}"\nchart = "./{chart}"\nvalues = [file("{values}")]\n}}\n'
    )


def chart(name="c", pod=PLACED, defaults="web: {pod: {nodeSelector: {}}}", **templates):
    return {
        f"{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0",
        f"{name}/values.yaml": defaults,
        f"{name}/templates/web.yaml": workload(name, pod),
        **{f"{name}/templates/{key}.yaml": text for key, text in templates.items()},
    }


def ignored(values, files):
    require("helm")
    results = results_of({"main.tf": release("a", "given.yaml"), "given.yaml": values, **files}, RULE)
    return [(each.finding.message.split()[0], each.finding.advice) for each in results]


@pytest.mark.parametrize(
    ("values", "key"),
    [
        (f"web: {SELECTOR}", "web.nodeSelector"),
        (f"pod: {{web: {SELECTOR}}}", "pod.web.nodeSelector"),
        ("web: {pod: {nodeselector: {tier: edge}}}", "web.pod.nodeselector"),
        ("web: {nodeSelector: {tier: edge}, pod: {nodeSelector: {tier: edge}}}", "web.nodeSelector"),
    ],
)
def test_a_block_that_the_chart_never_reads(values, key):
    assert ignored(values, chart()) == [(key, "The chart reads web.pod.nodeSelector.")]


def test_a_default_that_no_template_reads():
    files = chart(defaults="worker: {nodeSelector: {}}\nweb: {pod: {}}")
    assert [key for key, _ in ignored(f"worker: {SELECTOR}", files)] == ["worker.nodeSelector"]


SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: {{ toJson .Values.jobs | b64enc }}}"
FALLBACK = (
    "{{- $part := .Values.part }}\nnodeSelector: {{ toJson ($part.nodeSelector | default .Values.nodeSelector) }}"
)


@pytest.mark.parametrize(
    ("values", "files"),
    [
        (f"web: {{pod: {SELECTOR}}}", chart()),
        ("worker: {enabled: false, nodeSelector: {tier: edge}}", chart()),
        ("x-edge: {nodeSelector: &edge {tier: edge}}\nweb: {pod: {nodeSelector: *edge}}", chart()),
        (f"jobs: {SELECTOR}", chart(secret=SECRET)),
        (f"part: {SELECTOR}\nnodeSelector: {{tier: edge}}", chart(pod=FALLBACK)),
        (
            f"web: {SELECTOR}",
            chart()
            | chart("d", "nodeSelector: {{ toJson .Values.web.nodeSelector }}")
            | {"more.tf": release("b", "given.yaml", "d")},
        ),
    ],
    ids=["read", "off", "anchor", "in a secret", "equal to its fallback", "shared file"],
)
def test_a_block_that_is_no_fault(values, files):
    assert ignored(values, files) == []


def test_a_job_left_without_the_releases_selector():
    job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\n"
    job += "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}"
    files = chart(pod="nodeSelector: {{ toJson .Values.nodeSelector }}", job=job)
    assert len(ignored(SELECTOR, files)) == 1
    assert ignored("nodeSelector: {kubernetes.io/os: linux}", files) == []


@pytest.mark.parametrize(("holder", "count"), [("web", 1), ("affinity", 0)])
def test_without_the_chart_only_the_shape_tells(holder, count):
    values = f"{holder}: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: a}}]}}}}"
    assert len(results_of({"values.yaml": values, "node.yaml": node("a")}, RULE)) == count


def test_terms_for_two_platforms_are_meant_as_alternatives():
    either = required(term("tier", values="a"), term("lane", values="a"))
    assert found(RULE, node("a", "tier: a"), node("b", "lane: a"), node("c"), workload("web", either)) == []


PREFERS = (
    "affinity:\n  podAntiAffinity:\n    preferredDuringSchedulingIgnoredDuringExecution:\n"
    "      - {weight: 1, podAffinityTerm: {topologyKey: a, labelSelector: {matchLabels: {name: web}}}}\n"
)
UNKNOWN_KIND = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: q, namespace: shop}"


@pytest.mark.parametrize(
    ("pod", "others", "count"),
    [
        (PREFERS, [UNKNOWN_KIND], 1),
        (apart("cache"), [], 1),
        (apart("cache"), [workload("cache")], 0),
        (apart("cache"), [UNKNOWN_KIND], 0),
    ],
)
def test_anti_affinity_to_no_pod(pod, others, count):
    assert len(found(RULE, workload("web", pod), *others)) == count


@pytest.mark.parametrize(("family", "count"), [("m6i", 1), ("m6g", 0), ("m99g", 0)])
def test_a_node_pool_that_can_make_no_node(family, count):
    demands = (
        f"{term('kubernetes.io/arch', values='arm64')}, {term('karpenter.k8s.aws/instance-family', values=family)}"
    )
    assert len(found(RULE, node_pool("a", requirements=demands))) == count


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: a}\nspec: {nodeSelector: {a: b}}",
            "Write it as spec.affinity.nodeSelector.",
        ),
        (
            "periodics:\n- name: a\n  nodeSelector: {a: b}\n  spec: {containers: [{image: a}]}",
            "Write it as spec.nodeSelector.",
        ),
        (
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\nspec: {valueFrom: [{}]}",
            "Write valuesFrom.",
        ),
        (
            '# file: a.tf\nmodule "a" {\nsource = "terraform-aws-modules/eks/aws"\n'
            'eks_managed_node_groups = { a = { taint = { key = "a" } } }\n}\n',
            "Write taints.",
        ),
    ],
)
def test_a_field_in_the_wrong_place_is_named(text, words):
    results = results_of(text + "\n# file: more.yaml\n" + node("a"), "invalid-object")
    assert [(str(each.severity), each.finding.advice) for each in results] == [("warning", words)]


def test_an_ignored_block_makes_no_workload():
    require("helm")
    files = {".podfit.yaml": "chartFolders: [c]", "node.yaml": node("a"), **chart()}
    files["main.tf"] = release("a", "given.yaml").replace('"./c"', '"c"\nrepository = "https://example.com"')
    graph = graph_of(files | {"given.yaml": f"web: {SELECTOR}"})
    assert ([each.fragment for each in graph.workloads], len(graph.cluster.ignored)) == ([False], 1)
