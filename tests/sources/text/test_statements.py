"""One reading of every format."""

import random

import pytest

from podfit.sources.text.labels import selection_in
from podfit.sources.text.statements import statements_in


def bearing(name, text):
    found = statements_in(name, text.split("\n"))
    return [(each.aspect.name, each.value.text) for each in found if each.aspect]


@pytest.mark.parametrize(
    ("name", "text", "aspect", "value"),
    [
        ("a.yaml", "web:\n  nodeSelector:\n    tier: edge", "SELECTOR", "edge"),
        ("a.json", '{"spec":{"nodeSelector":{"tier":"edge"}}}', "SELECTOR", "edge"),
        ("a.toml", '[runners.kubernetes.node_selector]\n"tier" = "edge"\n[runners.cache]\na = 1', "SELECTOR", "edge"),
        ("a.sh", "helm install x --set image=y --set web.nodeSelector.tier=edge", "SELECTOR", "edge"),
        ("a.py", 'Pod(node_selector={"tier": "edge"})', "SELECTOR", "edge"),
        ("a.yaml", "tolerations:\n- key: gpu", "TOLERATION", "gpu"),
        ("a.yaml", "x-keep: &keep\n  - key: gpu\nweb:\n  image: a\nweb2: 1", None, None),
        ("a.yaml", "strategy:\n  type: Recreate", "STRATEGY", "Recreate"),
        ("a.yaml", "pdb: {minAvailable: 2}", "BUDGET", "2"),
        ("a.yaml", "resources: {requests: {memory: 4Gi}, limits: {memory: 8Gi}}", "REQUEST", "4Gi"),
        ("a.yaml", "user: {mem_guarantee: 4G}", "REQUEST", "4G"),
        ("a.sh", "kubectl taint nodes one gpu=yes:NoSchedule", "TAINT", "yes:NoSchedule"),
        ("a.sh", "gcloud container node-pools create a \\\n  --node-labels=tier=edge", "LABEL", "edge"),
        ("a.bicep", "agentPoolProfiles: [\n  {\n    vmSize: 'Standard_B2s'\n  }\n]", "MACHINE", "Standard_B2s"),
        ("a.ts", 'new eks.NodeGroup("a", {\n  labels: { tier: "edge" },\n})', "LABEL", "edge"),
        ("eks.tfvars", "max_size = 3", "SIZE", "3"),
        ("a.tf", 'resource "aws_instance" "a" {\n  instance_type = "t3.small"\n}', None, None),
        ("a.tf", 'variable "a" {\n  type = object({ taints = list(string) })\n}', None, None),
        ("a.yaml", "# nodeSelector: {tier: edge}\nimage: a # tolerations: [a]", None, None),
        ("a.yaml", "nodeSelector: {}\ntolerations: []\nsessionAffinity: ClientIP", None, None),
        ("a.yaml", 'expr: kube_node_spec_taint{key="a"} > 0', None, None),
        ("a.yaml", "apiVersion: a/v1\nkind: KafkaNodePool\nspec: {replicas: 3}", None, None),
        ("a.go", "pod.Spec.NodeSelector = wanted", None, None),
        ("a.ts", "/*\nnodeSelector: {a: 'b'}\n*/", None, None),
    ],
)
def test_what_bears_on_scheduling(name, text, aspect, value):
    assert bearing(name, text) == ([(aspect, value)] if aspect else [])


def test_an_alias_brings_its_anchors_lines():
    lines = ["x-keep: &keep", "  - key: gpu", "web:", "  tolerations: *keep"]
    assert [each.line for each in statements_in("a.yaml", lines) if each.aspect and each.is_literal] == [2]


@pytest.mark.parametrize(
    ("name", "text", "selected"),
    [
        ("a.yaml", "nodeSelector: {example.com/tier: edge}", ("example.com/tier", ("edge",))),
        ("a.tf", 'set {\n  name = "nodeSelector.a\\\\.b/c"\n  value = "x"\n}', ("a.b/c", ("x",))),
        ("a.yaml", "- op: add\n  path: /spec/nodeSelector/a~1b\n  value: x", ("a/b", ("x",))),
        ("a.yaml", "nodeAffinity:\n  a:\n  - key: k\n    operator: In\n    values: [x, y]", ("k", ("x", "y"))),
        ("a.yaml", "nodeAffinity:\n  a:\n  - {key: k, operator: NotIn, values: [x]}", None),
        ("a.yaml", "nodeAffinity:\n  preferredX:\n  - {key: k, operator: In, values: [x]}", None),
        ("a.yaml", "nodeSelector:\n  tier: {{ .Values.tier }}", None),
        ("a.tf", "node_selector = { tier = var.tier }", None),
    ],
)
def test_what_is_selected(name, text, selected):
    found = {each[:2] for each in map(selection_in, statements_in(name, text.split("\n"))) if each}
    assert found == ({selected} if selected else set())


def test_no_text_raises():
    chance = random.Random(7)
    pieces = [*"{}[]()\"',:=-\\#*&|\n\n  ", "nodeSelector", "taints", "--a", "a=b", "{{", "}}", "${", "key", "value"]
    for _ in range(1500):
        lines = "".join(chance.choices(pieces, k=40)).split("\n")
        for each in statements_in("a.yaml", lines):
            assert each.span(lines).line == each.line
            selection_in(each)


def test_deep_nesting_is_bounded():
    assert (
        statements_in("a.json", ["[" * 4000, "a: " * 1500 + "b", *(f"{' ' * n}- a:" for n in range(900))]) is not None
    )
