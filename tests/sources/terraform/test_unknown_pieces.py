"""An unknown piece of a template makes one field unknown, and leaves the rest."""

import pytest

from podfit_rules.helpers.examples import workload
from tests.support.analysis import graph_of
from tests.support.tools import require

OPEN = 'variable "open" {}\n'


def pods(files):
    return [each.pod for each in graph_of(files).workloads]


def selected(pod):
    return [str(each) for each in pod.node_selector]


def manifest(pod):
    text = workload("web", "nodeSelector: {tier: edge}\nPIECE").replace("      PIECE\n", pod)
    return {"main.tf": f'{OPEN}resource "kubectl_manifest" "a" {{\nyaml_body = <<END\n{text}END\n}}\n'}


@pytest.mark.parametrize(
    "piece",
    [
        "%{ if var.open }\n      tolerations: [{key: a}]\n%{ endif }\n",
        "      tolerations:\n%{ for key in var.open }\n        - key: ${key}\n%{ endfor }\n",
    ],
)
def test_an_open_directive(piece):
    (pod,) = pods(manifest(piece))
    assert selected(pod) == ["tier=edge"]
    assert pod.has_gap("tolerations") or not all(isinstance(each.key, str) for each in pod.tolerations)


def test_a_loop_with_one_unknown_item():
    (pod,) = pods(manifest('      tolerations:\n%{ for key in ["a", var.open] }\n        - key: ${key}\n%{ endfor }\n'))
    assert [isinstance(each.key, str) for each in pod.tolerations[:2]] == [True, False]


@pytest.mark.parametrize(
    "use",
    [
        "count = 2\nyaml_body = element(data.kubectl_path_documents.a.documents, count.index)",
        "for_each = data.kubectl_path_documents.a.manifests\nyaml_body = each.value",
        "for_each = toset(data.kubectl_path_documents.a.documents)\nyaml_body = each.value",
    ],
)
def test_kubectl_path_documents(use):
    source = 'data "kubectl_path_documents" "a" {\npattern = "${path.module}/k/*.tpl"\nvars = { tier = "edge" }\n}\n'
    template = "---\n".join(workload(name, "nodeSelector: {tier: ${tier}}") for name in "ab")
    files = {"main.tf": f'{source}resource "kubectl_manifest" "a" {{\n{use}\n}}\n', "k/both.tpl": template}
    assert list(map(selected, pods(files))) == [["tier=edge"]] * 2


def test_a_partly_known_setting_renders_between_quotes():
    require("helm")
    files = {
        "main.tf": OPEN + 'resource "helm_release" "a" {\nname = "a"\nchart = "./c"\n'
        'set {\nname = "host"\nvalue = "shop.${var.open}"\n}\n}\n',
        "c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0",
        "c/templates/a.yaml": workload("web", 'hostname: "www.{{ .Values.host }}"'),
    }
    assert [each.fragment for each in graph_of(files).workloads] == [False]
